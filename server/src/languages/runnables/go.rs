//! `go run` and `go test`.

use super::file::{Purpose, Runnable, RunnableFunction, SourceFile};

pub fn find(file: &SourceFile) -> Vec<Runnable> {
    let (folder, is_test) = (
        file.path.parent().unwrap_or(file.root),
        file.name().ends_with("_test.go"),
    );
    let is_program = file.line_that(|line| line.split_whitespace().take(2).eq(["package", "main"]));
    let runnable = |function: &RunnableFunction| {
        let (name, takes) = (function.name, |kind| function.parameters.contains(kind));
        let only = format!("^{name}$");
        let (purpose, command): (_, &[&str]) = match name {
            _ if function.before.ends_with(|last| last != '\n') => return None,
            "main" if is_program.is_some() && !is_test => (Purpose::Main, &["go", "run", "."]),
            _ if is_test && name.starts_with("Test") && takes("*testing.T") => {
                (Purpose::Test, &["go", "test", "-run", &only, "."])
            }
            _ if is_test && name.starts_with("Benchmark") && takes("*testing.B") => (
                Purpose::Benchmark,
                &["go", "test", "-run", "^$", "-bench", &only, "."],
            ),
            _ => return None,
        };
        let is_method = file.text[function.before.len()..].starts_with("func (");
        (!is_method).then(|| function.run_by(purpose, folder, command))
    };
    file.functions.iter().filter_map(runnable).collect()
}
