//! Notices a suggestion that is indented otherwise than the lines that it replaces.

use crate::likeness::has_counterpart;
use crate::line::{depth, has_words, indentation, is_blank, is_comment};
use crate::source::{Replacement, Source};
use crate::wording::Wording;

/// The first line that is not blank, in the commented lines and in the suggestion.
struct FirstLines<'a> {
    old: &'a str,
    new: &'a str,
}

/// Whether the suggestion moves its lines to another depth, when nothing shows that this is meant.
pub fn is_shifted(suggested: &Replacement, source: &Source, wording: &Wording) -> bool {
    let Some(first) = shifted_lines(suggested, source) else { return splits_block(suggested, source) };
    if !is_rewrite(suggested, source) {
        return true;
    }
    if wording.asks_to_move() {
        return false;
    }
    let header_depth = header(suggested, source, depth(first.old)).map_or(0, depth);
    let leaves_block = depth(first.new) <= header_depth;
    if ignores_indentation(suggested, source) {
        // A brace on a line of its own stands level with the header.
        return leaves_block && (depth(first.new) == 0 || has_words(first.new));
    }
    leaves_block || depth(first.new) > depth(first.old)
}

/// Whether it puts unindented code on a blank line in the middle of a block.
fn splits_block(suggested: &Replacement, source: &Source) -> bool {
    let is_indented = |line: Option<&str>| line.is_some_and(|line| depth(line) > 0);
    source.replaced_by(suggested).iter().all(|line| is_blank(line))
        && suggested.lines.iter().find(|line| is_code(line)).is_some_and(|line| depth(line) == 0)
        && is_indented(previous_code(suggested, source))
        && is_indented(next_code(suggested, source))
}

/// The suggestion at the depth of the commented lines, if it has plainly lost that.
pub fn restored(suggested: &Replacement, source: &Source) -> Option<Replacement> {
    let first = shifted_lines(suggested, source)?;
    let lost = indentation(first.old).strip_suffix(indentation(first.new))?;
    let is_slip = ignores_indentation(suggested, source)
        || depth(first.new) == 0 && !could_leave_block(suggested, source, first.old);
    if !is_slip || !is_rewrite(suggested, source) {
        return None;
    }
    let to_indent = if has_lost_first_alone(suggested, source, &first, lost) { 1 } else { usize::MAX };
    let mut restored = suggested.clone();
    for line in restored.lines.iter_mut().filter(|line| !is_blank(line)).take(to_indent) {
        line.insert_str(0, lost);
    }
    Some(restored)
}

/// Some bots trim their text as a whole, which takes the indentation of its first line alone.
fn has_lost_first_alone(suggested: &Replacement, source: &Source, first: &FirstLines, lost: &str) -> bool {
    let later: Vec<_> = filled(&suggested.new_lines()).skip(1).collect();
    let Some(second) = later.first() else { return true };
    let opens_block = first.new.trim_end().ends_with([':', '{', '(', '[']);
    if opens_block && depth(second) <= depth(first.old) {
        return false;
    }
    // The commented lines that it keeps show where its later lines stand.
    let old = source.replaced_by(suggested);
    let in_place = later.iter().filter(|line| old.contains(line)).count();
    let shifted = later.iter().filter(|line| old.contains(&format!("{lost}{line}").as_str())).count();
    if in_place != shifted {
        return in_place > shifted;
    }
    let may_open_block = first.new.trim_end().ends_with(['>', '=']) || first.new.starts_with("- ");
    depth(second) >= depth(first.old) + usize::from(may_open_block) && later.iter().all(|line| depth(line) > 0)
}

/// `None` if the depth stays, or if nothing but the depth changes, which is then the point of the suggestion.
fn shifted_lines<'a>(suggested: &'a Replacement, source: &Source<'a>) -> Option<FirstLines<'a>> {
    let old: Vec<_> = filled(source.replaced_by(suggested)).filter(|line| !is_directive(line)).collect();
    let new: Vec<_> = filled(&suggested.new_lines()).filter(|line| !is_directive(line)).collect();
    let first = FirstLines { old: old.first()?, new: new.first()? };
    let least_depth = |lines: &[&str]| lines.iter().map(|line| depth(line)).min();
    let unindents_first = depth(first.new) == 0 && has_counterpart(first.old, &[first.new]);
    let keeps_depth =
        depth(first.old) == depth(first.new) || !unindents_first && least_depth(&old) == least_depth(&new);
    let keeps_text = old.iter().map(|line| line.trim_start()).eq(new.iter().map(|line| line.trim_start()));
    let only_deletes = new.iter().all(|line| old.contains(line));
    (!keeps_depth && !keeps_text && !only_deletes).then_some(first)
}

/// A preprocessor's line, which stands in the first column at any depth.
fn is_directive(line: &str) -> bool {
    ["#if", "#el", "#endif", "#define", "#pragma"].iter().any(|directive| line.starts_with(directive))
}

fn filled<'a>(lines: &[&'a str]) -> impl Iterator<Item = &'a str> {
    lines.iter().copied().filter(|line| !is_blank(line))
}

fn is_rewrite(suggested: &Replacement, source: &Source) -> bool {
    let new = suggested.new_lines();
    source.replaced_by(suggested).iter().any(|line| has_counterpart(line, &new))
}

fn ignores_indentation(suggested: &Replacement, source: &Source) -> bool {
    source.syntax.as_ref().is_some_and(|syntax| syntax.ignores_indentation_at(suggested.at.start))
}

/// The line that opens the block of the commented lines.
fn header<'a>(suggested: &Replacement, source: &Source<'a>, old_depth: usize) -> Option<&'a str> {
    source.above(&suggested.at).map(|(_, line)| line).find(|line| is_code(line) && depth(line) < old_depth)
}

fn previous_code<'a>(suggested: &Replacement, source: &Source<'a>) -> Option<&'a str> {
    source.above(&suggested.at).map(|(_, line)| line).find(|line| is_code(line))
}

fn next_code<'a>(suggested: &Replacement, source: &Source<'a>) -> Option<&'a str> {
    source.below(&suggested.at).map(|(_, line)| line).find(|line| is_code(line))
}

fn is_code(line: &str) -> bool {
    !is_blank(line) && !is_comment(line)
}

/// Whether the suggestion also makes sense as it stands, as the first thing after a top-level block.
fn could_leave_block(suggested: &Replacement, source: &Source, first_old: &str) -> bool {
    let Some(header) = header(suggested, source, depth(first_old)) else { return true };
    let block_goes_on = next_code(suggested, source).is_some_and(|line| depth(line) > 0);
    let would_empty_block = previous_code(suggested, source) == Some(header) && header.trim_end().ends_with(':');
    let is_function = header.starts_with("def ") || header.starts_with("async def ");
    !(block_goes_on || would_empty_block || is_function || depth(header) > 0)
}
