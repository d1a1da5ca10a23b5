//! The protocol library stops reading at the first message that it cannot decode, so each message
//! is checked here first, and a bad one becomes a request that is answered with an error.

use std::borrow::Cow;
use std::io::{BufRead, Read};
use std::sync::LazyLock;
use std::time::Duration;

use regex::{Captures, Regex};
use serde::Deserialize;
use serde_json::{Map, Value, json};
use tokio::io::{AsyncWriteExt, DuplexStream};
use tower_lsp_server::jsonrpc::{Id, Request, Response};

use super::capabilities::shield_from_library;
use super::uris::escaped;

/// The method of the request that stands in for a bad message, and one that nothing handles.
pub const MALFORMED: &str = "profhint/malformed";
const UNKNOWN: &str = "profhint/unknown";
/// Time for the replies that are under way when input ends.
const FAREWELL: Duration = Duration::from_millis(500);
/// The bytes, and the messages, that may wait for the server to read them.
const PIPE_SIZE: usize = 1 << 16;
const QUEUED_MESSAGES: usize = 16;
/// In bytes.
const MAX_HEADER_LINE: u64 = 1 << 16;

/// The parameters of `MALFORMED`.
#[derive(Deserialize)]
pub struct Malformed {
    pub is_json: bool,
}

/// The checked input, and a future that ends soon after the editor has closed it or sent `exit`.
pub fn well_formed_input() -> (DuplexStream, impl Future<Output = ()>) {
    let (mut writer, reader) = tokio::io::duplex(PIPE_SIZE);
    let (sender, mut messages) = tokio::sync::mpsc::channel(QUEUED_MESSAGES);
    std::thread::spawn(move || {
        let mut input = std::io::stdin().lock();
        while let Some((message, is_exit)) = next_body(&mut input).map(checked) {
            if sender.blocking_send(message).is_err() || is_exit {
                return;
            }
        }
    });
    let pump = async move {
        while let Some(message) = messages.recv().await {
            writer
                .write_all(
                    &[
                        format!("Content-Length: {}\r\n\r\n", message.len()).as_bytes(),
                        &message,
                    ]
                    .concat(),
                )
                .await
                .ok();
        }
        drop(writer);
        tokio::time::sleep(FAREWELL).await;
    };
    (reader, pump)
}

fn next_body(input: &mut impl BufRead) -> Option<Vec<u8>> {
    let mut length = None;
    let mut header = Vec::new();
    loop {
        header.clear();
        input
            .by_ref()
            .take(MAX_HEADER_LINE)
            .read_until(b'\n', &mut header)
            .ok()
            .filter(|&count| count > 0)?;
        let header = String::from_utf8_lossy(&header).to_lowercase();
        if let Some((_, value)) = header.rsplit_once("content-length:") {
            length = value.trim().parse::<u64>().ok();
        } else if let Some(length) = length.filter(|_| header.trim().is_empty()) {
            let mut body = Vec::new();
            return input
                .take(length)
                .read_to_end(&mut body)
                .is_ok_and(|count| count as u64 == length)
                .then_some(body);
        }
    }
}

/// An editor's text may hold half of a UTF-16 pair. U+FFFD has the same length there.
fn without_lone_surrogates(json: &str) -> Cow<'_, str> {
    static ESCAPES: LazyLock<Regex> = LazyLock::new(|| {
        let (high, low) = (r"\\u[dD][89abAB]..", r"\\u[dD][c-fC-F]..");
        Regex::new(&format!(r"\\\\|{high}{low}|({high}|{low})")).expect("it is valid")
    });
    ESCAPES.replace_all(json, |found: &Captures| match found.get(1) {
        Some(_) => "\u{fffd}".to_owned(),
        None => found[0].to_owned(),
    })
}

fn escape_uris(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(escape_uris),
        Value::Object(members) => {
            for (key, member) in members {
                match member {
                    Value::String(uri) if key == "uri" || key == "rootUri" => *uri = escaped(uri),
                    _ => escape_uris(member),
                }
            }
        }
        _ => {}
    }
}

/// Mends what the protocol allows and the library does not.
fn adapt(message: &mut Map<String, Value>) {
    let method = message
        .get("method")
        .and_then(Value::as_str)
        .unwrap_or_default()
        .to_owned();
    match (&*method, message.get_mut("params")) {
        ("initialize", Some(params)) => shield_from_library(params),
        // These are another server's, may hold any values, and mean nothing to us.
        ("textDocument/codeAction", Some(params)) => {
            if let Some(diagnostics) = params.pointer_mut("/context/diagnostics") {
                *diagnostics = json!([]);
            }
        }
        // The library refuses these two if they have parameters, even empty ones.
        ("shutdown" | "exit", _) => drop(message.remove("params")),
        _ => {}
    }
    // The library drops all that starts with `$/`, but a request must get MethodNotFound.
    if method.starts_with("$/") && message.contains_key("id") {
        message.insert("method".to_owned(), UNKNOWN.into());
    }
}

/// A message that the library can decode, and whether it is `exit`.
fn checked(body: Vec<u8>) -> (Vec<u8>, bool) {
    let text = String::from_utf8_lossy(&body);
    let parsed = serde_json::from_str(&without_lone_surrogates(&text));
    let is_json = parsed.is_ok();
    let mut message: Value = parsed.unwrap_or_default();
    escape_uris(&mut message);
    message.as_object_mut().map(adapt);
    let is_valid = if message.get("method").is_some() {
        Request::deserialize(&message).is_ok()
    } else {
        Response::deserialize(&message).is_ok()
    };
    if is_valid && message.is_object() {
        return (
            message.to_string().into_bytes(),
            message["method"] == "exit",
        );
    }
    let id = Id::deserialize(&message["id"]).unwrap_or(Id::Null);
    (
        json!({ "jsonrpc": "2.0", "id": id, "method": MALFORMED, "params": { "is_json": is_json } })
            .to_string()
            .into_bytes(),
        false,
    )
}
