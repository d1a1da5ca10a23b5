//! `cargo run`, `cargo test` and `cargo bench`, always optimised.

use std::path::Path;

use super::file::{Purpose, Runnable, RunnableFunction, SourceFile, manifest_text};

/// Each kind of target that has a name, and the folder in which Cargo finds those by itself.
const KINDS: [(&str, &str); 4] = [
    ("bin", "src/bin"),
    ("example", "examples"),
    ("test", "tests"),
    ("bench", "benches"),
];

/// The crate that a file is part of.
struct Target {
    kind: &'static str,
    name: String,
    /// The path of the file's module. It is empty for the crate's root.
    modules: Vec<String>,
}

pub fn find(file: &SourceFile) -> Vec<Runnable> {
    let Some(folder) = file.folder_with(&["Cargo.toml"]) else {
        return Vec::new();
    };
    let manifest = manifest_text(&folder.join("Cargo.toml"))
        .parse()
        .unwrap_or_default();
    let Some(Target {
        kind,
        name,
        modules,
    }) = target(file, folder, &manifest)
    else {
        return Vec::new();
    };
    let flag = if kind == "lib" {
        "--lib".to_owned()
    } else {
        format!("--{kind}={name}")
    };
    let runnable = |function: &RunnableFunction| {
        let path = [&modules[..], function.scopes, &[function.name.to_owned()]]
            .concat()
            .join("::");
        let is_marked =
            |mark| attributes(function).any(|path| path.rsplit("::").next() == Some(mark));
        let (purpose, command): (_, &[&str]) = match kind {
            _ if path.starts_with('-') => return None,
            _ if is_marked("test") => (
                Purpose::Test,
                &[
                    "cargo",
                    "test",
                    "--release",
                    &flag,
                    "--",
                    &path,
                    "--exact",
                    "--include-ignored",
                ],
            ),
            _ if is_marked("bench") => {
                (Purpose::Benchmark, &["cargo", "bench", &flag, "--", &path])
            }
            "bin" | "example" if path == "main" => {
                (Purpose::Main, &["cargo", "run", "--release", &flag])
            }
            "bench" if path == "main" || function.parameters.contains("mut Criterion") => {
                (Purpose::Benchmark, &["cargo", "bench", &flag])
            }
            _ => return None,
        };
        Some(function.run_by(purpose, folder, command))
    };
    let named = file
        .functions
        .iter()
        .filter(|function| !function.name.is_empty());
    named.filter_map(runnable).collect()
}

/// The path of each attribute above a function.
fn attributes<'a>(function: &RunnableFunction<'a>) -> impl Iterator<Item = &'a str> {
    let above = function.before.trim_end().lines().rev().map(str::trim);
    let own = above.take_while(|line| line.starts_with("#[") || line.starts_with("//"));
    own.filter_map(|line| line.strip_prefix("#[")?.split([']', '(']).next())
}

/// The target whose root is the file, or else lies nearest above it.
fn target(file: &SourceFile, folder: &Path, manifest: &toml::Table) -> Option<Target> {
    let text = |table: &toml::Value, key| Some(table.get(key)?.as_str()?.to_owned());
    let package = text(manifest.get("package")?, "name")?;
    let library = manifest.get("lib").and_then(|lib| text(lib, "path"));
    let mut roots = vec![("lib", String::new(), library.unwrap_or("src/lib.rs".into()))];
    for (kind, home) in KINDS {
        let declared = manifest
            .get(kind)
            .and_then(toml::Value::as_array)
            .into_iter()
            .flatten();
        roots.extend(
            declared.filter_map(|one| Some((kind, text(one, "name")?, text(one, "path")?))),
        );
        if file.path.starts_with(folder.join(home)) {
            let name = file.parts_below(&folder.join(home)).into_iter().next()?;
            let paths = [
                format!("{home}/{name}.rs"),
                format!("{home}/{name}/main.rs"),
            ];
            roots.extend(paths.map(|path| (kind, name.clone(), path)));
        }
    }
    roots.push(("bin", package, "src/main.rs".into()));
    let roots = roots
        .into_iter()
        .map(|(kind, name, path)| (kind, name, folder.join(path)));
    let holds_it =
        |root: &Path| root.is_file() && root.parent().is_some_and(|top| file.path.starts_with(top));
    let (kind, name, root) =
        roots
            .filter(|(.., root)| holds_it(root))
            .min_by_key(|(.., root)| {
                (
                    root != file.path,
                    std::cmp::Reverse(root.components().count()),
                )
            })?;
    let mut modules = file.parts_below(root.parent()?);
    modules.pop_if(|last| last == "mod" || root == file.path);
    Some(Target {
        kind,
        name,
        modules,
    })
}
