//! A profiled text with the functions that it defines.

use std::cmp::Reverse;
use std::hash::BuildHasher;
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::definition_cache::LazyDefinitions;
use super::edits::lines;
use super::index::{Index, around};
use super::mentions::Mentions;
use crate::languages::{Definition, Language, language_of};
use crate::model::ProfiledText;

/// A file's profiled text, which is parsed when its definitions are first asked for.
pub struct ParsedText {
    pub path: PathBuf,
    pub text: Arc<ProfiledText>,
    pub language: Option<&'static dyn Language>,
    /// `None` if it is in no language that we parse.
    definitions: Option<Arc<LazyDefinitions>>,
    index: OnceLock<Index>,
    /// The definitions whose `generated` lines are nothing else's.
    generating: OnceLock<Vec<usize>>,
    discriminators: OnceLock<Vec<u64>>,
    mentions: OnceLock<Mentions>,
    lines: OnceLock<Vec<Line>>,
}

/// What is known of one line.
#[derive(Clone, Copy)]
struct Line {
    has_code: bool,
    /// The index of the innermost function or closure that holds it.
    callable: Option<u32>,
}

/// Parses and indexes texts on all cores, so that later steps find that done.
pub fn parse_all(mut texts: Vec<Arc<ParsedText>>) {
    // A long text that came last would keep one core busy while the others idle.
    texts.sort_by_key(|text| Reverse(text.content().len()));
    texts.iter().par_bridge().for_each(|text| {
        text.index();
        text.has_code(1);
    });
}

impl ParsedText {
    pub(super) fn new(
        path: PathBuf,
        text: Arc<ProfiledText>,
        definitions: Option<Arc<LazyDefinitions>>,
    ) -> Self {
        let language = language_of(&path);
        Self {
            path,
            text,
            language,
            definitions,
            index: OnceLock::new(),
            generating: OnceLock::new(),
            discriminators: OnceLock::new(),
            mentions: OnceLock::new(),
            lines: OnceLock::new(),
        }
    }

    pub fn content(&self) -> &str {
        &self.text.content
    }

    pub fn definitions(&self) -> &[Definition] {
        (self.definitions.as_ref()).map_or(&[], |lazy| lazy.get(self.content()))
    }

    /// Whether a parse was tried, and ran out of time.
    pub(super) fn timed_out(&self) -> bool {
        self.definitions
            .as_ref()
            .is_some_and(|lazy| lazy.timed_out())
    }

    pub fn index(&self) -> &Index {
        self.index.get_or_init(|| Index::new(self.definitions()))
    }

    /// Those of a list from the index that may hold one of `lines`.
    pub fn around(&self, among: &[usize], lines: impl IntoIterator<Item = u32>) -> Vec<usize> {
        around(self.definitions(), among, lines)
    }

    fn line(&self, line: u32) -> Option<Line> {
        let describe = || {
            let line = |code: &str| Line {
                has_code: !code.is_empty()
                    && !self
                        .language
                        .is_some_and(|language| language.is_comment(code)),
                callable: None,
            };
            let mut all: Vec<_> = lines(self.content()).map(str::trim).map(line).collect();
            let definitions = (0..).zip(self.definitions());
            for (index, definition) in definitions.filter(|(_, found)| found.kind.is_callable()) {
                let first = *definition.lines.start() as usize - 1;
                let held = all
                    .iter_mut()
                    .skip(first)
                    .take(definition.lines.clone().count());
                for (offset, line) in held.enumerate() {
                    // The line on which a closure starts is that of the code around it.
                    if offset > 0 || definition.kind.is_function() && line.callable.is_none() {
                        line.callable = Some(index);
                    }
                }
            }
            all
        };
        let index = (line as usize).checked_sub(1)?;
        self.lines.get_or_init(describe).get(index).copied()
    }

    /// Whether a line is there, and is neither empty nor a comment.
    pub fn has_code(&self, line: u32) -> bool {
        self.line(line).is_some_and(|line| line.has_code)
    }

    /// The innermost function or closure whose code a line is.
    pub fn holder(self: &Arc<Self>, line: u32) -> Option<DefinitionRef> {
        Some(self.definition(self.line(line)?.callable? as usize))
    }

    pub fn definition(self: &Arc<Self>, index: usize) -> DefinitionRef {
        DefinitionRef {
            file: self.clone(),
            index,
        }
    }

    fn generating(&self) -> &[usize] {
        let all = self.definitions();
        let has_lines_alone = |&index: &usize| {
            let is_shared = |line| {
                let holder = self.line(line).and_then(|line| line.callable);
                holder.is_some_and(|other| other as usize > index)
            };
            (all[index].generated.clone()).is_some_and(|mut lines| !lines.any(is_shared))
        };
        let find = || (0..all.len()).filter(has_lines_alone).collect();
        self.generating.get_or_init(find)
    }

