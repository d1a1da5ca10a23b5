//! `--url`, against a real Go service and against small servers on loopback.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::mpsc::{self, Receiver};

use super::services::*;
use crate::support::*;

const TOKEN: &str = "s3cr3t-t0ken";

#[test]
fn gos_work_and_waits_under_a_load_and_for_a_set_time() {
    let workspace = workspace_of(GO);
    let (_running, port, _) = workspace.serve(GO.2);
    let said = workspace.record(&format!("--url :{port} --load 'python3 load.py 80'"));
    workspace.assert_only_requests("shop.go", &said);
    assert!(
        !workspace
            .run("table @latest --limit 0")
            .contains("pprof.Lookup")
    );
    let _clients = workspace.in_background("python3 load.py 2000");
    // Its other clients' requests are no background.
    workspace.assert_only_requests("shop.go", &workspace.record("--again"));
    let said = workspace.record(&format!(
        "--url http://127.0.0.1:{port}/debug/pprof/profile?seconds=5"
    ));
    workspace.assert_only_requests("shop.go", &said);
    workspace.shell("sed -i '1i // new' shop.go; go build");
    let said = workspace.record("--again --for 1s");
    assert_holds(
        &said,
        "the code that the process runs is older than shop.go",
    );
    assert_holds(&said, "by share");
}

#[test]
fn gos_heap_now_and_what_a_load_allocates() {
    let workspace = workspace_of(GO);
    let (_running, port, _) = workspace.serve(GO.2);
    let mebibytes = |mark| workspace.cost_of("shop.go", mark, "") / f64::from(1 << 20);
    let said = workspace.record(&format!("--url :{port} --memory"));
    assert_eq!(mebibytes("kept").round(), 64.0, "{said}");
    assert!(
        said.contains("inuse_space") && !said.contains("warning"),
        "{said}"
    );
    workspace.shell("python3 load.py 30");
    let said = workspace.record(&format!("--url :{port} --memory {LOAD}"));
    assert!(
        mebibytes("kept") == 0.0 && (28.0..50.0).contains(&mebibytes("page")),
        "{said}"
    );
}

/// Answers each request alike, and passes its head on. `HEAD` in the body stands for that.
fn server(status: &'static str, body: Vec<u8>) -> (u16, Receiver<String>) {
    let (listener, (tell, heads)) = (TcpListener::bind("127.0.0.1:0").unwrap(), mpsc::channel());
    let port = listener.local_addr().unwrap().port();
    std::thread::spawn(move || {
        for mut link in listener.incoming().flatten() {
            let rows = BufReader::new(&link).lines().map_while(Result::ok);
            let head = Vec::from_iter(rows.take_while(|row| !row.is_empty())).join("\n");
            let body = if body == b"HEAD" {
                head.as_bytes()
            } else {
                &body
            };
            link.write_all(&[format!("HTTP/1.0 {status}\r\n\r\n").as_bytes(), body].concat())
                .ok();
            tell.send(head).ok();
        }
    });
    (port, heads)
}

fn with_token(workspace: &Workspace, address: &str) -> String {
    workspace.shell(&format!(
        "PROFHINT_HEADER='Authorization: Bearer {TOKEN}' \"$PROFHINT\" -vv record --url '{address}' 2>&1 || echo status $?"
    ))
}

#[test]
fn any_address_with_a_profile_gets_its_token_which_is_neither_shown_nor_stored() {
    let workspace = Workspace::empty();
    workspace.write("a.py", "def f():\n    pass\n");
    let (port, heads) = server(
        "200 OK",
        gzip(b"main (a.py:1);f (a.py:2) 700\nmain (a.py:1) 300\n"),
    );
    let said = with_token(
        &workspace,
        &format!("127.0.0.1:{port}/render?query=cpu&api_key=hunter22"),
    );
    assert_holds(heads.recv().unwrap(), &format!("Bearer {TOKEN}"));
    assert_holds(workspace.hottest(), "a.py:2");
    workspace.run("export @latest --to run --output out.profhint");
    let kept = workspace
        .shell("cat out.profhint \"$XDG_DATA_HOME\"/profhint/runs/*/*.profhint | tr -cd ' -~'");
    let shown = [said, workspace.run("runs"), kept].concat();
    assert!(
        !shown.contains(TOKEN) && !shown.contains("hunter22"),
        "{shown}"
    );
    workspace.shell(&format!("! grep -r {TOKEN} \"$XDG_DATA_HOME\""));
}

#[test]
fn an_error_a_redirect_and_an_answer_that_is_no_profile_are_told_plainly() {
    let workspace = Workspace::empty();
    let (elsewhere, asked_elsewhere) = server("200 OK", Vec::new());
    let redirect =
        format!("302 Found\r\nLocation: http://127.0.0.1:{elsewhere}/login?state=a").leak();
    let cases = [
        ("401 Unauthorized", "HEAD", "/p", "401 Unauthorized: GET /p"),
        (
            "404 Not Found",
            "",
            "",
            "needs `import _ \"net/http/pprof\"`",
        ),
        (
            "500 Oops",
            "cpu profiling already in use\x1b[2J",
            "/p",
            "500 Internal Server Error: cpu profiling already",
        ),
        (redirect, "", "/p", "/login`, which is not followed"),
        (
            "200 OK\r\nContent-Type: text/html",
            "<html>Sign in",
            "/p",
            "text/html `<html>Sign in`, which is no profile",
        ),
        ("200 OK", "", "/p", "with nothing, which is no profile"),
        ("200 OK", "OK 200", "/p", "which is no profile"),
        (
            "200 OK\r\nContent-Length: 999999999999",
            "",
            "/p",
            "above the limit of 256 MiB",
        ),
    ];
    for (status, body, path, wanted) in cases {
        let (port, _heads) = server(status, body.into());
        let said = with_token(&workspace, &format!("127.0.0.1:{port}{path}"));
        assert_holds(&said, wanted);
        assert!(
            said.ends_with("status 1\n") && !said.contains(TOKEN) && !said.contains('\x1b'),
            "{said}"
        );
    }
    assert!(asked_elsewhere.try_recv().is_err() && workspace.stored().is_empty());
    assert_holds(
        workspace.refusal("record --url http://me:pw@127.0.0.1/"),
        "must hold no password",
    );
    assert_holds(
        workspace.refusal("record --url file:///a"),
        "only http and https",
    );
}

#[test]
fn an_address_that_never_answers_is_given_up() {
    let (workspace, silent) = (
        Workspace::empty(),
        TcpListener::bind("127.0.0.1:0").unwrap(),
    );
    let address = silent.local_addr().unwrap();
    let said = workspace.shell(&format!(
        "timeout -s INT 1 env --default-signal \"$PROFHINT\" record --url {address} 2>&1 || true"
    ));
    assert_holds(said, "interrupted before the address had answered");
    assert_holds(
        workspace.refusal(&format!("record --url {address}")),
        "gave no whole answer within 30s",
    );
    drop(silent);
    assert_holds(
        workspace.refusal(&format!("record --url {address}")),
        "nothing listens at",
    );
    let said = workspace.refusal(&format!("record --url {address} --load true --wait 1s"));
    assert_holds(said, "after 1s, so the load was not run");
}
