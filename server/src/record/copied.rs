//! Turns the user's command into one that runs in a side's copy, and finds only that side's code.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use anyhow::Result;

use super::command_line::{CommandLine, PATH_SEPARATOR};
use super::environment::Environments;
use super::plan::Plan;
use super::request::Request;
use super::runtime::shebang;
use super::work;
use crate::copies::{Copies, Relocation};
use crate::languages::PYTHON_PROGRAMS;

/// Prints where an interpreter finds modules, with the folders that an editable install maps.
const ASK_FOR_PATHS: &str = "import os, sys
paths = list(sys.path)
for name, module in list(sys.modules.items()):
    if name.startswith('__editable__'):
        paths += map(os.path.dirname, getattr(module, 'MAPPING', {}).values())
print(*map(os.path.realpath, filter(None, paths)), sep='\\n')";

/// One side's view of what the user asked for.
pub struct Copied<'a> {
    request: &'a Request,
    copies: &'a Copies,
    side: usize,
    relocation: Relocation,
    /// The workspace, and where the command runs.
    pub root: PathBuf,
    pub folder: PathBuf,
    /// The Python environment that the user's project has.
    environment: Option<PathBuf>,
}

impl<'a> Copied<'a> {
    /// `root` is the user's workspace.
    pub fn new(request: &'a Request, root: &Path, copies: &'a Copies, side: usize) -> Result<Self> {
        let relocation = copies.inwards(side);
        let environments = Environments {
            folder: &request.folder,
            root,
            chosen: request.python.as_deref(),
        };
        let folder = relocation.path(&request.folder);
        std::fs::create_dir_all(&folder)?;
        Ok(Self {
            environment: (environments.find(&request.line)).map(|it| relocation.path(&it)),
            root: relocation.path(root),
            folder,
            request,
            copies,
            side,
            relocation,
        })
    }

    pub fn plan(&self) -> Result<Plan> {
        let moved = |word: &OsString| self.relocation.word(word);
        let python = self.request.python.as_deref().filter(|it| it.exists());
        let request = Request {
            line: CommandLine {
                words: self.request.line.words.iter().map(moved).collect(),
                ..self.request.line.clone()
            },
            folder: self.folder.clone(),
            python: (python.map(|it| self.relocation.path(it))).or(self.environment.clone()),
            ..self.request.clone()
        };
        let mut plan = Plan::new(&request, &self.root, true)?;
        plan.typed = self.request.line.spelt();
        plan.variables = work::variables(&self.request.line);
        self.settle(&mut plan.line);
        if let Some(load) = &mut plan.load {
            load.line = self.shell(&load.typed);
        }
        if plan.line.runs("cargo") {
            self.copies
                .link_cargo_target(self.side, &self.request.folder);
        }
        let is_python = |path: &PathBuf| path.extension().is_some_and(|it| it == "py");
        if self.copies.changed.iter().any(is_python) {
            for path in self
                .editable_installs(&plan.line)
                .into_iter()
                .flatten()
                .rev()
            {
                plan.line.prepend("PYTHONPATH", path, PATH_SEPARATOR);
            }
        }
        Ok(plan)
    }

    /// For the value of `--build` or `--load`.
    pub fn shell(&self, typed: &str) -> CommandLine {
        let mut line = CommandLine::of_shell(&self.relocation.text(typed));
        line.variables = self.request.line.variables.clone();
        if let Some(environment) = &self.environment {
            line.prepend("PATH", environment.join(PYTHON_PROGRAMS), PATH_SEPARATOR);
        }
        self.settle(&mut line);
        self.copies
            .link_cargo_target(self.side, &self.request.folder);
        line
    }

    /// Sets each variable that would lead a command out of the copy.
    fn settle(&self, line: &mut CommandLine) {
        let all = std::env::vars_os().chain(line.variables.clone());
        for name in all.filter_map(|(name, _)| name.into_string().ok()) {
            let value = line.variable(&name).unwrap_or_default();
            let moved = self.relocation.word(&value);
            // Tools keep what they have downloaded in a home, which some CI has in the project.
            if moved != value && !name.ends_with("HOME") && !name.contains("CACHE") {
                line.set(&name, moved);
            }
        }
        line.set("PWD", &self.folder);
        line.set("CARGO_TARGET_DIR", self.copies.cargo_target(self.side));
        if let Some(environment) = self
            .environment
            .as_ref()
            .filter(|it| it.join("pyvenv.cfg").is_file())
        {
            // Poetry would make a new environment for the new path, and uv would install into this.
            line.set("VIRTUAL_ENV", environment);
            line.set("UV_NO_SYNC", "1");
        }
    }

    /// The side's own in place of each of the user's folders from which Python would import.
    fn editable_installs(&self, line: &CommandLine) -> Option<Vec<PathBuf>> {
        let of_script = shebang(&line.program(&self.folder).ok()?).unwrap_or_default();
        let of_script = of_script
            .split_whitespace()
            .find(|word| word.contains("python"));
        let own = line.runs("python").then(|| &*line.words[0]);
        let names = (own.into_iter()).chain(
            of_script
                .into_iter()
                .chain(["python3", "python"])
                .map(AsRef::as_ref),
        );
        let python = names
            .into_iter()
            .find_map(|name| line.find(name, &self.folder))?;
        let question = CommandLine {
            words: vec![python.into(), "-c".into(), ASK_FOR_PATHS.into()],
            variables: line.variables.clone(),
        };
        let answer = question
            .to_command(&self.folder)
            .stdin(Stdio::null())
            .output();
        let answer = String::from_utf8(answer.ok()?.stdout).ok()?;
        let moved = |path: &str| Some(self.relocation.text(path)).filter(|moved| moved != path);
        Some(
            answer
                .lines()
                .filter_map(moved)
                .map(PathBuf::from)
                .collect(),
        )
    }
}
