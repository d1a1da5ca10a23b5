//! Puts our hook into a running Node.
//!
//! SIGUSR1 makes Node open its inspector's port. Through that the hook is loaded, which closes the port
//! again at once, and from then on works as in a Node that we started. It takes itself out when the
//! recording's folder is gone, so also if profhint is killed.

use std::net::{IpAddr, Ipv4Addr, SocketAddr, TcpStream};
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, OnceLock};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use regex::Regex;
use serde_json::{Value, json};

use crate::record::family::{self, Relative};
use crate::record::feed::Feed;
use crate::record::sums::{COLLECTING, Sums};
use crate::record::{gate, sockets};

/// Each hooked process has a file of this name and its id. Removing that asks it for a slice.
pub const MARK: &str = "node-";
const DEFAULT_PORT: u16 = 9229;
const PATIENCE: Duration = Duration::from_secs(5);
/// A thread that is blocked in the system writes no slice.
const SAVING: Duration = Duration::from_secs(1);
const LOOKING: Duration = Duration::from_millis(10);

fn until<T>(patience: Duration, mut look: impl FnMut() -> Option<T>) -> Option<T> {
    let started = Instant::now();
    loop {
        match look() {
            None if started.elapsed() < patience => std::thread::sleep(LOOKING),
            found => return found,
        }
    }
}

/// Returns when those of them that are alive have written theirs.
pub fn ask_for_slices(marks: &[PathBuf]) {
    let process = |mark: &Path| mark.file_name()?.to_str()?.strip_prefix(MARK)?.parse().ok();
    let is_done = |mark: &PathBuf| mark.exists() || process(mark).is_none_or(family::is_over);
    marks.iter().for_each(|mark| _ = std::fs::remove_file(mark));
    until(SAVING, || marks.iter().all(is_done).then_some(()));
}

pub fn join(node: &Relative, hook: &Path, sums: &Arc<Sums>) -> Result<Feed> {
    let (id, sums) = (node.id, sums.clone());
    ensure!(
        cfg!(target_os = "linux"),
        "a running Node can be joined only on Linux"
    );
    let network = |id: u32| std::fs::read_link(format!("/proc/{id}/ns/net")).ok();
    ensure!(
        node.sees(&sums.folder) && node.sees(hook) && network(id) == network(std::process::id()),
        "Node {id} has other files or another network than we do, as in a container; run profhint in there"
    );
    let (address, was_open) = open_inspector(node)?;
    let [path, folder] = [hook, &sums.folder].map(|path| json!(path.to_string_lossy()));
    // The timer closes the port if the hook fails. Else the hook does, as a busy process runs no timer.
    let expression = format!(
        "((require, isOpen) => {{
            const close = () => void (isOpen && (isOpen = false, require('inspector').close()));
            require('timers').setTimeout(close, 200).unref();
            require({path}).join({folder}, close);
        }})(require, {})",
        !was_open
    );
    let outcome =
        evaluate(address, &expression).with_context(|| format!("Node {id} could not be joined"));
    let is_closed = || (was_open || !listening(id).contains(&address)).then_some(());
    if until(PATIENCE, is_closed).is_none() {
        sums.complain_of(Err(anyhow::anyhow!(
            "Node {id} still has its inspector open at {address}"
        )));
    }
    outcome?;
    Ok(Feed::start(move |stop| {
        while !stop.comes_within(COLLECTING) && !family::is_over(id) {}
        if stop.has_come() {
            // With no gate, the hook takes a request for a slice as one to leave, and then says so.
            gate::close(&sums.folder);
            ask_for_slices(&[sums.folder.join(format!("{MARK}{id}"))]);
        }
        Ok(())
    }))
}

fn listening(process: u32) -> Vec<SocketAddr> {
    sockets::own(&sockets::all_listening(process), &[process])
}

