//! The wire format of an execution trace, as Go has written it since 1.22.
//!
//! A trace is a row of *generations* of about a second, each with its own strings and stacks. One is
//! made of batches, in no order. A batch has the events of one thread, whose times are differences.
//! Our hook may pause a trace, and then begins another in the same file.

use std::io::Read;

use rustc_hash::FxHashMap;

pub const VERSIONS: std::ops::RangeInclusive<u32> = 22..=26;
const MAX_BATCH: u64 = 1 << 20;

/// The first letter of `go 1.22 trace`.
const HEADER: u8 = b'g';
const BATCH: u8 = 1;
const STACKS: u8 = 2;
const STRINGS: u8 = 4;
const CPU_SAMPLES: u8 = 6;
const FREQUENCY: u8 = 8;
const EXPERIMENTAL_BATCH: u8 = 49;
const SYNC: u8 = 50;
const END_OF_GENERATION: u8 = 52;
/// How many numbers follow the time of each kind of event, from `FIRST_EVENT` on.
const FIRST_EVENT: u8 = 9;
const ARGUMENTS: [u8; 40] = [
    2, 2, 0, 3, 2, 3, 1, 2, 0, 0, 2, 2, 3, 2, 0, 0, 3, 2, 0, 1, 2, 1, 1, 1, 2, 1, 1, 0, 1, 1, 1, 4,
    2, 3, 3, 4, 2, 2, 3, 4,
];

/// The events that matter here. Numbers are the ids of goroutines, strings and stacks.
#[derive(Clone, Copy)]
pub enum Event {
    /// The thread runs this goroutine from now on.
    Start(u64),
    Stop,
    End,
    Block {
        reason: u64,
        stack: u64,
    },
    Unblock(u64),
    EnterCall {
        stack: u64,
    },
    /// If it does not go on, it has lost its turn, and any thread may start it later.
    LeaveCall {
        goes_on: bool,
    },
    /// Each generation has one for every goroutine that is older. Only one that does nothing else in
    /// the generation has a stack, and only since Go 1.23.
    Status {
        goroutine: u64,
        thread: u64,
        state: State,
        stack: u64,
    },
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum State {
    Ready,
    Running,
    InCall,
    Waiting,
}

#[derive(Default)]
pub struct Generation {
    /// The trace was paused before it.
    pub follows_pause: bool,
    /// Each with its time in ticks, and its thread.
    pub events: Vec<(u64, u64, Event)>,
    pub ticks_a_second: u64,
    pub strings: FxHashMap<u64, String>,
    /// Innermost first: the ids of a function and a file, and a line.
    pub stacks: FxHashMap<u64, Vec<[u64; 3]>>,
}

fn byte(input: &mut impl Read) -> Option<u8> {
    let mut one = [0];
    input.read_exact(&mut one).ok().map(|()| one[0])
}

fn number(input: &mut impl Read) -> Option<u64> {
    let mut sum = 0;
    for shift in (0..64).step_by(7) {
        let next = byte(input)?;
        sum |= u64::from(next & 0x7f) << shift;
        if next < 0x80 {
            return Some(sum);
        }
    }
    None
}

fn bytes(input: &mut impl Read) -> Option<Vec<u8>> {
    let mut all = vec![0; number(input).filter(|&it| it <= MAX_BATCH)? as usize];
    input.read_exact(&mut all).ok().map(|()| all)
}

fn rest_of_header(input: &mut impl Read) -> Option<()> {
    let mut rest = [0; 15];
    input.read_exact(&mut rest).ok()?;
    let version = str::from_utf8(&rest).ok()?.strip_prefix("o 1.")?;
    let version = version.split(' ').next()?.parse().ok()?;
    VERSIONS.contains(&version).then_some(())
}

/// Ends with the input, or at the first thing that is not understood.
pub fn read(input: &mut impl Read, mut take: impl FnMut(Generation)) -> Option<()> {
    let (mut current, mut generation) = (None, Generation::default());
    byte(input).filter(|&first| first == HEADER)?;
    rest_of_header(input)?;
    while let Some(kind) = byte(input) {
        match kind {
            HEADER => {
                rest_of_header(input)?;
                take(std::mem::take(&mut generation));
                (current, generation.follows_pause) = (None, true);
                continue;
            }
            END_OF_GENERATION => continue,
            EXPERIMENTAL_BATCH => _ = byte(input)?,
            BATCH => {}
            _ => return None,
        }
        let [own, thread, time] = [number(input)?, number(input)?, number(input)?];
        let batch = bytes(input)?;
        if current.replace(own).is_some_and(|last| last != own) {
            take(std::mem::take(&mut generation));
        }
        if kind == BATCH {
            generation.add(&batch, thread, time);
        }
    }
    take(generation);
    Some(())
}

impl Generation {
    fn add(&mut self, mut batch: &[u8], thread: u64, mut time: u64) -> Option<()> {
        let (section, input) = (*batch.first()?, &mut batch);
        if matches!(section, STACKS | STRINGS | SYNC) {
            byte(input);
        }
        loop {
            let kind = byte(input)?;
            match section {
                CPU_SAMPLES => return None,
                FREQUENCY | SYNC => {
                    self.ticks_a_second = number(input).filter(|_| kind == FREQUENCY)?;
                }
                STRINGS => {
                    let (id, text) = (number(input)?, bytes(input)?);
                    (self.strings).insert(id, String::from_utf8_lossy(&text).into_owned());
                }
                STACKS => {
                    let (id, depth) = (number(input)?, number(input)?);
                    let frame = |_| {
                        number(input)
                            .and_then(|_| Some([number(input)?, number(input)?, number(input)?]))
                    };
                    self.stacks
                        .insert(id, (0..depth).map(frame).collect::<Option<_>>()?);
                }
                _ => {
                    time = time.wrapping_add(number(input)?);
                    let mut arguments = [0; 4];
                    let count = *ARGUMENTS.get(usize::from(kind.checked_sub(FIRST_EVENT)?))?;
                    for argument in &mut arguments[..count.into()] {
                        *argument = number(input)?;
                    }
                    let event = event(kind, arguments);
                    self.events.extend(event.map(|event| (time, thread, event)));
                }
            }
        }
    }
}

fn event(kind: u8, [first, second, third, fourth]: [u64; 4]) -> Option<Event> {
    const STATES: [State; 4] = [State::Ready, State::Running, State::InCall, State::Waiting];
    Some(match kind {
        15 | 16 | 45 | 46 => Event::Start(first),
        17 | 18 => Event::End,
        19 => Event::Stop,
        20 => Event::Block {
            reason: first,
            stack: second,
        },
        21 => Event::Unblock(first),
        22 => Event::EnterCall { stack: second },
        23 | 24 => Event::LeaveCall {
            goes_on: kind == 23,
        },
        25 | 48 => Event::Status {
            goroutine: first,
            thread: second,
            state: *STATES.get((third as usize).checked_sub(1)?)?,
            stack: fourth,
        },
        _ => return None,
    })
}
