//! What binaries and source maps add to a recording, which itself stays as it is.

use crate::model::recorded::{Function, FunctionId};
use crate::model::{Id, Interner, Recorded, Run};

/// A run in the making.
pub struct Additions<'a> {
    pub recorded: &'a Recorded,
    pub run: Run,
    /// The functions after the recorded ones.
    functions: Interner<usize, Function>,
}

impl<'a> Additions<'a> {
    /// `run` is a new one of `recorded`.
    pub fn new(recorded: &'a Recorded, run: Run) -> Self {
        Self {
            recorded,
            run,
            functions: Interner::default(),
        }
    }

    /// The id of a function, which is added if it is new.
    pub fn function(&mut self, function: Function) -> FunctionId {
        let recorded = &self.recorded.functions;
        let added = || FunctionId::new(recorded.count() + self.functions.intern(function));
        recorded.find(&function).unwrap_or_else(added)
    }

    pub fn finish(mut self) -> Run {
        self.run.functions.extend(self.functions.keys());
        self.run
    }
}
