//! The file to edit, and an edit to it. Lines count from 0.

use std::ops::Range;

use crate::line::{has_words, is_blank};
use crate::syntax::Syntax;

pub struct Source<'a> {
    pub path: &'a str,
    pub lines: Vec<&'a str>,
    /// Only for a file in a known language whose strings and brackets all close.
    pub syntax: Option<Syntax>,
}

impl<'a> Source<'a> {
    pub fn new(path: &'a str, text: &'a str) -> Self {
        let lines: Vec<_> = text.lines().collect();
        Self { path, syntax: Syntax::read(path, &lines), lines }
    }

    /// The lines that `edit` replaces.
    pub fn replaced_by(&self, edit: &Replacement) -> &[&'a str] {
        &self.lines[edit.at.clone()]
    }

    /// The lines before `at` with their indices, nearest first.
    pub fn above(&self, at: &Range<usize>) -> impl Iterator<Item = (usize, &'a str)> {
        (0..at.start).rev().map(|index| (index, self.lines[index]))
    }

    /// The lines after `at` with their indices, nearest first.
    pub fn below(&self, at: &Range<usize>) -> impl Iterator<Item = (usize, &'a str)> {
        (at.end..self.lines.len()).map(|index| (index, self.lines[index]))
    }

    /// The lines of `span` after these edits, which lie within it, in order and apart.
    pub fn edited<'e>(&self, span: Range<usize>, edits: impl IntoIterator<Item = &'e Replacement>) -> Vec<&'e str>
    where
        'a: 'e,
    {
        let mut lines = Vec::new();
        let mut next = span.start;
        for edit in edits {
            lines.extend(&self.lines[next..edit.at.start]);
            lines.extend(edit.new_lines());
            next = edit.at.end;
        }
        lines.extend(&self.lines[next..span.end]);
        lines
    }
}

/// New lines for a range of a file's lines.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Replacement {
    pub at: Range<usize>,
    pub lines: Vec<String>,
}

impl Replacement {
    pub fn new(at: Range<usize>, lines: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { at, lines: lines.into_iter().map(Into::into).collect() }
    }

    pub fn new_lines(&self) -> Vec<&str> {
        self.lines.iter().map(String::as_str).collect()
    }

    /// Whether it starts with the first of the lines that it replaces. Then it was not written for lines above them.
    pub fn keeps_first_line(&self, source: &Source) -> bool {
        source.replaced_by(self).first().copied() == self.lines.first().map(String::as_str)
    }

    /// The same for its end. A closing bracket may be the same by chance, so it does not count.
    pub fn keeps_last_line(&self, source: &Source) -> bool {
        let last = source.replaced_by(self).last().copied().filter(|line| is_blank(line) || has_words(line));
        last.is_some() && last == self.lines.last().map(String::as_str)
    }

    pub fn overlaps(&self, lines: &Range<usize>) -> bool {
        self.at.start < lines.end && lines.start < self.at.end
    }

    /// The same edit, without the lines at its ends that it leaves as they are.
    pub fn narrowed(&self, source: &Source) -> Self {
        let old = source.replaced_by(self);
        let before = old.iter().zip(&self.lines).take_while(|(old, new)| old == new).count();
        let from_the_end = old[before..].iter().rev().zip(self.lines[before..].iter().rev());
        let after = from_the_end.take_while(|(old, new)| old == new).count();
        Self::new(self.at.start + before..self.at.end - after, &self.lines[before..self.lines.len() - after])
    }
}
