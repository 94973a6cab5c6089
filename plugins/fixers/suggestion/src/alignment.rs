//! Tells a suggestion that replaces exactly the commented lines from one that was written for others.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use crate::{Replacement, is_comment, is_elision};

/// What is wrong with it, completing "its suggestion …". `hunks` are the comment's diff, if it could be placed.
pub fn fault(suggested: &Replacement, file: &[&str], diffs: &[String], hunks: &[Replacement]) -> Option<&'static str> {
    let (old, new) = (&file[suggested.at.clone()], &suggested.lines[..]);
    let added = || new.iter().copied().filter(|line| !old.contains(line));
    let mut overlapping =
        hunks.iter().filter(|hunk| hunk.at.start < suggested.at.end && suggested.at.start < hunk.at.end);
    if old == new {
        Some("changes nothing")
    } else if added().any(|line| is_elision(line) || new.len() < old.len() && trails_off(line)) {
        Some("leaves code out")
    } else if overlapping.clone().any(|hunk| gives_same_file(hunk, suggested, file)) {
        None
    } else if added().any(|line| is_diff_line(line, old, diffs)) {
        Some("holds diff markers")
    } else if overlapping.any(|hunk| hunk.lines == new || straddles(&changed(hunk, file), &suggested.at))
        || brings_outside_line(old, new, diffs)
    {
        Some("was written for other lines")
    } else {
        let (above, below) = (file[..suggested.at.start].iter().rev(), file[suggested.at.end..].iter());
        let repeats = repeats(above, old.iter(), new, |run| new[..run].iter().rev().copied().collect())
            || repeats(below, old.iter().rev(), new, |run| new[new.len() - run..].to_vec());
        repeats.then_some("repeats the lines around it")
    }
}

/// Whether the diff makes the suggested change, and others beside it that the suggestion has no room for.
pub fn is_part_of(suggested: &Replacement, file: &[&str], hunks: &[Replacement]) -> bool {
    hunks.len() > 1 && hunks.iter().any(|hunk| gives_same_file(hunk, suggested, file))
}

/// Dots alone, or a comment that ends in them. Either is ordinary code, unless it replaces more lines.
fn trails_off(line: &str) -> bool {
    let line = line.trim().trim_end_matches(['*', '/', '-', '>', '}', ')', ',', ';', ' ']);
    line == "..." || is_comment(line) && (line.ends_with("...") || line.ends_with('…'))
}

/// Whether the suggestion gains a line that, by the diffs, the file has already and gains no copy of.
fn brings_outside_line(old: &[&str], new: &[&str], diffs: &[String]) -> bool {
    // By their text alone, since a diff is often indented otherwise than the file.
    let mut surplus: HashMap<&str, isize> = HashMap::new();
    let mut count = |line, by| *surplus.entry(str::trim(line)).or_default() += by;
    new.iter().for_each(|line| count(line, 1));
    old.iter().for_each(|line| count(line, -1));
    let mut standing = Vec::new();
    for line in diffs.iter().flat_map(|diff| diff.lines()) {
        match line.split_at_checked(1) {
            Some(("+", added)) => count(added, -1),
            Some(("-", removed)) => {
                count(removed, 1);
                standing.push(removed.trim());
            }
            _ => standing.push(line.trim()),
        }
    }
    let (old, new): (HashSet<_>, HashSet<_>) =
        (old.iter().map(|line| line.trim()).collect(), new.iter().map(|line| line.trim()).collect());
    let is_brought = |line: &str| new.contains(line) && !old.contains(line) && surplus[line] > 0;
    standing.into_iter().any(|line| line.contains(char::is_alphanumeric) && is_brought(line))
}

fn gives_same_file(a: &Replacement, b: &Replacement, file: &[&str]) -> bool {
    let (start, end) = (a.at.start.min(b.at.start), a.at.end.max(b.at.end));
    [&file[start..a.at.start], &a.lines, &file[a.at.end..end]].concat()
        == [&file[start..b.at.start], &b.lines, &file[b.at.end..end]].concat()
}

/// A hunk's lines, less the context at its ends.
fn changed(hunk: &Replacement, file: &[&str]) -> Range<usize> {
    let old = &file[hunk.at.clone()];
    let before = old.iter().zip(&hunk.lines).take_while(|(a, b)| a == b).count();
    let after = old[before..].iter().rev().zip(hunk.lines[before..].iter().rev()).take_while(|(a, b)| a == b).count();
    hunk.at.start + before..hunk.at.end - after
}

fn straddles(changed: &Range<usize>, commented: &Range<usize>) -> bool {
    changed.start < commented.start || changed.end > commented.end
}

/// A line that was copied from a diff with its `+` or `-`. In a list, a line starts with `-` by right.
fn is_diff_line(line: &str, old: &[&str], diffs: &[String]) -> bool {
    let in_diffs = |wanted: &str| diffs.iter().flat_map(|diff| diff.lines()).any(|found| found == wanted);
    let Some(rest) = line.strip_prefix(['+', '-']).filter(|rest| rest.contains(char::is_alphanumeric)) else {
        return false;
    };
    (old.contains(&rest) || in_diffs(line)) && !in_diffs(&format!("+{line}"))
}

/// Whether the suggestion brings a copy of the lines on one side of it.
///
/// `outside` runs away from the commented lines and `old` into them, both from that side. `edge(n)` is
/// the suggestion's `n` lines on that side, in the order of `outside`.
fn repeats<'a>(
    outside: impl Iterator<Item = &'a &'a str> + Clone,
    old: impl Iterator<Item = &'a &'a str> + Clone,
    new: &[&'a str],
    edge: impl Fn(usize) -> Vec<&'a str>,
) -> bool {
    const LONGEST_RUN: usize = 50;
    let is_gained = |line: &str| {
        !line.trim().is_empty()
            && new.iter().filter(|new| **new == line).count() > old.clone().filter(|old| **old == line).count()
    };
    let copies_run = (1..=new.len().min(LONGEST_RUN))
        .map(edge)
        .any(|run| run.iter().eq(outside.clone().take(run.len())) && run.iter().any(|line| is_gained(line)));
    // The copy need not be at the edge, if the suggestion goes on to rewrite the lines past it.
    let neighbour = outside.clone().find(|line| !line.trim().is_empty());
    copies_run || neighbour.is_some_and(|line| line.contains(char::is_alphanumeric) && is_gained(line))
}
