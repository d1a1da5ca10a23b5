//! The Python environment that a command would have if the user had activated the project's.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use super::command_line::{CommandLine, PATH_SEPARATOR};
use super::runtime::Runtime;
use crate::languages::{PYTHON_PROGRAMS, is_python_environment};

/// Tools that keep a project's environment elsewhere: a file that shows their use, and how to ask.
const MANAGERS: [(&str, &[&str]); 2] = [
    ("poetry.lock", &["poetry", "env", "info", "--path"]),
    ("Pipfile", &["pipenv", "--venv"]),
];

/// Where a bare command is looked for before PATH.
pub struct Environments<'a> {
    /// Where the command runs, and its workspace.
    pub folder: &'a Path,
    pub root: &'a Path,
    /// The interpreter that the user has chosen in the editor.
    pub chosen: Option<&'a Path>,
}

impl Environments<'_> {
    /// Activates the environment that has the command's program, and returns that program.
    pub fn enter(&self, line: &mut CommandLine) -> Option<PathBuf> {
        let name = line.words[0].clone();
        let has_own_path = line.variables.iter().any(|(name, _)| name == "PATH");
        // A manager's own commands enter the environment themselves.
        let is_manager = MANAGERS.iter().any(|(_, question)| line.runs(question[0]));
        if Path::new(&name).components().count() > 1 || has_own_path || is_manager {
            return None;
        }
        let environment = match self.chosen().map(|python| (python, environment_of(python))) {
            Some((_, Some(environment))) => environment,
            Some((python, None)) => {
                let is_python = ["python", "python3"].iter().any(|bare| name == *bare);
                is_python.then(|| line.words[0] = python.into())?;
                return Some(python.to_owned());
            }
            None => self.find(line)?,
        };
        let program = program_in(&environment, &name)?;
        line.prepend("PATH", program.parent()?, PATH_SEPARATOR);
        match environment.join("pyvenv.cfg").is_file() {
            true => line.set("VIRTUAL_ENV", &environment),
            false => line.set("CONDA_PREFIX", &environment),
        }
        Some(program)
    }

    /// The one that is chosen, or that the project has and no other is active in place of.
    pub fn find(&self, line: &CommandLine) -> Option<PathBuf> {
        // Asking a manager takes half a second, which no other kind of program should pay.
        let is_worth_asking =
            Runtime::of(line, self.folder).map_or(true, |it| it == Runtime::Python);
        let mut of_projects = self.projects().filter_map(|project| {
            beside(project, line).or_else(|| is_worth_asking.then(|| managed(project, line))?)
        });
        match self.chosen() {
            Some(python) => environment_of(python),
            None if is_active(line) => None,
            None => of_projects.next(),
        }
    }

    /// A wrapper's arguments end at a program that only the environment has, too.
    pub fn has(&self, line: &CommandLine, name: &OsStr) -> bool {
        let beside = || self.projects().find_map(|project| beside(project, line));
        let environment = self.chosen().and_then(environment_of).or_else(beside);
        environment.is_some_and(|environment| program_in(&environment, name).is_some())
    }

    /// A shared setting may name an interpreter that only a colleague has.
    fn chosen(&self) -> Option<&Path> {
        self.chosen.filter(|python| python.exists())
    }

    /// The command's folder and those above it, up to the workspace's.
    fn projects(&self) -> impl Iterator<Item = &Path> {
        let is_inside = |above: &&Path| *above == self.folder || above.starts_with(self.root);
        self.folder.ancestors().take_while(is_inside)
    }
}

/// conda's `base` is active in every shell of most who have conda, so it is no choice.
fn is_active(line: &CommandLine) -> bool {
    let value = |name| line.variable(name).filter(|value| !value.is_empty());
    value("VIRTUAL_ENV").is_some() || value("CONDA_DEFAULT_ENV").is_some_and(|name| name != "base")
}

fn environment_of(python: &Path) -> Option<PathBuf> {
    // VS Code's setting may name the environment's folder.
    let mut above = python.ancestors().take(3);
    above
        .find(|folder| is_python_environment(folder))
        .map(Path::to_owned)
}

/// conda on Windows has `python.exe` at its top.
fn program_in(environment: &Path, name: &OsStr) -> Option<PathBuf> {
    let folders = [environment.join(PYTHON_PROGRAMS), environment.to_owned()];
    let folders = std::env::join_paths(&folders[..if cfg!(windows) { 2 } else { 1 }]).ok()?;
    which::which_in_global(name, Some(folders)).ok()?.next()
}

/// uv's is `.venv`, unless its variable names another.
fn beside(project: &Path, line: &CommandLine) -> Option<PathBuf> {
    let of_uv = line
        .variable("UV_PROJECT_ENVIRONMENT")
        .filter(|_| project.join("uv.lock").is_file());
    let names = of_uv.into_iter().chain([".venv".into(), "venv".into()]);
    names
        .map(|name| project.join(name))
        .find(|folder| is_python_environment(folder))
}

fn managed(project: &Path, line: &CommandLine) -> Option<PathBuf> {
    let (_, question) = MANAGERS
        .iter()
        .find(|(sign, _)| project.join(sign).is_file())?;
    let question = CommandLine {
        variables: line.variables.clone(),
        ..CommandLine::new(*question)
    };
    let answer = question
        .to_command(project)
        .stdin(Stdio::null())
        .output()
        .ok()?;
    let folder = PathBuf::from(String::from_utf8(answer.stdout).ok()?.trim());
    (folder.is_absolute() && is_python_environment(&folder)).then_some(folder)
}
