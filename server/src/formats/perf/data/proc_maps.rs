//! The code that a running process has mapped, as Linux lists it.

use std::fs;
use std::path::Path;

use super::modules::{Mapped, ModuleList};
use super::timeline::{Dated, Owner, Span};
use crate::binaries::{Build, DELETED, inode_of};

/// The rows of `/proc/PID/maps` that are of code.
pub fn listing(process: u32) -> String {
    let all = fs::read(format!("/proc/{process}/maps")).unwrap_or_default();
    let is_code = |row: &&str| row.split(' ').nth(1).is_some_and(|it| it.contains('x'));
    String::from_utf8_lossy(&all)
        .split_inclusive('\n')
        .filter(is_code)
        .collect()
}

/// Its mappings, as if they had always been there.
pub fn changes(listing: &str, owner: Owner, modules: &mut ModuleList) -> Vec<Dated> {
    let change = |mapped| Dated {
        time: 0,
        position: 0,
        change: modules.map(mapped),
    };
    listing
        .lines()
        .filter_map(|row| mapping(row, owner))
        .map(change)
        .collect()
}

fn mapping(row: &str, owner: Owner) -> Option<Mapped<'_>> {
    let [range, _, offset, _, inode, path] = Vec::from_iter(row.splitn(6, ' '))[..] else {
        return None;
    };
    let number = |text| u64::from_str_radix(text, 16).ok();
    let ((first, end), path) = (range.split_once('-')?, path.trim_start());
    // Some file systems list another number here than they give for the file.
    let is_telling = |&number: &u64| {
        let on_disk = || inode_of(&Path::new(path).metadata().ok()?);
        path.ends_with(DELETED) || on_disk() == Some(number)
    };
    Some(Mapped {
        owner,
        span: Span::new(number(first)?, number(end)?.checked_sub(number(first)?)?)?,
        offset: number(offset)?,
        time: 0,
        path: if path.is_empty() { "//anon" } else { path },
        build: match inode.parse().ok().filter(is_telling) {
            Some(number) => Build::Inode {
                number,
                generation: 0,
            },
            None => Build::Unknown,
        },
    })
}
