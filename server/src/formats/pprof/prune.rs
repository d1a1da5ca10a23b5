//! A profile's `drop_frames` and `keep_frames`. A frame that matches the first and not the second
//! is dropped with all that it calls, which leaves their cost with its caller.

use regex::Regex;

/// Brackets in these do not open a list of parameters.
const NAMES_WITH_BRACKETS: [&str; 2] = ["(anonymous namespace)", "operator()"];

/// Which functions a profile wants dropped.
#[derive(Default)]
pub struct Pruner {
    drop: Option<Regex>,
    keep: Option<Regex>,
}

impl Pruner {
    /// An empty pattern matches nothing, and any other must match a whole name.
    pub fn new(drop: &str, keep: &str) -> Result<Self, regex::Error> {
        let compile = |pattern: &str| {
            let regex = (!pattern.is_empty()).then(|| Regex::new(&format!("^(?:{pattern})$")));
            regex.transpose()
        };
        Ok(Self {
            drop: compile(drop)?,
            keep: compile(keep)?,
        })
    }

    pub fn drops(&self, name: &str) -> bool {
        let matches = |pattern: &Option<Regex>| {
            let is_match = |regex: &Regex| regex.is_match(without_parameters(name));
            pattern.as_ref().is_some_and(is_match)
        };
        !name.is_empty() && matches(&self.drop) && !matches(&self.keep)
    }
}

fn without_parameters(name: &str) -> &str {
    // PowerPC's older ABI starts each name with a dot.
    let name = name.strip_prefix('.').unwrap_or(name);
    let opens_parameters = |&at: &usize| {
        !NAMES_WITH_BRACKETS.iter().any(|known| {
            let start = known.find('(').and_then(|offset| at.checked_sub(offset));
            start.is_some_and(|start| name.as_bytes()[start..].starts_with(known.as_bytes()))
        })
    };
    let mut brackets = name.match_indices('(').map(|(at, _)| at);
    brackets
        .find(opens_parameters)
        .map_or(name, |at| &name[..at])
}

/// How far pruning has come along a stack, from its root.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Progress {
    /// Every location so far matches. They stay, or the stack would be empty.
    AtRoot,
    Keeping,
    Dropping,
}

impl Progress {
    /// Passes a location of `count` frames, given the index of the outermost that matches. Returns
    /// how many of them stay.
    pub fn pass(&mut self, count: usize, first_match: Option<usize>) -> usize {
        match (*self, first_match) {
            (Self::Dropping, _) => 0,
            (_, None) => {
                *self = Self::Keeping;
                count
            }
            (Self::AtRoot, Some(0)) => count,
            (Self::AtRoot, Some(index)) => index,
            (Self::Keeping, Some(index)) => {
                *self = Self::Dropping;
                index
            }
        }
    }
}
