//! Experiments on simulated timings. `scripts/bench compare` prints the rates of many more.

use super::{Estimate, Verdict, at_rest, typical};

/// A machine on which a run varies by `noise`. With a neighbour, which comes and goes, runs take half
/// as long again and vary ten times as much.
struct Machine {
    random: fastrand::Rng,
    noise: f64,
    has_neighbour: bool,
    is_busy: bool,
}

impl Machine {
    fn run(&mut self, time: f64) -> f64 {
        self.is_busy ^= self.has_neighbour && self.random.u8(..6) == 0;
        let normal = (0..12).map(|_| self.random.f64()).sum::<f64>() - 6.0;
        match self.is_busy {
            true => 1.5 * time * (10.0 * self.noise * normal).exp(),
            false => time * (self.noise * normal).exp(),
        }
    }

    /// Goes on as `compare` does with its default budget, for a program of half a second.
    fn experiment(&mut self, change: f64) -> Estimate {
        let mut rounds = Vec::new();
        loop {
            let (first, mut round) = (self.random.usize(..2), [5e8 * (1.0 + change), 5e8]);
            for side in [first, 1 - first] {
                round[side] = self.run(round[side]);
            }
            rounds.push(round);
            let estimate = Estimate::of(&rounds).unwrap();
            if estimate.is_sharp()
                || estimate.is_change() && rounds.len() >= 20
                || rounds.len() == 55
            {
                return estimate;
            }
        }
    }
}

/// Of `count` experiments: how many claim a change of the right sign or, where there is none, any; how
/// many intervals cover the truth; and the mean number of rounds.
fn rates(count: usize, change: f64, noise: f64, has_neighbour: bool) -> [usize; 3] {
    let mut machine = Machine {
        random: fastrand::Rng::with_seed(7),
        noise,
        has_neighbour,
        is_busy: false,
    };
    let all = Vec::from_iter((0..count).map(|_| machine.experiment(change)));
    let claims = all
        .iter()
        .filter(|it| it.is_change() && it.change * change >= 0.0);
    let covers = |it: &&Estimate| it.interval.is_none_or(|[a, b]| (a..=b).contains(&change));
    let rounds = all.iter().map(|it| it.rounds).sum::<usize>() / count;
    [claims.count(), all.iter().filter(covers).count(), rounds]
}

#[test]
fn no_change_is_seldom_taken_for_one_though_each_round_is_looked_at() {
    for has_neighbour in [false, true] {
        let [claims, covered, _] = rates(40, 0.0, 0.01, has_neighbour);
        assert!(claims <= 1 && covered >= 37, "{claims} {covered}");
    }
}

#[test]
fn a_small_change_is_found_and_a_large_one_soon() {
    let [claims, covered, _] = rates(40, -0.03, 0.01, false);
    assert!(claims == 40 && covered >= 37, "{claims} {covered}");
    assert!(rates(40, 0.3, 0.01, false)[2] <= 5);
}

#[test]
fn spoilt_rounds_do_not_move_the_estimate() {
    let round = |at: u32| {
        [
            if at % 7 == 3 { 2000.0 } else { 950.0 } + f64::from(at % 3),
            1000.0,
        ]
    };
    let rounds = Vec::from_iter((0..40).map(round));
    let estimate = Estimate::of(&rounds).unwrap();
    assert_eq!(estimate.verdict(), Verdict::Faster);
    assert!((estimate.change + 0.049).abs() < 0.001, "{estimate:?}");
    assert!((typical(&rounds).unwrap()[1] - 1000.0).abs() < 1.0);
}

#[test]
fn a_trend_with_load_is_taken_out_and_the_change_is_left() {
    let mut random = fastrand::Rng::with_seed(7);
    let loads = Vec::from_iter((0..20).map(|_| [(); 2].map(|()| 0.6 * f64::from(random.bool()))));
    let mut time = |time: f64, load: f64| time * (1.0 - load / 2.0) + 10.0 * random.f64();
    let rounds = Vec::from_iter(
        loads
            .iter()
            .map(|it| [time(1030.0, it[0]), time(1000.0, it[1])]),
    );
    let level = at_rest(&rounds, &loads);
    let [raw, level] = [rounds, level].map(|all| Estimate::of(&all).unwrap());
    assert!(level.verdict() == Verdict::Slower && (level.change - 0.03).abs() < 0.005);
    assert!(level.radius() < raw.radius().map(|radius| radius / 3.0));
}

#[test]
fn few_rounds_decide_nothing_and_exact_counts_need_one() {
    let few = Estimate::of(&[[1.0, 9.0], [1.0, 9.0]]).unwrap();
    assert_eq!((few.interval, few.verdict()), (None, Verdict::Undecided));
    assert_eq!(Estimate::of(&[]), None);
    let verdicts = [1000, 1009, 1011, 980].map(|now| Estimate::exact(now, 1000).verdict());
    assert_eq!(
        verdicts,
        [
            Verdict::Same,
            Verdict::Same,
            Verdict::Slower,
            Verdict::Faster
        ]
    );
}

#[test]
#[ignore = "it prints the figures of docs/compare.md"]
fn print_rates() {
    println!("| change | noise | neighbour | claimed, of 500 | covered | rounds |");
    for change in [0.0, 0.01, 0.03, 0.3] {
        for (noise, has_neighbour) in [(0.005, false), (0.02, false), (0.005, true)] {
            let [claims, covered, rounds] = rates(500, change, noise, has_neighbour);
            println!("| {change} | {noise} | {has_neighbour} | {claims} | {covered} | {rounds} |");
        }
    }
}
