//! Finds when each Java source was last compiled, for a command that compiles nothing itself.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use rustc_hash::FxHashSet;

use super::command_line::CommandLine;
use crate::languages::identifiers;
use crate::model::{Recorded, Witnessed};

/// The folders and archives of a plain `java` command. It is empty for any other.
pub fn of(line: &CommandLine, folder: &Path) -> Vec<PathBuf> {
    if !line.runs("java") || line.has_word(|word| word.ends_with(".java") || word.starts_with('@'))
    {
        return Vec::new();
    }
    let after = |flags: &[&str]| {
        let mut pairs = line.words.windows(2);
        Some(pairs.find(|pair| flags.iter().any(|flag| pair[0] == *flag))?[1].clone())
    };
    let list = after(&["-jar"])
        .or_else(|| after(&["-cp", "-classpath", "--class-path"]))
        .or_else(|| line.variable("CLASSPATH"));
    let list = list.unwrap_or_else(|| ".".into());
    Vec::from_iter(std::env::split_paths(&list).map(|entry| folder.join(entry)))
}

/// By the path of each source that is named like a recorded class: the date of its class file, or
/// of the first archive that lists one.
pub fn build_dates(
    class_path: &[PathBuf],
    recorded: &Recorded,
    witnessed: &Witnessed,
    root: &Path,
) -> BTreeMap<String, SystemTime> {
    let own = Vec::from_iter(class_path.iter().filter(|entry| entry.starts_with(root)));
    if own.is_empty() {
        return BTreeMap::new();
    }
    let names = recorded.functions.keys().iter();
    let names = names.flat_map(|function| identifiers(&recorded.names[function.name]));
    let classes = FxHashSet::from_iter(names.flat_map(|(_, word)| word.split('$')));
    let archives = Vec::from_iter(own.iter().map(|entry| std::fs::read(entry).ok()));
    let date = |source: &PathBuf| {
        source.extension().filter(|&end| end == "java")?;
        classes.get(source.file_stem()?.to_str()?)?;
        let class = source.with_extension("class");
        let output = own
            .iter()
            .zip(&archives)
            .find_map(|(entry, archive)| match archive {
                Some(bytes) => memchr::memmem::find(bytes, class.file_name()?.as_encoded_bytes())
                    .map(|_| entry.to_path_buf()),
                // The package is some end of the source's path.
                None => (class.ancestors().skip(1))
                    .filter_map(|above| Some(entry.join(class.strip_prefix(above).ok()?)))
                    .filter(|path| path.is_file())
                    .last(),
            })?;
        let built = output.metadata().ok()?.modified().ok()?;
        (built <= witnessed.started).then(|| (source.display().to_string(), built))
    };
    witnessed.texts.keys().filter_map(date).collect()
}
