//! Finds the few lines in which two versions of a buffer differ, without comparing the rest by line.

use ropey::Rope;

use super::text::lines;

/// An edit of more lines than this is no typing.
const MAX_LINES: usize = 4;

/// Some lines, and those that have replaced them. They have no indentation.
pub struct Typed {
    /// Counted from 0.
    pub first: usize,
    pub before: Vec<String>,
    pub after: Vec<String>,
}

impl Typed {
    /// `None` if the texts differ in more than a few neighbouring lines.
    pub fn between(before: &Rope, after: &Rope) -> Option<Self> {
        let forward = |rope| Rope::chunks(rope).map(str::as_bytes);
        let head = shared(forward(before), forward(after), End::Front);
        let [old, new] = [before, after].map(|rope| {
            let (pieces, ..) = rope.chunks_at_byte(rope.len_bytes());
            pieces.reversed().map(str::as_bytes)
        });
        let shorter = before.len_bytes().min(after.len_bytes());
        let tail = shared(old, new, End::Back).min(shorter - head);
        // A line end is counted once its last byte is passed, so the texts agree up to this line.
        let first = before.byte_to_line(head).min(after.byte_to_line(head));
        let kept = |rope: &Rope| rope.len_lines() - 1 - rope.byte_to_line(rope.len_bytes() - tail);
        let kept = kept(before).min(kept(after));
        let changed = |rope: &Rope| {
            let range = first..rope.len_lines() - kept;
            let code = |line| Some(code(lines(&String::from(rope.line(line))).next()?).to_owned());
            (range.len() <= MAX_LINES).then(|| range.filter_map(code).collect())
        };
        Some(Self {
            first,
            before: changed(before)?,
            after: changed(after)?,
        })
    }
}

/// A line without its indentation.
pub fn code(line: &str) -> &str {
    line.trim_start_matches('\u{feff}').trim_ascii_start()
}

#[derive(Clone, Copy)]
enum End {
    Front,
    Back,
}

impl End {
    /// So many bytes at this end, and the rest.
    fn split(self, bytes: &[u8], count: usize) -> (&[u8], &[u8]) {
        match self {
            Self::Front => bytes.split_at(count),
            Self::Back => (&bytes[bytes.len() - count..], &bytes[..bytes.len() - count]),
        }
    }
}

/// How many bytes two texts share at one end. Each is given as pieces, from that end on.
fn shared<'a>(
    mut a: impl Iterator<Item = &'a [u8]>,
    mut b: impl Iterator<Item = &'a [u8]>,
    end: End,
) -> usize {
    let (mut count, mut rest) = (0, (a.next(), b.next()));
    while let (Some(ours), Some(theirs)) = rest {
        let length = ours.len().min(theirs.len());
        let [(x, ours), (y, theirs)] = [ours, theirs].map(|piece| end.split(piece, length));
        if x != y {
            let differs = |(x, y): (&u8, &u8)| x != y;
            let same = match end {
                End::Front => x.iter().zip(y).position(differs),
                End::Back => x.iter().zip(y).rev().position(differs),
            };
            return count + same.unwrap_or(0);
        }
        count += length;
        rest = (
            if ours.is_empty() {
                a.next()
            } else {
                Some(ours)
            },
            if theirs.is_empty() {
                b.next()
            } else {
                Some(theirs)
            },
        );
    }
    count
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn the_typed_lines_turn_one_text_into_the_other(
            [head, old, new, tail] in ["[aé\r\n]{0,900}", "[aè\r\n]{0,2}", "[aé\r\n]{0,2}", "[aé\r\n]{0,900}"],
        ) {
            let [before, after] = [old, new].map(|middle| format!("{head}{middle}{tail}"));
            let typed = Typed::between(&Rope::from_str(&before), &Rope::from_str(&after)).unwrap();
            let mut text: Vec<_> = lines(&before).map(str::to_owned).collect();
            let gone = text.splice(typed.first..typed.first + typed.before.len(), typed.after);
            assert_eq!(Vec::from_iter(gone), typed.before);
            assert_eq!(text, Vec::from_iter(lines(&after)));
        }
    }
}
