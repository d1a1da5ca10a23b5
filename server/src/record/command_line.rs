//! The command to be recorded, and what kind of program it runs.

use std::ffi::{OsStr, OsString};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail};

/// The most bytes of a `#!` line that Linux reads.
const MAX_SHEBANG: u64 = 256;
/// What parts the folders in a variable such as PATH.
pub const PATH_SEPARATOR: &str = if cfg!(windows) { ";" } else { ":" };
/// What a shell would act on, and a program would only be confused by.
const SHELL_OPERATORS: [&str; 8] = ["|", "||", "&", "&&", ";", "<", ">", ">>"];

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
            "python", "py", "pytest", "uv", "uvx", "poetry", "pipenv", "pdm", "hatch",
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

/// A program with its arguments, and the variables that are set for it alone.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct CommandLine {
    pub variables: Vec<(OsString, OsString)>,
    /// The program comes first.
    pub words: Vec<OsString>,
}

impl CommandLine {
    pub fn new(words: impl IntoIterator<Item = impl Into<OsString>>) -> Self {
        Self {
            variables: Vec::new(),
            words: words.into_iter().map(Into::into).collect(),
        }
    }

    /// From what follows `--`. `NAME=value` may come first.
    pub fn parse(given: &[OsString]) -> Result<Self> {
        let mut line = Self::new(given);
        if line.words.first().is_some_and(|word| word == "env")
            && line
                .words
                .get(1)
                .is_some_and(|word| variable(word).is_some())
        {
            line.words.remove(0);
        }
        line.variables = line.words.iter().map_while(|word| variable(word)).collect();
        line.words.drain(..line.variables.len());
        anyhow::ensure!(!line.words.is_empty(), "name a command after `--`");
        Ok(line)
    }

    /// The value that the program will see.
    pub fn variable(&self, name: &str) -> Option<OsString> {
        let own = self.variables.iter().rfind(|(key, _)| key == name);
        own.map(|(_, value)| value.clone())
            .or_else(|| std::env::var_os(name))
    }

    pub fn set(&mut self, name: &str, value: impl Into<OsString>) {
        self.variables.push((name.into(), value.into()));
    }

    /// Puts `value` in front of the list that a variable holds.
    pub fn prepend(&mut self, name: &str, value: impl Into<OsString>, separator: &str) {
        let mut list = value.into();
        if let Some(rest) = self.variable(name).filter(|rest| !rest.is_empty()) {
            list.extend([separator.into(), rest]);
        }
        self.set(name, list);
    }

    /// Whether its program has this name, in any folder and version.
    pub fn runs(&self, name: &str) -> bool {
        stem(&self.words[0]) == name
    }

    pub fn has_word(&self, is_meant: impl Fn(&str) -> bool) -> bool {
        let mut words = self.words.iter().filter_map(|word| word.to_str());
        words.any(is_meant)
    }

    /// The file that would be run from `folder`.
    pub fn program(&self, folder: &Path) -> Result<PathBuf> {
        let name = self.words.first().context("name a command after `--`")?;
        which::which_in(name, self.variable("PATH"), folder).map_err(|_| {
            let shown = name.display();
            let is_here = folder.join(name).is_file();
            match (is_here, Path::new(name).components().count() > 1) {
                (true, true) => anyhow::anyhow!("{shown} is not executable; name its interpreter"),
                (true, false) => anyhow::anyhow!("`{shown}` is not on PATH; try ./{shown}"),
                (false, true) => anyhow::anyhow!("{shown} does not exist; is it built?"),
                (false, false) => anyhow::anyhow!("`{shown}` is not on PATH"),
            }
        })
    }

    /// By the program's name, or else by that in its `#!` line.
    pub fn runtime(&self, folder: &Path) -> Result<Runtime> {
        let program = self.program(folder)?;
        let is_native_build = self.words[0].as_encoded_bytes().contains(&b'/')
            && program.starts_with(folder)
            && super::binary::has_debug_info(&program) == Some(true);
        Ok(match (stem(&self.words[0]).as_str(), self.words.get(1)) {
            ("go", Some(verb)) if verb == "run" => Runtime::GoRun,
            ("go", Some(verb)) if verb == "test" => Runtime::GoTest,
            ("go", _) => bail!("of Go's commands, `go run` and `go test` can be recorded"),
            // Whoever builds a `./ruby` wants to see its C.
            _ => runtime_of(&self.words[0])
                .filter(|_| !is_native_build)
                .or_else(|| interpreter_of(&program))
                .unwrap_or(Runtime::Native),
        })
    }

    /// Another command for the interpreter that this one names, or else for that on PATH.
    pub fn with_interpreter(&self, name: &str, arguments: &[&str]) -> Self {
        let own = Some(&*self.words[0]).filter(|_| self.runs(name));
        let words = [own.unwrap_or(name.as_ref())].into_iter();
        Self {
            variables: self.variables.clone(),
            ..Self::new(words.chain(arguments.iter().map(AsRef::as_ref)))
        }
    }

