//! No export and no log holds a command's arguments, or a file that git ignores, unless asked.

use std::io::Read;

use crate::support::*;

const SECRET: &str = "made-up-secret";
const TARGETS: [&str; 10] = [
    "folded",
    "callgrind",
    "flamegraph",
    "html",
    "pprof",
    "speedscope",
    "csv",
    "markdown",
    "json",
    "run",
];

/// An export as text, with its packed part unpacked.
fn export(workspace: &Workspace, arguments: &str) -> String {
    let mut bytes = workspace.try_run(&format!("export {arguments}")).stdout;
    assert!(!bytes.is_empty(), "{arguments}");
    if let Some(start) = bytes.windows(3).position(|it| it == b"\x1f\x8b\x08") {
        let packed = bytes.split_off(start);
        flate2::read::GzDecoder::new(&*packed)
            .read_to_end(&mut bytes)
            .unwrap();
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

#[test]
fn no_export_and_no_log_holds_an_argument_or_a_variable() {
    let workspace = Workspace::empty();
    let frame = format!("process 7:\"python3 a.py {SECRET}\";<module> (a.py:1) 9\n");
    workspace
        .write("a.py", "sum(i * i for i in range(900000))\n")
        .write("spied", frame);
    let log = workspace.shell(&format!(
        "\"$PROFHINT\" record --with cprofile --name a N={SECRET} python3 a.py --token={SECRET} 2>/dev/null
         \"$PROFHINT\" record --with cprofile python3 missing.py {SECRET} 2>/dev/null || true
         \"$PROFHINT\" -vvv info 2>&1 | grep 'profhint::'"
    ));
    assert_holds(&log, "looking for a better recording");
    assert!(!log.contains(SECRET), "{log}");
    for target in TARGETS {
        for profile in ["@a", "spied --root-label process"] {
            let arguments = format!("{profile} --to {target}");
            assert!(
                !export(&workspace, &arguments).contains(SECRET),
                "{arguments}"
            );
        }
    }
    for arguments in ["@a --to run", "@a --to callgrind", "spied --to pprof"] {
        assert_holds(
            export(&workspace, &format!("{arguments} --keep-arguments")),
            SECRET,
        );
    }
}

#[test]
fn a_run_file_holds_no_text_that_any_of_gits_rules_ignores() {
    let workspace = Workspace::empty();
    let files = ["own", "above", "excluded", "global", "shared"];
    for name in files {
        workspace.write(&format!("app/{name}.py"), format!("KEY = '{name}-text'\n"));
    }
    workspace.shell(
        "git init -q .; echo own.py > app/.gitignore; echo above.py > .gitignore
         mkdir -p .git/info ../config/git; echo excluded.py > .git/info/exclude
         echo global.py > ../config/git/ignore",
    );
    workspace.write(
        "app/stacks",
        files.map(|it| format!("<module> ({it}.py:1) 9\n")).concat(),
    );
    let said = workspace.shell(
        "export HOME=$PWD/.. XDG_CONFIG_HOME=$PWD/../config; cd app
         \"$PROFHINT\" export stacks --to run -o a.profhint 2>&1",
    );
    assert_holds(
        &said,
        "it holds the text of shared.py; it leaves out the text of above.py, excluded.py, global.py, own.py,",
    );
    let held = |arguments: &str| {
        let text = export(
            &workspace,
            &format!("{arguments} --root app --to run --keep-ignored"),
        );
        files.map(|name| text.contains(&format!("{name}-text")))
    };
    assert_eq!(held("app/a.profhint"), [false, false, false, false, true]);
    assert_eq!(held("app/stacks"), [true; 5]);
}
