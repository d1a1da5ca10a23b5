//! What a recording says of itself. A file has it in its first and last bytes, a pipe in records.
//! The library's own reader of these reserves memory by sizes that it does not check.

use std::ops::Range;

use anyhow::{Context, Result, bail, ensure};
use byteorder::LE;
use linux_perf_data::linux_perf_event_reader::{RawData, RecordType, get_record_id};
use rustc_hash::FxHashMap;

use super::event::Event;
use super::file::DataFile;
use super::needs_perf::NeedsPerf;
use super::records::{self, Fields, Head, kind, padded_text};
use crate::binaries::hexadecimal;
use crate::formats::error::Unfinished;
use crate::model::About;
use crate::model::paths::base_name;

pub const MAGIC: &[u8] = b"PERFILE2";
const FILE_HEADER_SIZE: u64 = 104;
pub const PIPE_HEADER_SIZE: u64 = 16;
/// No part of a header is larger.
const MAX_SECTION: u64 = 64 << 20;
/// Linux cuts a process's name to this many bytes.
const MAX_PROCESS_NAME: usize = 15;
const MAX_EVENTS: usize = 10_000;
const MAX_EVENT_IDS: usize = 4 << 20;
/// In a build id's `misc`: its 21st byte is its length.
const HAS_LENGTH: u16 = 1 << 15;
/// What an `EVENT_UPDATE` record may set.
const NEW_NAME: u64 = 2;

/// The numbers of the optional parts.
mod feature {
    pub const BUILD_IDS: u64 = 2;
    pub const OS_RELEASE: u64 = 4;
    pub const ARCHITECTURE: u64 = 6;
    pub const COMMAND_LINE: u64 = 11;
    pub const EVENT_NAMES: u64 = 12;
    pub const FOLDER: u64 = 24;

    pub const READ: [u64; 5] = [
        BUILD_IDS,
        OS_RELEASE,
        ARCHITECTURE,
        COMMAND_LINE,
        EVENT_NAMES,
    ];
}

#[derive(Default)]
pub struct Header {
    pub events: Vec<Event>,
    by_id: FxHashMap<u64, usize>,
    /// By path.
    pub build_ids: FxHashMap<String, String>,
    pub os_release: Option<String>,
    pub architecture: Option<String>,
    /// perf's own.
    command_line: Vec<String>,
    /// Where the records are. It may reach past the end of the file.
    pub data: Range<u64>,
    /// More records are in files beside this one, as `--threads` writes them.
    pub is_in_folder: bool,
    /// The file ends before its optional parts do.
    pub is_cut: bool,
}

fn section(fields: &mut Fields) -> Option<Range<u64>> {
    let (start, size) = (fields.u64()?, fields.u64()?);
    Some(start..start.checked_add(size)?)
}

/// `None` unless the file has all of it.
fn bytes_of(range: Range<u64>, file: &DataFile) -> Option<Vec<u8>> {
    (range.end <= file.length && range.end - range.start <= MAX_SECTION).then_some(())?;
    let mut bytes = Vec::new();
    file.read(range, &mut bytes).ok()?;
    Some(bytes)
}

impl Header {
    pub fn read(file: &DataFile) -> Result<Self> {
        const DAMAGED: &str = "its header is damaged; record it again";
        let (mut header, mut buffer) = (Self::default(), Vec::new());
        let mut fields = Fields(file.read(8..FILE_HEADER_SIZE, &mut buffer)?);
        if fields.u64() == Some(PIPE_HEADER_SIZE) {
            header.data = PIPE_HEADER_SIZE..file.length;
            return Ok(header);
        }
        let mut start = || Some((fields.u64()?, section(&mut fields)?, section(&mut fields)?));
        // The size of the data stays 0 until `perf record` ends.
        let Some((stride, events, data)) = start().filter(|(.., data)| !data.is_empty()) else {
            bail!(Unfinished(
                "`perf record` has not closed this file, and never will if it was killed"
            ));
        };
        let events = bytes_of(events, file).context(DAMAGED)?;
        let stride = usize::try_from(stride).ok().filter(|&stride| stride > 16);
        for entry in events.chunks_exact(stride.context(DAMAGED)?) {
            let (attributes, ids) = entry.split_at(entry.len() - 16);
            let ids = section(&mut Fields(ids)).and_then(|ids| bytes_of(ids, file));
            header.add_event(attributes, Some(&ids.context(DAMAGED)?))?;
        }
        let present = fields.bytes(16).and_then(|_| fields.u64()).unwrap_or(0);
        header.data = data;
        header.is_in_folder = present >> feature::FOLDER & 1 == 1;
        header.is_cut = header.read_features(present, file).is_none();
        Ok(header)
    }

