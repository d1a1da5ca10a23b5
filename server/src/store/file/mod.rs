//! A run as one file, in the store or as a `.profhint` export. docs/runs.md has the layout.
//!
//! The file may come from a stranger, so `decode` checks every index.

mod decode;
mod encode;
mod run_section;
mod sections;
mod times;

use std::fs::File;
use std::io::{Read, Write};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;

use self::sections::Sections;
use super::info::RunInfo;
use crate::model::{About, Run};

pub const EXTENSION: &str = "profhint";
/// The first bytes. Tools that take the file for text stop at the zero.
pub const MAGIC: &[u8; 9] = b"profhint\0";
const VERSION: u32 = 2;
/// The most bytes of the header, and of the body once it is unpacked.
const MAX_HEADER: u32 = 1 << 20;
const MAX_BODY: u64 = 256 << 20;
const DAMAGED: &str = "this run file is damaged or cut short; export or copy it again";

/// `about` stands in for the run's own.
pub fn write(info: &RunInfo, run: &Run, about: &About, out: &mut dyn Write) -> Result<()> {
    let header = serde_json::to_vec(info)?;
    let body = encode::sections(run, about).to_bytes()?;
    ensure!(
        header.len() <= MAX_HEADER as usize && body.len() as u64 <= MAX_BODY,
        "the run is too large for a run file, which holds {} MiB",
        MAX_BODY >> 20
    );
    out.write_all(MAGIC)?;
    out.write_all(&VERSION.to_le_bytes())?;
    out.write_all(&(header.len() as u32).to_le_bytes())?;
    out.write_all(&header)?;
    let mut packed = GzEncoder::new(out, Compression::fast());
    packed.write_all(&body)?;
    packed.finish()?;
    Ok(())
}

/// Reads no further than the header.
pub fn read_info(input: &mut dyn Read) -> Result<RunInfo> {
    Ok(read_header(input)?.1)
}

/// The file's version, and its header.
fn read_header(input: &mut dyn Read) -> Result<(u32, RunInfo)> {
    ensure!(bytes(input)? == *MAGIC, "this is no run file");
    let version = u32::from_le_bytes(bytes(input)?);
    ensure!(
        version <= VERSION,
        "a newer profhint wrote this run (format {version}; this release reads {VERSION}); \
         upgrade profhint"
    );
    let length = u32::from_le_bytes(bytes(input)?);
    ensure!(version > 0 && length <= MAX_HEADER, DAMAGED);
    let mut header = vec![0; length as usize];
    input.read_exact(&mut header).ok().context(DAMAGED)?;
    let mut info: RunInfo = serde_json::from_slice(&header).ok().context(DAMAGED)?;
    if version == 1 {
        // Version 1 has only the format's name. The ids of that time were made from the names so.
        let name = info.format.to_lowercase();
        info.format_id = name.replace(|letter: char| !letter.is_ascii_alphanumeric(), "-");
    }
    Ok((version, info))
}

pub fn read(input: &mut dyn Read) -> Result<(RunInfo, Run)> {
    let (version, info) = read_header(input)?;
    let mut body = Vec::new();
    // Reading to the end checks the gzip checksum.
    let length = GzDecoder::new(input)
        .take(MAX_BODY + 1)
        .read_to_end(&mut body);
    ensure!(
        length.is_ok_and(|length| length as u64 <= MAX_BODY),
        DAMAGED
    );
    let run = decode_body(version, &body, &info).context(DAMAGED)?;
    Ok((info, run))
}

fn decode_body(version: u32, body: &[u8], info: &RunInfo) -> Option<Run> {
    let sections = match version {
        1 => Sections::of_version_1(body),
        _ => Sections::of_version_2(body),
    };
    decode::run(sections?, info)
}

/// Reads an unpacked body of any version. A fuzzer starts here, as it could never pass the checksum.
pub fn read_body(body: &[u8], info: &RunInfo) -> Option<Run> {
    (1..=VERSION).find_map(|version| decode_body(version, body, info))
}

fn bytes<const LENGTH: usize>(input: &mut dyn Read) -> Result<[u8; LENGTH]> {
    let mut bytes = [0; LENGTH];
    input.read_exact(&mut bytes).ok().context(DAMAGED)?;
    Ok(bytes)
}

/// The version of the run file at `path`, if it is one.
fn version_at(path: &Path) -> Option<u32> {
    // Opening a FIFO would block, and looking into one would use up its first bytes.
    let mut input = File::open(Some(path).filter(|path| path.is_file())?).ok()?;
    (bytes(&mut input).ok()? == *MAGIC).then(|| bytes(&mut input).map_or(0, u32::from_le_bytes))
}

pub fn is_run_file(path: &Path) -> bool {
    version_at(path).is_some()
}

pub fn is_of_a_newer_release(path: &Path) -> bool {
    version_at(path) > Some(VERSION)
}
