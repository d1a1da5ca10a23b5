//! Makes a `Run` of a `Recorded`.

use std::borrow::Cow;
use std::sync::Arc;

use rayon::prelude::*;

use super::additions::Additions;
use super::demangle::demangle;
use super::scripts::{self, Scripts};
use super::{chains, modules};
use crate::binaries::Binaries;
use crate::model::{DebugInfo, Provenance, Recorded, Run};
use crate::source::{Effort, Files, PlacingOptions};

/// Follows the source maps of `scripts`, reads the binaries that may hold the user's code, and
/// demangles every name.
pub fn resolve(
    recorded: &Arc<Recorded>,
    provenance: Provenance,
    scripts: &Scripts,
    binaries: &Binaries,
    files: &Files,
    options: &PlacingOptions,
    effort: Effort,
) -> Run {
    let mut additions = Additions::new(recorded, Run::new(recorded.clone(), provenance));
    scripts::follow(&mut additions, scripts, files, options);
    for module in modules::worth_reading(recorded, files, options) {
        let outcome = match effort {
            Effort::Quick => DebugInfo::NotYetRead,
            Effort::Full => chains::add_chains(&mut additions, module, binaries, files, options),
        };
        tracing::info!(
            module = &*recorded.names[module],
            ?outcome,
            "debug information"
        );
        additions.run.modules.push((module, outcome));
    }
    demangled(additions.finish())
}

fn demangled(mut run: Run) -> Run {
    let readable = run.functions.par_iter().map(|function| {
        let name = &*run.names[function.name];
        Some(demangle(name))
            .filter(|readable| readable != name)
            .map(Cow::into_owned)
    });
    let readable: Vec<_> = readable.collect();
    for (function, readable) in run.functions.iter_mut().zip(readable) {
        function.name = readable.map_or(function.name, |name| run.names.name(&name));
    }
    run
}
