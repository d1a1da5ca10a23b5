//! Holds the source to the order of layers in `lib.rs`, and to having no import cycle.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use petgraph::graph::DiGraph;
use syn::visit::{self, Visit};

/// The paths that a file names, less those in its tests.
#[derive(Default)]
struct Paths {
    prefix: Vec<String>,
    found: Vec<Vec<String>>,
}

impl Visit<'_> for Paths {
    fn visit_item_mod(&mut self, module: &syn::ItemMod) {
        if !module
            .attrs
            .iter()
            .any(|attribute| attribute.path().is_ident("cfg"))
        {
            self.found
                .push(vec!["self".to_owned(), module.ident.to_string()]);
        }
    }

    fn visit_use_path(&mut self, path: &syn::UsePath) {
        self.prefix.push(path.ident.to_string());
        visit::visit_use_path(self, path);
        self.prefix.pop();
    }

    fn visit_use_name(&mut self, name: &syn::UseName) {
        self.found
            .push([&self.prefix[..], &[name.ident.to_string()]].concat());
    }

    fn visit_use_rename(&mut self, name: &syn::UseRename) {
        self.found
            .push([&self.prefix[..], &[name.ident.to_string()]].concat());
    }

    fn visit_use_glob(&mut self, _: &syn::UseGlob) {
        self.found
            .push([&self.prefix[..], &["*".to_owned()]].concat());
    }

    fn visit_path(&mut self, path: &syn::Path) {
        self.found.push(
            path.segments
                .iter()
                .map(|part| part.ident.to_string())
                .collect(),
        );
        visit::visit_path(self, path);
    }

    fn visit_visibility(&mut self, _: &syn::Visibility) {}
}

/// The file of a module such as `place/paths`. The library's root is "".
fn file_of(module: &str) -> Option<PathBuf> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("server/src");
    let names = match module {
        "" => vec!["lib.rs".to_owned()],
        _ => vec![format!("{module}.rs"), format!("{module}/mod.rs")],
    };
    names
        .iter()
        .map(|name| root.join(name))
        .find(|path| path.is_file())
}

fn paths_in(module: &str) -> Vec<Vec<String>> {
    let mut paths = Paths::default();
    let text = std::fs::read_to_string(file_of(module).unwrap()).unwrap();
    paths.visit_file(&syn::parse_file(&text).unwrap());
    paths.found
}

/// For each module, as in `place/paths`, the modules that it uses.
fn imports() -> BTreeMap<String, Vec<String>> {
    let mut pending = vec![String::new()];
    let mut imports = BTreeMap::new();
    while let Some(module) = pending.pop() {
        let mut used = Vec::new();
        for path in paths_in(&module)
            .iter()
            .filter(|path| ["crate", "super", "self"].contains(&&*path[0]))
        {
            let mut parts: Vec<_> = module.split_terminator('/').collect();
            for part in path {
                match &**part {
                    "crate" => parts.clear(),
                    "super" => drop(parts.pop()),
                    "self" => {}
                    part => parts.push(part),
                }
            }
            // What follows the last module is an item. Letter case matters on any file system.
            while file_of(&parts.join("/")).is_none() || parts.concat().contains(char::is_uppercase)
            {
                parts.pop();
            }
            used.extend(Some(parts.join("/")).filter(|other| *other != module));
        }
        pending.extend(
            used.iter()
                .filter(|other| !imports.contains_key(*other))
                .cloned(),
        );
        imports.insert(module, used);
    }
    imports
}

#[test]
fn a_layer_uses_only_those_above_it() {
    let imports = imports();
    let rank = |module: &str| {
        imports[""]
            .iter()
            .position(|layer| module.split('/').next() == Some(layer))
    };
    assert!(rank("model") < rank("cli") && imports.contains_key("formats/callgrind/tally"));
    for (module, used) in imports.iter().filter(|(module, _)| !module.is_empty()) {
        for other in used {
            assert!(rank(other) <= rank(module), "{module} uses {other}");
        }
    }
}

#[test]
fn no_files_use_each_other_in_a_circle() {
    let imports = imports();
    let modules: Vec<_> = imports.keys().collect();
    let index = |module| modules.binary_search(&module).unwrap() as u32;
    let edges = imports
        .iter()
        .flat_map(|(module, used)| used.iter().map(move |other| (index(module), index(other))));
    let groups = petgraph::algo::tarjan_scc(&DiGraph::<(), ()>::from_edges(edges));
    let circles = groups.iter().filter(|group| group.len() > 1);
    let circles: Vec<Vec<_>> = circles
        .map(|group| group.iter().map(|node| modules[node.index()]).collect())
        .collect();
    assert!(circles.is_empty(), "{circles:?}");
}

/// What flags and messages are parsed into, and what answers come back as. None does any work.
const PLAIN_VALUES: [&str; 11] = [
    "analysis::By",
    "analysis::Direction",
    "analysis::Filter",
    "analysis::Growth",
    "analysis::Libraries",
    "analysis::Narrowing",
    "analysis::Pattern",
    "analysis::StableId",
    "analysis::TimeRange",
    "analysis::view::Ranking",
    "store::StoredRun",
];

#[test]
fn the_front_ends_use_nothing_below_the_engine_but_plain_values() {
    let imports = imports();
    let layers = &imports[""];
    let below = &layers[..layers.iter().position(|layer| layer == "engine").unwrap()];
    let is_front_end = |module: &&String| module.starts_with("cli") || module.starts_with("lsp");
    let mut values = 0;
    for module in imports.keys().filter(is_front_end) {
        for path in paths_in(module) {
            if path[0] == "crate"
                && below.contains(&path[1])
                && !["log", "model"].contains(&&*path[1])
            {
                let item = path[1..].join("::");
                assert!(PLAIN_VALUES.contains(&&*item), "{module} uses {item}");
                values += 1;
            }
        }
    }
    assert!(values >= PLAIN_VALUES.len());
    // Nor may a layer between hand on what it has from below.
    for layer in ["engine", "engine/live", "queries", "render"] {
        assert!(
            paths_in(layer).iter().all(|path| path[0] != "crate"),
            "{layer}"
        );
    }
}
