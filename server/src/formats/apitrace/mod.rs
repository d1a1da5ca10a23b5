//! `apitrace replay` profiles, joined by call number with the backtraces of `apitrace dump`.

mod dump;
mod join;
mod replay;

use anyhow::{Result, ensure};

use super::builder::Builder;
use super::format::{FileNames, Format, Siblings, Sniff};

/// The costs of the calls.
pub static REPLAY: Format = Format {
    name: "apitrace",
    sniff: Sniff::Text(replay::sniff),
    read: replay::read,
    file_names: FileNames {
        extensions: &["txt", "log"],
        ..FileNames::NONE
    },
    finish: join::finish,
    siblings: Siblings::Companion(&DUMP),
    to_get_calls: "an `apitrace dump` with backtraces, beside it, gives the calling lines",
    ..Format::DEFAULT
};

/// Where the calls were made.
pub static DUMP: Format = Format {
    name: "apitrace dump",
    sniff: Sniff::Text(dump::sniff),
    read: dump::read,
    file_names: FileNames {
        extensions: &["dump", "txt"],
        ..FileNames::NONE
    },
    finish: refuse_alone,
    is_companion: true,
    ..Format::DEFAULT
};

fn refuse_alone(builder: &mut Builder) -> Result<()> {
    ensure!(
        builder.profile.about.format_id != "apitrace-dump",
        "an apitrace dump has no times; \
         give it together with the output of `apitrace replay --pgpu`"
    );
    Ok(())
}
