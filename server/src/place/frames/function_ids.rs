//! Lists the placed profile's functions, each with its place and a name that can be shown.

use std::cell::OnceCell;
use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::file_ids::FileIds;
use crate::languages::{Inlining, Kind, Symbol};
use crate::model::paths::base_name;
use crate::model::{
    DefinitionName, FileId, Function, FunctionId, FunctionKind, Id, Interner, MatchedBy, Name,
    Placed, UNKNOWN, recorded,
};
use crate::place::findings::{DefinedFunction, Findings};
use crate::source::{DefinitionRef, ParsedText};

/// How many lines are searched for the first code at the top level of a file.
const MAX_HEADING: u32 = 500;

/// Recorded functions that agree in all of this are one placed function.
#[derive(Default, PartialEq, Eq, Hash)]
struct Identity {
    name: Name,
    file: FileId,
    module: Name,
    line: u32,
}

/// Gives out the ids of `Placed::functions`, adding a function when it is first met.
pub struct FunctionIds<'a, 'texts> {
    found: Findings<'a>,
    pub files: FileIds<'a, 'texts>,
    /// The placed name of each recorded module.
    modules: FxHashMap<Name, Name>,
    /// By recorded function and the index of its definition.
    by_recorded: FxHashMap<(recorded::FunctionId, Option<usize>), FunctionId>,
    identities: Interner<FunctionId, Identity>,
    /// By file, index of the definition, and recorded module.
    by_definition: FxHashMap<(FileId, usize, Name), FunctionId>,
    sole: OnceCell<SoleDefinitions<'a>>,
    pub with_definition: Vec<DefinedFunction<'a>>,
}

/// By path, index of the definition and recorded module: the first recorded function that has
/// this definition and no other.
type SoleDefinitions<'a> = FxHashMap<(&'a Path, usize, Name), recorded::FunctionId>;

fn sole_definitions(found: Findings) -> SoleDefinitions {
    let mut sole = SoleDefinitions::default();
    for (index, known) in found.functions.iter().enumerate() {
        let ([definition], id) = (&known.definitions[..], recorded::FunctionId::new(index)) else {
            continue;
        };
        let entry = found.run.entry(id);
        // A function that a source map has replaced keeps the line of the generated text.
        if !known.lines.is_empty() || entry == 0 || definition.contains(entry) {
            let module = found.run.function(id).module;
            let key = (&*definition.file.path, definition.index, module);
            sole.entry(key).or_insert(id);
        }
    }
    sole
}

impl<'a, 'texts> FunctionIds<'a, 'texts> {
    pub fn new(found: Findings<'a>, files: FileIds<'a, 'texts>) -> Self {
        Self {
            found,
            files,
            modules: FxHashMap::default(),
            by_recorded: FxHashMap::default(),
            identities: Interner::starting_with(Identity::default()),
            by_definition: FxHashMap::default(),
            sole: OnceCell::new(),
            with_definition: Vec::new(),
        }
    }

    pub fn module(&mut self, module: Name, placed: &mut Placed) -> Name {
        let name = || placed.names.name(&self.found.run.names[module]);
        *self.modules.entry(module).or_insert_with(name)
    }

    /// A recorded function, at the one of its definitions that was `chosen`.
    pub fn recorded(
        &mut self,
        id: recorded::FunctionId,
        chosen: Option<usize>,
        placed: &mut Placed,
    ) -> FunctionId {
        if let Some(&function) = self.by_recorded.get(&(id, chosen)) {
            return function;
        }
        let declared = self.found.run.function(id);
        let function = if declared.name == Name::UNKNOWN {
            self.unknown_in(declared.module, placed)
        } else {
            self.add_recorded(id, chosen, placed)
        };
        self.by_recorded.insert((id, chosen), function);
        function
    }

    /// The code with no symbol in a recorded module.
    fn unknown_in(&mut self, module: Name, placed: &mut Placed) -> FunctionId {
        if module == Name::UNKNOWN {
            return FunctionId::default();
        }
        let label = format!("{UNKNOWN} in {}", base_name(&self.found.run.names[module]));
        let function = Function {
            label: Some(placed.names.name(&label)),
            module: self.module(module, placed),
            ..Function::default()
        };
        self.intern(function, 0, placed)
    }

