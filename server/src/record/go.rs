//! Has Go start what it built through the gate.

use std::ffi::OsString;
use std::path::Path;

use super::command_line::CommandLine;

/// The build flags whose value may be the next word.
const FLAGS_WITH_VALUES: [&str; 18] = [
    "C",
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

/// `go run` leaves out debug information and deletes its binary. So this gives a `go build` of
/// `binary`, and leaves in `line` the command that runs that.
pub fn build_apart(line: &mut CommandLine, binary: &Path) -> CommandLine {
    let words: Vec<_> = line
        .words
        .iter()
        .map(|word| word.to_string_lossy())
        .collect();
    let mut packages = 2;
    while let Some(flag) = words.get(packages).filter(|word| word.starts_with('-')) {
        packages += 1 + usize::from(FLAGS_WITH_VALUES.contains(&flag.trim_start_matches('-')));
    }
    let packages = packages.min(words.len());
    let files = words[packages..]
        .iter()
        .take_while(|word| word.ends_with(".go"));
    let end = (packages + files.count().max(1)).min(words.len());
    let mut build = line.clone();
    build.words.truncate(end);
    build
        .words
        .splice(packages..packages, ["-o".into(), binary.into()]);
    build.words[1] = "build".into();
    line.words.splice(..end, [binary.into()]);
    build
}

/// Unlike `-cpuprofile`, this serves several packages, and leaves no binary behind.
pub fn test_through(launcher: &[OsString], line: &mut CommandLine) {
    let quoted = |word: &OsString| match word.to_string_lossy() {
        word if word.contains('\'') => format!("\"{word}\""),
        word => format!("'{word}'"),
    };
    let words: Vec<_> = launcher.iter().map(quoted).collect();
    // `-C` must be the first flag.
    let at = match line.words.get(2).and_then(|word| word.to_str()) {
        Some("-C") => 4.min(line.words.len()),
        Some(flag) if flag.starts_with("-C=") => 3,
        _ => 2,
    };
    line.words
        .insert(at, format!("-exec={}", words.join(" ")).into());
}

/// What may make the figures of a `go test` mislead.
pub fn caveat(line: &CommandLine) -> Option<&'static str> {
    let is_count = |word: &str| {
        let value = word
            .rsplit('=')
            .next()
            .and_then(|value| value.strip_suffix('x'));
        value.is_some_and(|count| count.parse::<u64>().is_ok())
    };
    let is_bench = |word: &str| word.trim_start_matches('-').split('=').next() == Some("bench");
    (line.has_word(|word| word.starts_with('-') && is_bench(word)) && !line.has_word(is_count))
        .then_some(
            "a benchmark runs for a fixed time, so faster code is repeated more often; \
             to compare runs, fix the count, as with -benchtime=1000x",
        )
}

#[cfg(test)]
mod tests {
    use super::*;

    fn apart(line: &str) -> String {
        let mut line = CommandLine::new(line.split(' '));
        let build = build_apart(&mut line, Path::new("app"));
        format!("{build} && {line}")
    }

    #[test]
    fn the_programs_arguments_are_told_from_the_builds() {
        assert_eq!(
            apart("go run -tags x -race ./cmd -v a.go"),
            "go build -tags x -race -o app ./cmd && app -v a.go"
        );
        assert_eq!(
            apart("go run a.go b.go 7"),
            "go build -o app a.go b.go && app 7"
        );
        assert_eq!(apart("go run -tags"), "go build -tags -o app && app");
    }
}
