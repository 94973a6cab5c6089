//! Follows lines from the file that was commented on to the file in the head. Lines count from 0.

use std::collections::HashMap;
use std::ops::Range;

use similar::{Algorithm, DiffOp};

/// Surroundings are compared this far.
const FAR: usize = 30;
/// With this many lines alike on both sides, nothing has changed near the commented ones.
const NEAR: usize = 3;
/// A hunk shows only what is above, so more of that must agree.
const HUNK_CONTEXT: usize = 8;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Place {
    /// These are the very lines commented on, unchanged.
    Intact(Range<usize>),
    /// They were edited or deleted.
    Changed,
    /// Why they cannot be found for sure.
    Unsure(&'static str),
    /// Why their file cannot be read. It completes "the file …".
    Unreadable(&'static str),
}

const AMBIGUOUS: Place = Place::Unsure("its lines cannot be told from others like them");

pub fn diff(old: &[String], new: &[String]) -> Vec<DiffOp> {
    similar::capture_diff_slices(Algorithm::Patience, old, new)
}

/// Lines that can be searched quickly.
pub struct Indexed<'a> {
    pub lines: &'a [String],
    positions: HashMap<&'a str, Vec<usize>>,
}

impl<'a> Indexed<'a> {
    pub fn new(lines: &'a [String]) -> Self {
        let mut positions: HashMap<_, Vec<_>> = HashMap::new();
        lines.iter().enumerate().for_each(|(at, line)| positions.entry(line.as_str()).or_default().push(at));
        Self { lines, positions }
    }

    fn positions(&self, line: &str) -> &[usize] {
        self.positions.get(line).map_or(&[], Vec::as_slice)
    }

    /// Where each copy of `text` starts.
    pub fn find(&self, text: &[String]) -> Vec<usize> {
        let rarest = text.iter().map(|line| self.positions(line)).enumerate().min_by_key(|(_, found)| found.len());
        let starts =
            rarest.into_iter().flat_map(|(offset, found)| found.iter().filter_map(move |at| at.checked_sub(offset)));
        starts.filter(|&start| self.lines[start..].starts_with(text)).collect()
    }
}

/// How many lines agree, counted outwards. Reaching the edge of both files is full agreement.
fn agreement<'a>(mut a: impl Iterator<Item = &'a String>, mut b: impl Iterator<Item = &'a String>) -> usize {
    (0..FAR).take_while(|_| a.next() == b.next()).count()
}

fn above(a: &[String], at_a: usize, b: &[String], at_b: usize) -> usize {
    agreement(a[..at_a].iter().rev(), b[..at_b].iter().rev())
}

fn below(a: &[String], at_a: usize, b: &[String], at_b: usize) -> usize {
    agreement(a[at_a..].iter(), b[at_b..].iter())
}

/// The lines above `at` that are each indented less than all those between: in any language, its blocks.
fn block_headers(lines: &[String], at: usize) -> impl Iterator<Item = &String> {
    let indent = |line: &str| line.len() - line.trim_start().len();
    let mut least = lines.get(at).map_or(0, |line| indent(line));
    let upwards = lines[..at].iter().rev().filter(|line| line.contains(char::is_alphanumeric));
    upwards
        .map_while(move |line| {
            (least > 0).then(|| (indent(line) < least).then_some(line).inspect(|line| least = indent(line)))
        })
        .flatten()
}

fn sole_best<K: Ord>(items: &[usize], key: impl Fn(usize) -> K) -> Option<usize> {
    let best = items.iter().map(|&item| key(item)).max()?;
    let mut winners = items.iter().copied().filter(|&item| key(item) == best);
    winners.next().filter(|_| winners.next().is_none())
}

/// One file in two commits.
pub struct Versions<'a> {
    pub old: Indexed<'a>,
    pub new: Indexed<'a>,
    changes: Vec<DiffOp>,
}

impl<'a> Versions<'a> {
    pub fn new(old: &'a [String], new: &'a [String]) -> Self {
        Self { old: Indexed::new(old), new: Indexed::new(new), changes: diff(old, new) }
    }

    fn change_at(&self, line: usize) -> Option<&DiffOp> {
        self.changes.get(self.changes.partition_point(|change| change.old_range().end <= line))
    }

    /// Where an old line went, or where what replaced it starts.
    pub fn roughly(&self, line: usize) -> usize {
        match self.change_at(line) {
            Some(DiffOp::Equal { old_index, new_index, .. }) => new_index + line - old_index,
            Some(change) => change.new_range().start,
            None => self.new.lines.len(),
        }
    }

