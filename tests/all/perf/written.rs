//! Writes what this machine cannot record, in the form that perf sends down a pipe.

/// The bits for the fields that every sample here has: id, address, thread, time, period, stack.
const FIELDS: u64 = 1 << 16 | 1 | 1 << 1 | 1 << 2 | 1 << 8 | 1 << 5;
const RAW_DATA: u64 = 1 << 10;
const REGISTERS: u64 = 1 << 12;
const STACK_COPY: u64 = 1 << 13;
/// In a call chain, it comes before the addresses of the process.
pub const USER: u64 = -512i64 as u64;
const PROCESS: u64 = 7 << 32 | 7;

/// What an event's samples have after their call chains.
#[derive(Clone, Copy)]
pub enum Extra {
    Nothing,
    /// As a tracepoint's.
    RawData,
    /// Those of this mask.
    Registers(u64),
    RegistersAndStack(u64),
}

pub struct Written {
    pub bytes: Vec<u8>,
    events: u64,
}

fn bytes(words: &[u64]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

fn padded(text: &str) -> Vec<u8> {
    let mut padded = text.as_bytes().to_vec();
    padded.resize(text.len() / 8 * 8 + 8, 0);
    padded
}

impl Written {
    pub fn on(architecture: &str) -> Self {
        let mut new = Self {
            bytes: [*b"PERFILE2", 16u64.to_le_bytes()].concat(),
            events: 0,
        };
        let name = padded(architecture);
        let length = (name.len() as u32).to_le_bytes();
        new.record(80, &[&bytes(&[6])[..], &length, &name, &[0; 4]].concat());
        new
    }

    pub fn record(&mut self, kind: u64, body: &[u8]) -> &mut Self {
        const IN_USER_MODE: u64 = 2;
        let head = kind | IN_USER_MODE << 32 | (8 + body.len() as u64) << 48;
        self.bytes.extend([&bytes(&[head]), body].concat());
        self
    }

    /// Events get the ids 1, 2 and so on.
    pub fn event(&mut self, name: &str, extra: Extra) -> &mut Self {
        let (kind, fields, registers) = match extra {
            Extra::Nothing => (0, FIELDS, 0),
            Extra::RawData => (2, FIELDS | RAW_DATA, 0),
            Extra::Registers(mask) => (0, FIELDS | REGISTERS, mask),
            Extra::RegistersAndStack(mask) => (0, FIELDS | REGISTERS | STACK_COPY, mask),
        };
        self.events += 1;
        let mut attributes = [0; 17];
        attributes[..4].copy_from_slice(&[kind | 128 << 32, 0, 1, fields]);
        (attributes[10], attributes[16]) = (registers, self.events);
        let renaming = [bytes(&[2, self.events]), padded(name)].concat();
        self.record(64, &bytes(&attributes)).record(78, &renaming)
    }

    /// A megabyte from the start of the file.
    pub fn map(&mut self, address: u64, path: &str) -> &mut Self {
        self.record(
            1,
            &[bytes(&[PROCESS, address, 1 << 20, 0]), padded(path)].concat(),
        )
    }

    /// `chain` is innermost first.
    pub fn sample(&mut self, event: u64, period: u64, chain: &[u64], extra: &[u64]) -> &mut Self {
        let start = [event, 0, PROCESS, 1, period, chain.len() as u64];
        self.record(9, &bytes(&[&start, chain, extra].concat()))
    }

    pub fn lost(&mut self, count: u64) -> &mut Self {
        self.record(2, &bytes(&[1, count]))
    }
}