    pub fn to_command(&self, folder: &Path) -> Command {
        let mut command = Command::new(&self.words[0]);
        command
            .args(&self.words[1..])
            .envs(self.variables.iter().cloned())
            .current_dir(folder);
        command
    }

    /// As it would be typed, less its variables, which may hold secrets.
    pub fn spelt(&self) -> String {
        let words: Vec<_> = self.words.iter().map(|word| quoted(word)).collect();
        words.join(" ")
    }
}

impl std::fmt::Display for CommandLine {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        for (name, value) in &self.variables {
            write!(out, "{}={} ", name.display(), quoted(value))?;
        }
        out.write_str(&self.spelt())
    }
}

/// Splits what was typed in an editor as a shell would.
pub fn split(text: &str) -> Result<Vec<String>> {
    let words = shlex::split(text).context("the command has a quote that is not closed")?;
    let is_operator =
        |word: &&str| SHELL_OPERATORS.contains(word) && words.iter().any(|whole| whole == word);
    if let Some(operator) = text.split_whitespace().find(is_operator) {
        bail!(
            "`{operator}` needs a shell; put the command in a script, \
             or type `profhint record -- COMMAND` in a terminal"
        );
    }
    Ok(words)
}

fn quoted(word: &OsStr) -> String {
    let word = word.to_string_lossy();
    let is_plain = |next: char| next.is_alphanumeric() || "-_./:=,@%+".contains(next);
    if word.is_empty() || !word.chars().all(is_plain) {
        format!("'{}'", word.replace('\'', r"'\''"))
    } else {
        word.into_owned()
    }
}

fn variable(word: &OsStr) -> Option<(OsString, OsString)> {
    let (name, value) = word.to_str()?.split_once('=')?;
    let is_name = name.starts_with(|first: char| !first.is_ascii_digit())
        && name
            .chars()
            .all(|next| next.is_ascii_alphanumeric() || next == '_');
    is_name.then(|| (name.into(), value.into()))
}

/// `python` for `/usr/bin/python3.12` and for `Python.exe`.
fn stem(program: &OsStr) -> String {
    let name = Path::new(program).file_name().unwrap_or_default();
    let name = name.to_string_lossy().to_lowercase();
    let name = name.trim_end_matches(".exe").trim_end_matches(".cmd");
    name.trim_end_matches(|last: char| last.is_ascii_digit() || last == '.')
        .to_owned()
}

pub fn runtime_of(program: &OsStr) -> Option<Runtime> {
    let stem = stem(program);
    let known = PROGRAMS.iter().find(|(_, names)| names.contains(&&*stem));
    known.map(|&(runtime, _)| runtime)
}

fn interpreter_of(script: &Path) -> Option<Runtime> {
    let mut head = Vec::new();
    let file = std::fs::File::open(script).ok()?;
    file.take(MAX_SHEBANG).read_to_end(&mut head).ok()?;
    let head = String::from_utf8_lossy(head.strip_prefix(b"#!")?);
    let mut words = head.lines().next()?.split_whitespace();
    words.find_map(|word| runtime_of(word.as_ref()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parsed(text: &str) -> String {
        let parse = |words| CommandLine::parse(&CommandLine::new(words).words);
        match split(text).and_then(parse) {
            Ok(line) => format!("{:?} {:?}", line.variables, line.words),
            Err(error) => error.to_string(),
        }
    }

    #[test]
    fn a_typed_command_may_have_quotes_and_variables_but_no_redirection() {
        assert_eq!(parsed("a 'b c' '|'"), r#"[] ["a", "b c", "|"]"#);
        assert_eq!(parsed("N=1 a M=2"), r#"[("N", "1")] ["a", "M=2"]"#);
        assert_eq!(parsed("env N=1 a"), r#"[("N", "1")] ["a"]"#);
        assert!(parsed("a < in").starts_with("`<` needs a shell"));
        assert!(parsed("a 'b").contains("quote"));
        assert!(parsed("N=1").starts_with("name a command"));
    }

    #[test]
    fn a_command_is_spelt_as_a_shell_would_take_it() {
        let line = CommandLine::new(["./a", "--n=1", "b c", ""]);
        assert_eq!(line.spelt(), "./a --n=1 'b c' ''");
    }

    #[test]
    fn a_version_or_an_ending_does_not_hide_an_interpreter() {
        for name in ["/usr/bin/python3.12", "Python.exe", "pytest"] {
            assert_eq!(runtime_of(name.as_ref()), Some(Runtime::Python));
        }
        assert_eq!(runtime_of("./nodes".as_ref()), None);
    }
}
