//! Learns how much work Go's benchmarks did, from what they print.
//!
//! Such a benchmark repeats its code until a set time is over, so faster code costs no less. Go
//! prints the time of one operation. It does not count its trial rounds, which are in the profile
//! too, so the time between two results is measured here.

use std::fs::File;
use std::io::{self, Read, Write};
use std::sync::LazyLock;
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use regex::Regex;
use same_file::Handle;

use super::command_line::CommandLine;
use crate::store::{Benchmark, nanoseconds_of};

/// No more of a line is kept, in bytes.
const MAX_LINE: usize = 4096;
/// So many fit in a run's header.
const MAX_BENCHMARKS: usize = 2000;
/// How long the end of the output is awaited, which a child that lives on may hold open.
const LAST_OUTPUT: Duration = Duration::from_secs(2);

/// Whether the command runs Go's benchmarks, and does not fix their count.
pub fn run_for_a_set_time(line: &CommandLine) -> bool {
    let is_count = |word: &str| {
        let value = word.rsplit('=').next().and_then(|it| it.strip_suffix('x'));
        value.is_some_and(|count| count.parse::<u64>().is_ok())
    };
    let is_bench = |word: &str| match word.trim_start_matches('-').split('=').next() {
        Some("bench") => line.runs("go"),
        name => name == Some("test.bench"),
    };
    line.has_word(|word| word.starts_with('-') && is_bench(word)) && !line.has_word(is_count)
}

/// In nanoseconds, from a line of Go's, `cargo bench`'s, Criterion's or a load tool's.
pub fn time_of_an_operation(line: &str) -> Option<f64> {
    static TIME: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"([0-9][0-9.,]*) ns/(?:op|iter)|time: +\[[0-9.]+ [^ ]+ ([0-9.]+) ([pnµm]?)s ")
            .unwrap()
    });
    // As wrk, hey, oha and ab print it.
    let rate = ["Requests/sec:", "Requests per second:"]
        .iter()
        .find_map(|it| line.trim().strip_prefix(it));
    if let Some(rate) = rate {
        let rate: f64 = rate.split_whitespace().next()?.parse().ok()?;
        return (rate > 0.0).then(|| 1e9 / rate);
    }
    let found = TIME.captures(line)?;
    let number: f64 = found
        .get(1)
        .or(found.get(2))?
        .as_str()
        .replace(',', "")
        .parse()
        .ok()?;
    let prefix = found.get(3).map_or("n", |it| it.as_str());
    let steps = ["p", "n", "µ", "m", ""]
        .iter()
        .position(|it| *it == prefix)?;
    Some(number * 1000f64.powi(steps as i32 - 1)).filter(|&time| time > 0.0)
}

/// One printed result.
#[derive(Clone)]
pub struct Round {
    package: String,
    name: String,
    operations: u64,
    /// In nanoseconds.
    timed: f64,
    elapsed: u64,
}

/// Passes a command's output on as it comes, and reads it on the way.
pub struct Listener(Receiver<Round>);

impl Listener {
    /// Takes the place of a command's standard `output`.
    pub fn start(output: &mut Option<File>) -> io::Result<Self> {
        let (mut own_end, program_end) = io::pipe()?;
        #[cfg(unix)]
        let program_end = std::os::fd::OwnedFd::from(program_end);
        #[cfg(not(unix))]
        let program_end = std::os::windows::io::OwnedHandle::from(program_end);
        // The main thread holds the lock of `io::stdout`.
        let output =
            (output.replace(program_end.into())).map_or_else(Handle::stdout, Handle::from_file)?;
        let (found, rounds) = mpsc::channel();
        std::thread::spawn(move || -> io::Result<()> {
            let (mut report, mut line) = (Report::new(Instant::now()), Vec::new());
            let mut block = [0; MAX_LINE];
            while let length @ 1.. = own_end.read(&mut block)? {
                let now = Instant::now();
                output.as_file().write_all(&block[..length])?;
                for part in block[..length].split_inclusive(|&byte| byte == b'\n') {
                    line.extend(part.iter().take(MAX_LINE - line.len()));
                    if part.ends_with(b"\n") {
                        let round = report.read(&String::from_utf8_lossy(&line), now);
                        round.map(|round| found.send(round));
                        line.clear();
                    }
                }
            }
            Ok(())
        });
        Ok(Self(rounds))
    }

    pub fn finish(self) -> Vec<Round> {
        std::iter::from_fn(|| self.0.recv_timeout(LAST_OUTPUT).ok()).collect()
    }
}

