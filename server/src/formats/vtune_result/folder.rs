//! The files of a result folder.

use std::fs::File;
use std::io::{BufReader, Read};
use std::path::{Path, PathBuf};

use quick_xml::XmlVersion;
use quick_xml::events::Event;

pub const DATABASE: &str = "dicer.db";
const DATABASE_FOLDER: &str = "sqlite-db";
/// SQLite's files for a transaction that is under way.
const JOURNALS: [&str; 2] = ["dicer.db-journal", "dicer.db-wal"];
/// It is written when the collection starts, so every result has it.
pub const CONFIGURATION: &str = "collection.cfg";
const CONFIGURATION_FOLDER: &str = "config";
/// Of the file that the GUI opens, since 2020 and before.
const PROJECT_EXTENSIONS: [&str; 2] = ["vtune", "amplxe"];
const MAX_CONFIGURATION: u64 = 1 << 20;

/// The result that a file is a part of, by its path alone.
pub fn result_folder(file: &Path) -> Option<&Path> {
    let (name, folder) = (file.file_name()?.to_str()?, file.parent()?);
    let is_database = name == DATABASE || JOURNALS.contains(&name);
    if is_database && folder.ends_with(DATABASE_FOLDER)
        || name == CONFIGURATION && folder.ends_with(CONFIGURATION_FOLDER)
    {
        return folder.parent();
    }
    let extension = file.extension()?.to_str()?;
    PROJECT_EXTENSIONS.contains(&extension).then_some(folder)
}

/// The database of the result that `path` is, or is a part of. While there is none, or VTune is
/// writing it, the configuration stands for the result.
pub fn main_file(path: &Path) -> Option<PathBuf> {
    let result = result_folder(path)
        .filter(|_| !path.is_dir())
        .unwrap_or(path);
    let folder = result.join(DATABASE_FOLDER);
    let mut files = [folder.join(DATABASE), configuration_of(result)];
    if files[0].is_file() && JOURNALS.iter().any(|name| is_in_use(&folder.join(name))) {
        files.reverse();
    }
    let projects = PROJECT_EXTENSIONS.iter().flat_map(|end| {
        let name = result.file_name()?.to_str()?;
        Some(result.join(format!("{name}.{end}")))
    });
    files
        .into_iter()
        .chain(projects)
        .find(|file| file.is_file())
}

fn configuration_of(result: &Path) -> PathBuf {
    result.join(CONFIGURATION_FOLDER).join(CONFIGURATION)
}

/// Opening a FIFO would block.
fn open_regular(path: &Path) -> Option<File> {
    path.is_file().then(|| File::open(path).ok())?
}

/// SQLite ends a transaction by removing its journal, by emptying it, or by zeroing its start.
fn is_in_use(journal: &Path) -> bool {
    let mut first = [0];
    open_regular(journal)
        .is_some_and(|mut file| file.read_exact(&mut first).is_ok() && first != [0])
}

/// The result of a file, as an argument of `vtune -r`. `name` is what the user knows it by, which
/// is the file itself only where the result is the workspace.
pub fn for_a_shell(name: &str, file: Option<&Path>) -> String {
    if result_folder(Path::new(name)).is_some() {
        return ".".to_owned();
    }
    let quoted = file
        .and_then(result_folder)
        .and(shlex::try_quote(name).ok());
    quoted.map_or("RESULT".to_owned(), Into::into)
}

/// The command that VTune started for the result of a file.
pub fn command(file: &Path) -> Option<String> {
    let configuration = open_regular(&configuration_of(result_folder(file)?))?;
    let mut reader =
        quick_xml::Reader::from_reader(BufReader::new(configuration.take(MAX_CONFIGURATION)));
    let mut buffer = Vec::new();
    loop {
        let tag = match reader.read_event_into(&mut buffer).ok()? {
            Event::Start(tag) | Event::Empty(tag) if tag.name().as_ref() == b"workload" => tag,
            Event::Eof => return None,
            _ => continue,
        };
        let value = |name: &str| {
            let attribute = tag.try_get_attribute(name).ok()??;
            let value = attribute.normalized_value(XmlVersion::Implicit1_0).ok()?;
            Some(value.into_owned())
        };
        let program = value("launch_app.app_to_launch").filter(|it| !it.is_empty())?;
        let arguments = value("launch_app.app_parameters").unwrap_or_default();
        // The command line puts each argument in quotes, and the GUI leaves them as typed.
        let mut words = shlex::split(&arguments).unwrap_or_else(|| vec![arguments]);
        words.insert(0, program);
        return shlex::try_join(words.iter().map(String::as_str)).ok();
    }
}