    /// They follow the data, with a table of their places in front.
    fn read_features(&mut self, present: u64, file: &DataFile) -> Option<()> {
        let size = 16 * u64::from(present.count_ones());
        let table = bytes_of(self.data.end..self.data.end.checked_add(size)?, file)?;
        let mut table = Fields(&table);
        for feature in (0..64).filter(|bit| present >> bit & 1 == 1) {
            let place = section(&mut table)?;
            if feature::READ.contains(&feature) {
                self.add_feature(feature, Fields(&bytes_of(place, file)?));
            }
        }
        Some(())
    }

    /// Without `ids`, they follow the attributes.
    fn add_event(&mut self, attributes: &[u8], ids: Option<&[u8]>) -> Result<()> {
        let (event, size) =
            Event::parse(attributes).ok_or(NeedsPerf("an unknown kind of event"))?;
        let ids = ids.or(attributes.get(size as usize..)).unwrap_or_default();
        ensure!(
            self.events.len() < MAX_EVENTS && self.by_id.len() < MAX_EVENT_IDS,
            "it lists more events than perf can record; is the file damaged?"
        );
        let index = self.events.len();
        self.by_id.extend(Fields(ids).words().map(|id| (id, index)));
        self.events.push(event);
        Ok(())
    }

    /// Takes from a damaged one what comes before the damage.
    fn add_feature(&mut self, feature: u64, mut fields: Fields) -> Option<()> {
        match feature {
            feature::BUILD_IDS => {
                for (_, head, body) in records::each(fields.0) {
                    self.add_build_id(head, Fields(body));
                }
            }
            feature::OS_RELEASE => self.os_release = fields.string(),
            feature::ARCHITECTURE => self.architecture = fields.string(),
            feature::COMMAND_LINE => {
                let words = 0..fields.u32()?;
                self.command_line = words.map_while(|_| fields.string()).collect();
            }
            feature::EVENT_NAMES => {
                let (count, size) = (fields.u32()?, fields.u32()?);
                for position in 0..count as usize {
                    fields.bytes(size.into())?;
                    let (ids, name) = (fields.u32()?, fields.string()?);
                    let id = Fields(fields.bytes(8 * u64::from(ids))?).u64();
                    let index = id.and_then(|id| self.event_with_id(id));
                    self.events.get_mut(index.unwrap_or(position))?.name = name;
                }
            }
            _ => {}
        }
        Some(())
    }

    fn add_build_id(&mut self, head: Head, mut fields: Fields) -> Option<()> {
        let (_process, id) = (fields.u32()?, fields.bytes(24)?);
        let length = match head.misc & HAS_LENGTH {
            0 => 20,
            _ => id[20].min(20),
        };
        let id = hexadecimal(&id[..length.into()]);
        self.build_ids.insert(padded_text(fields.0).into(), id);
        Some(())
    }

    /// Takes what a pipe sends in place of a header.
    pub fn add_record(&mut self, head: Head, body: &[u8]) -> Result<()> {
        let mut fields = Fields(body);
        match head.kind {
            kind::ATTRIBUTES => self.add_event(body, None)?,
            kind::BUILD_ID => _ = self.add_build_id(head, fields),
            kind::FEATURE => _ = fields.u64().and_then(|id| self.add_feature(id, fields)),
            kind::EVENT_UPDATE if fields.u64() == Some(NEW_NAME) => {
                if let Some(index) = fields.u64().and_then(|id| self.event_with_id(id)) {
                    self.events[index].name = padded_text(fields.0).into();
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// The end of perf's own command line: what follows `--`, or else starts with a sampled program.
    pub fn command(&self, about: &About) -> Option<String> {
        let labels = about.labels.keys().iter().flatten();
        let programs = labels
            .filter(|(key, _)| key == "process")
            .map(|(_, name)| name);
        let is_sampled = |word: &String| {
            let name = base_name(word);
            programs
                .clone()
                .any(|program| name.get(..MAX_PROCESS_NAME).unwrap_or(name) == program)
        };
        let words = self.command_line.get(2..)?;
        let start = match words.iter().position(|word| word == "--") {
            Some(dashes) => dashes + 1,
            None => words.iter().position(is_sampled)?,
        };
        Some(words[start..].join(" ")).filter(|command| !command.is_empty())
    }

    pub fn event_with_id(&self, id: u64) -> Option<usize> {
        self.by_id.get(&id).copied()
    }

    /// The index of the event that wrote a record. All events put their ids in the same place.
    #[inline]
    pub fn event_of(&self, head: Head, body: &[u8]) -> Option<usize> {
        let place = &self.events.first()?.layout.id_parse_info;
        if self.events.len() == 1 {
            return Some(0);
        }
        match get_record_id::<LE>(RecordType(head.kind), RawData::Single(body), place) {
            // perf made it up, for what was there before the recording.
            None | Some(0) => Some(0),
            Some(id) => self.event_with_id(id),
        }
    }
}
