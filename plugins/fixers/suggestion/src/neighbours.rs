//! Notices a suggestion that rewrites a line near the commented ones.

use crate::likeness::{RELATED, Words, has_counterpart};
use crate::line::{depth, has_same_role, has_words, is_blank, is_comment, missing_from};
use crate::source::{Replacement, Source};
use crate::wording::Wording;

/// How far from the commented lines another line is looked for.
const REACH: usize = 20;
/// From this likeness up, a line may be a rewrite of another.
const ALIKE: f32 = 0.55;
/// So may a line that starts with this many of the other's words.
const SAME_START: usize = 3;

/// The index of a line outside the commented ones that the suggestion was plainly written to replace.
pub fn rewritten_line(suggested: &Replacement, source: &Source, wording: &Wording) -> Option<usize> {
    let comparison = Comparison::new(suggested, source, wording);
    let is_on_its_lines = |index: &usize| comparison.quotes_commented_lines(*index);
    let doubled = comparison.doubled_neighbour();
    let doubled = doubled.filter(|index| comparison.new.len() > comparison.old.len() || !is_on_its_lines(index));
    doubled.or_else(|| comparison.intended_line().filter(|index| !is_on_its_lines(index)))
}

/// A line of the file, and its index.
type Indexed<'a> = (usize, &'a str);

struct Comparison<'a> {
    source: &'a Source<'a>,
    suggested: &'a Replacement,
    wording: &'a Wording<'a>,
    old: &'a [&'a str],
    new: Vec<&'a str>,
    /// The commented lines with words that the suggestion changes or deletes.
    lost: Vec<&'a str>,
    /// The comment asks for new lines and the suggestion only adds some, so these may well look like their neighbours.
    is_addition: bool,
    /// The lines within reach that have words, nearest first.
    above: Vec<Indexed<'a>>,
    below: Vec<Indexed<'a>>,
}

impl<'a> Comparison<'a> {
    fn new(suggested: &'a Replacement, source: &'a Source<'a>, wording: &'a Wording<'a>) -> Self {
        let old = source.replaced_by(suggested);
        let new = suggested.new_lines();
        // An item that is added to a list may give the one before it a comma.
        let is_kept =
            |line: &&str| new.iter().any(|new| new.trim_end_matches(',').trim() == line.trim_end_matches(',').trim());
        Self {
            source,
            suggested,
            wording,
            old,
            lost: missing_from(old, &new),
            is_addition: wording.asks_to_add() && old.iter().all(|line| is_blank(line) || is_kept(line)),
            new,
            above: source.above(&suggested.at).take(REACH).filter(|(_, line)| has_words(line)).collect(),
            below: source.below(&suggested.at).take(REACH).filter(|(_, line)| has_words(line)).collect(),
        }
    }

