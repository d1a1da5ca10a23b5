//! A script, a module, and pytest's tests.

use super::file::{Purpose, Runnable, RunnableFunction, SourceFile};

const PYTHON: &str = if cfg!(windows) { "python" } else { "python3" };
const PROJECT_FILES: [&str; 4] = ["pyproject.toml", "pytest.ini", "setup.cfg", "setup.py"];

pub fn find(file: &SourceFile) -> Vec<Runnable> {
    let folder = file.folder_with(&PROJECT_FILES).unwrap_or(file.root);
    let has_tests = file.name().starts_with("test_") || file.name().ends_with("_test.py");
    let is_function = |scope: &String| file.functions.iter().any(|other| other.name == scope);
    let test = |function: &RunnableFunction| {
        (has_tests
            && function.name.starts_with("test")
            && !function.scopes.iter().any(is_function))
        .then_some(())?;
        let id = [
            &[file.argument_from(folder)],
            function.scopes,
            &[function.name.to_owned()],
        ]
        .concat();
        let is_benchmark = function.parameters.contains("benchmark");
        let purpose = if is_benchmark {
            Purpose::Benchmark
        } else {
            Purpose::Test
        };
        Some(function.run_by(purpose, folder, &[PYTHON, "-m", "pytest", &id.join("::")]))
    };
    let tests = file.functions.iter().filter_map(test);
    tests.chain(main(file, folder)).collect()
}

fn main(file: &SourceFile, folder: &std::path::Path) -> Option<Runnable> {
    let line =
        file.line_that(|line| line.starts_with("if __name__") && line.contains("__main__"))?;
    // A module of a package cannot import its siblings if it is run as a script.
    let mut above = file.path.ancestors().skip(1);
    let top = above.find(|folder| !folder.join("__init__.py").is_file() || *folder == file.root)?;
    let parts = file.parts_below(top);
    let is_name = |part: &String| {
        part.chars()
            .all(|next| next.is_alphanumeric() || next == '_')
    };
    Some(if parts.len() > 1 && parts.iter().all(is_name) {
        file.run_by(line, top, vec![PYTHON.into(), "-m".into(), parts.join(".")])
    } else {
        file.run_by(
            line,
            folder,
            vec![PYTHON.into(), file.argument_from(folder)],
        )
    })
}
