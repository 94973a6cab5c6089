//! Notices a suggestion that copies the lines next to the commented ones.

use crate::likeness::has_counterpart;
use crate::line::{has_words, is_blank, missing_from};
use crate::source::{Replacement, Source};

/// The longest copy of neighbouring lines that is looked for.
const LONGEST_COPY: usize = 50;

/// Whether the suggestion brings a copy of the lines next to it.
pub fn has_repeats(suggested: &Replacement, source: &Source) -> bool {
    // The copy need not be at an edge, if the suggestion goes on to rewrite the lines past it.
    let above = source.above(&suggested.at).find(|(_, line)| !is_blank(line));
    let above = above.filter(|_| !suggested.keeps_first_line(source));
    let below = source.below(&suggested.at).find(|(_, line)| !is_blank(line));
    let below = below.filter(|_| !suggested.keeps_last_line(source));
    copied_edges(suggested, source) != (0, 0)
        || above.into_iter().chain(below).any(|(_, line)| has_words(line) && gains(suggested, source, line))
}

/// The suggestion without its copies of the lines next to it, if the rest plainly rewrites the commented lines.
pub fn without_repeats(suggested: &Replacement, source: &Source) -> Option<Replacement> {
    let (leading, trailing) = copied_edges(suggested, source);
    let new = suggested.new_lines();
    let rest = new.get(leading..new.len() - trailing).filter(|rest| !rest.is_empty() && rest.len() < new.len())?;
    let lost = missing_from(source.replaced_by(suggested), rest);
    let is_rewrite = lost.iter().all(|line| has_counterpart(line, rest));
    is_rewrite.then(|| Replacement::new(suggested.at.clone(), rest.iter().copied()))
}

/// How many of its first lines copy those above, and how many of its last lines copy those below.
fn copied_edges(suggested: &Replacement, source: &Source) -> (usize, usize) {
    let new = suggested.new_lines();
    let above = &source.lines[..suggested.at.start];
    let below = &source.lines[suggested.at.end..];
    let is_gained = |run: &[&str]| run.iter().any(|line| !is_blank(line) && gains(suggested, source, line));
    let lengths = || (1..=new.len().min(LONGEST_COPY)).rev();
    let leading = lengths().map(|length| &new[..length]).find(|run| above.ends_with(run) && is_gained(run));
    let trailing =
        lengths().map(|length| &new[new.len() - length..]).find(|run| below.starts_with(run) && is_gained(run));
    (leading.map_or(0, <[_]>::len), trailing.map_or(0, <[_]>::len))
}

/// Whether the file has more copies of `line` after the edit.
fn gains(suggested: &Replacement, source: &Source, line: &str) -> bool {
    let after = suggested.lines.iter().filter(|new| *new == line).count();
    let before = source.replaced_by(suggested).iter().filter(|old| **old == line).count();
    after > before
}
