//! An edit that has been checked against the head.

use std::ops::Range;

use super::Document;
use crate::model::Edit;

/// The least change that an edit makes. Lines count from 0.
#[derive(Debug, Clone)]
pub struct Splice {
    pub path: String,
    pub at: Range<usize>,
    pub lines: Vec<String>,
    /// All the lines that the edit was written against.
    pub claim: Range<usize>,
}

impl Splice {
    /// `None` if the edit changes nothing. The error says why it cannot be applied.
    pub fn confirm(edit: &Edit, file: &Document) -> Result<Option<Self>, String> {
        let start = (edit.line as usize).wrapping_sub(1);
        let claim = start..start.saturating_add(edit.old.len());
        if file.lines.get(claim.clone()) != Some(&edit.old) {
            return Err(format!("{} does not hold the text to replace at line {}", edit.path, edit.line));
        }
        let mut new = edit.new.clone();
        if let Some(first) = new.first_mut().filter(|first| start == 0 && first.starts_with('\u{feff}')) {
            first.remove(0);
        }
        if let Some(line) = new.iter().find(|line| !edit.old.contains(line) && !is_writable(line, file)) {
            return Err(format!("{line:?} cannot be written in the encoding and line ends of {}", edit.path));
        }
        let before = edit.old.iter().zip(&new).take_while(|(old, new)| old == new).count();
        let after = edit.old[before..].iter().rev().zip(new[before..].iter().rev()).take_while(|(a, b)| a == b).count();
        let (at, lines) = (claim.start + before..claim.end - after, new[before..new.len() - after].to_vec());
        Ok((!at.is_empty() || !lines.is_empty()).then(|| Self { path: edit.path.clone(), at, lines, claim }))
    }

    /// Two splices with one key make the same change.
    pub fn key(&self) -> (&str, usize, usize, &[String]) {
        (&self.path, self.at.start, self.at.end, &self.lines)
    }

    /// What it occupies, in half-lines so that insertions can collide too: line `n` is `2n + 1`, and the gap before it is `2n`.
    pub fn slots(&self) -> impl Iterator<Item = usize> + use<> {
        let lines = 2 * self.claim.start + 1..2 * self.claim.end;
        // Beside a claim's lines, an insertion lands in a gap that a neighbour's could land in too.
        let gap = Some(2 * self.at.start).filter(|gap| self.at.is_empty() && !lines.contains(gap));
        lines.chain(gap)
    }
}

/// The file's encoding is unknown unless it is UTF-8, and then only ASCII is sure to be right.
fn is_writable(line: &str, file: &Document) -> bool {
    !line.contains(['\n', '\r', '\0']) && (file.is_utf8 || line.is_ascii())
}
