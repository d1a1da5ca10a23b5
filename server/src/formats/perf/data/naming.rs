//! Gives the places of a recording their frames, one module at a time.

use std::sync::{Arc, OnceLock};

use rayon::prelude::*;

use super::jit_map;
use super::kernel::KernelSymbols;
use super::modules::{Kind, Modules};
use super::place::{ModuleId, Place};
use crate::binaries::{Build, Symbols, symbols_at};
use crate::formats::perf::jit;
use crate::model::Recorded;
use crate::model::recorded::{Frame, FrameId};

/// Where names come from.
pub struct Naming<'a> {
    pub modules: &'a Modules<'a>,
    /// Another thread may still be listing the kernel's symbols.
    pub kernel: &'a OnceLock<Option<KernelSymbols>>,
}

impl Naming<'_> {
    /// The frames of each place, outermost first.
    pub fn frames(&self, places: &[Place], profile: &mut Recorded) -> Vec<Vec<FrameId>> {
        let mut sorted: Vec<_> = places.iter().copied().zip(0..).collect();
        sorted.sort_unstable_by_key(|(place, _)| (place.module, place.address));
        let groups: Vec<_> = sorted.chunk_by(|a, b| a.0.module == b.0.module).collect();
        let look_up = |group: &&[(Place, usize)]| {
            let addresses: Vec<_> = group.iter().map(|(place, _)| place.address).collect();
            self.symbols(group[0].0.module, &addresses)
        };
        let found: Vec<_> = groups.par_iter().map(look_up).collect();
        let mut all = vec![Vec::new(); places.len()];
        for (group, symbols) in groups.iter().zip(found) {
            let (id, symbols) = (group[0].0.module, symbols.unwrap_or_default());
            let module = profile.names.name(&self.modules.get(id).path);
            let has_addresses = self.claim(id, profile);
            let (mut last, mut frames) = (None, Vec::new());
            for (index, &(place, position)) in group.iter().enumerate() {
                let symbol = symbols.get(index).and_then(Option::as_ref);
                if last.replace(symbol.map(Arc::as_ptr)) != Some(symbol.map(Arc::as_ptr)) {
                    let (name, start) = symbol.map_or(("", 0), |at| (&at.name, at.addresses.start));
                    frames = jit::frames(name, module, start, profile);
                }
                let intern = |&frame: &Frame| {
                    let is_kept = has_addresses && !frame.is_resolved;
                    let address = if is_kept { place.address } else { 0 };
                    profile.frames.intern(Frame { address, ..frame })
                };
                all[position] = frames.iter().map(intern).collect();
            }
        }
        all
    }

    /// Notes a module's build id, and says whether its addresses may be looked up later. They are
    /// looked up by path, which stands for one build.
    fn claim(&self, id: ModuleId, profile: &mut Recorded) -> bool {
        let (module, binary) = (self.modules.get(id), self.modules.binary(id));
        let build_id = match (&module.build, binary) {
            _ if module.kind == Kind::Generated => return false,
            (Build::Id(recorded), _) => recorded,
            (_, Some(binary)) => match &binary.build_id {
                Some(actual) => actual,
                None => return true,
            },
            (_, None) => return module.kind != Kind::File,
        };
        let path = profile.names.name(&module.path);
        let owner = profile.build_ids.entry(path);
        owner.or_insert_with(|| build_id.clone()) == build_id
    }

    /// `addresses` ascend.
    fn symbols(&self, id: ModuleId, addresses: &[u64]) -> Option<Symbols> {
        let module = self.modules.get(id);
        match module.kind {
            Kind::Kernel => {
                let kernel = self.kernel.wait().as_ref()?;
                Some(symbols_at(addresses, |address| {
                    kernel.at(address, &module.path)
                }))
            }
            Kind::Generated => jit_map::symbols(&self.modules.jit_map(id)?, addresses),
            _ => self.modules.binary(id)?.symbols(addresses),
        }
    }
}