/// Where it listens, and whether the user has had it do so. No other port is ever spoken to.
fn open_inspector(node: &Relative) -> Result<(SocketAddr, bool)> {
    static PORT: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"--inspect(?:-brk|-port|-wait)?=(?:[^ ]*:)?([0-9]+)(?: |$)").unwrap()
    });
    let options = Vec::from_iter(
        node.variable("NODE_OPTIONS")
            .into_iter()
            .chain(node.arguments()),
    )
    .join(" ");
    let named = PORT
        .captures_iter(&options)
        .last()
        .and_then(|it| it[1].parse().ok());
    let (id, port, before) = (node.id, named.unwrap_or(DEFAULT_PORT), listening(node.id));
    // A cluster's first process has its workers open theirs too, which is then our doing.
    static EARLIER: OnceLock<Vec<(SocketAddr, u64)>> = OnceLock::new();
    let earlier = EARLIER.get_or_init(|| sockets::all_listening(id));
    let has_flag = options
        .split([' ', '='])
        .any(|it| ["--inspect", "--inspect-brk", "--inspect-wait"].contains(&it));
    if let Some(&open) = before.iter().find(|it| it.port() == port) {
        let is_users = has_flag || sockets::own(earlier, &[id]).contains(&open);
        return Ok((open, is_users));
    }
    let is_taken = sockets::all_listening(id)
        .iter()
        .any(|it| it.0.port() == port);
    ensure!(
        !is_taken,
        "Node {id} would open its inspector at port {port}, which another process has; close that one's debugger"
    );
    #[cfg(unix)]
    {
        let signal = rustix::process::Signal::USR1;
        ensure!(
            node.catches(signal.as_raw()) && !options.contains("--disable-sigusr1"),
            "Node {id} does not open its inspector on SIGUSR1; start it with --inspect"
        );
        rustix::process::kill_process(family::pid(id).context("no such process")?, signal)?;
    }
    let is_inspector = |it: &SocketAddr| {
        !before.contains(it) && (it.port() == port || port == 0 && it.ip().is_loopback())
    };
    let opened = until(PATIENCE, || listening(id).into_iter().find(is_inspector));
    Ok((
        opened.with_context(|| {
            format!(
                "Node {id} did not open its inspector within {PATIENCE:?} of SIGUSR1. If it handles that signal \
                 itself, start it with --inspect. If it is blocked in a call, port {port} opens after that"
            )
        })?,
        false,
    ))
}

fn evaluate(mut address: SocketAddr, expression: &str) -> Result<()> {
    if address.ip().is_unspecified() {
        address.set_ip(IpAddr::V4(Ipv4Addr::LOCALHOST));
    }
    let config = ureq::Agent::config_builder()
        .proxy(None)
        .max_redirects(0)
        .timeout_global(Some(PATIENCE));
    let mut answer = config
        .build()
        .new_agent()
        .get(format!("http://{address}/json/list"))
        .call()?;
    let targets: Value = serde_json::from_slice(&answer.body_mut().read_to_vec()?)?;
    let target = targets[0]["id"]
        .as_str()
        .context("its inspector names no target")?;
    let stream = TcpStream::connect_timeout(&address, PATIENCE)?;
    stream.set_read_timeout(Some(PATIENCE))?;
    let (mut socket, _) = tungstenite::client(format!("ws://{address}/{target}"), stream)?;
    let parameters =
        json!({ "expression": expression, "includeCommandLineAPI": true, "silent": true });
    socket.send(
        json!({ "id": 1, "method": "Runtime.evaluate", "params": parameters })
            .to_string()
            .into(),
    )?;
    loop {
        let message = socket.read().context("it does not answer")?;
        let message: Value = serde_json::from_slice(&message.into_data()).unwrap_or_default();
        match message["result"]["exceptionDetails"]["exception"]["description"].as_str() {
            Some(thrown) => bail!("{}", thrown.lines().next().unwrap_or_default()),
            None if message["id"] == 1 => return Ok(()),
            None => {}
        }
    }
}
