//! What a language is given to find runnables in, and what it gives back.

use std::ops::RangeInclusive;
use std::path::Path;

/// What kind of thing is run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Purpose {
    Main,
    Test,
    Benchmark,
}

/// Something that one command runs.
#[derive(Debug)]
pub struct Runnable {
    pub purpose: Purpose,
    /// The line for its lens, and all its lines.
    pub line: u32,
    pub lines: RangeInclusive<u32>,
    pub folder: std::path::PathBuf,
    pub command: Vec<String>,
}

/// A function or a closure of the file.
pub struct RunnableFunction<'a> {
    /// Empty for a closure.
    pub name: &'a str,
    pub scopes: &'a [String],
    pub parameters: &'a str,
    pub line: u32,
    pub lines: RangeInclusive<u32>,
    /// All the text before it.
    pub before: &'a str,
}

/// A file of the workspace, as it is in the editor.
pub struct SourceFile<'a> {
    pub root: &'a Path,
    pub path: &'a Path,
    pub text: &'a str,
    pub functions: Vec<RunnableFunction<'a>>,
}

impl RunnableFunction<'_> {
    pub fn run_by(&self, purpose: Purpose, folder: &Path, command: &[&str]) -> Runnable {
        Runnable {
            purpose,
            line: self.line,
            lines: self.lines.clone(),
            folder: folder.to_owned(),
            command: command.iter().map(|&word| word.to_owned()).collect(),
        }
    }
}

impl SourceFile<'_> {
    pub fn name(&self) -> &str {
        let name = self.path.file_name().and_then(|name| name.to_str());
        name.unwrap_or_default()
    }

    /// The nearest folder above it, within the workspace, that holds one of these files.
    pub fn folder_with(&self, names: &[&str]) -> Option<&Path> {
        let above = self.path.ancestors().skip(1);
        let mut inside = above.take_while(|folder| folder.starts_with(self.root));
        inside.find(|folder| names.iter().any(|name| folder.join(name).is_file()))
    }

    /// The parts of its path below a folder, less the extension.
    pub fn parts_below(&self, folder: &Path) -> Vec<String> {
        let below = self
            .path
            .strip_prefix(folder)
            .unwrap_or(self.path)
            .with_extension("");
        below
            .iter()
            .map(|part| part.to_string_lossy().into_owned())
            .collect()
    }

    /// Its path as an argument of a command that runs in `folder`.
    pub fn argument_from(&self, folder: &Path) -> String {
        let below = self.path.strip_prefix(folder).unwrap_or(self.path);
        let below = below
            .to_string_lossy()
            .replace(std::path::MAIN_SEPARATOR, "/");
        let is_plain = below.starts_with(char::is_alphanumeric) && below != "inspect";
        if is_plain {
            below
        } else {
            format!("./{below}")
        }
    }

    /// The number of the first line that is so.
    pub fn line_that(&self, is_meant: impl Fn(&str) -> bool) -> Option<u32> {
        Some(self.text.lines().position(is_meant)? as u32 + 1)
    }

    /// The whole file as a program, with its lens on `line`.
    pub fn run_by(&self, line: u32, folder: &Path, command: Vec<String>) -> Runnable {
        Runnable {
            purpose: Purpose::Main,
            line,
            lines: 1..=u32::MAX,
            folder: folder.to_owned(),
            command,
        }
    }
}

/// Empty unless it is a regular file, since a FIFO would block.
pub fn manifest_text(path: &Path) -> String {
    let text = path.is_file().then(|| std::fs::read_to_string(path).ok());
    text.flatten().unwrap_or_default()
}
