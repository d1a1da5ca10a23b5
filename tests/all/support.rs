use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::time::{Duration, SystemTime};

use proptest::test_runner::{Config, RngSeed};
use serde_json::Value;

pub const C_TOTAL: i64 = 26_263_343;
pub const STATS: &str = "src/c/stats/util.c";

pub fn seeded() -> Config {
    Config {
        cases: 150,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    }
}

pub fn fixture(path: &str) -> PathBuf {
    // A build that is made on Linux for Windows has no drive in this.
    let project = std::path::absolute(env!("CARGO_MANIFEST_DIR")).unwrap();
    project.join("fixtures").join(path)
}

pub fn fixture_text(path: &str) -> String {
    fs::read_to_string(fixture(path)).unwrap()
}

/// A project in a scratch folder, with a cache of its own.
pub struct Workspace {
    scratch: tempfile::TempDir,
    pub root: PathBuf,
}

impl Workspace {
    pub fn empty() -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let root = dunce::canonicalize(scratch.path())
            .unwrap()
            .join("my prøject");
        fs::create_dir(&root).unwrap();
        Self { scratch, root }
    }

    /// With the source of all the recorded programs.
    pub fn demo() -> Self {
        let workspace = Self::empty();
        for entry in walkdir::WalkDir::new(fixture("src"))
            .into_iter()
            .flatten()
            .filter(|entry| entry.file_type().is_file())
        {
            let path = entry
                .path()
                .strip_prefix(fixture(""))
                .unwrap()
                .to_str()
                .unwrap();
            workspace.copy(path, path).age(path, 60);
        }
        workspace
    }

    pub fn cache(&self) -> PathBuf {
        self.scratch.path().join("cache")
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) -> &Self {
        fs::create_dir_all(self.root.join(path).parent().unwrap()).unwrap();
        fs::write(self.root.join(path), content).unwrap();
        self
    }

    pub fn copy(&self, from: &str, to: &str) -> &Self {
        self.write(to, fs::read(fixture(from)).unwrap())
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.root.join(path)).unwrap()
    }

    pub fn age(&self, path: &str, seconds: u64) -> &Self {
        (fs::File::options().write(true).open(self.root.join(path)))
            .unwrap()
            .set_modified(SystemTime::now() - Duration::from_secs(seconds))
            .unwrap();
        self
    }

    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command
            .current_dir(&self.root)
            .env("XDG_CACHE_HOME", self.cache())
            .env("XDG_DATA_HOME", self.cache())
            .env_remove("COLUMNS");
        command
            .env("PROFHINT", env!("CARGO_BIN_EXE_profhint"))
            .env("FIXTURES", fixture(""));
        command
    }

    /// `PROFHINT_EMULATOR` runs a build for another processor.
    pub fn profhint(&self) -> Command {
        let program = env!("CARGO_BIN_EXE_profhint");
        let Ok(emulator) = std::env::var("PROFHINT_EMULATOR") else {
            return self.command(program);
        };
        let mut command = self.command(&emulator);
        command.arg(program);
        command
    }

    pub fn remove(&self, path: impl AsRef<Path>) -> &Self {
        let path = self.root.join(path);
        (fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path))).unwrap();
        self
    }

    /// Runs a shell command, which must succeed.
    pub fn shell(&self, script: &str) -> String {
        succeeded(
            self.command("bash")
                .args(["-euc", script])
                .output()
                .unwrap(),
        )
    }

    /// `@folder/file` is a fixture, and `␣` is a space within an argument.
    pub fn try_run(&self, arguments: &str) -> Output {
        let argument = |word: &str| {
            word.strip_prefix('@')
                .filter(|path| path.contains('/'))
                .map_or_else(|| word.replace('␣', " ").into(), fixture)
        };
        self.profhint()
            .args(arguments.split_whitespace().map(argument))
            .output()
            .unwrap()
    }

    pub fn run(&self, arguments: &str) -> String {
        succeeded(self.try_run(arguments))
    }

    pub fn refusal(&self, arguments: &str) -> String {
        let output = self.try_run(arguments);
        assert_eq!(output.status.code(), Some(1), "{output:?}");
        String::from_utf8(output.stderr).unwrap()
    }

    pub fn info(&self, arguments: &str) -> Value {
        serde_json::from_str(&self.run(&format!("info {arguments} --format json"))).unwrap()
    }

    /// Also holds the table to the first promise.
    pub fn table(&self, arguments: &str) -> Table {
        let table = Table(
            serde_json::from_str(&self.run(&format!("table {arguments} --format json"))).unwrap(),
        );
        let figure = |row: &Value, key: &str| row[key].as_i64().unwrap();
        assert_eq!(
            table.rows().map(|row| figure(row, "self")).sum::<i64>(),
            table.total(),
            "{arguments}"
        );
        for row in table.rows() {
            assert!(
                figure(row, "self") <= figure(row, "total")
                    && figure(row, "total") <= table.total(),
                "{arguments}: {row}"
            );
        }
        table
    }

    /// The table of a profile that is given as text.
    pub fn table_of(&self, profile: impl AsRef<[u8]>, arguments: &str) -> Table {
        self.write("input", profile)
            .table(&format!("input {arguments}"))
    }
}

fn succeeded(output: Output) -> String {
    assert!(
        output.status.success(),
        "{}: {}{}",
        output.status,
        String::from_utf8_lossy(&output.stdout),
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8(output.stdout).unwrap()
}

pub struct Table(pub Value);

impl Table {
    pub fn total(&self) -> i64 {
        self.0["total"].as_i64().unwrap()
    }

    pub fn rows(&self) -> impl Iterator<Item = &Value> {
        self.0["rows"].as_array().unwrap().iter()
    }

    /// The one row with this name, or at this `file:line`.
    pub fn row(&self, key: &str) -> &Value {
        let found: Vec<_> = self
            .rows()
            .filter(|row| row["name"] == key || place(row) == key)
            .collect();
        assert_eq!(found.len(), 1, "{key}: {found:?}");
        found[0]
    }

    /// `name file:line self/total`, sorted.
    pub fn summary(&self) -> String {
        let row = |row: &Value| {
            let mark = if row["estimated"] == true { "~" } else { "" };
            format!(
                "{} {} {}/{mark}{}\n",
                row["name"].as_str().unwrap(),
                place(row),
                row["self"],
                row["total"]
            )
        };
        let mut rows: Vec<_> = self.rows().map(row).collect();
        rows.sort();
        rows.concat()
    }
}

fn place(row: &Value) -> String {
    let file = row["file"].as_str().unwrap_or("-");
    if row["line"].is_null() {
        file.to_owned()
    } else {
        format!("{file}:{}", row["line"])
    }
}

pub fn gzip(content: &[u8]) -> Vec<u8> {
    let mut packed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    std::io::Write::write_all(&mut packed, content).unwrap();
    packed.finish().unwrap()
}

/// A text as editors, Windows and archivers save it.
pub fn saved_again(text: &str) -> Vec<Vec<u8>> {
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let utf16 = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    vec![
        text.trim_end().into(),
        format!("\n{text}\n\n").into(),
        text.replace('\n', "\r").into(),
        gzip(windows.as_bytes()),
        utf16,
        windows.into(),
    ]
}

#[track_caller]
pub fn assert_holds(text: impl ToString, part: &str) {
    assert!(
        text.to_string().contains(part),
        "wanted `{part}` in:\n{}",
        text.to_string()
    );
}
