//! Names for the addresses that samply saves.

use std::time::SystemTime;

use rustc_hash::FxHashMap;

use super::tables::Library;
use crate::binaries::{Build, FoundBinary};
use crate::formats::builder::Builder;
use crate::model::paths::base_name;
use crate::model::recorded::{Frame, FrameId, Function};
use crate::model::{Code, Recorded, is_system_module};

/// The frame at each of some addresses, which ascend and count from the start of the library.
pub fn frames(
    library: &Library,
    addresses: &[u64],
    started: Option<SystemTime>,
    builder: &mut Builder,
) -> FxHashMap<u64, FrameId> {
    let build = library.build_id().map_or(Build::Unknown, Build::Id);
    let binaries = builder.options.binaries.clone();
    let found = (binaries.as_ref()).and_then(|all| all.find(&library.path, &build, started));
    let Some(FoundBinary { binary, .. }) = found else {
        // The libraries of macOS are no files.
        if binaries.is_some()
            && library.path.contains(['/', '\\'])
            && !is_system_module(&library.path)
        {
            let message = format!(
                "code in {} has no names, as the binary that ran was replaced or not found",
                base_name(&library.path)
            );
            let remedy =
                "name it in `binaries`, or save the profile again from the viewer of `samply load`";
            builder.report(Code::UnusableBinary.warning(message).remedy(remedy));
        }
        let function = builder.profile.function("", "", &library.path);
        let frame = builder.profile.frame(function, 0);
        return addresses.iter().map(|&address| (address, frame)).collect();
    };
    let profile: &mut Recorded = &mut builder.profile;
    let module = profile.names.name(&library.path);
    profile
        .build_ids
        .extend(binary.build_id.clone().map(|id| (module, id)));
    let layout = &binary.layout;
    let offset = |address: &u64| {
        layout
            .offset(address.wrapping_add(layout.base))
            .unwrap_or(0)
    };
    let offsets = Vec::from_iter(addresses.iter().map(offset));
    let symbols = binary.symbols(&offsets).unwrap_or_default();
    let frame = |(index, &address): (usize, &u64)| {
        let symbol = symbols.get(index).and_then(Option::as_ref);
        let function = Function {
            name: profile.names.name(symbol.map_or("", |symbol| &symbol.name)),
            module,
            start: symbol.map_or(0, |symbol| symbol.addresses.start),
            ..Function::default()
        };
        let frame = Frame {
            function: profile.functions.intern(function),
            address: offsets[index],
            ..Frame::default()
        };
        (address, profile.frames.intern(frame))
    };
    addresses.iter().enumerate().map(frame).collect()
}
