//! Reads any number of files, of any formats, into one `Recorded`.

use std::path::Path;
use std::time::SystemTime;

use anyhow::{Result, anyhow, bail, ensure};

use super::builder::{Builder, ReadOptions, Skipped};
use super::error::{NotAProfile, ReadError, Unfinished};
use super::format::Format;
use super::input::{Input, Stream};
use super::kinds::infer_metric_kinds;
use super::perf::RunningPerf;
use super::registry::{FORMATS, detect, id_of};
use super::repeats::{self, Repeat};
use super::waits::{self, Sampling, Setting};
use super::{idle, merge, perf, vtune_result};
use crate::model::{Recorded, Remedies};

/// Where a stream's bytes are, for a format that is not read from start to end.
#[derive(Clone, Copy)]
pub struct OnDisk<'a> {
    pub path: &'a Path,
    /// Gets the number of bytes that were read there so far.
    pub progress: &'a (dyn Fn(u64) + Sync),
}

/// Sums files into one profile: `read` each, then `finish`.
#[derive(Default)]
pub struct Reader {
    builder: Builder,
    /// The names of the files so far, and the formats of those that were not empty.
    files: Vec<String>,
    formats: Vec<&'static Format>,
    repeats: Vec<Repeat>,
}

impl Reader {
    pub fn new(options: ReadOptions) -> Self {
        let mut reader = Self::default();
        reader.builder.options = options;
        reader
    }

    /// Reads one file. `name` is for messages.
    pub fn read(
        &mut self,
        name: &str,
        stream: Stream,
        file: Option<OnDisk>,
    ) -> Result<(), ReadError> {
        self.files.push(name.to_owned());
        self.builder.file = name.to_owned();
        self.read_stream(stream, file).map_err(|error| {
            if !error.is::<NotAProfile>() {
                return ReadError::new(name, &error);
            }
            let known: Vec<_> = FORMATS.iter().map(|(_, format)| format.name).collect();
            ReadError::new(name, &anyhow!("{error}: {}", known.join("; ")))
        })
    }

    fn read_stream(&mut self, stream: Stream, file: Option<OnDisk>) -> Result<()> {
        let mut input = Input::open(stream, file.map(|file| file.path.into()))?;
        input.progress = file.map_or(input.progress, |file| file.progress);
        input.threads = self.builder.options.threads;
        let Some((format, fit)) = detect(&mut input)? else {
            ensure!(
                !input.archive_is_broken(),
                "the compressed data is damaged; copy the file again"
            );
            vtune_result::refuse_if_of_result(&self.builder.file, input.path.as_deref())?;
            ensure!(input.head.trim_ascii().is_empty(), NotAProfile);
            return Ok(());
        };
        tracing::debug!(
            file = self.builder.file,
            format = format.name,
            ?fit,
            "recognised the format"
        );
        if let Some(remedy) = format.instead {
            bail!(
                "this is {}, which profhint does not read; {remedy}",
                format.name
            );
        }
        self.start(format);
        (format.read)(&mut input, &mut self.builder)?;
        self.report_damage(&input);
        self.builder.profile.check_sums()
    }

    /// Reads what `perf record -o -` writes, while it does so.
    pub fn read_running_perf(
        &mut self,
        stream: Stream,
        running: RunningPerf,
    ) -> Result<(), ReadError> {
        self.builder.file = "perf".to_owned();
        self.start(&perf::DATA);
        perf::read_stream(stream, running, &mut self.builder)
            .map_err(|error| ReadError::new("perf", &error))
    }

    /// For costs that a sampler of our own has summed.
    pub fn of(profile: Recorded) -> Self {
        let mut reader = Self::default();
        reader.builder.profile = profile;
        reader
    }

    /// For the waits of a program that perf samples. It may have no sample at all.
    pub fn beside_perf(profile: Recorded) -> Self {
        let mut reader = Self::of(profile);
        reader.start(&perf::DATA);
        reader
    }

    /// Adds all that another reader has read. So several threads can read at once.
    pub fn absorb(&mut self, mut other: Self) -> Result<(), ReadError> {
        let merged = other
            .finish_formats()
            .and_then(|()| merge::add(other.builder.profile, &mut self.builder.profile));
        merged.map_err(|error| ReadError::new(&other.builder.file, &error))
    }

