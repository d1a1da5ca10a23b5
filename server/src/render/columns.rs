//! Aligns the short lists of `record` and `compare`.

use super::text::printable;

/// In characters: the least room for code or a name.
pub const NARROWEST_TEXT: usize = 20;

/// A figure, a change, a place, the code or name there, and whether that waits.
pub type Row = [String; 5];

/// No row is wider than `width`, where that leaves room for text.
pub fn columns(rows: &[Row], width: usize) -> impl Iterator<Item = String> {
    let widest = |column: usize| rows.iter().map(|row| row[column].chars().count()).max();
    let [figures, changes, places] = std::array::from_fn(|column| widest(column).unwrap_or(0));
    let gap = if changes == 0 { "" } else { "  " };
    let marks = widest(4)
        .filter(|&width| width > 0)
        .map_or(0, |width| width + 2);
    rows.iter().map(move |[figure, change, place, text, mark]| {
        let start =
            format!("  {figure:>figures$}{gap}{change:>changes$}{mark:>marks$}  {place:places$}  ");
        let room = width
            .saturating_sub(start.chars().count())
            .max(NARROWEST_TEXT);
        let row = start + &console::truncate_str(&printable(text), room, "…");
        row.trim_end().to_owned()
    })
}
