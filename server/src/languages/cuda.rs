//! CUDA. Its names are those of C++, and so is its syntax once the additions are blanked out.

use std::ops::Range;

use super::words::{identifiers, in_parentheses};

const QUALIFIERS: [&str; 10] = [
    "__global__",
    "__device__",
    "__host__",
    "__shared__",
    "__constant__",
    "__managed__",
    "__forceinline__",
    "__noinline__",
    "__inline_hint__",
    "__grid_constant__",
];

/// These take arguments, and so look like the name of the function that they qualify.
const ATTRIBUTES: [&str; 4] = [
    "__launch_bounds__",
    "__cluster_dims__",
    "__maxnreg__",
    "__align__",
];

/// The longest `<<<…>>>` that is followed to its end, in bytes.
const MAX_LAUNCH: usize = 1024;

/// `text` with spaces for what CUDA adds to C++, if it has any.
pub fn masked(text: &str) -> Option<String> {
    let mut blanks = qualifiers(text).chain(launches(text)).peekable();
    blanks.peek()?;
    let mut bytes = text.as_bytes().to_vec();
    for at in blanks.flatten() {
        if !b"\r\n".contains(&bytes[at]) {
            bytes[at] = b' ';
        }
    }
    String::from_utf8(bytes).ok()
}

fn qualifiers(text: &str) -> impl Iterator<Item = Range<usize>> {
    let reserved = memchr::memmem::find_iter(text.as_bytes(), "__").filter_map(|start| {
        let is_start = !text[..start].ends_with(|last: char| last.is_alphanumeric() || last == '_');
        is_start.then(|| Some((start, identifiers(&text[start..]).next()?.1)))?
    });
    reserved.filter_map(|(start, word)| {
        let end = start + word.len();
        // `#define __device__` and `#ifndef __host__` need their word.
        let is_subject = || {
            let before = text[..start].trim_end_matches([' ', '\t']);
            before.ends_with("define") || before.ends_with("def") || before.ends_with("defined(")
        };
        if QUALIFIERS.contains(&word) {
            return (!is_subject()).then_some(start..end);
        }
        if !ATTRIBUTES.contains(&word) || is_subject() {
            return None;
        }
        let rest = text[end..].trim_start();
        let arguments = in_parentheses(rest)?;
        Some(start..text.len() - rest.len() + arguments.len() + "()".len())
    })
}

/// The `<<<blocks, threads>>>` of each launch of a kernel.
fn launches(text: &str) -> impl Iterator<Item = Range<usize>> {
    text.match_indices("<<<").filter_map(|(start, _)| {
        // `operator<<<T>` is plain C++.
        if text[..start].trim_end().ends_with("operator") {
            return None;
        }
        let rest = &text.as_bytes()[start..];
        let near = rest.windows(3).take(MAX_LAUNCH);
        let mut statement = near.take_while(|next| next[0] != b';');
        let end = start + statement.position(|next| next == b">>>")? + ">>>".len();
        text[end..]
            .trim_start()
            .starts_with('(')
            .then_some(start..end)
    })
}
