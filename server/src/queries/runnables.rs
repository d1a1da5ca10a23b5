//! What can be recorded from a file with one click. It needs no profile.

use std::path::Path;

use crate::languages::{
    Runnable, RunnableFunction, SourceFile, find_definitions, is_library, language_of,
};
use crate::source::{lines, text_at_head};

/// Whether a comparison would find a change in a file that has this text. A new file has none to find.
pub fn differs_from_head(path: &Path, text: &str) -> bool {
    let text = text.trim_start_matches('\u{feff}');
    text_at_head(path).is_some_and(|old| !lines(&old).eq(lines(text)))
}

/// In the order of their lines.
pub fn runnables(root: &Path, path: &Path, text: &str) -> Vec<Runnable> {
    let is_ours = path
        .strip_prefix(root)
        .is_ok_and(|below| !is_library(&below.to_string_lossy()));
    let Some((language, find)) = language_of(path)
        .filter(|_| is_ours)
        .and_then(|language| Some((language, language.runnables()?)))
    else {
        return Vec::new();
    };
    let definitions = find_definitions(language, text);
    let callable = definitions.iter().filter(|found| found.kind.is_callable());
    let functions = callable.map(|found| RunnableFunction {
        name: &found.name,
        scopes: &found.scopes,
        parameters: &found.parameters,
        line: found.line,
        lines: found.lines.clone(),
        before: text.get(..found.bytes.start).unwrap_or_default(),
    });
    let mut found = find(&SourceFile {
        root,
        path,
        text,
        functions: functions.collect(),
    });
    found.sort_by_key(|runnable| runnable.line);
    found
}

#[cfg(test)]
mod tests {
    use expect_test::{Expect, expect};

    use super::*;
    use crate::testing::{Folder, check_rows};

    fn check(files: &[(&str, &str)], expected: Expect) {
        let folder = Folder::with(files);
        let rows = files.iter().flat_map(|(name, text)| {
            let found = runnables(&folder.root, &folder.root.join(name), text);
            let row = |one: Runnable| {
                let place = one
                    .folder
                    .strip_prefix(&folder.root)
                    .unwrap()
                    .display()
                    .to_string();
                format!(
                    "{name}:{} {:?} in /{place}: {}",
                    one.line,
                    one.purpose,
                    // Windows has no `python3`.
                    one.command.join(" ").replace("python ", "python3 ")
                )
            };
            found.into_iter().map(row).collect::<Vec<_>>()
        });
        check_rows(rows, expected);
    }

    #[test]
    fn cargo_is_told_the_target_and_the_whole_path_of_a_test() {
        let test = "mod tests {\n#[tokio::test(flavor = \"x\")]\n#[ignore]\nasync fn a() {}\nfn b() {}\n}\n";
        let manifest =
            "[package]\nname = \"app\"\n[[bin]]\nname = \"tool\"\npath = \"tool/go.rs\"\n";
        check(
            &[
                ("c/Cargo.toml", manifest),
                ("c/build.rs", "fn main() {}"),
                ("c/src/lib.rs", "#[test]\nfn a() {}\nfn main() {}"),
                ("c/src/main.rs", "fn main() {}"),
                ("c/src/net/mod.rs", test),
                ("c/src/bin/other.rs", "fn main() {}"),
                ("c/tool/go.rs", "fn main() {}"),
                ("c/examples/e.rs", "fn main() {}"),
                ("c/tests/all/main.rs", ""),
                ("c/tests/all/io.rs", test),
                ("c/benches/b.rs", "fn sort(c: &mut Criterion) {}"),
            ],
            expect![[r#"
                c/src/lib.rs:2 Test in /c: cargo test --release --lib -- a --exact --include-ignored
                c/src/main.rs:1 Main in /c: cargo run --release --bin=app
                c/src/net/mod.rs:4 Test in /c: cargo test --release --lib -- net::tests::a --exact --include-ignored
                c/src/bin/other.rs:1 Main in /c: cargo run --release --bin=other
                c/tool/go.rs:1 Main in /c: cargo run --release --bin=tool
                c/examples/e.rs:1 Main in /c: cargo run --release --example=e
                c/tests/all/io.rs:4 Test in /c: cargo test --release --test=all -- io::tests::a --exact --include-ignored
                c/benches/b.rs:1 Benchmark in /c: cargo bench --bench=b
            "#]],
        );
    }

    #[test]
    fn go_runs_the_package_of_the_file() {
        let tests = "package a\nfunc TestA(t *testing.T) {}\nfunc BenchmarkB(b *testing.B) {}\n\
                     func TestMain(m *testing.M) {}\nfunc (s *S) TestC(t *testing.T) {}\n";
        check(
            &[
                ("cmd/a.go", "package main\nfunc main() {}\n"),
                ("a/b.go", "package a\nfunc main() {}\n"),
                ("a/a_test.go", tests),
            ],
            expect![[r#"
                cmd/a.go:2 Main in /cmd: go run .
                a/a_test.go:2 Test in /a: go test -run ^TestA$ .
                a/a_test.go:3 Benchmark in /a: go test -run ^$ -bench ^BenchmarkB$ .
            "#]],
        );
    }

    #[test]
    fn python_runs_a_script_a_module_or_one_test() {
        let main = "if __name__ == '__main__':\n    pass\n";
        let tests =
            "def test_a():\n    def test_inner(): pass\nclass TestB:\n    def test_c(self): pass\n";
        check(
            &[
                ("-c.py", main),
                ("src/p/__init__.py", ""),
                ("src/p/cli.py", main),
                ("t/test_a.py", tests),
                ("t/a.py", tests),
            ],
            expect![[r#"
                -c.py:1 Main in /: python3 ./-c.py
                src/p/cli.py:1 Main in /src: python3 -m p.cli
                t/test_a.py:1 Test in /: python3 -m pytest t/test_a.py::test_a
                t/test_a.py:4 Test in /: python3 -m pytest t/test_a.py::TestB::test_c
            "#]],
        );
    }

    #[test]
    fn a_node_test_is_run_by_the_runner_that_the_file_uses() {
        let body =
            "test(\"a $(b)\", async () => {\n  [].map(() => 1);\n});\n// it('no', () => {})\n";
        check(
            &[
                ("package.json", r#"{"devDependencies": {"jest": "1"}}"#),
                ("a.mjs", &format!("import test from 'node:test';\n{body}")),
                (
                    "b.test.ts",
                    &format!("import {{ test }} from \"vitest\";\n{body}"),
                ),
                ("c.test.js", body),
                ("d.js", body),
                ("e.ts", "async function main() {}\n"),
                ("node_modules/f/g.js", "function main() {}\n"),
            ],
            expect![[r#"
                a.mjs:2 Test in /: node --test-name-pattern=^a ..b.$ a.mjs
                b.test.ts:2 Test in /: npx --no -- vitest run --testNamePattern=a ..b.$ b.test.ts
                c.test.js:1 Test in /: npx --no -- jest --runInBand --testNamePattern=a ..b.$ c.test.js
                e.ts:1 Main in /: npx --no -- tsx e.ts
            "#]],
        );
    }
}
