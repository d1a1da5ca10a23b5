//! The model of a profile as it was recorded. No I/O.

mod hash;
mod instructions;
mod intern;
mod metric;
mod stacks;
pub mod symbol;
mod table;

use std::hash::{Hash, Hasher};

use anyhow::{Result, ensure};
use rustc_hash::FxHashMap;

pub use instructions::{Instructions, each_bit};
pub(crate) use intern::id;
pub use intern::{Id, Interner, Name, Names};
pub use metric::{Metric, Unit};
pub use stacks::{Children, StackId, Stacks, Step};
pub use table::{Row, Table};

pub const MAX_DEPTH: usize = 100_000;
pub const MAX_METRICS: usize = 512;
pub const OVERFLOW: &str = "costs add up to more than 64 bits can hold; record a shorter run";

id! { FunctionId }
id! { FrameId }
id! {
    /// A set of labels, such as a thread and its process. The default is the empty set.
    LabelsId
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Function {
    pub name: Name,
    pub file: Name,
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
}

impl Hash for Frame {
    /// Ends in a number that differs little between neighbouring instructions, or lines.
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        let (far, near) = (self.line >> hash::NEAR_BITS, self.line % (1 << hash::NEAR_BITS));
        (self.function, self.file, far, (self.address / 2).wrapping_add(near.into())).hash(state);
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Sample {
    pub stack: StackId,
    pub labels: LabelsId,
}

/// Where a call graph has cost: a recorded frame, or the inline chain that it resolves to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Site<At> {
    /// In an activation below the outermost one, as valgrind's `'2` says.
    pub nested: bool,
    pub labels: LabelsId,
    /// Last, for the sake of `hash`.
    pub at: At,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Call<At, To> {
    pub callee: To,
    pub callee_nested: bool,
    pub site: Site<At>,
}

/// The costliest single call of a group.
#[derive(Clone, Copy, Debug)]
pub struct Peak {
    pub cost: i64,
    pub call: u64,
}

/// What is known of a profile besides its costs.
#[derive(Clone, Debug, Default)]
pub struct About {
    pub format: &'static str,
    pub metrics: Vec<Metric>,
    pub default_metric: Option<usize>,
    pub labels: Interner<LabelsId, Vec<(String, String)>>,
    pub peaks: FxHashMap<(LabelsId, usize), Peak>,
    pub command: Option<String>,
    pub descriptions: Vec<String>,
    pub warnings: Vec<String>,
    /// A file ends before its producer finished it.
    pub cut_short: bool,
    /// Names come from machine code, so they cannot be those of a script's functions.
    pub native: bool,
    /// Files are bare names that may lie in any folder.
    pub base_names: bool,
    /// Addresses are the binary's virtual ones, not offsets into its file.
    pub virtual_addresses: bool,
}

/// Stacks (`samples`) where the format has them, else a call graph (`sites` and `calls`).
#[derive(Debug)]
pub struct Profile {
    pub about: About,
    pub names: Names,
    pub functions: Interner<FunctionId, Function>,
    /// The line at which a function is entered, for formats that tell it apart from the name.
    pub entries: FxHashMap<FunctionId, u32>,
    pub build_ids: FxHashMap<Name, String>,
    pub frames: Interner<FrameId, Frame>,
    pub stacks: Stacks<FrameId>,
    pub samples: Table<Sample>,
    /// A site may stand for a whole line until `split_sites`. Its address then only says that it has some.
    pub sites: Table<Site<Frame>>,
    pub instructions: Instructions,
    pub calls: Table<Call<Frame, FunctionId>>,
}

impl Default for Profile {
    fn default() -> Self {
        Self {
            about: About { labels: Interner::starting_with(Vec::new()), ..About::default() },
            names: Names::starting_with("".into()),
            functions: Interner::starting_with(Function::default()),
            entries: FxHashMap::default(),
            build_ids: FxHashMap::default(),
            frames: Interner::starting_with(Frame::default()),
            stacks: Stacks::default(),
            samples: Table::default(),
            sites: Table::default(),
            instructions: Instructions::default(),
            calls: Table::default(),
        }
    }
}

impl Profile {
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
        ensure!(metrics.len() < MAX_METRICS, "more than {MAX_METRICS} metrics; record fewer events");
        metrics.push(Metric { name: name.to_owned(), unit });
        let width = metrics.len();
        self.samples.widen(width);
        self.sites.widen(width);
        self.calls.widen(width);
        Ok(width - 1)
    }

    pub fn labels(&mut self, pairs: &[(&str, &str)]) -> LabelsId {
        let known = pairs.iter().filter(|(_, value)| !value.is_empty());
        self.about.labels.intern(known.map(|&(key, value)| (key.to_owned(), value.to_owned())).collect())
    }

    /// A function with its texts interned, for the caller to complete.
    pub fn function(&mut self, name: &str, file: &str, module: &str) -> Function {
        let [name, file, module] = [name, file, module].map(|text| self.names.name(text));
        Function { name, file, module, line: 0, start: 0 }
    }

    /// A frame on a line of the function's own file. Line 0 is somewhere in the function.
    pub fn frame(&mut self, function: Function, line: u32) -> FrameId {
        let id = self.functions.intern(function);
        self.frames.intern(Frame { function: id, file: function.file, line, ..Frame::default() })
    }

    /// The stack of `frames`, given outermost first.
    pub fn stack(&mut self, frames: impl ExactSizeIterator<Item = FrameId>) -> Result<StackId> {
        check_depth(frames.len())?;
        Ok(self.stacks.extend(StackId::EMPTY, frames))
    }

    /// The line at which a function is entered, or 0.
    pub fn entry(&self, function: FunctionId) -> u32 {
        self.entries.get(&function).copied().unwrap_or(self.functions[function].line)
    }

    /// Every recorded position, in stacks and in the call graph.
    pub fn all_frames(&self) -> impl Iterator<Item = &Frame> {
        let sites = self.sites.keys().iter().map(|site| &site.at);
        self.frames.keys().iter().chain(sites).chain(self.calls.keys().iter().map(|call| &call.site.at))
    }

    /// Gives each instruction a site of its own.
    pub fn split_sites(&mut self) {
        self.instructions.split(&mut self.sites);
    }

    /// The values of each sample and site.
    pub fn self_costs(&self) -> impl Iterator<Item = &[i64]> {
        self.samples.rows().map(|row| row.values).chain(self.sites.rows().map(|row| row.values))
    }

    /// Proves that no sum of self costs can overflow, so that later code need not check.
    pub fn check_sums(&self) -> Result<()> {
        ensure!(!(self.samples.overflowed() || self.sites.overflowed() || self.calls.overflowed()), OVERFLOW);
        if self.samples.bound().saturating_add(self.sites.bound()) > i64::MAX as u64 {
            let mut sums = vec![0u64; self.about.metrics.len()];
            for values in self.self_costs() {
                sums.iter_mut().zip(values).for_each(|(sum, value)| *sum = sum.saturating_add(value.unsigned_abs()));
            }
            ensure!(sums.iter().all(|&sum| i64::try_from(sum).is_ok()), OVERFLOW);
        }
        Ok(())
    }
}

pub fn check_depth(depth: usize) -> Result<()> {
    ensure!(depth <= MAX_DEPTH, "a stack is more than {MAX_DEPTH} frames deep; limit the depth when recording");
    Ok(())
}

/// Splits `amount` in proportion to `weights`, in whole numbers that add up to it exactly.
pub fn apportion(amount: i64, weights: impl Iterator<Item = i64> + Clone) -> impl Iterator<Item = i64> {
    let whole = weights.clone().map(|weight| weight.max(0) as f64).sum::<f64>();
    let mut left = weights.clone().filter(|&weight| weight > 0).count();
    let (mut seen, mut given) = (0.0, 0);
    weights.map(move |weight| {
        if weight <= 0 {
            return 0;
        }
        seen += weight as f64;
        left -= 1;
        let due = if left == 0 {
            amount
        } else {
            ((amount as f64 * (seen / whole)).round() as i64).clamp(amount.min(0), amount.max(0))
        };
        due - std::mem::replace(&mut given, due)
    })
}
