//! What Linux says of the sockets of processes. On other systems nothing here has an answer.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::net::{IpAddr, SocketAddr};

use rustc_hash::FxHashSet;

/// In the tables of TCP and of UDP: the state of a socket that listens, or is only bound.
const LISTENING: &str = "0A";
const UNCONNECTED: &str = "07";
/// In the table of Unix sockets: the flags of one that listens.
const ACCEPTING: &str = "00010000";

/// The inodes of the sockets that these processes have open.
fn sockets_of(processes: &[u32]) -> FxHashSet<u64> {
    let files = processes
        .iter()
        .flat_map(|id| fs::read_dir(format!("/proc/{id}/fd")));
    let inode = |file: fs::DirEntry| {
        let target = fs::read_link(file.path()).ok()?;
        target
            .to_str()?
            .strip_prefix("socket:[")?
            .strip_suffix(']')?
            .parse()
            .ok()
    };
    files.flatten().flatten().filter_map(inode).collect()
}

/// The rows of a table in a process's network, each as its words.
fn rows(process: u32, table: &str) -> impl Iterator<Item = Vec<String>> + use<> {
    let file = File::open(format!("/proc/{process}/net/{table}")).into_iter();
    let rows = file.flat_map(|file| BufReader::new(file).lines().map_while(Result::ok).skip(1));
    rows.map(|row| row.split_whitespace().map(str::to_owned).collect())
}

/// The local address and the inode of a row.
fn parse(row: &[String]) -> Option<(SocketAddr, u64)> {
    let (host, port) = row.get(1)?.split_once(':')?;
    let word = |at| {
        Some(
            u32::from_str_radix(host.get(at..at + 8)?, 16)
                .ok()?
                .to_ne_bytes(),
        )
    };
    let bytes = Vec::from_iter((0..host.len()).step_by(8).filter_map(word).flatten());
    let host = (<[u8; 4]>::try_from(&bytes[..]).map(IpAddr::from))
        .or_else(|_| <[u8; 16]>::try_from(&bytes[..]).map(IpAddr::from));
    let address = SocketAddr::new(host.ok()?, u16::from_str_radix(port, 16).ok()?);
    Some((address, row.get(9)?.parse().ok()?))
}

/// Each TCP socket that listens in a process's network, whoever has it. The table starts with those,
/// and may go on with a hundred thousand connections.
pub fn all_listening(process: u32) -> Vec<(SocketAddr, u64)> {
    let is_listening = |row: &Vec<String>| row.get(3).is_some_and(|state| state == LISTENING);
    let listening = ["tcp", "tcp6"].map(|table| rows(process, table).take_while(is_listening));
    listening
        .into_iter()
        .flatten()
        .filter_map(|row| parse(&row))
        .collect()
}

/// Those of `all` that these processes have.
pub fn own(all: &[(SocketAddr, u64)], processes: &[u32]) -> Vec<SocketAddr> {
    let own = sockets_of(processes);
    all.iter()
        .filter(|it| own.contains(&it.1))
        .map(|it| it.0)
        .collect()
}

/// The TCP ports at which these processes listen. It is empty if they take only another kind of
/// request, and `None` if they take none.
pub fn ports(processes: &[u32]) -> Option<Vec<u16>> {
    let (own, &first) = (sockets_of(processes), processes.first()?);
    if own.is_empty() {
        return None;
    }
    let listening = all_listening(first)
        .into_iter()
        .filter(|it| own.contains(&it.1));
    let ports = Vec::from_iter(listening.map(|it| it.0.port()));
    let has = |table, [sign, inode]: [usize; 2], wanted: &str| {
        let is_own = |inode: &String| inode.parse().is_ok_and(|inode| own.contains(&inode));
        rows(first, table).any(|row| row.get(inode).is_some_and(is_own) && row[sign] == wanted)
    };
    let listens = !ports.is_empty()
        || has("unix", [3, 6], ACCEPTING)
        || ["udp", "udp6"]
            .iter()
            .any(|table| has(table, [3, 9], UNCONNECTED));
    listens.then_some(ports)
}

/// Whether a process's socket listens at one of `ports`, or was accepted there or at a path.
#[cfg(target_os = "linux")]
pub fn is_to_client(process: u32, descriptor: i32, ports: &[u16]) -> bool {
    use rustix::net::{SocketAddrUnix, getsockname};
    use rustix::process::{PidfdFlags, PidfdGetfdFlags, pidfd_getfd, pidfd_open};

    let local = || {
        let process = pidfd_open(super::family::pid(process)?, PidfdFlags::empty()).ok()?;
        getsockname(pidfd_getfd(process, descriptor, PidfdGetfdFlags::empty()).ok()?).ok()
    };
    local().is_some_and(|local| match SocketAddr::try_from(local.clone()) {
        Ok(local) => ports.contains(&local.port()),
        Err(_) => SocketAddrUnix::try_from(local).is_ok_and(|it| it.path_bytes().is_some()),
    })
}

#[cfg(not(target_os = "linux"))]
pub fn is_to_client(_process: u32, _descriptor: i32, _ports: &[u16]) -> bool {
    false
}
