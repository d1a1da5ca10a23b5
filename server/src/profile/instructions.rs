//! Self costs by instruction. Only a binary's debug information can make use of them, and summing
//! them takes several times the time and memory that lines do, so they are listed until they are wanted.

use super::{Frame, Site, Table};

/// The address of a site that sums the listed instructions of its line.
const LISTED: u64 = u64::MAX;
/// A list that grows past this many entries, and past the table of sites, is summed to bound its memory.
const LONG: usize = 1 << 19;
const WIDTH: usize = u16::BITS as usize;

#[derive(Debug)]
struct Entry {
    address: u64,
    /// Its line's row in the table of sites.
    row: u32,
    /// A bit for each metric that is not 0.
    metrics: u16,
}

#[derive(Debug, Default)]
pub struct Instructions {
    entries: Vec<Entry>,
    /// Those of the entries that are not 0.
    values: Vec<u32>,
}

impl Instructions {
    /// Adds instructions to the site of their line. Each has an address below 2^63, and values by metric.
    #[inline]
    pub fn add<'a>(
        &mut self,
        sites: &mut Table<Site<Frame>>,
        line: Site<Frame>,
        instructions: impl Iterator<Item = (u64, &'a [u32; WIDTH])>,
    ) {
        let (row, mut sums) = (sites.row(with_address(line, LISTED)), [0; WIDTH]);
        for (address, values) in instructions {
            let metrics = (0..WIDTH).fold(0, |metrics, metric| metrics | u16::from(values[metric] != 0) << metric);
            self.values.extend(each_bit(metrics.into()).map(|metric| values[metric % WIDTH]));
            self.entries.push(Entry { address, row: row as u32, metrics });
            sums.iter_mut().zip(values).for_each(|(sum, &value)| *sum += i64::from(value));
        }
        sites.add_to(row, 0, &sums);
        if self.entries.len() > LONG.max(sites.count()) {
            self.split(sites);
        }
    }

    /// Replaces the site of each line with those of its instructions.
    pub fn split(&mut self, sites: &mut Table<Site<Frame>>) {
        if self.entries.is_empty() {
            return;
        }
        let (Self { entries, values }, lines) = (std::mem::take(self), sites.take());
        for row in lines.rows().filter(|row| row.key.at.address != LISTED) {
            sites.add(*row.key, row.count, row.values);
        }
        let mut values = values.into_iter();
        for Entry { address, row, metrics } in entries {
            let row = sites.row(with_address(lines.keys()[row as usize], address));
            each_bit(metrics.into())
                .zip(&mut values)
                .for_each(|(metric, value)| sites.add_at(row, metric, value.into()));
        }
    }
}

/// The indexes of the bits that are set, lowest first.
#[inline(always)]
pub fn each_bit(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (bits != 0).then(|| bits.trailing_zeros() as usize)?;
        bits &= bits - 1;
        Some(lowest)
    })
}

fn with_address(site: Site<Frame>, address: u64) -> Site<Frame> {
    Site { at: Frame { address, ..site.at }, ..site }
}
