//! The tables of a Firefox profile. Each is a set of columns, and refers to others by row.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

use crate::formats::values::has_wrapped;
use crate::model::{Interner, Moment, Timeline};

/// A missing row is null in some columns, and -1 in others.
#[derive(Default, Deserialize)]
#[serde(transparent)]
pub struct Column(Vec<Option<i64>>);

impl Column {
    pub fn get<T: TryFrom<i64>>(&self, row: usize) -> Option<T> {
        let value = (*self.0.get(row)?).filter(|&value| value >= 0)?;
        value.try_into().ok()
    }

    /// Whether a row of flags has a bit. A table with no flags has all values that are not null.
    pub fn allows(&self, row: usize, bit: u32) -> bool {
        self.get::<u32>(row).is_none_or(|flags| flags & bit != 0)
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Profile {
    pub meta: Meta,
    #[serde(default)]
    pub libs: Vec<Library>,
    #[serde(default)]
    pub shared: Tables,
    pub threads: Vec<Thread>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Meta {
    pub preprocessed_profile_version: u32,
    /// In milliseconds since 1970.
    pub start_time: Option<f64>,
    /// The milliseconds from one sample to the next.
    pub interval: Option<f64>,
    #[serde(default)]
    pub sample_units: BTreeMap<String, String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Library {
    pub path: String,
    /// For ELF, the build id.
    code_id: Option<String>,
    /// For Mach-O, the UUID and a zero. For PE, the id of its PDB.
    breakpad_id: Option<String>,
    /// Only Mach-O files have one.
    arch: Option<String>,
}

impl Library {
    pub fn build_id(&self) -> Option<String> {
        let is_build_id = |id: &&String| id.len() >= 16 && **id == id.to_lowercase();
        let is_elf = self.code_id.is_none() && self.arch.is_none() && self.path.starts_with('/');
        let other = self
            .breakpad_id
            .as_ref()
            .filter(|id| !is_elf && id.contains(|digit| digit != '0'));
        (self.code_id.as_ref().filter(is_build_id).or(other)).map(|id| id.to_lowercase())
    }
}

/// Later versions move more and more of them from each thread to `shared`.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Tables {
    pub string_array: Option<Vec<String>>,
    pub stack_table: Option<StackTable>,
    pub frame_table: Option<FrameTable>,
    pub func_table: Option<FunctionTable>,
    pub resource_table: Option<ResourceTable>,
    #[serde(default)]
    pub sources: SourceTable,
    #[serde(default)]
    pub source_location_table: LocationTable,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct StackTable {
    pub frame: Column,
    /// The caller's row.
    prefix: Option<Column>,
    /// From version 66: how many rows back the caller is, or 0.
    prefix_offset: Option<Column>,
}

impl StackTable {
    pub fn has_callers(&self) -> bool {
        self.prefix.is_some() || self.prefix_offset.is_some()
    }

    /// A caller's row comes before its callee's.
    pub fn caller(&self, row: usize) -> Option<usize> {
        let caller = match &self.prefix_offset {
            Some(offsets) => row.checked_sub(offsets.get(row)?),
            None => self.prefix.as_ref()?.get(row),
        };
        caller.filter(|&caller| caller < row)
    }
}

/// The bits of `FrameTable::flags`.
pub mod frame_flag {
    pub const INLINED: u32 = 1;
    /// And a library.
    pub const ADDRESS: u32 = 2;
    pub const LINE: u32 = 16;
    pub const ORIGINAL: u32 = 64;
}

/// The bits of `FunctionTable::flags`.
pub mod function_flag {
    pub const RESOURCE: u32 = 4;
    pub const SOURCE: u32 = 8;
    pub const LINE: u32 = 16;
    pub const ORIGINAL: u32 = 64;
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct FrameTable {
    pub func: Column,
    /// From the start of its library. A return address is already moved back into its call.
    pub address: Column,
    pub line: Column,
    pub inline_depth: Column,
    /// From version 70. Before, a function's resource has it.
    pub lib: Column,
    pub original_location: Column,
    /// From version 71, they say which values a row has. The others are 0.
    pub flags: Column,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct FunctionTable {
    pub name: Column,
    pub resource: Column,
    pub file_name: Column,
    pub source: Column,
    pub line_number: Column,
    pub original_location: Column,
    /// From version 75, as those of frames.
    pub flags: Column,
}

/// Where a source map puts frames and functions.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct LocationTable {
    pub source: Column,
    pub line: Column,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct ResourceTable {
    pub lib: Column,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct SourceTable {
    pub filename: Column,
}

/// It names the tables again, since `flatten` would hold all its markers in memory.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Thread {
    #[serde(default)]
    pub name: String,
    #[serde(default)]
    pub tid: Value,
    #[serde(default)]
    pub pid: Value,
    pub process_name: Option<String>,
    #[serde(default)]
    pub samples: Sums,
    pub js_allocations: Option<Sums>,
    pub native_allocations: Option<Sums>,
    pub string_array: Option<Vec<String>>,
    pub stack_table: Option<StackTable>,
    pub frame_table: Option<FrameTable>,
    pub func_table: Option<FunctionTable>,
    pub resource_table: Option<ResourceTable>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct SampleTable {
    stack: Column,
    /// In milliseconds. Later versions give each since the one before.
    time: Option<Vec<f64>>,
    time_deltas: Option<Vec<f64>>,
    weight: Option<Vec<f64>>,
    weight_type: Option<String>,
    /// Since the sample before.
    #[serde(rename = "threadCPUDelta")]
    cpu: Option<Vec<Option<f64>>>,
}

/// A thread's samples, summed as soon as they are read.
#[derive(Default, Deserialize)]
#[serde(from = "SampleTable")]
pub struct Sums {
    pub weight_type: String,
    pub stacks: Interner<usize, Option<usize>>,
    /// By stack, for the CPU's time and for the weights: how many samples have any, and their sum.
    pub by_stack: Vec<[(u64, f64); 2]>,
    /// By stack: the sum of the weights above 0. Among allocations, the others are of freed memory.
    pub gains: Vec<f64>,
    /// Its rows and metrics are those of `by_stack`.
    pub times: Timeline,
    /// Each row of samples at one stack that used no CPU time: the stack, its last time, its weight.
    pub off_cpu: Vec<(usize, i64, f64)>,
}

impl From<SampleTable> for Sums {
    fn from(table: SampleTable) -> Self {
        let (cpu, weights) = (
            table.cpu.unwrap_or_default(),
            table.weight.unwrap_or_default(),
        );
        let summed = (table.time_deltas.into_iter().flatten()).scan(0.0, |time, delta| {
            *time += delta;
            Some(*time)
        });
        let mut times = table.time.into_iter().flatten().chain(summed);
        let mut all = Self {
            weight_type: table.weight_type.unwrap_or_default(),
            ..Self::default()
        };
        let mut was_off_cpu = false;
        for row in 0..table.stack.count() {
            let values = [
                // samply's subtraction wraps when two events arrive out of order.
                (cpu.get(row).copied().flatten()).filter(|&time| !has_wrapped(time * 1e3)),
                weights.get(row).copied().or(Some(1.0)),
            ];
            let (stack, time) = (all.stacks.intern(table.stack.get(row)), times.next());
            all.by_stack.resize(all.stacks.count(), Default::default());
            if let (Some(0.0), Some(weight), Some(time)) = (values[0], values[1], time) {
                let before = all.off_cpu.pop_if(|last| was_off_cpu && last.0 == stack);
                let weight = weight + before.map_or(0.0, |last| last.2);
                all.off_cpu.push((stack, (time * 1e6) as i64, weight));
            }
            if let Some(weight) = values[1].filter(|&weight| weight > 0.0) {
                all.gains.resize(all.stacks.count(), 0.0);
                all.gains[stack] += weight;
            }
            was_off_cpu = values[0] == Some(0.0);
            for (metric, value) in values.into_iter().enumerate() {
                let Some(value) = value.filter(|&value| value != 0.0) else {
                    continue;
                };
                let (count, sum) = &mut all.by_stack[stack][metric];
                (*count, *sum) = (*count + 1, *sum + value);
                if let Some(time) = time.map(|milliseconds| (milliseconds * 1e6) as i64) {
                    (all.times).add(Moment::new(stack, metric, [time; 2], (value * 1e3) as i64));
                }
            }
        }
        all
    }
}
