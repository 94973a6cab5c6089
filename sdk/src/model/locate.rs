//! Finds the code that a model quotes. Models copy text well, and count lines badly.

use std::ops::Range;

use crate::LineRange;

/// The bytes of `file` that `code` stands for. It may be part of a line, but not of a word.
///
/// The `stated` lines only choose between twins, and must then hold exactly one. The error completes "the code …".
///
/// ```
/// use prmend_sdk::{LineRange, model::locate};
///
/// let (file, line) = ("max = 1\nx = 1\ny()\ny()\n", |n| Some(LineRange { start: n, end: n }));
/// assert_eq!(locate(file, "x = 1", line(1)), Ok(8..13));
/// assert_eq!(locate(file, "y()", line(4)), Ok(18..21));
/// assert!(locate(file, "y()", line(2)).unwrap_err().contains("more than once"));
/// ```
pub fn locate(file: &str, code: &str, stated: Option<LineRange>) -> Result<Range<usize>, &'static str> {
    if code.trim().is_empty() {
        return Err("is blank");
    }
    let mut anywhere = occurrences(file, code, 0..file.len());
    match (anywhere.next(), anywhere.next()) {
        (None, _) => Err("does not occur"),
        (Some(only), None) => Ok(only),
        _ => {
            let span = stated
                .map_or(0..0, |lines| bytes_before(file, lines.start.saturating_sub(1))..bytes_before(file, lines.end));
            let mut there = occurrences(file, code, span);
            there.next().filter(|_| there.next().is_none()).ok_or("occurs more than once")
        }
    }
}

/// The number of the line that holds this byte.
pub fn line_at(file: &str, byte: usize) -> u32 {
    file.bytes().take(byte).filter(|&byte| byte == b'\n').count() as u32 + 1
}

/// How many lines apart two ranges are: 0 if they overlap, 1 if they are neighbours.
pub fn gap(a: LineRange, b: LineRange) -> u32 {
    a.start.saturating_sub(b.end).max(b.start.saturating_sub(a.end))
}

fn bytes_before(file: &str, lines: u32) -> usize {
    file.split_inclusive('\n').take(lines as usize).map(str::len).sum()
}

/// Overlapping ones count too: two lines occur twice in a run of three like them.
fn occurrences<'a>(file: &'a str, code: &'a str, span: Range<usize>) -> impl Iterator<Item = Range<usize>> + 'a {
    let is_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let splits_word = move |at: usize| file[..at].ends_with(is_word) && file[at..].starts_with(is_word);
    let find = move |from: usize| Some(from + file.get(from..span.end)?.find(code)?);
    std::iter::successors(find(span.start), move |at| find(file.ceil_char_boundary(at + 1)))
        .map(|at| at..at + code.len())
        .filter(move |found| !splits_word(found.start) && !splits_word(found.end))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn overlapping_twins_are_ambiguous() {
        assert_eq!(locate("é\né\né\n", "é\né", None), Err("occurs more than once"));
        assert_eq!(locate("é\né\né\n", "é\né", Some(LineRange { start: 2, end: 3 })), Ok(3..8));
    }

    #[test]
    fn lines_that_make_no_sense_choose_nothing() {
        for (start, end) in [(0, 0), (2, 1), (1, u32::MAX), (u32::MAX, u32::MAX)] {
            assert_eq!(locate("a\na\n", "a", Some(LineRange { start, end })), Err("occurs more than once"));
        }
    }
}
