//! Compares a suggestion with the comment's diffs, which show what the bot meant to change.

use std::collections::{HashMap, HashSet};

use crate::likeness::has_counterpart;
use crate::line::{has_words, is_import, key, missing_from};
use crate::marks::is_placeholder;
use crate::source::{Replacement, Source};

/// Whether one of the diff's hunks makes exactly the suggested change.
pub fn is_confirmed(suggested: &Replacement, source: &Source, hunks: &[Replacement]) -> bool {
    hunks.iter().filter(|hunk| hunk.overlaps(&suggested.at)).any(|hunk| {
        let span = hunk.at.start.min(suggested.at.start)..hunk.at.end.max(suggested.at.end);
        source.edited(span.clone(), [hunk]) == source.edited(span, [suggested])
    })
}

/// Whether the diffs show that it was written for more or fewer lines. `hunks` are the diff, if it could be placed.
pub fn has_another_range(suggested: &Replacement, source: &Source, diffs: &[String], hunks: &[Replacement]) -> bool {
    let covers_other_lines = |hunk: &Replacement| {
        let changed = hunk.narrowed(source).at;
        hunk.lines == suggested.lines || changed.start < suggested.at.start || changed.end > suggested.at.end
    };
    let old = source.replaced_by(suggested);
    let new = suggested.new_lines();
    hunks.iter().filter(|hunk| hunk.overlaps(&suggested.at)).any(covers_other_lines)
        || brings_outside_line(old, &new, diffs)
        || drops_kept_line(old, &new, diffs)
}

/// A name that the suggestion uses and the file lacks, and that a diff imports or declares somewhere else.
pub fn missing_name<'a>(suggested: &Replacement, source: &Source, diffs: &'a [String]) -> Option<&'a str> {
    let new = suggested.new_lines();
    let declared_by_suggestion: HashSet<_> = new.iter().filter_map(|line| declared_name(line)).collect();
    let is_used_in = |lines: &[&str], name: &str| lines.iter().flat_map(|line| names(line)).any(|found| found == name);
    let mut declared_by_diffs = missing_from(&marked_lines(diffs, '+'), &new).into_iter().filter_map(declared_name);
    declared_by_diffs.find(|name| {
        !declared_by_suggestion.contains(name) && is_used_in(&new, name) && !is_used_in(&source.lines, name)
    })
}

fn names(line: &str) -> impl DoubleEndedIterator<Item = &str> {
    line.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|name| !name.is_empty())
}

fn declared_name(line: &str) -> Option<&str> {
    if is_import(line) {
        let before_module = line.split(" from ").next()?;
        return names(before_module).next_back();
    }
    names(key(line).filter(|_| line.contains(" = "))?).next_back()
}

/// The lines that the diffs add or remove, without that mark.
fn marked_lines(diffs: &[String], mark: char) -> Vec<&str> {
    diffs.iter().flat_map(|diff| diff.lines()).filter_map(|line| line.strip_prefix(mark)).collect()
}

/// Whether the suggestion deletes a line that no diff deletes.
fn drops_kept_line(old: &[&str], new: &[&str], diffs: &[String]) -> bool {
    if diffs.is_empty() || new.len() >= old.len() {
        return false;
    }
    let removed = marked_lines(diffs, '-');
    if removed.iter().any(|line| line.trim() == "..." || is_placeholder(line)) {
        // The diff does not list all that it deletes.
        return false;
    }
    let added = missing_from(new, old);
    let dropped = missing_from(&missing_from(old, new), &removed);
    dropped.iter().any(|line| !has_counterpart(line, &added) && !has_counterpart(line, &removed))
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
    let brought: HashSet<_> = missing_from(new, old).into_iter().map(str::trim).collect();
    standing.into_iter().any(|line| has_words(line) && brought.contains(line) && surplus[line] > 0)
}
