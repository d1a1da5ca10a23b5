//! What kind of program a command runs.

use std::ffi::{OsStr, OsString};
use std::io::Read;
use std::path::Path;

use anyhow::{Result, bail};

use super::binary::has_debug_info;
use super::command_line::{CommandLine, stem};
use crate::languages::is_in_python_environment;

/// The most bytes of a `#!` line that Linux reads.
const MAX_SHEBANG: u64 = 256;

/// What runs the user's code, which decides the profiler.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Runtime {
    /// Machine code, or a script that may start some.
    Native,
    Cargo,
    GoRun,
    GoTest,
    Python,
    Node,
    Php,
    Ruby,
    Java,
}

/// Interpreters, and the tools that are written to start one. Versions may follow each name.
const PROGRAMS: [(Runtime, &[&str]); 6] = [
    (Runtime::Cargo, &["cargo"]),
    (
        Runtime::Python,
        &[
            "python", "pythonw", "pypy", "py", "pytest", "uv", "uvx", "poetry", "pipenv", "pdm",
            "hatch", "tox", "nox",
        ],
    ),
    (
        Runtime::Node,
        &[
            "node", "nodejs", "npm", "npx", "yarn", "pnpm", "tsx", "ts-node", "vitest", "jest",
        ],
    ),
    (Runtime::Php, &["php", "phpunit", "composer"]),
    (Runtime::Ruby, &["ruby", "bundle", "rake", "rails", "rspec"]),
    (Runtime::Java, &["java", "mvn", "mvnw", "gradle", "gradlew"]),
];

/// These only set something up, and then run the command that follows their own arguments.
const WRAPPERS: [&str; 11] = [
    "timeout", "time", "env", "nice", "ionice", "chrt", "taskset", "numactl", "stdbuf", "nohup",
    "xvfb-run",
];

/// Takes any wrappers off the front of a command, and returns their words. `is_program` tells a
/// command's first word from a wrapper's own arguments.
pub fn unwrap(line: &mut CommandLine, is_program: impl Fn(&OsStr) -> bool) -> Vec<OsString> {
    let mut start = 0;
    while WRAPPERS.iter().any(|name| {
        line.words[start] == *name || Path::new("/usr/bin").join(name) == line.words[start]
    }) {
        // What follows these is read, or looked for, in another way.
        let is_obscure = |word: &OsString| {
            let word = word.to_string_lossy();
            ["-S", "--split", "-C", "--chdir", "PATH="]
                .iter()
                .any(|sign| word.starts_with(sign))
        };
        let mut rest = line.words[start + 1..]
            .iter()
            .take_while(|word| !is_obscure(word));
        match rest.position(|word| is_program(word)) {
            Some(offset) => start += 1 + offset,
            None => break,
        }
    }
    line.words.drain(..start).collect()
}

impl Runtime {
    /// By the program's name, or else by that in its `#!` line, or by where it is installed.
    pub fn of(line: &CommandLine, folder: &Path) -> Result<Self> {
        let program = line.program(folder)?;
        // Whoever builds a `./ruby` wants to see its C. An environment's Python was not built here.
        let is_native_build = Path::new(&line.words[0]).components().count() > 1
            && !is_in_python_environment(&program)
            && dunce::canonicalize(&program).is_ok_and(|real| real.starts_with(folder))
            && has_debug_info(&program) == Some(true);
        Ok(match (stem(&line.words[0]).as_str(), line.words.get(1)) {
            ("go", Some(verb)) if verb == "run" => Self::GoRun,
            ("go", Some(verb)) if verb == "test" => Self::GoTest,
            ("go", _) => bail!("of Go's commands, `go run` and `go test` can be recorded"),
            _ => Self::named(&line.words[0])
                .filter(|_| !is_native_build)
                .or_else(|| interpreter_of(&program))
                .or_else(|| of_launcher(&program))
                .unwrap_or(Self::Native),
        })
    }

    pub fn named(program: &OsStr) -> Option<Self> {
        let stem = stem(program);
        let known = PROGRAMS.iter().find(|(_, names)| names.contains(&&*stem));
        known.map(|&(runtime, _)| runtime)
    }
}

/// What follows the `#!` of a script.
pub fn shebang(script: &Path) -> Option<String> {
    let mut head = Vec::new();
    let file = std::fs::File::open(script).ok()?;
    file.take(MAX_SHEBANG).read_to_end(&mut head).ok()?;
    let head = String::from_utf8_lossy(head.strip_prefix(b"#!")?);
    head.lines().next().map(str::to_owned)
}

fn interpreter_of(script: &Path) -> Option<Runtime> {
    let line = shebang(script)?;
    line.split_whitespace()
        .find_map(|word| Runtime::named(word.as_ref()))
}

/// A package manager's launcher may be a shell script, or on Windows a program or a batch file.
fn of_launcher(program: &Path) -> Option<Runtime> {
    (cfg!(windows) || shebang(program).is_some()).then_some(())?;
    if program.parent()?.ends_with("node_modules/.bin") {
        Some(Runtime::Node)
    } else {
        is_in_python_environment(program).then_some(Runtime::Python)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_version_or_an_ending_does_not_hide_an_interpreter() {
        for name in [
            "/usr/bin/python3.12",
            "Python.exe",
            "pytest",
            "python3.14t",
            "python3.13td",
            "python3.12-dbg",
        ] {
            assert_eq!(
                Runtime::named(name.as_ref()),
                Some(Runtime::Python),
                "{name}"
            );
        }
        assert_eq!(Runtime::named("gradlew.bat".as_ref()), Some(Runtime::Java));
        for name in ["./nodes", "python3-config", "py2exe", "node2vec"] {
            assert_eq!(Runtime::named(name.as_ref()), None, "{name}");
        }
    }

    #[test]
    fn wrappers_end_at_the_first_word_that_is_a_program() {
        let inner = |typed: &str| {
            let mut line = CommandLine::new(typed.split(' '));
            unwrap(&mut line, |word| {
                ["nice", "./app", "ls"].iter().any(|it| word == *it)
            });
            line.spelt()
        };
        assert_eq!(inner("timeout -s KILL 9 nice -n 5 ./app ls"), "./app ls");
        assert_eq!(inner("env -C there ./app"), "env -C there ./app");
        assert_eq!(inner("timeout 9 gone"), "timeout 9 gone");
        assert_eq!(inner("ls ./app"), "ls ./app");
    }
}