    /// The function of a definition, for a line that was recorded with none or with another.
    pub fn holding(
        &mut self,
        definition: &DefinitionRef,
        module: Name,
        placed: &mut Placed,
    ) -> FunctionId {
        let file = self.files.mapped(&definition.file.path, &mut placed.files);
        let key = (file, definition.index, module);
        if let Some(&function) = self.by_definition.get(&key) {
            return function;
        }
        let sole = self.sole.get_or_init(|| sole_definitions(self.found));
        let function = match sole.get(&(&*definition.file.path, definition.index, module)) {
            Some(&id) => self.recorded(id, Some(0), placed),
            None => {
                let mut function = self.at_definition(definition, "", placed);
                function.name = function.label.take().unwrap_or_default();
                function.module = self.module(module, placed);
                function.matched_by = Some(MatchedBy::LinesAlone);
                let line = function.line;
                self.intern(function, line, placed)
            }
        };
        self.by_definition.insert(key, function);
        function
    }

    fn add_recorded(
        &mut self,
        id: recorded::FunctionId,
        chosen: Option<usize>,
        placed: &mut Placed,
    ) -> FunctionId {
        let (run, known) = (self.found.run, self.found.of(id));
        let declared = run.function(id);
        let name = &*run.names[declared.name];
        let definition = chosen.map(|index| &known.definitions[index]);
        let mut function = match definition {
            Some(definition) => Function {
                matched_by: known.matched_by,
                ..self.at_definition(definition, name, placed)
            },
            None => self.without_definition(id, placed),
        };
        // Debug information may call inlined code just `operator()` or `{closure#0}`.
        let is_bare = || run.about().native && Symbol::parse(name).scopes.is_empty();
        function.name = match function.label {
            Some(label) if is_bare() => label,
            _ => placed.names.name(name),
        };
        function.module = self.module(declared.module, placed);
        function.entry = run.entry(id);
        tracing::trace!(
            function = name,
            file = placed[function.file].name,
            line = function.line,
            matched_by = ?function.matched_by,
            rivals = ?function.rivals,
            "looked for a definition"
        );
        let line = definition.map_or(declared.line, |_| function.line);
        let function = self.intern(function, line, placed);
        self.with_definition
            .extend(definition.map(|definition| (function, id, definition)));
        function
    }

    fn intern(&mut self, function: Function, line: u32, placed: &mut Placed) -> FunctionId {
        let Function {
            name, file, module, ..
        } = function;
        let id = self.identities.intern(Identity {
            name,
            file,
            module,
            line,
        });
        if id.index() == placed.functions.len() {
            placed.functions.push(function);
        }
        id
    }

    fn at_definition(
        &mut self,
        at: &DefinitionRef,
        recorded: &str,
        placed: &mut Placed,
    ) -> Function {
        let definition = at.get();
        Function {
            label: label(at, recorded).map(|label| placed.names.name(&label)),
            kind: match definition.kind {
                Kind::Closure => FunctionKind::Closure,
                _ if definition.generated.is_some() => FunctionKind::Generated,
                _ => FunctionKind::Named,
            },
            file: self.files.mapped(&at.file.path, &mut placed.files),
            line: definition.line,
            extent: Some(definition.lines.clone()),
            definition: Some(DefinitionName {
                qualified: placed.names.name(&at.qualified_name()),
                discriminator: at.discriminator(),
            }),
            ..Function::default()
        }
    }

    /// A function that has no definition, or several. It goes to the file that has all of those, or
    /// else stays in its recorded file.
    fn without_definition(&mut self, id: recorded::FunctionId, placed: &mut Placed) -> Function {
        let (found, run) = (self.found, self.found.run);
        let (declared, known) = (run.function(id), found.of(id));
        let name = &*run.names[declared.name];
        let location = |at: &DefinitionRef| (self.files.name(&at.file.path), at.get().line);
        let mut function = Function {
            line: run.entry(id),
            kind: known.kind,
            rivals: known.definitions.iter().map(location).collect(),
            ..Function::default()
        };
        if let [first, others @ ..] = &known.definitions[..]
            && others
                .iter()
                .all(|other| other.file.path == first.file.path)
        {
            function.file = self.files.mapped(&first.file.path, &mut placed.files);
            return function;
        }
        // A named function's lines in a file that does not define it are inlined ones.
        let is_unnamed = || Symbol::parse(name).base.is_empty();
        let is_in_file_of_lines = || {
            let text = found.texts.get(&known.some_file);
            known.kind != FunctionKind::Named
                || text.is_none_or(|text| text.language.is_none())
                || is_unnamed()
        };
        let file = match declared.file {
            Name::UNKNOWN if is_in_file_of_lines() => known.some_file,
            file => file,
        };
        function.file = self.files.recorded(file, &mut placed.files);
        if let Some(text) = found
            .texts
            .get(&file)
            .filter(|_| known.definitions.is_empty())
        {
            let lines = known.lines.iter().filter(|&&(other, _)| other == file);
            let lines: Vec<_> = lines.map(|&(_, line)| line).collect();
            if function.kind == FunctionKind::Named && is_unnamed() {
                function.kind = FunctionKind::Closure;
            }
            find_line(text, &lines, &mut function);
            if matches!(
                function.kind,
                FunctionKind::Closure | FunctionKind::TopLevel
            ) && is_unnamed()
            {
                let word = if function.kind == FunctionKind::TopLevel {
                    "top level"
                } else {
                    "closure"
                };
                let file = base_name(&placed[function.file].name);
                let label = format!("{} in {file}", own_word(name).unwrap_or(word));
                function.label = Some(placed.names.name(&label));
            }
        }
        function
    }
}

