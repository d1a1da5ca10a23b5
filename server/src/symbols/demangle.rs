//! Turns the names of linkers into those of programmers.

use std::borrow::Cow;

/// Of a longer name, only the start is read.
const MAX_MANGLED: usize = 4096;
/// Back-references let a short mangled name expand exponentially.
const MAX_DEMANGLED: usize = 1 << 16;
/// A name in no scope ends within this many bytes, and any other in `E`.
const SHORT_NAME: usize = 100;
/// Of the hash at the end of a Rust name.
const HASH_DIGITS: usize = 16;

/// The readable spelling of a name, without a Rust hash.
pub fn demangle(name: &str) -> Cow<'_, str> {
    // A stub or a version, as in `_Z1fv@plt`.
    if let Some((symbol, suffix)) = name.split_once('@').filter(|_| name.starts_with('_'))
        && let Cow::Owned(readable) = demangle(symbol)
    {
        return format!("{readable}@{suffix}").into();
    }
    if name.starts_with('_') {
        if let Ok(rust) = rustc_demangle::try_demangle(name) {
            return format!("{rust:#}").into();
        }
        if name.trim_start_matches('_').starts_with('Z')
            && let Some(cpp) = demangle_cpp(name).or_else(|| name_alone(name))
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

/// For a signature that is too long or too intricate for the demangler: the name in front of it.
fn name_alone(name: &str) -> Option<String> {
    let ends = (1..name.len().min(MAX_MANGLED))
        .filter(|&end| end <= SHORT_NAME || name.as_bytes()[end - 1] == b'E');
    let mut starts = ends.filter_map(|end| name.get(..end));
    // Two letters stand for `std` and the like, which is no function yet.
    let readable = starts
        .find_map(|start| demangle_cpp(start).filter(|_| start.contains(char::is_numeric)))?;
    Some(format!("{readable}(…)"))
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
    (name.len() <= MAX_MANGLED).then_some(())?;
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
        assert_eq!(demangle("_Z4betav@plt"), "beta()@plt");
        let intricate = "_ZSt14__relocate_a_1IccENSt9enable_ifIXsrSt24__is_bitwise_relocatable\
            IT_vE5valueEPS2_E4typeES4_S4_S4_RSaIT0_E";
        assert_eq!(demangle(intricate), "std::__relocate_a_1(…)");
    }
}
