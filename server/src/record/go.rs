//! Has Go start what it built through the gate.

use std::ffi::OsString;
use std::path::Path;

use super::command_line::{CommandLine, split};
use super::sums::files_in;

/// The build flags whose value may be the next word.
const FLAGS_WITH_VALUES: [&str; 17] = [
    "p",
    "asmflags",
    "buildmode",
    "compiler",
    "covermode",
    "coverpkg",
    "gccgoflags",
    "gcflags",
    "installsuffix",
    "ldflags",
    "mod",
    "modfile",
    "overlay",
    "pgo",
    "pkgdir",
    "tags",
    "toolexec",
];

/// In the session's folder, for the program that `go run` names.
const BUILT: &str = "built";

/// `go -C DIR run` means the same as `go run -C DIR`.
pub fn put_verb_first(line: &mut CommandLine) {
    let verb = 1 + folder_flag(line.words.get(1));
    if line.runs("go") && verb < line.words.len() {
        line.words[1..=verb].rotate_right(1);
    }
}

/// How many words a `-C` takes that starts with this one.
fn folder_flag(word: Option<&OsString>) -> usize {
    match word.and_then(flag) {
        Some(("C", value)) => 1 + usize::from(value.is_none()),
        _ => 0,
    }
}

/// A flag's name, and the value that is joined to it.
fn flag(word: &OsString) -> Option<(&str, Option<&str>)> {
    let flag = word.to_str()?.strip_prefix('-')?.trim_start_matches('-');
    Some(
        flag.split_once('=')
            .map_or((flag, None), |(name, value)| (name, Some(value))),
    )
}

/// Removes the flag at `at`, and returns its value.
fn take_value(words: &mut Vec<OsString>, at: usize) -> Option<OsString> {
    let joined = flag(&words.remove(at))?.1.map(OsString::from);
    joined.or_else(|| (at < words.len()).then(|| words.remove(at)))
}

/// The words of a value of `-exec`.
fn runner(value: Option<OsString>) -> Vec<OsString> {
    let words = value.and_then(|value| split(value.to_str()?).ok());
    words.into_iter().flatten().map(Into::into).collect()
}

/// The parts of a `go run`. Go would leave out the debug information, and hide the program's exit
/// status, so we build it and run it apart.
pub struct Run {
    /// Up to the last flag of the build.
    start: CommandLine,
    packages: Vec<OsString>,
    arguments: Vec<OsString>,
    /// From `-C`: where the program is built and runs.
    pub folder: Option<OsString>,
    /// From `-exec`.
    pub runner: Vec<OsString>,
}

impl Run {
    pub fn parse(line: &CommandLine) -> Self {
        let mut start = line.clone();
        let words = &mut start.words;
        let folder = (folder_flag(words.get(2)) > 0)
            .then(|| take_value(words, 2))
            .flatten();
        let (mut at, mut exec) = (2, None);
        while let Some((name, value)) = words.get(at).and_then(flag) {
            match name {
                "exec" => exec = take_value(words, at),
                _ => at += 1 + usize::from(value.is_none() && FLAGS_WITH_VALUES.contains(&name)),
            }
        }
        let mut packages = words.split_off(at.min(words.len()));
        let is_file = |word: &&OsString| word.as_encoded_bytes().ends_with(b".go");
        let count = packages.iter().take_while(is_file).count().max(1);
        let arguments = packages.split_off(count.min(packages.len()));
        Self {
            start,
            packages,
            arguments,
            folder,
            runner: runner(exec),
        }
    }

    /// Builds the program into `scratch`, under the name that `go run` would give it.
    pub fn build(&self, scratch: &Path) -> CommandLine {
        let (mut line, built) = (self.start.clone(), scratch.join(BUILT).join(""));
        let has_version = |word: &OsString| {
            let word = word.to_string_lossy();
            word.contains('@') && !word.starts_with(['.', '/']) && !word.ends_with(".go")
        };
        if self.packages.first().is_some_and(has_version) {
            line.words[1] = "install".into();
            line.set("GOBIN", built);
        } else {
            line.words[1] = "build".into();
            line.words.extend(["-o".into(), built.into()]);
        }
        // `go run` does not ask git, which can fail.
        let mut first = vec!["-buildvcs=false".into()];
        if let Some(folder) = &self.folder {
            first.splice(..0, ["-C".into(), folder.clone()]);
        }
        line.words.splice(2..2, first);
        line.words.extend(self.packages.clone());
        line
    }

    /// The program that `build` has made, and its arguments.
    pub fn command(&self, scratch: &Path) -> Vec<OsString> {
        let built = scratch.join(BUILT);
        let program = files_in(&built).pop().unwrap_or(built.join("PROGRAM"));
        [vec![program.into()], self.arguments.clone()].concat()
    }
}

/// Where a command has a flag that is Go's, and not the test's.
pub fn position_of(name: &str, words: &[OsString]) -> Option<usize> {
    let names = words.iter().map(|word| flag(word).map(|(name, _)| name));
    names
        .take_while(|&own| own != Some("args"))
        .position(|own| own == Some(name))
}

/// Where a flag may be added, since `-C` must be the first.
pub fn after_folder(words: &[OsString]) -> usize {
    (2 + folder_flag(words.get(2))).min(words.len())
}

/// Unlike `-cpuprofile`, this serves several packages, and leaves no binary behind. Returns the
/// words of the command's own `-exec`.
pub fn test_through(launcher: &[OsString], line: &mut CommandLine) -> Vec<OsString> {
    let quoted = |word: &OsString| match word.to_string_lossy() {
        word if word.contains('\'') => format!("\"{word}\""),
        word => format!("'{word}'"),
    };
    let words = &mut line.words;
    let own = position_of("exec", words).and_then(|at| take_value(words, at));
    let launcher: Vec<_> = launcher.iter().map(quoted).collect();
    let exec = format!("-exec={}", launcher.join(" "));
    words.insert(after_folder(words), exec.into());
    runner(own)
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use super::*;

    fn apart(typed: &str) -> String {
        let mut line = CommandLine::new(typed.split(' '));
        put_verb_first(&mut line);
        let (run, scratch) = (Run::parse(&line), Path::new("tmp"));
        let command = CommandLine::new([run.runner.clone(), run.command(scratch)].concat());
        format!("{} && {command}\n", run.build(scratch)).replace('\\', "/")
    }

    #[test]
    fn the_programs_arguments_are_told_from_the_builds() {
        let commands = [
            "go run -tags x -race ./cmd -v a.go",
            "go run a.go b.go 7",
            "go run -tags",
            "go -C job run -exec=env . -C 1",
            "go run -C=job example.com/tool@v1.2.3 me@here",
        ];
        expect![[r#"
            go build -buildvcs=false -tags x -race -o tmp/built/ ./cmd && tmp/built/PROGRAM -v a.go
            go build -buildvcs=false -o tmp/built/ a.go b.go && tmp/built/PROGRAM 7
            go build -buildvcs=false -tags -o tmp/built/ && tmp/built/PROGRAM
            go build -C job -buildvcs=false -o tmp/built/ . && env tmp/built/PROGRAM -C 1
            GOBIN=tmp/built/ go install -C job -buildvcs=false example.com/tool@v1.2.3 && tmp/built/PROGRAM me@here
        "#]].assert_eq(&commands.map(apart).concat());
    }
}
