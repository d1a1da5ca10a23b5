//! Finds the rule by which to unwind each place of a recording.

use std::sync::OnceLock;

use super::jit_map;
use super::modules::{Kind, Modules};
use super::place::Place;
use crate::binaries::unwinding::{Architecture, BinaryTables, FrameRules, Hopper};
use crate::model::Id;

/// How to get from one place to its caller.
pub struct Step<'a> {
    pub hopper: &'a Hopper,
    /// The place, as `hopper` knows it.
    pub address: u64,
    pub rules: Option<FrameRules>,
    /// It is the stub that stands for a Python function, on x86-64.
    pub is_python: bool,
}

/// The tables of all modules, each read when a stack first leads into it.
pub struct UnwindTables<'a> {
    pub architecture: Architecture,
    modules: &'a Modules<'a>,
    tables: Vec<OnceLock<Option<BinaryTables>>>,
    /// By module: whether its code is that of Python's stubs.
    is_python: Vec<OnceLock<bool>>,
    frame_pointers: Hopper,
}

impl<'a> UnwindTables<'a> {
    pub fn new(modules: &'a Modules, architecture: Architecture) -> Self {
        Self {
            architecture,
            modules,
            tables: modules.all.iter().map(|_| OnceLock::new()).collect(),
            is_python: vec![OnceLock::new(); modules.all.len()],
            frame_pointers: Hopper::by_frame_pointers(architecture),
        }
    }

    /// `None` if the binary is missing. A guess could skip callers, and no one would know.
    pub fn step(&self, place: Place) -> Option<Step<'_>> {
        let guess = |hopper, address| Step {
            hopper,
            address,
            rules: None,
            is_python: false,
        };
        let Some(binary) = self.modules.binary(place.module) else {
            let keeps_frame_pointers = self.modules.get(place.module).kind != Kind::File;
            let has_pythons_map = || {
                let map = self.modules.jit_map(place.module);
                map.is_some_and(|map| jit_map::is_pythons(&map))
            };
            return keeps_frame_pointers.then(|| Step {
                is_python: self.architecture == Architecture::X86_64
                    && *self.is_python[place.module.index()].get_or_init(has_pythons_map),
                ..guess(&self.frame_pointers, place.address)
            });
        };
        let read = || BinaryTables::read(binary, self.architecture);
        let tables = self.tables[place.module.index()]
            .get_or_init(read)
            .as_ref()?;
        let address = binary.layout.virtual_address(place.address)?;
        let (hopper, rules) = tables
            .at(binary, address)
            .unwrap_or((&self.frame_pointers, None));
        Some(Step {
            rules,
            ..guess(hopper, address)
        })
    }
}
