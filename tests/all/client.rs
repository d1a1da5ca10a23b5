//! A plain language client.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tower_lsp_server::ls_types::Uri;

use crate::support::Workspace;

/// An emulator is about twenty times as slow.
fn patience() -> Duration {
    let is_emulated = std::env::var_os("PROFHINT_EMULATOR").is_some();
    Duration::from_secs(if is_emulated { 600 } else { 60 })
}

pub struct Client<'a> {
    workspace: &'a Workspace,
    pub process: Child,
    inbox: Receiver<Value>,
    count: u64,
    /// Requests and notifications from the server.
    pub heard: Vec<Value>,
}

impl<'a> Client<'a> {
    pub fn start(workspace: &'a Workspace) -> Self {
        Self::start_with(workspace, json!({}))
    }

    pub fn start_with(workspace: &'a Workspace, params: Value) -> Self {
        Self::start_from(workspace.profhint(), workspace, params)
    }

    pub fn start_from(
        mut command: std::process::Command,
        workspace: &'a Workspace,
        mut params: Value,
    ) -> Self {
        let mut process = command
            .arg("serve")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let (mut output, (sender, inbox)) =
            (BufReader::new(process.stdout.take().unwrap()), channel());
        std::thread::spawn(move || {
            let mut header = String::new();
            while output.read_line(&mut header).unwrap() > 0 {
                let mut body = vec![
                    0;
                    header
                        .trim()
                        .rsplit(' ')
                        .next()
                        .unwrap()
                        .parse::<usize>()
                        .unwrap()
                        + 2
                ];
                output.read_exact(&mut body).unwrap();
                sender.send(serde_json::from_slice(&body).unwrap()).ok();
                header.clear();
            }
        });
        let mut client = Self {
            workspace,
            process,
            inbox,
            count: 0,
            heard: Vec::new(),
        };
        if params["rootUri"].is_null() {
            params["rootUri"] = client.uri("").into();
        }
        let hover = &mut params["capabilities"]["textDocument"]["hover"];
        if hover.is_null() {
            *hover = json!({ "contentFormat": ["markdown"] });
        }
        client.ask("initialize", params);
        client.notify("initialized", json!({}));
        client
    }

    pub fn uri(&self, file: &str) -> String {
        Uri::from_file_path(self.workspace.root.join(file))
            .unwrap()
            .as_str()
            .to_owned()
    }

    pub fn send(&mut self, body: impl ToString) {
        let body = body.to_string();
        write!(
            self.process.stdin.as_ref().unwrap(),
            "Content-Length: {}\r\n\r\n{body}",
            body.len()
        )
        .unwrap();
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.send(json!({ "jsonrpc": "2.0", "method": method, "params": params }));
    }

    /// The whole reply. The server's own requests get their first option.
    pub fn try_ask(&mut self, method: &str, params: Value) -> Value {
        self.count += 1;
        let mut request = json!({ "jsonrpc": "2.0", "id": self.count, "method": method });
        if !params.is_null() {
            request["params"] = params;
        }
        self.send(request);
        loop {
            let message = self.inbox.recv_timeout(patience()).unwrap();
            match (message.get("method"), message.get("id")) {
                (None, Some(id)) if *id == self.count => return message,
                (Some(_), Some(id)) => self.send(json!({
                    "jsonrpc": "2.0",
                    "id": id,
                    "result": message["params"]["actions"][0],
                })),
                _ => {}
            }
            self.heard.push(message);
        }
    }

    pub fn ask(&mut self, method: &str, params: Value) -> Value {
        let mut reply = self.try_ask(method, params);
        assert!(reply.get("error").is_none(), "{method}: {reply}");
        reply["result"].take()
    }

    pub fn execute(&mut self, name: &str, argument: Value) -> Value {
        self.try_ask(
            "workspace/executeCommand",
            json!({ "command": format!("profhint.{name}"), "arguments": [argument] }),
        )
    }

    pub fn open(&mut self, file: &str) {
        let document = json!({
            "uri": self.uri(file),
            "languageId": "",
            "version": 1,
            "text": self.workspace.read(file),
        });
        self.notify("textDocument/didOpen", json!({ "textDocument": document }));
    }

    /// Lines count from 1, here and below.
    pub fn replace(&mut self, file: &str, from: (u32, u32), to: (u32, u32), text: &str) {
        let [start, end] =
            [from, to].map(|(line, character)| json!({ "line": line - 1, "character": character }));
        let change = json!({ "range": { "start": start, "end": end }, "text": text });
        self.notify(
            "textDocument/didChange",
            json!({
                "textDocument": { "uri": self.uri(file), "version": 2 },
                "contentChanges": [change],
            }),
        );
    }

    /// A row for each, as `[line] text`.
    pub fn hints(&mut self, file: &str) -> String {
        self.hints_at(&self.uri(file))
    }

    pub fn hints_at(&mut self, uri: &str) -> String {
        let range = json!({
            "start": { "line": 0, "character": 0 },
            "end": { "line": u32::MAX, "character": 0 },
        });
        let hints = self.ask(
            "textDocument/inlayHint",
            json!({ "textDocument": { "uri": uri }, "range": range }),
        );
        rows(&hints, "/position/line", "/label")
    }

    pub fn lenses(&mut self, file: &str) -> String {
        rows(
            &self.ask(
                "textDocument/codeLens",
                json!({ "textDocument": { "uri": self.uri(file) } }),
            ),
            "/range/start/line",
            "/command/title",
        )
    }

    pub fn hover(&mut self, file: &str, line: u32) -> String {
        let params = json!({
            "textDocument": { "uri": self.uri(file) },
            "position": { "line": line - 1, "character": 9 },
        });
        self.ask("textDocument/hover", params)["contents"]["value"]
            .as_str()
            .unwrap_or("")
            .replace(&self.uri(""), "/")
    }

    pub fn status(&mut self) -> String {
        self.ask("profhint/status", json!({})).to_string()
    }

    #[track_caller]
    pub fn wait(&mut self, part: &str, mut read: impl FnMut(&mut Self) -> String) -> String {
        let start = Instant::now();
        loop {
            let text = read(self);
            if text.contains(part) {
                return text;
            }
            assert!(
                start.elapsed() < patience() / 3,
                "wanted `{part}` in:\n{text}\n{}",
                self.status()
            );
            std::thread::sleep(Duration::from_millis(20));
        }
    }

    #[track_caller]
    pub fn wait_for_hint(&mut self, file: &str, part: &str) -> String {
        self.wait(part, |client| client.hints(file))
    }

    #[track_caller]
    pub fn wait_to_hear(&mut self, part: &str) {
        self.wait(part, |client| {
            client.status() + &json!(client.heard).to_string()
        });
    }
}

fn rows(items: &Value, line: &str, text: &str) -> String {
    let row = |item: &Value| {
        format!(
            "[{}] {}\n",
            item.pointer(line).unwrap().as_u64().unwrap() + 1,
            item.pointer(text).unwrap().as_str().unwrap()
        )
    };
    items.as_array().unwrap().iter().map(row).collect()
}

impl Drop for Client<'_> {
    fn drop(&mut self) {
        self.process.kill().ok();
        self.process.wait().ok();
    }
}
