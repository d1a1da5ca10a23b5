//! Reads what an address answers with.

use anyhow::{Result, anyhow, ensure};

use crate::model::{Id, Recorded, StackId};
use crate::record::address::Address;
use crate::record::sums::Sums;

pub fn fetch(address: &Address, sums: &Sums) -> Result<Recorded> {
    let (answer, shown) = (address.fetch()?, address.shown());
    let no_profile = || {
        anyhow!(
            "{shown} answered with {}, which is no profile",
            answer.in_words
        )
    };
    let reader = sums.read_stream("the answer", Box::new(&answer.bytes[..]));
    let mut profile = reader.map_err(|_| no_profile())?.into_sums()?;
    let format = &*profile.about.format_id;
    // A word and a number pass for folded stacks.
    let is_doubtful = format == "folded-stacks" && profile.stacks.count() <= 2;
    let is_expected = address.go_profile().is_none() || format == "pprof";
    ensure!(
        !format.is_empty() && !is_doubtful && is_expected,
        no_profile()
    );
    remove_own_cost(&mut profile);
    Ok(profile)
}

/// Leaves out what answering us has cost a Go service.
fn remove_own_cost(profile: &mut Recorded) {
    let mut is_ours = vec![false; profile.stacks.count()];
    for (stack, parent, frame) in profile.stacks.iter() {
        let name = &profile.names[profile.functions[profile.frames[frame].function].name];
        is_ours[stack.index()] = is_ours[parent.index()]
            || name.starts_with("net/http/pprof.")
            || parent == StackId::EMPTY && name.starts_with("runtime/pprof.profileWriter");
    }
    let keys = profile.samples.keys().iter();
    profile.samples = (profile.samples)
        .regroup_some(keys.map(|key| (!is_ours[key.stack.index()]).then_some(*key)));
}
