//! What an export leaves out unless the user asks: the command's arguments and variables, and the
//! text of files that git ignores. Both are where secrets are kept.

use std::borrow::Cow;
use std::io::Write;
use std::sync::Arc;

use anyhow::Result;

use super::placed_run::PlacedRun;
use super::snapshot::Snapshot;
use crate::model::{About, Interner, ProfiledText, Run, TextOrigin};
use crate::source::Private;
use crate::store::file;

/// Some profilers give this label a process's whole command line.
const PROCESS: &str = "process";

/// What the user has asked to be kept.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Sharing {
    pub arguments: bool,
    pub ignored: bool,
}

impl Sharing {
    /// A command as it is exported: its program alone.
    pub fn command(self, command: &str) -> String {
        let mut words = command.split_whitespace();
        let program = words.find(|word| !word.contains('='));
        match program.unwrap_or_default() {
            program if self.arguments || program == command.trim() => command.to_owned(),
            program => format!("{program} …"),
        }
    }

    /// `None` for a label that holds no command. A name such as `GPU Process (7)` is none.
    fn label(self, (key, value): &(String, String)) -> Option<String> {
        let (command, id) = value.split_at(value.rfind(" (").unwrap_or(value.len()));
        let is_command = command.contains("python") || command.contains(['-', '/', '=', ':', '.']);
        let shared = (key == PROCESS && is_command).then(|| self.command(command) + id);
        shared.filter(|shared| shared != value)
    }

    fn relabel(self, labels: &mut [(String, String)]) {
        for label in labels {
            label.1 = self.label(label).unwrap_or(label.1.clone());
        }
    }

    /// Whether anything of a profile's command, or of those of its processes, is left out.
    pub fn withholds_arguments(self, about: &About) -> bool {
        about.command.iter().any(|it| self.command(it) != *it) || self.changes_labels(about)
    }

    fn changes_labels(self, about: &About) -> bool {
        let mut labels = about.labels.keys().iter().flatten();
        labels.any(|label| self.label(label).is_some())
    }

    fn about(self, whole: &About) -> About {
        let mut labels = Interner::default();
        for mut set in whole.labels.keys().iter().cloned() {
            self.relabel(&mut set);
            // Each set keeps its id, even if only what was left out told it from another.
            if labels.find(&set).is_some() {
                set.push(("command".to_owned(), labels.count().to_string()));
            }
            labels.intern(set);
        }
        About {
            command: whole.command.as_deref().map(|it| self.command(it)),
            labels,
            ..whole.clone()
        }
    }

    /// The snapshot that an export is made from. Its `about.command` is for the writer to cut.
    pub fn snapshot(self, whole: &Snapshot) -> Cow<'_, Snapshot> {
        if !whole.runs().any(|run| self.changes_labels(run.run.about())) {
            return Cow::Borrowed(whole);
        }
        let mut shared = whole.clone();
        let baseline = shared.baseline.as_mut().map(|it| &mut it.placed);
        for placed in baseline.into_iter().chain([&mut shared.placed]) {
            Arc::make_mut(placed).about = self.about(&placed.about);
        }
        self.relabel(&mut shared.selection.filter);
        shared.derived = Arc::default();
        Cow::Owned(shared)
    }

    /// The paths of the texts that a run file of `run` holds, and of those that it leaves out.
    pub fn texts(self, run: &PlacedRun) -> (Vec<&str>, Vec<&str>) {
        let (root, mut private) = (run.files.root(), Private::default());
        let paths = run.run.provenance.texts.keys().map(String::as_str);
        paths.partition(|path| self.ignored || !private.has(&root.join(path), root))
    }

    /// Writes a `.profhint` file.
    pub fn write_run(self, run: &PlacedRun, out: &mut dyn Write) -> Result<()> {
        let mut info = run.info_with_commit();
        info.command = info.command.map(|command| self.command(&command));
        if let Some(by) = info.recorded_by.as_mut().filter(|_| !self.arguments) {
            info.file = self.command(&info.file);
            by.variables.clear();
            by.input = None;
            by.sizes.clear();
            by.terms.load = by.terms.load.as_deref().map(|load| self.command(load));
        }
        // With no text at all, the reader's own file would be taken for the one that ran.
        let unknown = Arc::new(ProfiledText {
            content: String::new(),
            origin: TextOrigin::Assumed,
        });
        let mut shared = Run::clone(&run.run);
        for path in self.texts(run).1 {
            (shared.provenance.texts).insert(path.to_owned(), unknown.clone());
        }
        file::write(&info, &shared, &self.about(shared.about()), out)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_program_of_a_command_is_shared() {
        let command = |text| Sharing::default().command(text);
        assert_eq!(command("./app"), "./app");
        assert_eq!(command("KEY=a ./app --token b"), "./app …");
        let label = |value: &str| Sharing::default().label(&(PROCESS.into(), value.into()));
        assert_eq!(label("python job secret (7)").unwrap(), "python … (7)");
        assert_eq!([label("GPU Process (7)"), label("a.out (7)")], [None, None]);
    }
}
