//! Reads what an address answers with.

use anyhow::{Result, anyhow, ensure};

use crate::model::Recorded;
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
    let profile = reader.map_err(|_| no_profile())?.into_sums()?;
    let format = &*profile.about.format_id;
    // A word and a number pass for folded stacks.
    let is_doubtful = format == "folded-stacks" && profile.stacks.count() <= 2;
    let is_expected = address.go_profile().is_none() || format == "pprof";
    ensure!(
        !format.is_empty() && !is_doubtful && is_expected,
        no_profile()
    );
    Ok(profile)
}
