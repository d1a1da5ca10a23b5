//! What each producer means by the same syntax. The producer is identified from its headers, never
//! from its cost rows.

use crate::model::{About, Unit};

/// Of a recursion level, as in `fib'2`.
const MAX_LEVEL_DIGITS: usize = 12;
/// Brackets are counted no further into a name, which bounds the work.
const MAX_LIFETIME_OFFSET: usize = 4096;

/// The program that wrote a file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Dialect {
    #[default]
    Plain,
    Callgrind,
    Cachegrind,
    Xtree,
    Xdebug,
    /// Version 0.9.6: no `cfl=`, and a self row holds the caller's line.
    OldXdebug,
    PyProf,
    Yappi,
    RubyProf,
    Pprof,
    TraceConverter,
    Profhint,
}

/// The header rows that identify a producer.
#[derive(Default)]
pub struct Signs {
    pub creator: String,
    pub version: String,
    pub has_command: bool,
    pub has_cache_description: bool,
    pub starts_like_cachegrind: bool,
}

/// Since 3.21 cachegrind describes no caches unless asked to, which leaves only the order of its
/// first rows: any `desc:`, then `cmd:`, then `events: Ir`.
pub fn starts_like_cachegrind(head: &str) -> bool {
    let mut rows = head.lines().skip_while(|row| row.starts_with("desc:"));
    rows.next().is_some_and(|row| row.starts_with("cmd:"))
        && rows
            .next()
            .is_some_and(|row| row.split_whitespace().take(2).eq(["events:", "Ir"]))
}

impl Dialect {
    pub fn of(signs: &Signs, events: &[&str]) -> Self {
        let creator = |prefix| signs.creator.starts_with(prefix);
        match events {
            _ if creator("callgrind-") => Self::Callgrind,
            _ if creator("profhint") => Self::Profhint,
            _ if creator("xtree") => Self::Xtree,
            _ if creator("yappi") => Self::Yappi,
            _ if signs.version == "0.9.6" => Self::OldXdebug,
            _ if creator("xdebug") => Self::Xdebug,
            ["Time_(10ns)", ..] => Self::Xdebug,
            ["ns"] => Self::PyProf,
            ["wall_time" | "process_time" | "cpu_time", ..] | ["allocations" | "memory"] => {
                Self::RubyProf
            }
            ["Microseconds"] => Self::TraceConverter,
            [event] if event.ends_with(')') => Self::Pprof,
            _ if signs.creator.is_empty() && signs.has_command && signs.has_cache_description => {
                Self::Cachegrind
            }
            _ if signs.starts_like_cachegrind => Self::Cachegrind,
            _ => Self::Plain,
        }
    }

    /// Whether a self row gives the function's cost and definition, not the cost of a line.
    pub fn self_is_by_function(self) -> bool {
        matches!(
            self,
            Self::Xdebug
                | Self::OldXdebug
                | Self::PyProf
                | Self::Yappi
                | Self::RubyProf
                | Self::TraceConverter
        )
    }

    pub fn has_call_sites(self) -> bool {
        !matches!(self, Self::PyProf | Self::Yappi | Self::TraceConverter)
    }

    /// Valgrind departs from its own specification: a call or a jump does not move the position.
    pub fn sites_move_position(self) -> bool {
        self != Self::Callgrind
    }

    /// Declares what this producer's profiles can tell.
    pub fn describe(self, about: &mut About) {
        about.native |= matches!(self, Self::Callgrind | Self::Cachegrind | Self::Xtree);
        about.virtual_addresses |= self == Self::Callgrind;
        about.knows_all_files |= self == Self::Callgrind;
        if self.self_is_by_function() {
            let remedy = "this profiler times whole functions; \
                          for lines, use one that samples, such as py-spy or rbspy";
            about.remedies.lines = Some(remedy.to_owned());
        }
    }

