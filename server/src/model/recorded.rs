//! The first stage: a profile as its producer wrote it.

use std::borrow::Cow;
use std::hash::{Hash, Hasher};

use anyhow::{Result, ensure};
use rustc_hash::FxHashMap;

use super::about::About;
use super::intern::{Interner, Name, Names, id};
use super::keys::{Call, LabelsId, Sample, Site};
use super::metric::{Metric, Unit};
use super::nearby::Nearby;
use super::stacks::{StackId, Stacks};
use super::table::Table;

/// The most frames that a call stack may have.
pub const MAX_DEPTH: usize = 100_000;
/// The most events or columns that a profile may have.
pub const MAX_METRICS: usize = 512;
/// The message for costs that do not fit an `i64`.
pub const OVERFLOW: &str = "costs add up to more than 64 bits can hold; record a shorter run";
/// Bounds the collisions in a file that puts many lines at one address.
const NEIGHBOURING_LINES: u32 = 64;

id! {
    /// The default is the unknown function.
    FunctionId
}
id! {
    /// The default is somewhere in the unknown function.
    FrameId
}

/// A function as the profile names it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Function {
    pub name: Name,
    pub file: Name,
    /// The executable or shared library.
    pub module: Name,
    /// The line of the definition, or 0.
    pub line: u32,
    /// Keeps equal names apart until they are placed: a start address, or V8's column.
    pub start: u64,
}

/// A position in a function. `file` differs from the function's in inlined code.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Frame {
    pub function: FunctionId,
    pub file: Name,
    pub line: u32,
    /// 0 where unknown. A return address is already moved back into its call.
    pub address: u64,
    /// The producer expanded this frame from the same address as its caller's.
    pub inlined: bool,
    /// The producer wrote the whole inline chain of this address, so no binary can add to it.
    pub is_resolved: bool,
}

impl Hash for Frame {
    /// An address implies its line, so neighbouring lines may hash alike, as `Nearby` needs.
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        let line = if self.address == 0 {
            self.line
        } else {
            self.line / NEIGHBOURING_LINES
        };
        (self.function, self.file, line, self.address).hash(state);
    }
}

impl Frame {
    /// Whether a binary could say more of it.
    pub fn needs_lookup(&self) -> bool {
        self.address != 0 && !self.is_resolved
    }
}

/// Self costs by position in a call graph.
pub type Sites = Table<Site<Frame>, Nearby>;

/// The content of one or more profile files, summed. Costs are in call stacks (`samples`) where
/// the format has them, else in a call graph (`sites` and `calls`).
#[derive(Debug, Clone)]
pub struct Recorded {
    pub about: About,
    pub names: Names,
    pub functions: Interner<FunctionId, Function>,
    /// The line at which a function is entered, for formats that tell it apart from the name.
    pub entries: FxHashMap<FunctionId, u32>,
    /// By module, in hexadecimal.
    pub build_ids: FxHashMap<Name, String>,
    pub frames: Interner<FrameId, Frame>,
    pub stacks: Stacks<FrameId>,
    pub samples: Table<Sample>,
    /// Self costs, by line, or by instruction where the format has addresses.
    pub sites: Sites,
    /// The costs of calls, with all that they call in turn.
    pub calls: Table<Call<Frame, FunctionId>>,
}

impl Default for Recorded {
    fn default() -> Self {
        Self {
            about: About {
                labels: Interner::starting_with(Vec::new()),
                ..About::default()
            },
            names: Names::starting_with("".into()),
            functions: Interner::starting_with(Function::default()),
            entries: FxHashMap::default(),
            build_ids: FxHashMap::default(),
            frames: Interner::starting_with(Frame::default()),
            stacks: Stacks::default(),
            samples: Table::default(),
            sites: Table::default(),
            calls: Table::default(),
        }
    }
}

