//! The system call in which a thread is blocked, and what that says of its wait.

use std::fs::{self, File};
use std::io::{Read, Seek, SeekFrom};
use std::time::Duration;

use crate::model::waits::Cause;
use crate::record::sockets;

/// From `/proc/PID/task/TID/syscall`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Call {
    process: u32,
    /// -1 outside any call, as in a page fault.
    number: i64,
    arguments: [u64; 6],
    pub stack_pointer: u64,
    pub next_instruction: u64,
}

/// The calls that block, by their numbers on x86-64 and on AArch64.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Sleep,
    ClockSleep,
    Futex,
    Transfer,
    Poll,
    Select,
    Known(Cause),
}

const X86_64: [(&[i64], Kind); 12] = [
    (&[35], Kind::Sleep),
    (&[230], Kind::ClockSleep),
    (&[202], Kind::Futex),
    (&[0, 1, 17, 18, 19, 20, 40, 275], Kind::Transfer),
    (&[7, 271], Kind::Poll),
    (&[23, 270], Kind::Select),
    (&[232, 281, 441, 426, 208], Kind::Known(Cause::Events)),
    (&[42, 44, 45, 46, 47, 299, 307], Kind::Known(Cause::Network)),
    (&[43, 288], Kind::Known(Cause::Request)),
    (&[56, 58, 61, 247, 435], Kind::Known(Cause::Process)),
    (&[65, 72, 73, 220], Kind::Known(Cause::Lock)),
    (&[34, 128, 130], Kind::Known(Cause::Thread)),
];
const AARCH64: [(&[i64], Kind); 12] = [
    (&[101], Kind::Sleep),
    (&[115], Kind::ClockSleep),
    (&[98], Kind::Futex),
    (&[63, 64, 65, 66, 67, 68, 71, 76], Kind::Transfer),
    (&[73], Kind::Poll),
    (&[72], Kind::Select),
    (&[22, 441, 426, 4], Kind::Known(Cause::Events)),
    (
        &[203, 206, 207, 211, 212, 243, 269],
        Kind::Known(Cause::Network),
    ),
    (&[202, 242], Kind::Known(Cause::Request)),
    (&[95, 220, 260, 435], Kind::Known(Cause::Process)),
    (&[25, 32, 192, 193], Kind::Known(Cause::Lock)),
    (&[133, 137], Kind::Known(Cause::Thread)),
];

/// The calls that read from the socket which is their first argument.
const READING: [i64; 5] = match cfg!(target_arch = "aarch64") {
    true => [63, 65, 207, 212, 243],
    false => [0, 19, 45, 47, 299],
};
/// In the first word of what `poll` is given: the event of something to read.
const READABLE: u64 = 1 << 32;

/// A futex's operation, less its flags. The C library's locks wait while their word is 2.
const OPERATION: u64 = 0x7f;
const WAIT: u64 = 0;
const LOCK_WITH_PRIORITY: u64 = 6;
const WAIT_UNTIL: u64 = 9;
const CONTENDED: u64 = 2;
const BY_DATE: u64 = 0x100;

impl Call {
    /// `None` for a thread that is running or ready.
    pub(super) fn parse(process: u32, row: &str) -> Option<Self> {
        let (number, rest) = row.split_once(' ')?;
        let number_of = |word: &str| u64::from_str_radix(word.strip_prefix("0x")?, 16).ok();
        let words = Option::<Vec<_>>::from_iter(rest.split_whitespace().map(number_of))?;
        let (arguments, &[stack_pointer, next_instruction]) = words.split_last_chunk()?;
        Some(Self {
            process,
            number: number.parse().ok()?,
            arguments: arguments.try_into().unwrap_or_default(),
            stack_pointer,
            next_instruction,
        })
    }

    fn kind(&self) -> Option<Kind> {
        let known = if cfg!(target_arch = "aarch64") {
            AARCH64
        } else {
            X86_64
        };
        Some(known.iter().find(|it| it.0.contains(&self.number))?.1)
    }

    pub fn is_futex(&self) -> bool {
        self.kind() == Some(Kind::Futex)
    }