    /// The lines that stand for code which the compiler wrote.
    pub fn generated(&self) -> impl Iterator<Item = RangeInclusive<u32>> {
        let generated = |&index: &usize| self.definitions()[index].generated.clone();
        self.generating().iter().filter_map(generated)
    }

    /// The definitions for which the compiler wrote code on a line, with all such lines.
    pub fn generated_on(
        &self,
        line: u32,
    ) -> impl Iterator<Item = (&Definition, RangeInclusive<u32>)> {
        let (all, generating) = (self.definitions(), self.generating());
        // A derive stands above its type.
        let below = generating.partition_point(|&index| *all[index].lines.start() <= line);
        let near = self.around(generating, [line]).into_iter();
        near.chain(generating.get(below).copied())
            .filter_map(move |index| Some((&all[index], all[index].generated.clone()?)))
            .filter(move |(_, lines)| lines.contains(&line))
    }
}

/// By definition: a number that tells it from the others of its name, and is 0 if there are none.
///
/// Overloads differ by their parameters. Closures differ by the code before them on their line, such
/// as `key=`, which stays when their body is edited or another is added. What differs in nothing
/// else goes by its order within the definition around it.
fn discriminators(definitions: &[Definition], text: &str) -> Vec<u64> {
    /// In bytes. A minified file has all its closures on one line.
    const MAX_LEAD: usize = 64;
    let mut counts = FxHashMap::<_, usize>::default();
    for definition in definitions {
        *counts
            .entry((&definition.scopes, &definition.name))
            .or_default() += 1;
    }
    let mut seen = FxHashMap::<u64, u64>::default();
    let mut all: Vec<u64> = Vec::with_capacity(definitions.len());
    for definition in definitions {
        let (scopes, name) = (&definition.scopes, &definition.name);
        if counts[&(scopes, name)] == 1 && !name.is_empty() {
            all.push(0);
            continue;
        }
        let outer = definition.parent.map(|at| (&definitions[at].name, all[at]));
        let parameters = String::from_iter(definition.parameters.split_whitespace());
        let start = definition.bytes.start;
        let before = text
            .as_bytes()
            .get(start.saturating_sub(MAX_LEAD)..start)
            .filter(|_| name.is_empty());
        let lead = before.and_then(|before| before.rsplit(|&byte| byte == b'\n').next());
        let lead = lead.map(<[u8]>::trim_ascii);
        let alike = FxBuildHasher.hash_one((outer, scopes, name, parameters, lead));
        let rank = seen.entry(alike).or_default();
        *rank += 1;
        all.push(alike.wrapping_add(*rank));
    }
    all
}

/// One definition of one file.
#[derive(Clone)]
pub struct DefinitionRef {
    pub file: Arc<ParsedText>,
    /// Among the file's definitions.
    pub index: usize,
}

impl DefinitionRef {
    pub fn get(&self) -> &Definition {
        &self.file.definitions()[self.index]
    }

    pub fn contains(&self, line: u32) -> bool {
        self.get().lines.contains(&line)
    }

    /// The definitions around this one, innermost first.
    pub fn ancestors(&self) -> impl Iterator<Item = &Definition> {
        let parent = |definition: &Definition| Some(&self.file.definitions()[definition.parent?]);
        std::iter::successors(parent(self.get()), move |definition| parent(definition))
    }

    /// The name with its scopes, as in `Reader.run`. A closure has that of the definition around it.
    pub fn qualified_name(&self) -> String {
        let mut outwards = [self.get()].into_iter().chain(self.ancestors());
        let named = outwards.find(|definition| !definition.name.is_empty());
        let Some((named, language)) = named.zip(self.file.language) else {
            return String::new();
        };
        let parts = named.scopes.iter().chain([&named.name]);
        Vec::from_iter(parts.map(String::as_str)).join(language.scope_separator())
    }

    /// See `DefinitionName::discriminator`.
    pub fn discriminator(&self) -> u64 {
        let find = || discriminators(self.file.definitions(), self.file.content());
        self.file.discriminators.get_or_init(find)[self.index]
    }

    pub fn is(&self, other: &Self) -> bool {
        self.index == other.index && self.file.path == other.file.path
    }

    /// This definition, and those of its file that it names, directly or through others.
    pub fn inlinable(&self) -> Vec<&Definition> {
        let (definitions, content) = (self.file.definitions(), self.file.content());
        let mentions = self
            .file
            .mentions
            .get_or_init(|| Mentions::new(definitions));
        let source = |index: usize| &content[definitions[index].bytes.clone()];
        let reached = mentions.reached_from(self.index, source);
        reached
            .into_iter()
            .map(|index| &definitions[index])
            .collect()
    }
}