/// What the lines so far have said.
struct Report {
    package: String,
    /// A benchmark that prints has its name and its result on different lines.
    name: Option<String>,
    started: Instant,
}

impl Report {
    fn new(started: Instant) -> Self {
        Self {
            package: String::new(),
            name: None,
            started,
        }
    }

    fn read(&mut self, line: &str, now: Instant) -> Option<Round> {
        static RESULT: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"(?-u)([0-9]+)\t *([0-9.]+) ns/op").unwrap());
        if line.starts_with("goos: ") {
            self.started = now;
        } else if let Some(package) = line.strip_prefix("pkg: ") {
            self.package = package.trim().to_owned();
        } else if line.starts_with("Benchmark") {
            self.name = line.split_whitespace().next().map(str::to_owned);
        }
        let result = RESULT.captures(line)?;
        let operations: u64 = result[1].parse().ok()?;
        Some(Round {
            package: self.package.clone(),
            name: self.name.take()?,
            operations,
            timed: operations as f64 * result[2].parse::<f64>().ok()?,
            elapsed: nanoseconds_of(now - std::mem::replace(&mut self.started, now)),
        })
    }
}

/// What each benchmark did in one of so many `repeats`, all of whose `rounds` are given.
pub fn mean(mut rounds: Vec<Round>, repeats: usize) -> Vec<Benchmark> {
    rounds.sort_by(|a, b| (&a.package, &a.name).cmp(&(&b.package, &b.name)));
    let benchmark = |same: &[Round]| {
        let sum = |part: fn(&Round) -> f64| same.iter().map(part).sum::<f64>() / repeats as f64;
        let timed = sum(|round| round.timed);
        Benchmark {
            package: same[0].package.clone(),
            name: same[0].name.clone(),
            picoseconds: (1000.0 * timed / sum(|round| round.operations as f64)) as u64,
            // With `b.Loop`, the first benchmark has ended before anything is printed.
            elapsed: sum(|round| round.timed.max(round.elapsed as f64)) as u64,
            timed: timed as u64,
        }
    };
    let all = rounds.chunk_by(|a, b| (&a.package, &a.name) == (&b.package, &b.name));
    Some(Vec::from_iter(all.map(benchmark)))
        .filter(|all| all.len() <= MAX_BENCHMARKS)
        .unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn results_are_read_with_the_time_that_each_took() {
        let lines = [
            (5, "goos: linux\n"),
            (5, "pkg: m\n"),
            (
                7,
                "BenchmarkSort/small-2   \t    1000\t   1000000 ns/op\t 8 B/op\n",
            ),
            (7, "BenchmarkNoisy-2 \thello\n"),
            (8, "1000000000\t         0.2500 ns/op\n"),
            (11, "BenchmarkSort/small-2   \t    1000\t   2000000 ns/op\n"),
        ];
        let start = Instant::now();
        let mut report = Report::new(start);
        let read = |(second, line)| report.read(line, start + Duration::from_secs(second));
        let all = mean(lines.into_iter().filter_map(read).collect(), 1);
        let facts = |it: &'_ Benchmark| (it.function().to_owned(), it.picoseconds, it.elapsed);
        assert_eq!(
            Vec::from_iter(all.iter().map(facts)),
            [
                ("BenchmarkNoisy".to_owned(), 250, 1_000_000_000),
                ("BenchmarkSort".to_owned(), 1_500_000_000, 5_000_000_000)
            ]
        );
    }

    #[test]
    fn each_harness_gives_the_time_of_an_operation() {
        let lines = [
            "BenchmarkSort-2 \t 1000\t 2.5 ns/op",
            "test sort ... bench:       1,234.50 ns/iter (+/- 12)",
            "sort   time:   [1.0 µs 1.5 µs 2.1 ms]",
            "change: time:   [-1.0% +0.2% +1.1%]",
        ];
        assert_eq!(
            lines.map(time_of_an_operation),
            [Some(2.5), Some(1234.5), Some(1500.0), None]
        );
    }

    #[test]
    fn a_fixed_count_is_no_set_time() {
        let is_set = |typed: &str| run_for_a_set_time(&CommandLine::new(typed.split(' ')));
        assert!(is_set("go test -bench . -benchtime 3s") && is_set("./m.test -test.bench=."));
        assert!(!is_set("go test -bench=. -benchtime=100x") && !is_set("./app --bench"));
    }
}
