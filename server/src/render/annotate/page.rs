//! The report in the making, and the parts that its sections share.

use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;

use super::columns::Columns;
use super::figures::ReportCosts;
use super::options::Options;
use crate::model::{FunctionId, Name, Placed};
use crate::render::names::shorten;
use crate::render::text::{commas, path_end, printable};

/// However narrow the terminal, a function's title may have this many characters.
const NARROWEST_TITLE: usize = 32;
/// The line above and below each heading.
pub const RULE: &str =
    "--------------------------------------------------------------------------------";

/// Each section adds its method.
pub struct Report<'a> {
    pub placed: &'a Placed,
    pub options: &'a Options,
    pub figures: ReportCosts,
    pub out: &'a mut dyn Write,
}

impl Report<'_> {
    pub fn columns<'v>(&self, rows: impl Iterator<Item = &'v [i64]> + Clone) -> Columns {
        Columns::new(self.placed, self.options, &self.figures.bases, rows)
    }

    pub fn write_header(&mut self) -> Result<()> {
        let (about, options) = (&self.placed.about, self.options);
        let names = |metrics: &mut dyn Iterator<Item = usize>| {
            metrics
                .map(|metric| &*about.metrics[metric].name)
                .collect::<Vec<_>>()
                .join(" ")
        };
        let paths = |paths: &[PathBuf]| {
            paths
                .iter()
                .map(|path| path.display().to_string())
                .collect::<Vec<_>>()
                .join(" ")
        };
        writeln!(
            self.out,
            "{RULE}\nProfile data file '{}' (format: {})\n{RULE}",
            printable(&options.profile),
            about.format
        )?;
        about
            .descriptions
            .iter()
            .try_for_each(|description| writeln!(self.out, "{}", printable(description)))?;
        for (heading, value) in [
            (
                "Profiled target:",
                about
                    .command
                    .clone()
                    .unwrap_or_else(|| "(unknown)".to_owned()),
            ),
            ("Events recorded:", names(&mut (0..about.metrics.len()))),
            ("Events shown:", names(&mut options.show.iter().copied())),
            (
                "Event sort order:",
                names(&mut options.sort.iter().map(|&(metric, _)| metric)),
            ),
            (
                "Thresholds:",
                options
                    .sort
                    .iter()
                    .map(|(_, threshold)| threshold.to_string())
                    .collect::<Vec<_>>()
                    .join(" "),
            ),
            ("Include dirs:", paths(&options.include)),
            ("User annotated:", paths(&options.sources)),
            (
                "Auto-annotation:",
                if options.auto { "on" } else { "off" }.to_owned(),
            ),
        ] {
            writeln!(
                self.out,
                "{}",
                format!("{heading:<17} {}", printable(&value)).trim_end()
            )?;
        }
        Ok(())
    }

    pub fn write_summary(&mut self, values: &[i64], title: &str) -> Result<()> {
        let columns = self.columns([values].into_iter());
        Ok(writeln!(
            self.out,
            "\n{RULE}\n{}\n{RULE}\n{}  {title}",
            columns.heading().trim_end(),
            columns.row(Some(values), false)
        )?)
    }

    /// `file:function (Nx) [object]`, within the room that a terminal leaves.
    pub fn title(
        &self,
        function: FunctionId,
        calls: u64,
        with_module: bool,
        used: usize,
    ) -> String {
        let placed = self.placed;
        let file = Some(&*placed[placed[function].file].name)
            .filter(|name| !name.is_empty())
            .unwrap_or("???");
        let calls = if calls > 0 {
            format!(" ({}x)", commas(calls))
        } else {
            String::new()
        };
        let module = Some(placed[function].module)
            .filter(|&module| with_module && module != Name::UNKNOWN)
            .map(|module| format!(" [{}]", placed.names[module]));
        let whole = format!(
            "{file}:{}{calls}{}",
            placed.name(function),
            module.unwrap_or_default()
        );
        let Some(room) = self
            .options
            .width
            .map(|width| width.saturating_sub(used).max(NARROWEST_TITLE))
            .filter(|&room| whole.chars().count() > room)
        else {
            return printable(&whole).into_owned();
        };
        let name = shorten(
            placed.name(function),
            room.saturating_sub(calls.len() + 1 + file.len().min(room / 3)),
        );
        printable(&format!(
            "{}:{name}{calls}",
            path_end(
                file,
                room.saturating_sub(name.chars().count() + calls.len() + 1)
            )
        ))
        .into_owned()
    }
}
