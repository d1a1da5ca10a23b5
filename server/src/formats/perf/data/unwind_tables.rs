//! Finds the rule by which to unwind each place of a recording.

use std::sync::OnceLock;

use elsa::sync::FrozenMap;

use super::jit_map;
use super::modules::{Kind, Modules};
use super::place::{ModuleId, Place};
use crate::binaries::unwinding::{Architecture, BinaryTables, FrameRules, Hopper};

/// How to get from one place to its caller.
pub struct Step<'a> {
    pub hopper: &'a Hopper,
    /// The place, as `hopper` knows it.
    pub address: u64,
    pub rules: Option<FrameRules>,
    /// It is the stub that stands for a Python function, on x86-64.
    pub is_python: bool,
}

/// What has been found out about one module.
#[derive(Default)]
struct Known {
    tables: OnceLock<Option<BinaryTables>>,
    /// Its code is that of Python's stubs.
    is_python: OnceLock<bool>,
}

/// The tables of all modules, each read when a stack first leads into it.
pub struct UnwindTables<'a> {
    pub architecture: Architecture,
    modules: &'a Modules<'a>,
    known: FrozenMap<ModuleId, Box<Known>>,
    frame_pointers: Hopper,
}

impl<'a> UnwindTables<'a> {
    pub fn new(modules: &'a Modules, architecture: Architecture) -> Self {
        Self {
            architecture,
            modules,
            known: FrozenMap::new(),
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
        let known = self.known.insert_with(place.module, Box::default);
        let Some(binary) = self.modules.binary(place.module) else {
            let keeps_frame_pointers = self.modules.get(place.module).kind != Kind::File;
            let has_pythons_map = || {
                let map = self.modules.jit_map(place.module);
                map.is_some_and(|map| jit_map::is_pythons(&map))
            };
            return keeps_frame_pointers.then(|| Step {
                is_python: self.architecture == Architecture::X86_64
                    && *known.is_python.get_or_init(has_pythons_map),
                ..guess(&self.frame_pointers, place.address)
            });
        };
        let read = || BinaryTables::read(binary, self.architecture);
        let tables = known.tables.get_or_init(read).as_ref()?;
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
