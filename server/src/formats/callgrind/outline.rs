//! What the first stage tells the others: where a block has rows of numbers, and whose they are.

use std::hash::{Hash, Hasher};
use std::num::NonZeroU32;

use super::header::Layout;
use super::numbers::Step;
use crate::model::recorded::FunctionId;
use crate::model::{Id, Interner, Name};

/// The most cost columns that the fast path takes.
pub const FAST_COLUMNS: usize = 16;

/// What rows are the cost of.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Subject {
    pub function: FunctionId,
    pub nested: bool,
    pub file: Name,
    /// An index into `Outline::layouts`.
    pub layout: u32,
    pub kind: Kind,
}

impl Hash for Subject {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        let callee = if let Kind::Call(callee) = self.kind {
            let call = callee.closure_call.map_or(0, NonZeroU32::get);
            callee.function.index() ^ (call as usize) << 16
        } else {
            0
        };
        let pair = |high: usize, low: usize| (high as u64) << 32 | low as u64;
        (
            pair(self.function.index(), self.layout as usize),
            pair(self.file.index(), callee),
        )
            .hash(state);
    }
}

/// Whether rows are self costs or the costs of calls.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    SelfCost,
    /// A self cost whose line is that of the function's definition.
    Entry,
    Call(Callee),
}

/// The function that a `calls=` row leads to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Callee {
    pub function: FunctionId,
    pub nested: bool,
    /// For a closure, a number that keeps this call apart from those that enter on another line.
    pub closure_call: Option<NonZeroU32>,
}

/// All that the fast path needs to know of a row.
#[derive(Clone, Copy)]
pub struct Shape {
    /// An index into `Outline::subjects`.
    pub subject: u32,
    pub positions: u8,
    /// At most `FAST_COLUMNS`.
    pub columns: u8,
}

/// Rows of numbers with no other row between them. All but the first are self costs.
pub struct NumberRows {
    /// Indexes of rows.
    pub start: u32,
    pub end: u32,
    pub shape: Shape,
    pub first: First,
}

/// What the first of some `NumberRows` is.
#[derive(Clone, Copy)]
pub enum First {
    SelfCost,
    /// Only its position counts.
    Site,
    /// An index into `Outline::calls`.
    Call(u32),
}

/// A `calls=` row.
#[derive(Clone, Copy)]
pub struct Call {
    pub count: u64,
    /// The line at which the callee is entered.
    pub entry: Option<Step>,
    pub shape: Shape,
}

/// All that the later stages need of a block besides its text.
#[derive(Default)]
pub struct Outline {
    pub number_rows: Vec<NumberRows>,
    pub calls: Vec<Call>,
    pub subjects: Interner<usize, Subject>,
    pub layouts: Vec<Layout>,
}

impl Outline {
    pub fn clear(&mut self) {
        self.number_rows.clear();
        self.calls.clear();
        self.subjects.clear();
        self.layouts.clear();
    }

    pub fn layout(&self, subject: u32) -> &Layout {
        &self.layouts[self.subjects[subject as usize].layout as usize]
    }
}
