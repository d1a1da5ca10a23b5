//! The command that sends a service its requests.

use std::path::Path;
use std::process::ExitStatus;
use std::sync::LazyLock;
use std::thread::JoinHandle;
use std::time::Instant;

use anyhow::{Context, Result};
use regex::Regex;

use super::command_line::CommandLine;
use super::family;
use super::streams::Streams;

/// What `--load` names.
#[derive(Clone)]
pub struct Load {
    pub typed: String,
    pub line: CommandLine,
}

impl Load {
    /// The first port of this machine that it names.
    pub fn port(&self) -> Option<u16> {
        static ADDRESS: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"(?-u)(?:localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1\]):([0-9]+)").unwrap()
        });
        ADDRESS.captures(&self.typed)?[1].parse().ok()
    }

    /// Whether it sends as many requests as it can in a set time, so that a faster service gets more.
    pub fn runs_for_a_set_time(&self) -> bool {
        static TOOLS: LazyLock<[regex::bytes::Regex; 3]> = LazyLock::new(|| {
            let always_or_by_flag = concat!(
                r"(wrk2?|timeout|vegeta)\s|(hey|oha)\s(.*\s)?-z|(ab|siege|locust)\s(.*\s)?(-t|--time|--run-time)",
                r"|(k6|h2load)\s(.*\s)?(-[dD]|--duration)|ghz\s(.*\s)?(-z|--duration)|pgbench\s(.*\s)?(-T|--time)"
            );
            let unless_counted = r"(autocannon|bombardier|fortio)\s";
            let [by_flag, by_default] =
                [always_or_by_flag, unless_counted].map(|it| format!(r"(?-u)(^|[\s/;&(])({it})"));
            [
                &*by_flag,
                &by_default,
                r"(?-u)\s(-[an]|--amount|--requests)",
            ]
            .map(|it| regex::bytes::Regex::new(it).unwrap())
        });
        let [by_flag, by_default, count] = TOOLS
            .each_ref()
            .map(|it| it.is_match(self.typed.as_bytes()));
        by_flag || by_default && !count
    }

    pub fn start(&self, folder: &Path, streams: Streams) -> Result<Loading> {
        let mut command = self.line.to_command(folder);
        let started = family::spawn_helper(streams.attach(&mut command));
        let mut child = started.context("the load did not start")?;
        Ok(Loading {
            id: child.id(),
            waiter: Some(std::thread::spawn(move || {
                child.wait().ok().zip(Some(Instant::now()))
            })),
        })
    }
}

/// A load that has been started. If it is dropped before its end, it is ended.
pub struct Loading {
    pub id: u32,
    /// A thread of its own sees the end at once, which a comparison times.
    waiter: Option<JoinHandle<Option<(ExitStatus, Instant)>>>,
}

impl Loading {
    /// How and when it ended. Only the first call after that has it.
    pub fn ending(&mut self) -> Option<(ExitStatus, Instant)> {
        self.waiter.take_if(|it| it.is_finished())?.join().ok()?
    }
}

impl Drop for Loading {
    fn drop(&mut self) {
        if self.waiter.is_some() {
            family::ask_all_to_end(self.id);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn load(typed: &str) -> Load {
        let (typed, line) = (typed.to_owned(), CommandLine::default());
        Load { typed, line }
    }

    #[test]
    fn a_load_of_a_fixed_count_is_told_from_one_of_a_set_time() {
        let set = [
            "wrk -t2 U",
            "/usr/bin/ab -k -t 5 U",
            "hey -z5s U",
            "npx autocannon U",
            "a; timeout 5 ./b",
        ];
        let fixed = [
            "ab -n 500 U",
            "hey -n 5 U",
            "npx autocannon -a 99 U",
            "./grab -t 5",
            "python3 wrk.py",
        ];
        for (all, is_set) in [(set, true), (fixed, false)] {
            for typed in all {
                assert_eq!(load(typed).runs_for_a_set_time(), is_set, "{typed}");
            }
        }
        assert_eq!(
            load("curl http://localhost:8080/a?b=[1-9]").port(),
            Some(8080)
        );
    }
}
