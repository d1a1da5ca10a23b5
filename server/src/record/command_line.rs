//! The command to be recorded.

use std::ffi::{OsStr, OsString};

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use anyhow::{Context, Result, bail};
use regex::Regex;

/// What parts the folders in a variable such as PATH.
pub const PATH_SEPARATOR: &str = if cfg!(windows) { ";" } else { ":" };
/// What a shell would act on, and a program would only be confused by.
const SHELL_OPERATORS: [&str; 8] = ["|", "||", "&", "&&", ";", "<", ">", ">>"];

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

    /// Has the system's shell run a text.
    pub fn of_shell(text: &str) -> Self {
        let [shell, flag] = if cfg!(windows) {
            ["cmd", "/C"]
        } else {
            ["sh", "-c"]
        };
        Self::new([shell, flag, text])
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

    /// Turns its variables into the words of an `env` command.
    pub fn spell_out_variables(&mut self) {
        let assignment = |(name, value)| OsString::from_iter([name, "=".into(), value]);
        let assignments = Vec::from_iter(self.variables.drain(..).map(assignment));
        if !assignments.is_empty() {
            self.words
                .splice(..0, ["env".into()].into_iter().chain(assignments));
        }
    }

    /// Whether its program has this name, in any folder and version.
    pub fn runs(&self, name: &str) -> bool {
        stem(&self.words[0]) == name
    }

    pub fn has_word(&self, is_meant: impl Fn(&str) -> bool) -> bool {
        let mut words = self.words.iter().filter_map(|word| word.to_str());
        words.any(is_meant)
    }

    /// The file that this command's PATH, or else `folder`, has for a program's name.
    pub fn find(&self, name: &OsStr, folder: &Path) -> Option<PathBuf> {
        let on_path = which::which_in(name, self.variable("PATH"), folder).ok();
        // Windows looks in the current folder too.
        let here = || which::which_in(name, Some(folder), folder).ok();
        on_path.or_else(|| cfg!(windows).then(here)?)
    }

    /// The file that would be run from `folder`.
    pub fn program(&self, folder: &Path) -> Result<PathBuf> {
        let name = self.words.first().context("name a command after `--`")?;
        self.find(name, folder).ok_or_else(|| {
            let shown = name.display();
            let is_here = folder.join(name).is_file();
            let is_package = |above: &Path| above.join("node_modules/.bin").join(name).is_file();
            match (is_here, Path::new(name).components().count() > 1) {
                (true, true) => anyhow::anyhow!("{shown} is not executable; name its interpreter"),
                (true, false) => anyhow::anyhow!("`{shown}` is not on PATH; try ./{shown}"),
                (false, true) => anyhow::anyhow!("{shown} does not exist; is it built?"),
                (false, false) if folder.ancestors().any(is_package) => {
                    anyhow::anyhow!("`{shown}` is not on PATH; try `npx {shown}`")
                }
                (false, false) => anyhow::anyhow!("`{shown}` is not on PATH"),
            }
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

    /// Windows finds only an `.exe` by its bare name, so there the path that was found is started.
    pub fn to_command(&self, folder: &Path) -> Command {
        let found = cfg!(windows)
            .then(|| self.find(&self.words[0], folder))
            .flatten();
        let mut command = Command::new(found.unwrap_or_else(|| self.words[0].clone().into()));
        command
            .args(&self.words[1..])
            .envs(self.variables.iter().cloned())
            .current_dir(folder);
        command
    }

    /// As it would be typed, less its variables.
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
    let words =
        words_of(text, !cfg!(windows)).context("the command has a quote that is not closed")?;
    let is_operator =
        |word: &&str| SHELL_OPERATORS.contains(word) && words.iter().any(|whole| whole == word);
    if let Some(operator) = text.split_whitespace().find(is_operator) {
        bail!(
            "`{operator}` needs a shell; put the command in a script, \
             or give it to `sh -c`"
        );
    }
    Ok(words)
}

/// Where backslashes are no escapes, they are hidden from the shell's rules as a character that no
/// command can hold.
fn words_of(text: &str, has_escapes: bool) -> Option<Vec<String>> {
    const HIDDEN: &str = "\0";
    if has_escapes {
        return shlex::split(text);
    }
    let words = shlex::split(&text.replace('\\', HIDDEN))?;
    Some(
        words
            .iter()
            .map(|word| word.replace(HIDDEN, "\\"))
            .collect(),
    )
}

pub fn quoted(word: &OsStr) -> String {
    let word = word.to_string_lossy();
    let is_plain = |next: char| {
        next.is_alphanumeric() || "-_./:=,@%+".contains(next) || next == std::path::MAIN_SEPARATOR
    };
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

/// `python` for `/usr/bin/python3.12`, for the free-threaded `python3.14t` and for `Python.exe`.
pub fn stem(program: &OsStr) -> String {
    static ENDING: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?-u)([0-9][0-9.]*[tdm]{0,2}(-dbg)?)?(\.exe|\.cmd|\.bat)?$").unwrap()
    });
    let name = Path::new(program).file_name().unwrap_or_default();
    let name = name.to_string_lossy().to_lowercase();
    ENDING.replace(&name, "").into_owned()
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
    fn a_backslash_is_no_escape_where_it_parts_folders() {
        let typed = r#"bin\app.exe "C:\my data\" \\host\share 'a\b'"#;
        let words = [r"bin\app.exe", r"C:\my data\", r"\\host\share", r"a\b"];
        assert_eq!(words_of(typed, false).unwrap(), words);
        assert_eq!(words_of(r"a\ b", true).unwrap(), ["a b"]);
    }
}