    pub fn cause(&self) -> Cause {
        let [first, second, third, ..] = self.arguments;
        match self.kind() {
            Some(Kind::Known(cause)) => cause,
            Some(Kind::Sleep | Kind::ClockSleep) => Cause::Sleep,
            Some(Kind::Futex) => match (second & OPERATION, third) {
                (WAIT, CONTENDED) | (LOCK_WITH_PRIORITY, _) => Cause::Lock,
                _ => Cause::Thread,
            },
            Some(Kind::Transfer) => self.cause_of_file(first),
            Some(Kind::Poll) => match (second, self.words(first)) {
                (0, _) => Cause::Sleep,
                (1, Some([file, _])) => self.cause_of_file(file & u64::from(u32::MAX)),
                _ => Cause::Events,
            },
            Some(Kind::Select) if first == 0 => Cause::Sleep,
            Some(Kind::Select) => Cause::Events,
            None => Cause::Disk,
        }
    }

    /// `ports` are those at which its process listens.
    pub fn reads_from_client(&self, ports: &[u16]) -> bool {
        let descriptor = match self.kind() {
            Some(Kind::Poll) => self
                .words(self.arguments[0])
                .map(|[it, _]| it)
                .filter(|it| it & READABLE != 0),
            _ => READING.contains(&self.number).then_some(self.arguments[0]),
        };
        descriptor.is_some_and(|it| sockets::is_to_client(self.process, it as i32, ports))
    }

    fn cause_of_file(&self, descriptor: u64) -> Cause {
        let file = fs::read_link(format!("/proc/{}/fd/{descriptor}", self.process));
        let file = file.unwrap_or_default();
        let starts = [
            ("socket:", Cause::Network),
            ("pipe:", Cause::Process),
            ("anon_inode:", Cause::Events),
            ("/dev/pts/", Cause::Terminal),
            ("/dev/tty", Cause::Terminal),
        ];
        let mut known = starts.into_iter();
        let found = known.find(|(start, _)| file.to_string_lossy().starts_with(start));
        found.map_or(Cause::Disk, |(_, cause)| cause)
    }

    /// How long a sleep or a futex has at most to go, counted from its start or from now.
    pub fn time_limit(&self) -> Option<Duration> {
        let [first, second, third, fourth, ..] = self.arguments;
        let (address, is_deadline, is_date) = match self.kind()? {
            Kind::Sleep => (first, false, false),
            Kind::ClockSleep => (third, second != 0, first == 0),
            Kind::Futex => (
                fourth,
                second & OPERATION == WAIT_UNTIL,
                second & BY_DATE != 0,
            ),
            _ => return None,
        };
        let [seconds, nanoseconds] = self.words(address)?;
        let time = Duration::from_secs(seconds).checked_add(Duration::from_nanos(nanoseconds))?;
        Some(match (is_deadline, is_date) {
            (false, _) => time,
            (true, false) => time.saturating_sub(since_boot()),
            (true, true) => time.saturating_sub(std::time::UNIX_EPOCH.elapsed().ok()?),
        })
    }

    fn words(&self, address: u64) -> Option<[u64; 2]> {
        let mut bytes = [[0; 8]; 2];
        let mut memory = File::open(format!("/proc/{}/mem", self.process)).ok()?;
        memory.seek(SeekFrom::Start(address)).ok()?;
        memory.read_exact(bytes.as_flattened_mut()).ok()?;
        Some(bytes.map(u64::from_ne_bytes))
    }
}

/// In nanoseconds, on the monotonic clock that Linux's profilers use. Elsewhere it is the date.
pub fn now() -> i64 {
    match cfg!(target_os = "linux") {
        true => since_boot().as_nanos() as i64,
        false => std::time::UNIX_EPOCH
            .elapsed()
            .unwrap_or_default()
            .as_nanos() as i64,
    }
}

fn since_boot() -> Duration {
    #[cfg(unix)]
    {
        let now = rustix::time::clock_gettime(rustix::time::ClockId::Monotonic);
        now.try_into().unwrap_or_default()
    }
    #[cfg(not(unix))]
    Duration::ZERO
}
