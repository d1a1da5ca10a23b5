//! One event of a recording, and the layout of its samples.

use byteorder::LE;
use linux_perf_data::linux_perf_event_reader::{
    AttrFlags, BranchSampleFormat, Endianness, HardwareEventId, PerfEventAttr, PerfEventType,
    RawData, RawDataU64, RecordParseInfo, SampleFormat, SampleRecord, SamplingPolicy,
    SoftwareCounterType,
};

use super::records::{Fields, Head};

/// The fields of a sample that come before its counters and its call stack, a word each.
const LEADING: SampleFormat = SampleFormat::IDENTIFIER
    .union(SampleFormat::IP)
    .union(SampleFormat::TID)
    .union(SampleFormat::TIME)
    .union(SampleFormat::ADDR)
    .union(SampleFormat::ID)
    .union(SampleFormat::STREAM_ID)
    .union(SampleFormat::CPU)
    .union(SampleFormat::PERIOD);
/// Those and the others up to the copy of the stack. What follows it is of no use here.
const PARSED: SampleFormat = LEADING
    .union(SampleFormat::CALLCHAIN)
    .union(SampleFormat::RAW)
    .union(SampleFormat::BRANCH_STACK)
    .union(SampleFormat::REGS_USER)
    .union(SampleFormat::STACK_USER);
/// Where the attributes say how counters are laid out. The library drops one of these bits.
const COUNTER_FORMAT_AT: usize = 32;
const COUNTER_TIMES: u64 = 0b11;
const COUNTER_ID: u64 = 1 << 2;
const COUNTER_GROUP: u64 = 1 << 3;
const COUNTER_LOST: u64 = 1 << 4;

/// What perf makes up has the time 0, or one near 2^64 if it must come last.
pub fn is_real_time(time: u64) -> bool {
    (1..=i64::MAX as u64).contains(&time)
}

pub struct Event {
    /// With its modifiers.
    pub name: String,
    /// Its type and its number in that type. A hybrid CPU has one name for several.
    pub identity: (u32, u64),
    pub layout: RecordParseInfo,
    /// The weight of a sample that has none of its own.
    pub period: u64,
    /// Each thread has counters of its own.
    pub is_inherited: bool,
    /// Given if samples hold the counters of their group, as with `perf record -e '{a,b}:S'`.
    counter_format: Option<u64>,
}

/// How far an event had counted when a sample was taken.
#[derive(Clone, Copy)]
pub struct Counter {
    pub id: u64,
    pub value: u64,
}

impl Event {
    /// Also gives the size of the attributes, which start `bytes`.
    pub fn parse(bytes: &[u8]) -> Option<(Self, u64)> {
        let (attributes, size) = PerfEventAttr::parse::<_, LE>(bytes).ok()?;
        let mut layout = RecordParseInfo::new(&attributes, Endianness::LittleEndian);
        let has_counters = layout.sample_format.contains(SampleFormat::READ);
        layout.sample_format &= PARSED;
        let event = Self {
            name: usual_name(attributes.type_),
            identity: (Fields(bytes).u32()?, Fields(bytes.get(8..)?).u64()?),
            layout,
            period: match attributes.sampling_policy {
                SamplingPolicy::Period(period) => period.get(),
                _ => 1,
            },
            is_inherited: attributes.flags.contains(AttrFlags::INHERIT),
            counter_format: Fields(bytes.get(COUNTER_FORMAT_AT..)?)
                .u64()
                .filter(|_| has_counters),
        };
        Some((event, size))
    }

    pub fn has_times(&self) -> bool {
        self.layout.nonsample_record_time_offset_from_end.is_some()
    }

    /// Its samples hold a copy of the stack, to be unwound.
    pub fn copies_stacks(&self) -> bool {
        let needed = SampleFormat::REGS_USER | SampleFormat::STACK_USER;
        self.layout.sample_format.contains(needed)
    }

    /// Its callers come from the CPU's record of branches.
    pub fn has_branch_stacks(&self) -> bool {
        let format = self.layout.branch_sample_format;
        format.contains(BranchSampleFormat::CALL_STACK)
    }