    /// `range` lies within the old file.
    pub fn follow(&self, range: &Range<usize>) -> Place {
        let (old, new, length) = (self.old.lines, self.new.lines, range.len());
        let text = &old[range.clone()];
        let (twins, candidates) = (self.old.find(text), self.new.find(text));
        let is_kept = |change: &DiffOp| matches!(change, DiffOp::Equal { .. }) && change.old_range().end >= range.end;
        let by_diff = self.change_at(range.start).is_some_and(is_kept).then(|| self.roughly(range.start));
        let likeness = |from: usize, to: usize| {
            let (above, below) = (above(old, from, new, to), below(old, from + length, new, to + length));
            (above.min(below), above + below)
        };
        let not_found = if by_diff.is_none() && candidates.len() < twins.len() { Place::Changed } else { AMBIGUOUS };

        // In a long run of look-alikes nothing is best, but there nothing has changed either.
        if let Some(found) = by_diff.filter(|&to| likeness(range.start, to).0 == FAR && twins.len() == candidates.len())
        {
            return Place::Intact(found..found + length);
        }
        let Some(found) = sole_best(&candidates, |to| likeness(range.start, to)) else { return not_found };
        if sole_best(&twins, |from| likeness(from, found)) != Some(range.start) {
            return not_found;
        }
        let (both_sides, _) = likeness(range.start, found);
        let is_unique = twins.len() == 1 && candidates.len() == 1;
        let is_proved = match by_diff {
            Some(by_diff) => by_diff == found && (is_unique || self.is_held_by_landmark(range, found)),
            None => is_unique && both_sides > 0,
        };
        let is_copy = self.is_rewritten_elsewhere(range, found, both_sides)
            || self.is_in_another_block(range.start, found)
            || candidates.len() > twins.len() && !self.is_under_same_landmark(range.start, found);
        if is_proved && !is_copy { Place::Intact(found..found + length) } else { not_found }
    }

    /// Whether the lines and the surroundings that came with them occur only once in each file.
    fn is_held_by_landmark(&self, range: &Range<usize>, found: usize) -> bool {
        let (old, new) = (self.old.lines, self.new.lines);
        let start = range.start.saturating_sub(above(old, range.start, new, found));
        let end = old.len().min(range.end + below(old, range.end, new, found + range.len()));
        [&self.old, &self.new].iter().all(|file| file.find(&old[start..end]).len() == 1)
    }

    fn is_landmark(&self, line: &str) -> bool {
        self.old.positions(line).len() == 1 && self.new.positions(line).len() == 1
    }

    /// Whether the same lines lead up from both places to one that occurs only once, or to the top.
    fn is_under_same_landmark(&self, from: usize, to: usize) -> bool {
        let agreed = above(self.old.lines, from, self.new.lines, to);
        agreed > from || self.old.lines[from - agreed..from].iter().any(|line| self.is_landmark(line))
    }

    /// Whether the two places lie in different blocks, of those that both files have.
    fn is_in_another_block(&self, from: usize, to: usize) -> bool {
        let known = |lines, at| block_headers(lines, at).filter(|header| self.is_landmark(header));
        known(self.old.lines, from).ne(known(self.new.lines, to))
    }

    /// Whether the old surroundings enclose other lines better than they do `found`, which is then a new twin.
    fn is_rewritten_elsewhere(&self, range: &Range<usize>, found: usize, both_sides: usize) -> bool {
        let (old, new) = (self.old.lines, self.new.lines);
        let starts = match range.start.checked_sub(1) {
            Some(before) => self.new.positions(&old[before]).iter().map(|at| at + 1).collect(),
            None => vec![0],
        };
        both_sides < NEAR
            && starts.into_iter().filter(|&start| above(old, range.start, new, start) > both_sides).any(|start| {
                let mut ends = start..=new.len().min(start + range.len() + NEAR);
                ends.any(|end| !(start..end).contains(&found) && below(old, range.end, new, end) > both_sides)
            })
    }
}

/// Finds `text`, which stood at line `was_at` under `context`, when nothing else of its file is known.
pub fn find_under(context: &[String], text: &[String], was_at: usize, head: &Indexed) -> Place {
    let fit = |at: usize| {
        context.iter().rev().zip(head.lines[..at].iter().rev()).take(FAR).take_while(|(a, b)| a == b).count()
    };
    let candidates = head.find(text);
    if candidates.contains(&was_at) && fit(was_at) == context.len().min(FAR) {
        return Place::Intact(was_at..was_at + text.len());
    }
    let Some(line_above) = context.last() else {
        return if candidates.is_empty() { Place::Changed } else { AMBIGUOUS };
    };
    let under_context: Vec<_> = head.positions(line_above).iter().map(|at| at + 1).collect();
    match sole_best(&under_context, fit).filter(|&at| fit(at) >= context.len().min(HUNK_CONTEXT)) {
        Some(found) if candidates.contains(&found) => Place::Intact(found..found + text.len()),
        _ if candidates.is_empty() => Place::Changed,
        _ => AMBIGUOUS,
    }
}