impl Recorded {
    /// The column of a metric, added if it is new.
    pub fn metric(&mut self, name: &str, unit: Unit) -> Result<usize> {
        let metrics = &mut self.about.metrics;
        if let Some(index) = metrics.iter().position(|metric| metric.name == name) {
            let known = metrics[index].unit;
            ensure!(
                known == unit,
                "`{name}` is in {} here and in {} before; read the profiles one at a time",
                unit.name(),
                known.name()
            );
            return Ok(index);
        }
        ensure!(
            metrics.len() < MAX_METRICS,
            "more than {MAX_METRICS} metrics; record fewer events"
        );
        metrics.push(Metric::new(name, unit));
        let width = metrics.len();
        self.samples.widen(width);
        self.sites.widen(width);
        self.calls.widen(width);
        Ok(width - 1)
    }

    pub fn labels(&mut self, pairs: &[(&str, &str)]) -> LabelsId {
        let known = pairs.iter().filter(|(_, value)| !value.is_empty());
        self.about.labels.intern(
            known
                .map(|&(key, value)| (key.to_owned(), value.to_owned()))
                .collect(),
        )
    }

    /// A function with its texts interned, for the caller to complete.
    pub fn function(&mut self, name: &str, file: &str, module: &str) -> Function {
        let [name, file, module] = [name, file, module].map(|text| self.names.name(text));
        Function {
            name,
            file,
            module,
            line: 0,
            start: 0,
        }
    }

    /// A frame on a line of the function's own file. Line 0 is somewhere in the function.
    pub fn frame(&mut self, function: Function, line: u32) -> FrameId {
        let id = self.functions.intern(function);
        self.frames.intern(Frame {
            function: id,
            file: function.file,
            line,
            ..Frame::default()
        })
    }

    /// The stack of `frames`, given outermost first.
    pub fn stack(&mut self, frames: impl ExactSizeIterator<Item = FrameId>) -> Result<StackId> {
        check_depth(frames.len())?;
        Ok(self.stacks.extend(StackId::EMPTY, frames))
    }

    /// Every recorded position, in stacks and in the call graph.
    pub fn all_frames(&self) -> impl Iterator<Item = &Frame> {
        let sites = self.sites.keys().iter().map(|site| &site.at);
        self.frames
            .keys()
            .iter()
            .chain(sites)
            .chain(self.calls.keys().iter().map(|call| &call.site.at))
    }

    /// The values of each sample and site.
    pub fn self_costs(&self) -> impl Iterator<Item = &[i64]> {
        self.samples
            .rows()
            .map(|row| row.values)
            .chain(self.sites.rows().map(|row| row.values))
    }

    /// Proves that no sum of self costs can overflow, so that later code need not check.
    pub fn check_sums(&self) -> Result<()> {
        ensure!(
            !(self.samples.overflowed() || self.sites.overflowed() || self.calls.overflowed()),
            OVERFLOW
        );
        if self.samples.bound().saturating_add(self.sites.bound()) > i64::MAX as u64 {
            let mut sums = vec![0u64; self.about.metrics.len()];
            for values in self.self_costs() {
                sums.iter_mut()
                    .zip(values)
                    .for_each(|(sum, value)| *sum = sum.saturating_add(value.unsigned_abs()));
            }
            ensure!(sums.iter().all(|&sum| i64::try_from(sum).is_ok()), OVERFLOW);
        }
        Ok(())
    }
}

/// Refuses a call stack that is deeper than `MAX_DEPTH`.
pub fn check_depth(depth: usize) -> Result<()> {
    ensure!(
        depth <= MAX_DEPTH,
        "a stack is more than {MAX_DEPTH} frames deep; limit the depth when recording"
    );
    Ok(())
}

/// Recorded bytes as text. A byte that is not UTF-8 becomes U+FFFD and its two hexadecimal digits,
/// which keeps names apart with no guess at their encoding.
pub fn text(bytes: &[u8]) -> Cow<'_, str> {
    let valid = encoding_rs::UTF_8.decode_without_bom_handling_and_without_replacement(bytes);
    valid.unwrap_or_else(|| {
        let mut text = String::new();
        for chunk in bytes.utf8_chunks() {
            text += chunk.valid();
            for byte in chunk.invalid() {
                text += &format!("{}{byte:02X}", char::REPLACEMENT_CHARACTER);
            }
        }
        text.into()
    })
}
