//! The protocol's way of naming places: lines from 0, and UTF-16 units.

use ropey::Rope;
use tower_lsp_server::ls_types::{Position, Range};

/// The length of a 0-based line in UTF-16 units, less its line end.
pub fn line_length(rope: &Rope, line: u32) -> u32 {
    rope.get_line(line as usize).map_or(0, |text| {
        let line_end = text
            .chars_at(text.len_chars())
            .reversed()
            .take_while(|last| matches!(last, '\n' | '\r'))
            .count();
        (text.len_utf16_cu() - line_end) as u32
    })
}

/// A position past the end of a line, or of the text, is at that end.
pub fn char_index(rope: &Rope, position: Position) -> usize {
    if position.line as usize >= rope.len_lines() {
        return rope.len_chars();
    }
    let start = rope.char_to_utf16_cu(rope.line_to_char(position.line as usize));
    rope.utf16_cu_to_char(start + position.character.min(line_length(rope, position.line)) as usize)
}

/// The line of a position, counted from 1.
pub fn line_of(position: Position) -> u32 {
    position.line.saturating_add(1)
}

/// The empty range at the start of a line that is counted from 1.
pub fn start_of(line: u32) -> Range {
    let start = Position::new(line - 1, 0);
    Range::new(start, start)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_are_utf16_units_and_never_pass_a_line_end() {
        let rope = Rope::from_str("a😀b\r\nc");
        assert_eq!([0, 1, 2].map(|line| line_length(&rope, line)), [4, 1, 0]);
        let index = |(line, column)| char_index(&rope, Position::new(line, column));
        assert_eq!([(0, 3), (0, 99), (1, 0), (9, 0)].map(index), [2, 3, 5, 6]);
    }
}