    fn nearby(&self) -> impl Iterator<Item = Indexed<'a>> {
        self.below.iter().chain(&self.above).copied()
    }

    /// Whether the comment quotes code that the suggestion takes out, and that the line at `index` lacks.
    fn quotes_commented_lines(&self, index: usize) -> bool {
        self.wording.quotes().any(|quote| {
            self.old.iter().any(|line| line.contains(quote))
                && !self.new.iter().any(|line| line.contains(quote))
                && !self.source.lines[index].contains(quote)
        })
    }

    /// The range is too narrow: the suggestion also holds a new form of the line just before or after it.
    fn doubled_neighbour(&self) -> Option<usize> {
        let worded = self.new.iter().copied().filter(|line| has_words(line));
        let mut leading: Vec<_> = worded.clone().take_while(|line| !self.old.contains(line)).collect();
        if self.follows_closed_block() {
            self.keep_rewritten_block(&mut leading);
        }
        let trailing: Vec<_> = worded.rev().take_while(|line| !self.old.contains(line)).collect();
        let above = self.doubled_at(&leading, &self.above).filter(|_| !self.suggested.keeps_first_line(self.source));
        let below = self.doubled_at(&trailing, &self.below).filter(|_| !self.suggested.keeps_last_line(self.source));
        above.or(below)
    }

    /// Whether the nearest line above is inside a block that ends before the commented lines.
    fn follows_closed_block(&self) -> bool {
        let first = self.old.iter().find(|line| has_words(line));
        first.zip(self.above.first()).is_some_and(|(first, (_, above))| depth(above) > depth(first))
    }

    /// Guard clauses have bodies alike, so `leading` doubles the block above only if it repeats that block's header
    /// before it comes to the commented lines.
    fn keep_rewritten_block(&self, leading: &mut Vec<&str>) {
        let Some(first) = self.old.iter().find(|line| has_words(line)) else { return };
        let Some((_, header)) = self.above.iter().find(|(_, line)| depth(line) <= depth(first)) else { return };
        let is_commented_line = |line: &str| self.lost.iter().any(|lost| has_counterpart(lost, &[line]));
        let mut before = leading.iter().take_while(|line| line.trim() == header.trim() || !is_commented_line(line));
        let starts_inside = leading.first().is_some_and(|line| depth(line) > depth(first));
        if !starts_inside && !before.any(|line| Words::of(line).extends(&Words::of(header))) {
            leading.clear();
        }
    }

    /// `edge` is the new lines at one end of the suggestion, outermost first. `beyond` is the file past that end.
    fn doubled_at(&self, edge: &[&str], beyond: &[Indexed]) -> Option<usize> {
        let (index, neighbour) = *beyond.first()?;
        let outermost = *edge.first()?;
        // A line that was wrapped in a new block is deeper than it was. One word, such as `end`, recurs by right.
        let is_wrapped = |line: &&str| line.trim() == neighbour.trim() && depth(line) > depth(neighbour);
        let has_copy = edge.len() > 1 && (outermost.trim() == neighbour.trim() || is_wrapped(&edge[1]));
        if has_copy && !self.is_addition && Words::of(neighbour).count() > 1 {
            return Some(index);
        }
        let is_level = depth(outermost) == depth(neighbour);
        if is_level && self.is_left_over(outermost) && has_counterpart(outermost, &[neighbour]) {
            return Some(index);
        }
        // A line that is as like the next one too is a new item in a list of them.
        let mut rivals = self.old.to_vec();
        rivals.extend(beyond.get(1).map(|(_, line)| line));
        // Deep inside a block of new code, a likeness is chance.
        let candidates = if self.lost.is_empty() { &edge[..edge.len().min(2)] } else { edge };
        candidates.iter().any(|line| self.is_rewrite(line, index, &rivals)).then_some(index)
    }

    /// Whether the suggestion changes commented lines, and has a closer form of each than `line` is.
    fn is_left_over(&self, line: &str) -> bool {
        let added = missing_from(&self.new, self.old);
        let has_closer_form = |lost: &&str| {
            let lost = Words::of(lost);
            let least = lost.likeness(&Words::of(line)).max(RELATED);
            added.iter().any(|other| lost.likeness(&Words::of(other)) > least)
        };
        !self.wording.asks_to_add()
            && !self.lost.is_empty()
            && added.len() > self.lost.len()
            && !self.lost.iter().any(|lost| has_same_role(line, lost))
            && self.lost.iter().all(has_closer_form)
    }

    /// The comment hangs on the wrong lines: what it adds comes from others nearby.
    fn intended_line(&self) -> Option<usize> {
        let added = missing_from(&self.new, self.old);
        let rewritten_by =
            |line: &str| self.nearby().map(|(index, _)| index).find(|index| self.is_rewrite(line, *index, self.old));
        let mut copied = Vec::new();
        let mut rewritten = Vec::new();
        let mut original = Vec::new();
        for line in added.iter().copied() {
            if let Some((index, _)) = self.nearby().find(|(_, other)| other.trim() == line.trim()) {
                copied.push(index);
            } else if let Some(index) = rewritten_by(line) {
                rewritten.push(index);
            } else {
                original.push(line);
            }
        }
        let from_elsewhere = copied.len() + rewritten.len();
        if self.old.iter().all(|line| is_blank(line)) {
            let is_role_taken = |index: &usize| has_same_role(added[0], self.source.lines[*index]);
            let keeps_blank = self.suggested.keeps_first_line(self.source);
            return rewritten
                .first()
                .copied()
                .filter(|index| !keeps_blank && (original.is_empty() || is_role_taken(index)));
        }
        let loses_punctuation =
            self.old.iter().any(|line| !is_blank(line) && !has_words(line) && !self.new.contains(line));
        if !loses_punctuation && self.lost.iter().all(|line| has_counterpart(line, &original)) {
            return None;
        }
        // A fix often makes a line read as another does, so copies alone count only if no commented text remains.
        let is_unrelated = !self.old.iter().any(|line| has_counterpart(line, &self.new));
        if is_unrelated && !self.lost.is_empty() && from_elsewhere > 1 {
            return rewritten.first().or(copied.first()).copied();
        }
        rewritten.first().copied().filter(|_| is_unrelated || from_elsewhere > original.len())
    }

    /// Whether `line` is a new form of the file's line at `index`, and not of any of the `rivals`.
    fn is_rewrite(&self, line: &str, index: usize, rivals: &[&str]) -> bool {
        let other = self.source.lines[index];
        // A line that starts in the first column may have lost its indentation.
        if depth(line) > 0 && depth(line) != depth(other) {
            return false;
        }
        if rivals.iter().any(|rival| has_same_role(line, rival)) {
            return false;
        }
        let words = Words::of(line);
        let other_words = Words::of(other);
        let likeness = words.likeness(&other_words);
        let shared_start = words.shared_start(&other_words);
        let takes_its_role = has_same_role(line, other) && self.is_in_same_block(index);
        let is_alike = if self.is_addition {
            likeness >= ALIKE && (words.extends(&other_words) || repeats_call(line, other))
        } else {
            likeness >= ALIKE || shared_start >= SAME_START
        };
        if !is_alike && !takes_its_role {
            return false;
        }
        rivals.iter().all(|rival| {
            let rival_words = Words::of(rival);
            let rival_likeness = words.likeness(&rival_words);
            let from_other = words.taken_from(&other_words, &rival_words);
            let from_rival = words.taken_from(&rival_words, &other_words);
            let starts_as_other = shared_start > words.shared_start(&rival_words);
            // A line that mixes the two is the rival, changed to follow the other's pattern.
            let is_from_other = match from_other {
                0 => false,
                1 => from_rival == 0 && (rival_likeness == 0.0 || starts_as_other),
                _ => from_other > 3 * from_rival || from_other > from_rival && starts_as_other,
            };
            takes_its_role || likeness > rival_likeness && is_from_other
        })
    }

    /// Whether the line at `index` shares a block or a `[section]` with the commented ones.
    /// The items of a list each have their own keys.
    fn is_in_same_block(&self, index: usize) -> bool {
        let at = &self.suggested.at;
        let other = self.source.lines[index];
        let between = &self.source.lines[index.min(at.start)..at.end.max(index + 1)];
        let ends_block = |line: &str| !is_blank(line) && (depth(line) < depth(other) || line.starts_with('['));
        let opens_another = self.new.len() > 1 && self.new.iter().any(|line| ends_block(line));
        !other.trim_start().starts_with("- ") && !between.iter().any(|line| ends_block(line)) && !opens_another
    }
}

/// Whether `line` makes the very call that `other` is, as `await save(a);` does for `save(a);`.
fn repeats_call(line: &str, other: &str) -> bool {
    let call = other.trim().trim_end_matches(';');
    call.ends_with(')') && line.contains(call) && !is_comment(line)
}
