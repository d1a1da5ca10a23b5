//! Turns the names of linkers into those of programmers.

use std::borrow::Cow;

/// A longer name is left as it is.
const MAX_MANGLED: usize = 4096;
/// Back-references let a short mangled name expand exponentially.
const MAX_DEMANGLED: usize = 1 << 16;
/// Of the hash at the end of a Rust name.
const HASH_DIGITS: usize = 16;

/// The readable spelling of a name, without a Rust hash.
pub fn demangle(name: &str) -> Cow<'_, str> {
    if name.starts_with('_') && name.len() < MAX_MANGLED {
        if let Ok(rust) = rustc_demangle::try_demangle(name) {
            return format!("{rust:#}").into();
        }
        if name.trim_start_matches('_').starts_with('Z')
            && let Some(cpp) = demangle_cpp(name)
        {
            return cpp.into();
        }
    }
    match name.rsplit_once("::h") {
        Some((path, hash))
            if hash.len() == HASH_DIGITS && hash.bytes().all(|byte| byte.is_ascii_hexdigit()) =>
        {
            path.into()
        }
        _ => name.into(),
    }
}

fn demangle_cpp(name: &str) -> Option<String> {
    /// Fails once it holds too much.
    struct Bounded(String);
    impl std::fmt::Write for Bounded {
        fn write_str(&mut self, text: &str) -> std::fmt::Result {
            self.0.push_str(text);
            if self.0.len() > MAX_DEMANGLED {
                Err(std::fmt::Error)
            } else {
                Ok(())
            }
        }
    }
    let mut out = Bounded(String::new());
    cpp_demangle::Symbol::new(name)
        .ok()?
        .structured_demangle(&mut out, &Default::default())
        .ok()?;
    Some(out.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn mangled_names_become_readable() {
        assert_eq!(demangle("_Z4betav"), "beta()");
        assert_eq!(demangle("_ZN4demo3top17h0123456789abcdefE"), "demo::top");
        assert_eq!(demangle("demo::top::h0123456789abcdef"), "demo::top");
        assert_eq!(demangle("_start"), "_start");
    }
}