    /// `None` if it is damaged. Its counters, if any, are added to `counters`.
    #[inline]
    pub fn sample<'a>(
        &self,
        head: Head,
        body: &'a [u8],
        counters: &mut Vec<Counter>,
    ) -> Option<SampleRecord<'a>> {
        let (format, mut rest) = (self.layout.sample_format, Fields(body));
        let leading = rest.bytes(8 * u64::from((format & LEADING).bits().count_ones()))?;
        // The library misreads counters, so it is not shown them.
        let data = match self.counter_format {
            Some(format) => {
                read_counters(format, &mut rest, counters)?;
                RawData::Split(leading, rest.0)
            }
            None => RawData::Single(body),
        };
        // It also multiplies this number unchecked.
        if format.contains(SampleFormat::CALLCHAIN) && rest.u64()? > body.len() as u64 {
            return None;
        }
        let sample = SampleRecord::parse::<LE>(data, head.misc, &self.layout).ok()?;
        match sample.raw.filter(|_| self.has_raw_waits()) {
            Some(raw) => with_raw_wait(sample, raw),
            None => Some(sample),
        }
    }

    /// Whether it is that of a newer `perf record --off-cpu`.
    pub fn has_raw_waits(&self) -> bool {
        self.layout.sample_format.contains(SampleFormat::RAW)
            && self.name.starts_with("offcpu-time")
    }
}

/// The raw data of a wait has its process, its thread, its length and its stack. The fields of the
/// sample itself are those of whatever ran when the wait ended.
fn with_raw_wait<'a>(sample: SampleRecord<'a>, raw: RawData<'a>) -> Option<SampleRecord<'a>> {
    let RawData::Single(raw) = raw else {
        return None;
    };
    let mut fields = Fields(raw);
    let (pid, tid, period, depth) = (fields.u32()?, fields.u32()?, fields.u64()?, fields.u64()?);
    let chain = RawData::Single(fields.bytes(depth.checked_mul(8)?)?);
    Some(SampleRecord {
        pid: Some(pid as i32),
        tid: Some(tid as i32),
        period: Some(period),
        callchain: Some(RawDataU64::from_raw_data::<LE>(chain)),
        ip: None,
        ..sample
    })
}

fn read_counters(format: u64, fields: &mut Fields, counters: &mut Vec<Counter>) -> Option<()> {
    let has = |bits: u64| u64::from((format & bits).count_ones());
    let first = fields.u64()?;
    fields.bytes(8 * has(COUNTER_TIMES))?;
    let is_group = format & COUNTER_GROUP != 0;
    for _ in 0..if is_group { first } else { 1 } {
        let value = if is_group { fields.u64()? } else { first };
        let id = Fields(fields.bytes(8 * has(COUNTER_ID))?).u64();
        fields.bytes(8 * has(COUNTER_LOST))?;
        counters.extend(id.map(|id| Counter { id, value }));
    }
    Some(())
}

/// For a file that has lost its names, which are at its end.
fn usual_name(kind: PerfEventType) -> String {
    let name = match kind {
        PerfEventType::Hardware(HardwareEventId::CpuCycles, _) => "cycles",
        PerfEventType::Hardware(HardwareEventId::Instructions, _) => "instructions",
        PerfEventType::Software(SoftwareCounterType::CpuClock) => "cpu-clock",
        PerfEventType::Software(SoftwareCounterType::TaskClock) => "task-clock",
        PerfEventType::Software(SoftwareCounterType::PageFaults) => "page-faults",
        PerfEventType::Hardware(event, _) => return format!("{event:?}"),
        PerfEventType::Software(event) => return format!("{event:?}"),
        PerfEventType::HwCache(cache, access, result, _) => {
            return format!("{cache:?}{access:?}{result:?}");
        }
        PerfEventType::Tracepoint(number) => return format!("tracepoint-{number}"),
        PerfEventType::Breakpoint(_, address, _) => return format!("breakpoint-{:x}", address.0),
        PerfEventType::DynamicPmu(unit, number, ..) => return format!("event-{unit}-{number:x}"),
    };
    name.to_owned()
}
