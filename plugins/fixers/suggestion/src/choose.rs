//! Decides which part of a comment to apply, if any.
//!
//! The host has proved only that the commented lines are unchanged. So a suggestion is never moved
//! to other lines: those change only when a diff quotes them.

use std::ops::Range;
use std::slice;

use crate::source::{Replacement, Source};
use crate::wording::Wording;
use crate::{alignment, diff, indentation, marks, neighbours, repeats, syntax};

/// Each line of a fix is compared with each that it replaces, which would take too long beyond this.
const MAX_LINES: usize = 400;

pub struct Comment<'a> {
    /// The commented lines.
    pub at: Range<usize>,
    pub wording: Wording<'a>,
    pub suggestions: &'a [String],
    pub diffs: &'a [String],
}

pub struct Chosen {
    pub replacements: Vec<Replacement>,
    pub summary: &'static str,
}

/// The error says why the comment's fix is left.
pub fn choose(comment: &Comment, source: &Source) -> Result<Chosen, String> {
    if comment.suggestions.iter().any(|other| *other != comment.suggestions[0]) {
        return Err("the comment offers several suggestions to choose from".into());
    }
    let lengths = comment.suggestions.iter().chain(comment.diffs).map(|fix| fix.lines().count());
    if lengths.chain([comment.at.len()]).any(|length| length > MAX_LINES) {
        return Err(format!("its fix is over the limit of {MAX_LINES} lines"));
    }
    let by_diff = match comment.diffs {
        [] => Err("there is no diff to go by"),
        [only] => diff::place(only, source, &comment.at),
        _ => Err("the comment has several diffs, which may be alternatives"),
    };
    let Some(suggestion) = comment.suggestions.first() else { return whole_diff(by_diff?, source) };

    let suggested = Replacement::new(comment.at.clone(), suggestion.lines());
    let hunks = by_diff.clone().unwrap_or_default();
    // The diff makes the suggested change, and others that the suggestion has no room for.
    if hunks.len() > 1 && alignment::is_confirmed(&suggested, source, &hunks) {
        return whole_diff(hunks, source);
    }
    let Some(fault) = fault_in(&suggested, comment, source, &hunks) else {
        return Ok(Chosen { replacements: vec![suggested], summary: "applied its suggestion" });
    };
    by_diff.map_err(String::from).and_then(|hunks| whole_diff(hunks, source)).or_else(|why_no_diff| {
        mended(&suggested, comment, source, &hunks).ok_or(format!("its suggestion {fault}, and {why_no_diff}"))
    })
}

fn whole_diff(hunks: Vec<Replacement>, source: &Source) -> Result<Chosen, String> {
    let mut changes: Vec<_> = hunks.iter().map(|hunk| hunk.narrowed(source)).collect();
    changes.sort_by_key(|change| (change.at.start, change.at.end));
    if changes.windows(2).any(|pair| pair[0].at.end > pair[1].at.start) {
        return Err("its diff changes the same lines twice".into());
    }
    match syntax::fault(&changes, source) {
        Some(fault) => Err(format!("its diff {fault}")),
        None => Ok(Chosen { replacements: hunks, summary: "applied its diff" }),
    }
}

/// The suggestion as it was plainly meant, if it has one of the slips that can be undone.
fn mended(suggested: &Replacement, comment: &Comment, source: &Source, hunks: &[Replacement]) -> Option<Chosen> {
    if marks::has_diff_markers(suggested, source, comment.diffs) {
        let hunks = diff::place(&suggested.lines.join("\n"), source, &comment.at).ok()?;
        return whole_diff(hunks, source).ok();
    }
    // Beside a diff, repeated lines are a sign that the suggestion is only a piece of the fix.
    let trimmed = repeats::without_repeats(suggested, source).filter(|_| comment.diffs.is_empty());
    let is_on_its_lines = neighbours::rewritten_line(suggested, source, &comment.wording).is_none();
    let indented = indentation::restored(suggested, source).filter(|_| is_on_its_lines);
    let if_sound = |mended: Replacement, summary| {
        fault_in(&mended, comment, source, hunks).is_none().then(|| Chosen { replacements: vec![mended], summary })
    };
    trimmed
        .and_then(|trimmed| if_sound(trimmed, "applied its suggestion, without the lines that it repeats"))
        .or_else(|| if_sound(indented?, "applied its suggestion, indented as the lines were"))
}

/// What is wrong with it, completing "its suggestion …". `hunks` are the comment's diff, if it could be placed.
fn fault_in(suggested: &Replacement, comment: &Comment, source: &Source, hunks: &[Replacement]) -> Option<String> {
    if source.replaced_by(suggested) == suggested.lines {
        return Some("changes nothing".into());
    }
    if marks::leaves_code_out(suggested, source) {
        return Some("leaves code out".into());
    }
    if !alignment::is_confirmed(suggested, source, hunks)
        && let Some(fault) = misfit(suggested, comment, source, hunks)
    {
        return Some(fault);
    }
    syntax::fault(slice::from_ref(&suggested.narrowed(source)), source).map(Into::into)
}

/// The signs that a suggestion is not a whole and exact replacement for the commented lines.
fn misfit(suggested: &Replacement, comment: &Comment, source: &Source, hunks: &[Replacement]) -> Option<String> {
    if marks::has_diff_markers(suggested, source, comment.diffs) {
        Some("holds diff markers".into())
    } else if marks::is_cut_off(suggested, source) {
        Some("is cut off".into())
    } else if alignment::has_another_range(suggested, source, comment.diffs, hunks) {
        Some("was written for other lines".into())
    } else if let Some(name) = alignment::missing_name(suggested, source, comment.diffs) {
        Some(format!("uses `{name}` but does not declare it"))
    } else if repeats::has_repeats(suggested, source) {
        Some("repeats the lines around it".into())
    } else if let Some(index) = neighbours::rewritten_line(suggested, source, &comment.wording) {
        Some(format!("rewrites line {}, which the comment is not on", index + 1))
    } else if indentation::is_shifted(suggested, source, &comment.wording) {
        Some("is indented otherwise than the lines that it replaces".into())
    } else {
        None
    }
}
