//! What LSP 3.17 asks of every server.

use serde_json::json;

use crate::client::Client;
use crate::server::profiled;
use crate::support::*;

#[test]
fn unknown_values_are_ignored_and_an_unknown_request_is_refused() {
    let demo = profiled();
    let capabilities = json!({
        "textDocument": {
            "foldingRange": { "foldingRangeKind": { "valueSet": ["block"] } },
            "hover": { "contentFormat": ["asciidoc", "plaintext", "markdown"] },
        },
        "workspace": { "workspaceEdit": { "resourceOperations": ["copy"] } },
    });
    let mut client = Client::start_with(
        &demo,
        json!({ "capabilities": capabilities, "trace": "compact" }),
    );
    client.wait_for_hint("src/c/main.c", "%");
    let hover = client.hover("src/c/main.c", 32);
    assert!(hover.contains("total") && !hover.contains("**"), "{hover}");
    assert_eq!(
        client.try_ask("$/unheardOf", json!({}))["error"]["code"],
        -32601
    );
}

#[test]
fn an_editor_that_lacks_action_literals_gets_bare_commands() {
    let demo = profiled();
    let literals = json!({ "codeActionLiteralSupport": { "codeActionKind": { "valueSet": [] } } });
    for (offered, is_literal) in [(json!({}), false), (literals, true)] {
        let capabilities = json!({ "textDocument": { "codeAction": offered } });
        let mut client = Client::start_with(&demo, json!({ "capabilities": capabilities }));
        client.wait_for_hint(STATS, "%");
        let start = json!({ "line": 0, "character": 0 });
        let params = json!({
            "textDocument": { "uri": client.uri(STATS) },
            "range": { "start": start, "end": start },
            "context": { "diagnostics": [{ "severity": "of another server" }] },
        });
        let action = &client.ask("textDocument/codeAction", params)[0];
        assert_eq!(action["command"].is_object(), is_literal, "{action}");
        assert_eq!(action["command"].is_string(), !is_literal, "{action}");
    }
}
