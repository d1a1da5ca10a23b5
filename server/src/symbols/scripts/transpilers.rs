//! Tools that rewrite a file as it is loaded. V8 records the file's name, but counts the lines of
//! their output, whose source map is in no file.

use crate::model::recorded::Function;
use crate::model::{Name, Names};

/// Parts of the paths and URLs of tools that rewrite plain JavaScript too.
const REWRITE_ALL: [&str; 7] = [
    "/node_modules/vite-node/",
    "/node_modules/vitest/",
    "/node_modules/vite/dist/node/module-runner",
    "/node_modules/jest-runtime/",
    "/node_modules/@babel/register/",
    "webpack://",
    "webpack-internal://",
];
/// The same, of tools that leave it alone, or mostly so.
const REWRITE_TYPED: [&str; 8] = [
    "/node_modules/tsx/",
    "/node_modules/ts-node/",
    "/node_modules/jiti/",
    "/node_modules/esbuild-register/",
    "/node_modules/@swc-node/",
    "/node_modules/@swc/register/",
    "/node_modules/.vite/",
    "/@vite/client",
];
/// Node's own type stripping, which puts blanks where the types were.
const STRIP_TYPES: [&str; 1] = ["node:internal/deps/amaro/"];

/// The tools that have frames in a profile.
#[derive(Clone, Copy)]
pub struct Transpilers {
    pub rewrite_all: bool,
    /// Any that moves lines.
    pub rewrite: bool,
    pub strip_types: bool,
}

impl Transpilers {
    pub fn among(functions: &[Function], names: &Names) -> Self {
        let mut files: Vec<Name> = functions.iter().map(|function| function.file).collect();
        files.sort_unstable();
        files.dedup();
        let files: Vec<_> = files
            .into_iter()
            .map(|file| names[file].replace('\\', "/"))
            .collect();
        let has = |parts: &[&str]| {
            files
                .iter()
                .any(|file| parts.iter().any(|part| file.contains(part)))
        };
        let rewrite_all = has(&REWRITE_ALL);
        Self {
            rewrite_all,
            rewrite: rewrite_all || has(&REWRITE_TYPED),
            strip_types: has(&STRIP_TYPES),
        }
    }
}