/// Closures that start on one line share a lens, so it must not be named after one of their kinds.
pub fn share_labels(placed: &mut Placed) {
    let mut by_line = FxHashMap::<_, Vec<_>>::default();
    for (index, function) in placed.functions.iter().enumerate() {
        if let (FunctionKind::Closure, Some(label), Some(_)) =
            (function.kind, function.label, &function.extent)
        {
            let closures = by_line.entry((function.file, function.line)).or_default();
            closures.push((index, label));
        }
    }
    for closures in by_line.values() {
        let first = closures[0].1;
        if closures.iter().any(|&(_, label)| label != first)
            && let Some((_, outer)) = placed.names[first].split_once(" in ")
        {
            let label = placed.names.name(&format!("closures in {outer}"));
            for &(index, _) in closures {
                placed.functions[index].label = Some(label);
            }
        }
    }
}

/// Finds a line for the lens of a function that has no definition, where it takes no other's.
fn find_line(text: &Arc<ParsedText>, lines: &[u32], function: &mut Function) {
    let is_free = |&line: &u32| {
        let starts_here = || {
            let near = text.around(&text.index().all, [line]).into_iter();
            near.map(|index| &text.definitions()[index])
                .any(|other| other.line == line && other.kind != Kind::Macro)
        };
        text.has_code(line) && text.holder(line).is_none() && !starts_here()
    };
    let entry = Some(function.line).filter(|&line| line > 0);
    let first = entry.or(lines.first().copied());
    let line = match function.kind {
        FunctionKind::Generated => {
            function.line = first.unwrap_or(0);
            return;
        }
        FunctionKind::TopLevel => {
            function.line = 1;
            lines.iter().copied().chain(1..MAX_HEADING).find(is_free)
        }
        _ => first.filter(is_free),
    };
    if let Some(line) = line {
        (function.line, function.extent) = (line, Some(line..=line));
    } else if function.kind == FunctionKind::Named {
        // With no inlining, lines in another function are not those of this text.
        let never_inlines = text
            .language
            .is_some_and(|language| language.inlining() == Inlining::Never);
        function.moved = never_inlines && lines.iter().any(|&line| text.holder(line).is_some());
    }
}

/// The end of a name such as `outer.<listcomp>`, which says what kind of code it is.
fn own_word(recorded: &str) -> Option<&str> {
    let last = recorded.rsplit('.').next()?;
    let word = last.strip_prefix('<')?.strip_suffix('>')?;
    word.chars().all(char::is_alphabetic).then_some(last)
}

/// A short name for a definition, if the `recorded` one is not its own.
fn label(at: &DefinitionRef, recorded: &str) -> Option<String> {
    let (definition, language) = (at.get(), at.file.language?);
    if definition.kind == Kind::Closure {
        let base = Symbol::of(recorded, language).base;
        if !base.is_empty() && !language.may_name_closure(&base) {
            return None;
        }
        let outer = at.ancestors().find(|outer| !outer.name.is_empty());
        let file = at.file.path.file_name()?.to_string_lossy();
        let word = own_word(recorded).unwrap_or(language.closure_word());
        return Some(format!(
            "{word} in {}",
            outer.map_or(&*file, |outer| &outer.name)
        ));
    }
    let is_nameless = recorded.is_empty()
        || definition.kind == Kind::AsyncFunction && Symbol::of(recorded, language).base.is_empty();
    is_nameless.then(|| at.qualified_name())
}
