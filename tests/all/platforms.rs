//! Paths as each system spells them. `scripts/test platforms` runs these on Windows too.

use serde_json::json;

use crate::client::Client;
use crate::support::*;

const SOURCE: &str = "int f(void) {\r\n  return g();\r\n}\r\n";

fn project(recorded: &str) -> Workspace {
    let workspace = Workspace::empty();
    workspace.write("src/Hot.c", SOURCE).age("src/Hot.c", 60);
    let recorded = recorded.replace("ROOT", workspace.root.to_str().unwrap());
    let profile = format!("events: Ir\r\nfl={recorded}\r\nfn=f\r\n2 7\r\n");
    workspace.write("out/callgrind.out.1", profile);
    workspace
}

#[test]
fn a_profile_from_any_system_is_placed() {
    for recorded in [
        "/builds/app/src/Hot.c",
        r"ROOT\src\Hot.c",
        r"src\Hot.c",
        r"C:\ci\app\src\Hot.c",
        r"d:\CI\APP\SRC\hot.c",
        r"\\?\C:\ci\app\src\Hot.c",
        r"\\server\share\app\src\Hot.c",
        "file:///c%3A/ci/app/src/Hot.c",
    ] {
        let workspace = project(recorded);
        let table = workspace.table("--by line");
        assert_eq!(table.summary(), "f src/Hot.c:2 7/7\n", "{recorded}");
    }
}

#[test]
fn the_server_follows_an_edit_a_new_recording_and_exports() {
    let workspace = project("/builds/app/src/Hot.c");
    let mut client = Client::start(&workspace);
    client.wait_for_hint("src/Hot.c", "[2] 100");
    client.open("src/Hot.c");
    client.replace("src/Hot.c", (1, 0), (1, 0), "// é\r\n");
    assert_holds(client.hints("src/Hot.c"), "[3] 100");
    workspace.write(
        "out/callgrind.out.1",
        "events: Ir\nfl=src/Hot.c\nfn=f\n2 3\n3 1\n",
    );
    client.wait_for_hint("src/Hot.c", "[3] 75");
    client.execute("export", json!({ "to": "folded", "path": "out/a.folded" }));
    assert_eq!(workspace.read("out/a.folded"), "f 4\n");
    assert_holds(workspace.run("table @previous --by line"), "src/Hot.c:2");
}

#[cfg(windows)]
mod windows {
    use super::*;

    /// The folder is opened as `root`, and its file asked for below `asked`.
    fn check(workspace: &Workspace, root: &str, asked: &str) {
        let mut client = Client::start_with(workspace, json!({ "rootUri": root }));
        let uri = format!("{asked}/src/Hot.c");
        client.wait("[2] 100", |client| client.hints_at(&uri));
        let document =
            json!({ "uri": uri, "languageId": "c", "version": 1, "text": format!("\n{SOURCE}") });
        client.notify("textDocument/didOpen", json!({ "textDocument": document }));
        assert_holds(client.hints_at(&uri), "[3] 100");
        let lines = client.ask("profhint/list", json!({ "name": "hottestLines" }));
        let given = lines[0]["location"]["uri"].as_str().unwrap();
        let plain = |uri: &str| uri.to_lowercase().replace("%3a", ":").replace("%24", "$");
        assert_eq!(plain(given), plain(&format!("{root}/src/Hot.c")));
    }

    /// The drive's letter, and the rest of the folder's URI.
    fn parts(workspace: &Workspace) -> (char, String) {
        let uri = Client::start(workspace).uri("src").replace("%3A", ":");
        let (drive, rest) = uri.rsplit_once(':').unwrap();
        let rest = rest.strip_suffix("/src").unwrap();
        (drive.chars().last().unwrap(), rest.to_owned())
    }

    #[test]
    fn a_drive_letter_has_either_case() {
        let workspace = project(r"ROOT\src\Hot.c");
        let (drive, rest) = parts(&workspace);
        let upper = format!("file:///{}:{rest}", drive.to_ascii_uppercase());
        let lower = format!("file:///{}%3A{rest}", drive.to_ascii_lowercase());
        check(&workspace, &upper, &lower);
        check(&workspace, &lower, &upper);
        let table = workspace.table(r"OUT\callgrind.out.1 --by line");
        assert_eq!(table.row("src/Hot.c:2")["self"], 7);
        assert_holds(workspace.run(r"explain src\hot.c:2"), "has the hint");
    }

    /// An administrator can reach each drive as a share.
    #[test]
    fn a_workspace_may_lie_on_a_share() {
        let workspace = project(r"\\builder\ci\src\Hot.c");
        let (drive, rest) = parts(&workspace);
        let share = format!("file://127.0.0.1/{drive}${rest}");
        check(&workspace, &share, &share);
        let below = &workspace.root.to_str().unwrap()[2..].replace(' ', "␣");
        let table = workspace.table(&format!(r"--by line --root \\127.0.0.1\{drive}${below}"));
        assert_eq!(table.row("src/Hot.c:2")["self"], 7);
    }
}

/// A batch file is found only by its whole name, and this one stands in for npm and for the hook.
#[cfg(windows)]
#[test]
fn record_starts_the_batch_file_that_it_found_and_keeps_backslashes() {
    let workspace = Workspace::empty();
    let npm = "@echo %*\r\n\
               @copy input \"%PROFHINT_RECORDING%\\profiles\\a.folded\" >nul\r\n@exit /b 7\r\n";
    workspace
        .write("my tools/npm.cmd", npm)
        .write("a.js", "function f() {\n  g();\n}\n")
        .write("input", "f (a.js:2) 5\n");
    for typed in [r"npm run src\a.js", r#""my tools\npm" run src\a.js"#] {
        let mut record = workspace.profhint();
        let record = record.args(["record", "--", typed]);
        let output = (record.env("PATH", workspace.root.join("my tools")).output()).unwrap();
        assert_eq!(output.status.code(), Some(7), "{output:?}");
        let printed = String::from_utf8(output.stdout).unwrap();
        assert_eq!(printed.replace('"', "").trim(), r"run src\a.js");
        assert_eq!(
            workspace.table("@latest --by line").summary(),
            "f a.js:2 5/5\n"
        );
    }
}
