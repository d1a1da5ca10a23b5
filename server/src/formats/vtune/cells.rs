//! Splits a row into cells, whether it is delimited or of fixed width.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use crate::formats::input::split_at_width;

/// Of one row.
const MAX_CELLS: usize = 4096;

/// Cuts a row into cells.
pub enum Splitter {
    Delimited(u8),
    /// The character at which each column starts.
    Fixed(Vec<usize>),
}

pub const DELIMITERS: [u8; 4] = *b"\t,;|";

thread_local! {
    /// By delimiter. Building one takes longer than trying all the first rows of a file.
    static READERS: RefCell<FxHashMap<u8, csv_core::Reader>> = RefCell::default();
}

impl Splitter {
    /// From the runs of `-` under a header.
    pub fn fixed(ruler: &str) -> Option<Self> {
        let bytes = ruler.as_bytes();
        let starts =
            (0..bytes.len()).filter(|&at| bytes[at] == b'-' && (at == 0 || bytes[at - 1] == b' '));
        is_ruler(ruler).then(|| Self::Fixed(starts.collect()))
    }

    /// Cells keep their leading spaces, which show depth.
    pub fn split(&self, row: &str) -> Vec<String> {
        match self {
            Self::Fixed(starts) => {
                let (_, mut rest) = split_at_width(row, starts[0]);
                let widths = starts
                    .windows(2)
                    .map(|pair| pair[1] - pair[0])
                    .chain([usize::MAX]);
                let cell = |width| {
                    let (cell, after) = split_at_width(rest, width);
                    rest = after;
                    cell.to_owned()
                };
                widths.map(cell).collect()
            }
            &Self::Delimited(delimiter) => {
                // VTune indents before the opening quote, which is not CSV.
                let text = row.trim_start_matches(' ');
                let build = || csv_core::ReaderBuilder::new().delimiter(delimiter).build();
                let mut cells = READERS.with_borrow_mut(|readers| {
                    csv_cells(readers.entry(delimiter).or_insert_with(build), text)
                });
                rejoin_quoted_name(&mut cells);
                if let Some(first) = cells.first_mut() {
                    first.insert_str(0, &row[..row.len() - text.len()]);
                }
                cells
            }
        }
    }
}

/// A spreadsheet does not see a quote that follows an indent, and splits the name at its commas.
fn rejoin_quoted_name(cells: &mut Vec<String>) {
    let is_open = cells.first().is_some_and(|first| {
        first.trim_start().starts_with('"') && first.matches('"').count() % 2 == 1
    });
    if let Some(last) = cells
        .iter()
        .skip(1)
        .position(|cell| is_open && cell.ends_with('"'))
    {
        let name = cells[..last + 2].join(",");
        cells.splice(..last + 2, [name]);
    }
}

pub fn is_ruler(row: &str) -> bool {
    row.contains("---") && row.bytes().all(|byte| b"- ".contains(&byte))
}

fn csv_cells(reader: &mut csv_core::Reader, row: &str) -> Vec<String> {
    reader.reset();
    let (mut unquoted, mut ends) = (
        vec![0; row.len() + 1],
        vec![0; row.len().min(MAX_CELLS) + 2],
    );
    let (_, _, _, count) = reader.read_record(row.as_bytes(), &mut unquoted, &mut ends);
    let (_, _, _, last) = reader.read_record(&[], &mut [0], &mut ends[count..]);
    let mut start = 0;
    ends[..count + last]
        .iter()
        .map(|&end| {
            String::from_utf8_lossy(&unquoted[std::mem::replace(&mut start, end)..end]).into_owned()
        })
        .collect()
}

/// A cell's text, less the quotes that a spreadsheet keeps when it meets them after an indent.
pub fn clean(cell: &str) -> &str {
    let cell = cell.trim();
    cell.strip_prefix('"')
        .and_then(|inner| inner.strip_suffix('"'))
        .unwrap_or(cell)
}

pub fn indent(cell: &str) -> usize {
    cell.chars().take_while(|next| next.is_whitespace()).count()
}
