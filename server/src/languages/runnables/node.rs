//! A script, and the tests of `node:test`, Vitest and Jest.

use super::file::{Purpose, Runnable, RunnableFunction, SourceFile, manifest_text};

/// `--no` keeps npx from downloading what the project has not installed.
const NPX: [&str; 3] = ["npx", "--no", "--"];

pub fn find(file: &SourceFile, is_typed: bool) -> Vec<Runnable> {
    let folder = file.folder_with(&["package.json"]).unwrap_or(file.root);
    let path = file.argument_from(folder);
    let node = if is_typed {
        [&NPX[..], &["tsx"]].concat()
    } else {
        vec!["node"]
    };
    let imports = |module: &str| {
        ['"', '\'']
            .iter()
            .any(|quote| file.text.contains(&format!("{quote}{module}{quote}")))
    };
    let is_test_file = [".test.", ".spec."]
        .iter()
        .any(|mark| file.name().contains(mark));
    let manifest = manifest_text(&folder.join("package.json"));
    let uses = |tool: &str| is_test_file && manifest.contains(&format!("\"{tool}\""));
    let (runner, flag) = if imports("node:test") {
        (node.clone(), "--test-name-pattern=^")
    } else if imports("vitest") || uses("vitest") {
        (
            [&NPX[..], &["vitest", "run"]].concat(),
            "--testNamePattern=",
        )
    } else if uses("jest") {
        (
            [&NPX[..], &["jest", "--runInBand"]].concat(),
            "--testNamePattern=",
        )
    } else {
        (Vec::new(), "")
    };
    let test = |function: &RunnableFunction| {
        let (line, name) = test_name(function).filter(|_| !runner.is_empty())?;
        let filter = format!("{flag}{}$", pattern(name));
        let command = [&runner[..], &[&filter, &path]].concat();
        Some(Runnable {
            line,
            lines: line..=*function.lines.end(),
            ..function.run_by(Purpose::Test, folder, &command)
        })
    };
    let is_main =
        |function: &&RunnableFunction| function.name == "main" && function.scopes.is_empty();
    let guard = file.line_that(|line| line.starts_with("if (require.main === module"));
    let main = file
        .functions
        .iter()
        .find(is_main)
        .map(|function| function.line)
        .or(guard);
    let command = node
        .iter()
        .map(|&word| word.to_owned())
        .chain([path.clone()])
        .collect();
    let main = main.map(|line| file.run_by(line, folder, command));
    file.functions.iter().filter_map(test).chain(main).collect()
}

/// The line and the name of the test whose body a closure is.
fn test_name<'a>(function: &RunnableFunction<'a>) -> Option<(u32, &'a str)> {
    let call = function.before.rsplit('\n').next()?.trim_start();
    let call = call.strip_prefix("await ").unwrap_or(call);
    let (callee, arguments) = call.split_once('(')?;
    ["test", "it", "test.only", "it.only"]
        .contains(&callee)
        .then_some(())?;
    let quote = arguments
        .chars()
        .next()
        .filter(|first| "'\"`".contains(*first))?;
    let (name, rest) = arguments[1..].split_once(quote)?;
    // An escape or a substitution would make the name another, and `rest` is past any options.
    let is_plain = !name.contains('\\') && !name.contains("${");
    (is_plain && rest.trim_end().ends_with(',') && !rest.contains('('))
        .then_some((function.line, name))
}

/// Any sign matches as a dot, which needs no quoting anywhere.
fn pattern(name: &str) -> String {
    name.replace(|next: char| next.is_ascii_punctuation(), ".")
}