    /// The header that a whole file has after its costs.
    pub fn trailer(self) -> Option<&'static str> {
        match self {
            Self::Callgrind | Self::Xtree | Self::Profhint => Some("totals"),
            Self::Cachegrind | Self::Xdebug => Some("summary"),
            _ => None,
        }
    }

    /// Whether each function that is called has a cost row, among producers with no trailer.
    pub fn lists_every_callee(self) -> bool {
        matches!(
            self,
            Self::PyProf | Self::Yappi | Self::RubyProf | Self::TraceConverter
        )
    }

    pub fn ends_its_last_row(self) -> bool {
        self != Self::Yappi
    }

    /// The unit of an event, and the factor that converts to it.
    pub fn unit(self, event: &str) -> (Unit, i64) {
        let bracketed = event
            .strip_suffix(')')
            .and_then(|event| event.rsplit_once('('))
            .map(|(_, unit)| unit);
        Unit::parse(match (self, event) {
            (Self::Xtree, _) if event.ends_with('B') => "bytes",
            (Self::Xdebug | Self::OldXdebug, "Time")
            | (Self::Yappi, "Ticks")
            | (Self::TraceConverter, _) => "us",
            (Self::Xdebug | Self::OldXdebug, "Memory" | "Peakmemory")
            | (Self::RubyProf, "memory") => "bytes",
            (Self::RubyProf, _) if event.ends_with("_time") => "us",
            (Self::PyProf, _) => "ns",
            // Newer versions give the unit in an `event:` row, which wins.
            (Self::Callgrind, "sysTime") => "ms",
            _ => bracketed.unwrap_or(""),
        })
    }

    /// A function's name without what the producer appended, its line if that was there, and
    /// whether it stands for a recursive call.
    pub fn split_name(self, name: &[u8]) -> (&[u8], u32, bool) {
        let before_last = |separator| {
            name.iter()
                .rposition(|&byte| byte == separator)
                .map(|at| (&name[..at], &name[at + 1..]))
        };
        let number = |digits: &[u8]| std::str::from_utf8(digits).ok()?.parse::<u32>().ok();
        match self {
            Self::Callgrind => {
                match memchr::memchr_iter(b'\'', name).find(|&at| !is_lifetime(name, at)) {
                    Some(at) => {
                        let suffix = name[at + 1..]
                            .iter()
                            .take_while(|&&byte| byte != b'\'')
                            .take(MAX_LEVEL_DIGITS);
                        (
                            &name[..at],
                            0,
                            at + 1 < name.len() && suffix.into_iter().all(u8::is_ascii_digit),
                        )
                    }
                    None => (name, 0, false),
                }
            }
            Self::Profhint => name
                .strip_suffix(b"'2")
                .map_or((name, 0, false), |name| (name, 0, true)),
            Self::PyProf | Self::Yappi => {
                match before_last(b':').and_then(|(rest, line)| Some((rest, number(line)?))) {
                    Some((rest, line))
                        if self == Self::Yappi
                            && !rest.starts_with(b"<built-in")
                            && !rest.starts_with(b"<method") =>
                    {
                        (
                            rest.split(|&byte| byte == b' ').next().unwrap_or(rest),
                            line,
                            false,
                        )
                    }
                    Some((rest, line)) => (rest, line, false),
                    None => (name, 0, false),
                }
            }
            Self::Pprof => match before_last(b' ') {
                Some((rest, [b'[', b'0'..=b'9', .., b']'])) => (rest, 0, false),
                _ => (name, 0, false),
            },
            _ => (name, 0, false),
        }
    }
}

/// Rust names hold `'` too, as in `<&'a T>`, but only inside brackets.
fn is_lifetime(name: &[u8], at: usize) -> bool {
    let count = |brackets: &[u8]| {
        name[..at]
            .iter()
            .filter(|byte| brackets.contains(byte))
            .count()
    };
    at > 0
        && at < MAX_LIFETIME_OFFSET
        && b"&< ".contains(&name[at - 1])
        && count(b"<(") > count(b">)")
}

/// ruby-prof writes `callgrind.out.PID` for the main fiber, and adds `.FIBER` for each other one.
pub fn split_fiber(file_name: &str) -> Option<(&str, &str)> {
    const MARK: &str = "callgrind.out.";
    let numbers = &file_name[file_name.rfind(MARK)? + MARK.len()..];
    let (process, fiber) = numbers.split_once('.').unwrap_or((numbers, "main"));
    let is_number = |text: &str| text.parse::<u64>().is_ok();
    let stem = &file_name[..file_name.len() - numbers.len() + process.len()];
    (is_number(process) && (process == numbers || is_number(fiber))).then_some((stem, fiber))
}
