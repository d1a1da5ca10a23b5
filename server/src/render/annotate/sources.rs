//! The annotated source files of the report.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use rustc_hash::FxHashSet;

use super::page::{RULE, Report};
use crate::model::paths::normalise;
use crate::model::{FileId, FunctionId, Id, TextOrigin};
use crate::render::text::printable;
use crate::source::{lines, read_text};

impl Report<'_> {
    pub(super) fn write_sources(&mut self, listed: &[FunctionId]) -> Result<()> {
        let (placed, options) = (self.placed, self.options);
        let mut done = FxHashSet::default();
        let mut missing = BTreeSet::new();
        let mut annotated = vec![0; self.figures.wholes.len()];
        for path in &options.sources {
            let file = self.named_by_user(path);
            let text = file
                .and_then(|file| self.text_of(file))
                .or_else(|| read_text(path));
            let text = text.with_context(|| {
                format!(
                    "{} cannot be read; name its folder with --include",
                    path.display()
                )
            })?;
            if file.is_none_or(|file| done.insert(file)) {
                self.write_source(
                    "User",
                    &path.display().to_string(),
                    file,
                    &text,
                    &mut annotated,
                )?;
            }
        }
        // A function's own file, then those of the code inlined into it.
        let mut files_of = vec![Vec::new(); placed.functions.len()];
        placed
            .frames
            .keys()
            .iter()
            .for_each(|frame| files_of[frame.function.index()].push(frame.file));
        let chosen = listed
            .iter()
            .filter(|_| options.auto)
            .flat_map(|&function| {
                [placed[function].file]
                    .into_iter()
                    .chain(files_of[function.index()].clone())
            });
        for file in chosen.filter(|&file| file != FileId::default() && done.insert(file)) {
            match self.text_of(file) {
                Some(text) => self.write_source(
                    "Auto",
                    &placed[file].name,
                    Some(file),
                    &text,
                    &mut annotated,
                )?,
                None => drop(missing.insert(&placed[file].name)),
            }
        }
        if !missing.is_empty() {
            writeln!(
                self.out,
                "\n{RULE}\nThe following files chosen for auto-annotation could not be \
                 found:\n{RULE}"
            )?;
            missing
                .iter()
                .try_for_each(|name| writeln!(self.out, "  {}", printable(name)))?;
        }
        if options.auto || !options.sources.is_empty() {
            self.write_summary(&annotated, "events annotated")
        } else {
            Ok(())
        }
    }

    fn named_by_user(&self, path: &Path) -> Option<FileId> {
        let placed = self.placed;
        let folders = [Path::new("")]
            .into_iter()
            .chain(self.options.include.iter().map(PathBuf::as_path));
        let on_disk = folders
            .filter_map(|folder| dunce::canonicalize(folder.join(path)).ok())
            .find_map(|path| placed.file_at(&path));
        let wanted = normalise(&path.to_string_lossy());
        let by_name = |fits: &dyn Fn(&str) -> bool| {
            let mut fitting = placed
                .files
                .iter()
                .enumerate()
                .filter(|(_, file)| fits(&normalise(&file.name)));
            fitting
                .next()
                .filter(|_| fitting.next().is_none())
                .map(|(index, _)| FileId::new(index))
        };
        on_disk
            .or_else(|| by_name(&|name| name == wanted))
            .or_else(|| by_name(&|name| !path.exists() && name.ends_with(&format!("/{wanted}"))))
    }

    /// A profile cannot show a file outside the workspace and the `--include` folders.
    fn text_of(&self, file: FileId) -> Option<String> {
        let name = &self.placed[file].name;
        let within = |folder: &PathBuf| {
            let folder = dunce::canonicalize(folder).ok()?;
            let tries = [
                name.as_str(),
                name.trim_start_matches('/'),
                &normalise(name),
            ]
            .map(|name| dunce::canonicalize(folder.join(name)).ok());
            read_text(
                &tries
                    .into_iter()
                    .flatten()
                    .find(|path| path.starts_with(&folder))?,
            )
        };
        self.placed
            .source(file)
            .map(|source| source.profiled_text().to_owned())
            .or_else(|| self.options.include.iter().find_map(within))
    }

    fn write_warning(&mut self, warning: &str) -> Result<()> {
        Ok(writeln!(self.out, "@@ WARNING @@ {}", printable(warning))?)
    }

    fn write_source(
        &mut self,
        kind: &str,
        name: &str,
        file: Option<FileId>,
        text: &str,
        annotated: &mut [i64],
    ) -> Result<()> {
        writeln!(
            self.out,
            "\n{RULE}\n-- {kind}-annotated source: {}\n{RULE}",
            printable(name)
        )?;
        let Some(file) = file else {
            return Ok(writeln!(
                self.out,
                "  No information has been collected for {}",
                printable(name)
            )?);
        };
        if let Some(source) = self.placed.source(file) {
            if source.is_newer_than_profile() {
                self.write_warning(&format!(
                    "Source file '{name}' is more recent than the profile. \
                     Annotations may not be correct."
                ))?;
            } else if read_text(source.path.as_path()).is_some_and(|current| current != text) {
                self.write_warning(&format!(
                    "Source file '{name}' is more recent than the profile. \
                     This is the text that was profiled."
                ))?;
            }
            if source.text.origin == TextOrigin::NewerThanBinary {
                self.write_warning(&format!(
                    "Source file '{name}' is more recent than its binary."
                ))?;
            }
            if source.shifted {
                self.write_warning(
                    "Some functions have moved since the recording. \
                     Their costs are on no line; use --revision.",
                )?;
            }
        }
        let figures = &self.figures;
        let range = (file, 1)..=(file, u32::MAX);
        let related = || {
            figures
                .calls
                .range(range.clone())
                .chain(figures.lineless.range(range.clone()))
        };
        let costs = figures
            .lines
            .range((file, 0)..=(file, u32::MAX))
            .map(|(_, cost)| cost)
            .chain(related().flat_map(|(_, list)| list).map(|(_, cost)| cost));
        let columns = self.columns(costs.map(|cost| &cost.values[..]));
        let costed: BTreeSet<_> = figures
            .lines
            .range(range.clone())
            .map(|(place, _)| place.1)
            .chain(related().map(|(place, _)| place.1))
            .collect();
        writeln!(self.out, "{}\n", columns.heading().trim_end())?;
        let rows: Vec<_> = lines(
            text.strip_suffix('\n')
                .map_or(text, |text| text.strip_suffix('\r').unwrap_or(text)),
        )
        .collect();
        let context = u32::try_from(self.options.context).unwrap_or(u32::MAX);
        let is_shown = |line: u32| {
            line > 0
                && costed
                    .range(line.saturating_sub(context)..=line.saturating_add(context))
                    .next()
                    .is_some()
        };
        // Excerpts that touch but do not overlap stay apart, as in callgrind_annotate.
        let continues = |line: u32| {
            context > 0
                && costed
                    .range((line + 1).saturating_sub(context)..=line.saturating_add(context))
                    .next()
                    .is_some()
        };
        let mut count = |values: &[i64]| {
            annotated
                .iter_mut()
                .zip(values)
                .for_each(|(sum, value)| *sum += value)
        };
        for (line, row) in (1..).zip(&rows).filter(|&(line, _)| is_shown(line)) {
            let gap = format!("-- line {line} {}", &RULE[..RULE.len() / 2]);
            if line > 1 && !continues(line - 1) {
                writeln!(self.out, "{gap}")?;
            }
            let values = figures
                .lines
                .get(&(file, line))
                .map(|cost| &cost.values[..]);
            values.into_iter().for_each(&mut count);
            let source = row
                .split('\t')
                .map(printable)
                .collect::<Vec<_>>()
                .join("\t");
            writeln!(
                self.out,
                "{}",
                format!("{}  {source}", columns.row(values, false)).trim_end()
            )?;
            for (function, cost) in figures.lineless.get(&(file, line)).into_iter().flatten() {
                count(&cost.values);
                let start = "  <self cost, on no known line, of ";
                let title = self.title(*function, 0, false, columns.width() + start.len() + 1);
                writeln!(
                    self.out,
                    "{}{start}{title}>",
                    columns.row(Some(&cost.values), false)
                )?;
            }
            for (callee, cost) in figures.calls.get(&(file, line)).into_iter().flatten() {
                let start = "  => ";
                let title = self.title(*callee, cost.calls, false, columns.width() + start.len());
                writeln!(
                    self.out,
                    "{}{start}{title}",
                    columns.row(Some(&cost.values), cost.estimated)
                )?;
            }
            if (line as usize) < rows.len() && !continues(line) {
                writeln!(self.out, "{gap}")?;
            }
        }
        let elsewhere = figures
            .lines
            .range((file, 0)..=(file, u32::MAX))
            .filter(|&(&(_, line), _)| line == 0 || line as usize > rows.len());
        for (&(_, line), cost) in elsewhere {
            let what = if line == 0 {
                format!("counts for unidentified lines in {}", printable(name))
            } else {
                format!("bogus line {line}")
            };
            writeln!(
                self.out,
                "{}  <{what}>",
                columns.row(Some(&cost.values), false)
            )?;
        }
        if self
            .placed
            .frames
            .keys()
            .iter()
            .any(|frame| frame.file == file && frame.line as usize > rows.len())
        {
            self.write_warning(&format!(
                "Information recorded about lines past the end of '{name}'. \
                 Has it changed since the build?"
            ))?;
        }
        Ok(())
    }
}
