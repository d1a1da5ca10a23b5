//! Whether a recorded name can be that of a definition, and how well it fits.

use std::path::Path;

use super::definitions::Definition;
use super::languages::Language;
use super::read_text;
use super::search::identifiers;
use super::texts::Text;
use crate::model::symbol::Symbol;

/// What a recorded name may be called in source. gfortran writes `name_` and `__module_MOD_name`.
pub fn spellings(base: &str) -> Vec<String> {
    let fortran =
        base.rsplit_once("_MOD_").map(|(_, name)| name).or(base.strip_suffix('_').filter(|name| !name.ends_with('_')));
    [base].into_iter().chain(fortran).filter(|name| !name.is_empty()).map(str::to_owned).collect()
}

pub fn has_name(symbol: &Symbol, definition: &Definition, language: Option<Language>) -> bool {
    let is_fortran_name = || {
        language == Some(Language::Fortran)
            && spellings(&symbol.base.to_lowercase().replace("_mod_", "_MOD_")).contains(&definition.name)
    };
    !definition.is_macro && !symbol.base.is_empty() && (symbol.base == definition.name || is_fortran_name())
}

fn scopes(symbol: &Symbol) -> Vec<&str> {
    // Java joins nested classes with `$`.
    symbol.scopes.iter().flat_map(|scope| scope.split('$')).collect()
}

pub fn is_of_another_type(symbol: &Symbol, definition: &Definition) -> bool {
    match (scopes(symbol).last(), definition.scopes.last()) {
        (Some(recorded), Some(declared)) => recorded != declared,
        // Ruby puts top-level methods in `Object`.
        (Some(recorded), None) => recorded.starts_with(char::is_uppercase) && *recorded != "Object",
        (None, _) => false,
    }
}

/// Higher is better: agreeing scopes first, then the number of parameters, then their types.
pub fn fit(symbol: &Symbol, definition: &Definition) -> (usize, bool, bool, isize) {
    let recorded = scopes(symbol);
    let agreeing = recorded.iter().rev().zip(definition.scopes.iter().rev()).take_while(|(a, b)| a == b).count();
    let Some(parameters) = &symbol.parameters else { return (agreeing, agreeing == definition.scopes.len(), false, 0) };
    let declared = definition.parameters.strip_prefix('(').and_then(|list| list.strip_suffix(')')).unwrap_or("");
    let types = ["char", "short", "int", "long", "float", "double", "bool", "unsigned", "const"];
    let words = |list| identifiers(list).map(|(_, word)| word.trim_start_matches("basic_")).collect::<Vec<_>>();
    let (ours, theirs) = (words(declared), words(parameters));
    let shared = ours.iter().filter(|word| theirs.contains(word)).count();
    let differing = types.iter().filter(|word| ours.contains(word) != theirs.contains(word)).count()
        + usize::from(declared.contains('*') != parameters.contains('*'));
    (
        agreeing,
        agreeing == definition.scopes.len(),
        arity(declared) == arity(parameters),
        2 * shared as isize - differing as isize,
    )
}

fn arity(list: &str) -> usize {
    let mut depth = 0;
    let is_separator = |&next: &char| {
        depth += i32::from("<({[".contains(next)) - i32::from(">)}]".contains(next));
        next == ',' && depth == 0
    };
    if matches!(list.trim(), "" | "void") { 0 } else { 1 + list.chars().filter(is_separator).count() }
}

/// For a name that came with no file: every qualifier must be accounted for, so that
/// `std::vector::size` never lands on the user's own `size`.
pub fn is_same_function(symbol: &Symbol, definition: &Definition, text: &Text, root: &Path) -> bool {
    let recorded = scopes(symbol);
    let overlap = recorded.len().min(definition.scopes.len());
    let (outer, inner) = recorded.split_at(recorded.len() - overlap);
    if *inner != definition.scopes[definition.scopes.len() - overlap..] {
        return false;
    }
    let below_root = text.path.strip_prefix(root).unwrap_or(&text.path).with_extension("");
    let is_in_path = |scope: &&str| below_root.iter().any(|part| part.to_string_lossy().replace('-', "_") == *scope);
    match text.language {
        Some(Language::C | Language::Fortran) => recorded.is_empty() || text.language == Some(Language::Fortran),
        Some(Language::Cpp) => {
            let is_opened = |scope: &&str| {
                *scope != "std"
                    && text.content.lines().any(|line| line.contains("using namespace") && line.contains(scope))
            };
            overlap == definition.scopes.len() && (outer.is_empty() || overlap > 0 && outer.iter().all(is_opened))
        }
        Some(Language::Rust) => match outer {
            [] => {
                overlap > 0
                    || definition.scopes.is_empty()
                        && text.content[definition.bytes.clone()]
                            .lines()
                            .next()
                            .is_some_and(|line| line.contains("extern"))
            }
            [krate, modules @ ..] => {
                modules.iter().all(is_in_path) && (is_in_path(krate) || is_crate_of(krate, &text.path, root))
            }
        },
        Some(Language::Go) => overlap == definition.scopes.len(),
        Some(Language::Java) => overlap > 0 && outer.is_empty(),
        _ => outer.iter().all(is_in_path),
    }
}

fn is_crate_of(name: &str, file: &Path, root: &Path) -> bool {
    let manifest = file
        .ancestors()
        .skip(1)
        .take_while(|folder| folder.starts_with(root))
        .find_map(|folder| read_text(&folder.join("Cargo.toml")));
    let names_it = |line: &str| line.starts_with("name") && line.replace('-', "_").contains(&format!("\"{name}\""));
    manifest.map_or(!["std", "core", "alloc"].contains(&name), |manifest| manifest.lines().any(names_it))
}
