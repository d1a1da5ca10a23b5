//! Splitting a cost in proportion, without losing any of it to rounding.

/// Splits `amount` in proportion to `weights`, in whole numbers that add up to it exactly.
pub fn split_in_proportion(
    amount: i64,
    weights: impl Iterator<Item = i64> + Clone,
) -> impl Iterator<Item = i64> {
    let whole = weights
        .clone()
        .map(|weight| weight.max(0) as f64)
        .sum::<f64>();
    let mut left = weights.clone().filter(|&weight| weight > 0).count();
    let (mut seen, mut given) = (0.0, 0);
    weights.map(move |weight| {
        if weight <= 0 {
            return 0;
        }
        seen += weight as f64;
        left -= 1;
        let due = if left == 0 {
            amount
        } else {
            ((amount as f64 * (seen / whole)).round() as i64).clamp(amount.min(0), amount.max(0))
        };
        due - std::mem::replace(&mut given, due)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_parts_add_up_and_a_weight_of_zero_gets_nothing() {
        let parts: Vec<_> = split_in_proportion(10, [1, 0, 1, 1].into_iter()).collect();
        assert_eq!(parts, [3, 0, 4, 3]);
    }
}