    /// Decides which of the waits so far count, and adds the metric `wall`.
    pub fn settle_waits(&mut self, sampling: Sampling, setting: Option<Setting>) -> Result<()> {
        idle::remove(&mut self.builder.profile);
        waits::settle(&mut self.builder.profile, sampling, setting)
    }

    /// What it has read, for `of` to go on with.
    pub fn into_sums(mut self) -> Result<Recorded> {
        self.finish_formats().map(|()| self.builder.profile)
    }

    /// Has it merge times sooner, as it may go on absorbing for hours.
    pub fn expect_long_run(&mut self) {
        self.builder.profile.samples.times.may_be_long = true;
    }

    /// What it has absorbed so far.
    pub fn absorbed(&self) -> Self {
        Self::of(self.builder.profile.clone())
    }

    /// Whether any profiler has given it anything.
    pub fn has_format(&self) -> bool {
        !self.builder.profile.about.format.is_empty()
    }

    pub fn has_costs(&self) -> bool {
        let mut values = self.builder.profile.self_costs().flatten();
        values.any(|&value| value != 0)
    }

    fn finish_formats(&mut self) -> Result<()> {
        (self.formats.iter()).try_for_each(|format| (format.finish)(&mut self.builder))
    }

    fn start(&mut self, format: &'static Format) {
        // The first file that has costs says what the profile is.
        if self.formats.iter().all(|earlier| earlier.is_companion) {
            let about = &mut self.builder.profile.about;
            about.format = format.name.to_owned();
            about.format_id = id_of(format).to_owned();
            about.remedies = Remedies {
                calls: format.to_get_calls.to_owned(),
                lines: format.to_get_lines.map(str::to_owned),
                addresses: format.to_get_addresses.map(str::to_owned),
            };
        }
        self.formats.push(format);
    }

    fn report_damage(&mut self, input: &Input) {
        let builder = &mut self.builder;
        if input.archive_is_broken() {
            builder.cut_short("its compressed data ends early");
        }
        if input.stops_at_a_page || input.unterminated_line == Some(builder.skipped.last) {
            builder.cut_short("it ends in the middle of a row");
        }
        if let Skipped {
            count,
            first: Some((line, cause)),
            ..
        } = std::mem::take(&mut builder.skipped)
        {
            let others = if count > 1 {
                format!(", and {} more damaged rows", count - 1)
            } else {
                String::new()
            };
            builder.warn(format!("line {line}: {cause}{others}"));
        }
    }

    /// A hash of each file so far whose bytes did not all pass through its stream.
    pub fn unstreamed_hashes(&self) -> &[u64] {
        &self.builder.unstreamed
    }

    /// A hash of each file's costs, if those of all files identify them better than their bytes.
    pub fn identities(&self) -> Option<&[u64]> {
        Some(&self.builder.identities[..]).filter(|all| all.len() == self.files.len())
    }

    /// When the last file was recorded, if they all say so.
    pub fn date(&self) -> Option<SystemTime> {
        let dates = &self.builder.dates;
        dates
            .iter()
            .copied()
            .max()
            .filter(|_| dates.len() == self.files.len())
    }

    /// Says that the files since the last call were one run, of several whose mean is wanted.
    pub fn end_repeat(&mut self) {
        self.repeats
            .push(Repeat::take_from(&mut self.builder.profile));
    }

    pub fn finish(mut self) -> Result<Recorded, ReadError> {
        self.complete()
            .map_err(|error| ReadError::new(&self.files.join(", "), &error))?;
        Ok(self.builder.profile)
    }

    fn complete(&mut self) -> Result<()> {
        if self.builder.profile.about.format.is_empty() {
            bail!(Unfinished("the file is empty"));
        }
        self.finish_formats()?;
        ensure!(
            !self.builder.profile.about.metrics.is_empty(),
            Unfinished("it holds no costs")
        );
        if !self.repeats.is_empty() {
            repeats::add_mean(&self.repeats, &mut self.builder.profile);
        }
        infer_metric_kinds(&mut self.builder.profile.about);
        idle::remove(&mut self.builder.profile);
        let sampling = Sampling::of_file(&self.builder.profile.about);
        sampling.map_or(Ok(()), |sampling| self.settle_waits(sampling, None))
    }
}
