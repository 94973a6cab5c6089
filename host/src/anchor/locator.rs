//! Places findings in the head, using the best evidence that each comes with.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use super::follow::{Indexed, Versions, find_under};
use super::hunk::Excerpt;
use super::{Document, Place, Presence, Trace, Windows};
use crate::git::Head;
use crate::model::{Anchor, Finding, LineRange};

/// A finding in the head.
#[derive(Debug, Clone)]
pub struct Placed {
    /// The file's name now, if it still exists.
    pub path: Option<String>,
    pub place: Place,
    /// Where its lines are, or roughly were.
    pub lines: Option<LineRange>,
    /// Its further ranges that have not been changed.
    pub also_at: Vec<LineRange>,
    pub reads_as_suggested: bool,
}

pub struct Locator<'a> {
    head: &'a Head,
    placed: HashMap<String, Placed>,
    windows: HashMap<String, Windows>,
}

/// The commit whose version of a file a finding counts its lines in; `None` if we lack it.
type Basis<'a> = (Option<&'a str>, &'a str);

impl<'a> Locator<'a> {
    /// Places them file by file, so that each pair of versions is compared once.
    pub fn new(head: &'a Head, findings: &[Finding]) -> Self {
        let mut groups: HashMap<Basis, Vec<_>> = HashMap::new();
        for finding in findings {
            if let Some(anchor) = &finding.anchor {
                let (commit, range) = basis(head, finding, anchor).unzip();
                groups.entry((commit, &anchor.path)).or_default().push((finding, anchor, range));
            }
        }
        let mut placed = HashMap::new();
        for ((commit, path), group) in groups {
            let path_now = commit.and_then(|commit| head.renamed(commit, path)).unwrap_or_else(|| path.into());
            let (old, new) = (commit.and_then(|commit| head.file_in(commit, path).ok()), head.file(&path_now));
            let files = new.as_ref().map(|new| Files::new(old.as_ref(), new));
            let exists = head.has(&path_now);
            for (finding, anchor, range) in group {
                let mut found = match &files {
                    Ok(files) => files.place(finding, anchor, range),
                    Err(_) if !exists && old.is_some() => Placed::at(Place::Changed, None),
                    Err(why) => Placed::at(Place::Unreadable(why), None),
                };
                found.path = exists.then(|| path_now.clone());
                placed.insert(finding.id().into(), found);
            }
        }
        Self { head, placed, windows: HashMap::new() }
    }

    pub fn place(&self, finding: &Finding) -> Placed {
        self.placed.get(finding.id()).cloned().unwrap_or_else(|| Placed::at(Place::Unsure("it names no file"), None))
    }

    /// Whether the fix made in `commit` is in the head. Where the text cannot tell, history does.
    pub fn presence(&mut self, trace: &Trace, commit: &str) -> Presence {
        let head = self.head;
        let path = head.renamed(commit, &trace.path).unwrap_or_else(|| trace.path.clone());
        let windows =
            self.windows.entry(path).or_insert_with_key(|path| Windows::new(&head.file(path).unwrap_or_default()));
        let by_history = || if head.descends_from(commit) { Presence::Present } else { Presence::TakenBack };
        trace.presence(windows).unwrap_or_else(by_history)
    }
}

/// The commit commented on or, if that is gone, the one that the forge has moved the comment to.
fn basis<'f>(head: &Head, finding: &'f Finding, anchor: &'f Anchor) -> Option<(&'f str, LineRange)> {
    let original = finding.commit.as_deref().zip(anchor.original).filter(|(commit, _)| head.knows(commit));
    original.or_else(|| {
        let (commit, range) = anchor.current_commit.as_deref().zip(anchor.current)?;
        // A forge can name the new commit before it has moved the lines, so they must match the hunk.
        let is_confirmed = match &anchor.hunk {
            Some(hunk) => {
                let excerpt = Excerpt::new(hunk, anchor.original.unwrap_or(range))?;
                head.file_in(commit, &anchor.path).ok()?.lines.get(indices(range)) == Some(excerpt.split().1)
            }
            None => finding.commit.as_deref().is_none_or(|first| first == commit) && head.knows(commit),
        };
        is_confirmed.then_some((commit, range))
    })
}

/// What is known of one file.
enum Files<'a> {
    Unchanged(&'a [String]),
    Both(Versions<'a>),
    HeadOnly(Indexed<'a>),
}

impl<'a> Files<'a> {
    fn new(old: Option<&'a Arc<Document>>, new: &'a Document) -> Self {
        match old {
            Some(old) if old.lines == new.lines => Self::Unchanged(&new.lines),
            Some(old) => Self::Both(Versions::new(&old.lines, &new.lines)),
            None => Self::HeadOnly(Indexed::new(&new.lines)),
        }
    }

    fn place(&self, finding: &Finding, anchor: &Anchor, range: Option<LineRange>) -> Placed {
        let Some(range) = range.or(anchor.original).or(anchor.current).filter(|_| !anchor.on_old_side) else {
            return Placed::at(Place::Unsure("it points at no lines of the head"), None);
        };
        let excerpt =
            anchor.hunk.as_deref().filter(|_| matches!(self, Self::HeadOnly(_))).and_then(|h| Excerpt::new(h, range));
        let mut placed = self.follow(range, excerpt.as_ref());
        let further =
            finding.also_at.iter().filter(|other| !other.overlaps(range)).map(|other| self.follow(*other, None));
        placed.also_at =
            further.filter(|other| other.place != Place::Changed).filter_map(|other| other.lines).collect();
        if let Some(suggestion) = finding.suggestion() {
            let suggestion: Vec<String> = suggestion.lines().map(Into::into).collect();
            placed.reads_as_suggested = self.reads_as(&suggestion, &indices(range), &placed.place, excerpt.as_ref());
        }
        placed
    }

    fn follow(&self, range: LineRange, excerpt: Option<&Excerpt>) -> Placed {
        const PAST_THE_END: Place = Place::Unsure("its lines are past the end of the file");
        let at = indices(range);
        let (place, roughly) = match (self, excerpt.map(Excerpt::split)) {
            (Self::Unchanged(lines), _) if at.end > lines.len() => (PAST_THE_END, at.start),
            (Self::Unchanged(_), _) => (Place::Intact(at.clone()), at.start),
            (Self::Both(versions), _) if at.end > versions.old.lines.len() => (PAST_THE_END, at.start),
            (Self::Both(versions), _) => (versions.follow(&at), versions.roughly(at.start)),
            (Self::HeadOnly(head), Some((context, text))) => (find_under(context, text, at.start, head), at.start),
            (Self::HeadOnly(_), None) => {
                (Place::Unsure("the commit that it was written about is gone, or not known for sure"), at.start)
            }
        };
        let start = if let Place::Intact(found) = &place { found.start } else { roughly };
        Placed::at(place, u32::try_from(start + at.len()).ok().and_then(|end| LineRange::new(start as u32 + 1, end)))
    }

    /// Whether the code has come to read so. A suggestion that read so from the start settles nothing.
    fn reads_as(&self, suggestion: &[String], was: &Range<usize>, place: &Place, excerpt: Option<&Excerpt>) -> bool {
        // A suggestion that only adds lines leaves the commented ones intact inside it.
        let surrounds = |lines: &[String], at: &Range<usize>| {
            (at.end.saturating_sub(suggestion.len())..=at.start).any(|start| lines[start..].starts_with(suggestion))
        };
        match (place, self, excerpt.map(Excerpt::split)) {
            (Place::Intact(at), Self::Both(Versions { old, new, .. }), _) => {
                surrounds(new.lines, at) && !surrounds(old.lines, was)
            }
            (Place::Intact(at), Self::HeadOnly(head), _) => suggestion.len() > at.len() && surrounds(head.lines, at),
            (_, Self::Both(versions @ Versions { old, new, .. }), _) if was.end <= old.lines.len() => {
                let (above, below) = (&old.lines[was.start.saturating_sub(1)..was.start], &old.lines[was.end..]);
                let framed = [above, suggestion, &below[..below.len().min(1)]].concat();
                let expected = versions.roughly(was.start - above.len());
                let fits = |start: &&usize| {
                    start.abs_diff(expected) <= framed.len()
                        && (!above.is_empty() || **start == 0)
                        && (!below.is_empty() || **start + framed.len() == new.lines.len())
                };
                new.find(&framed).iter().filter(fits).count()
                    > old.find(&framed).iter().filter(|_| !below.is_empty() && !above.is_empty()).count()
            }
            (Place::Changed, Self::HeadOnly(head), Some((context, text))) if !text.starts_with(suggestion) => {
                matches!(find_under(context, suggestion, was.start, head), Place::Intact(_))
            }
            _ => false,
        }
    }
}

impl Placed {
    fn at(place: Place, lines: Option<LineRange>) -> Self {
        Self { path: None, place, lines, also_at: Vec::new(), reads_as_suggested: false }
    }
}

fn indices(range: LineRange) -> Range<usize> {
    range.start as usize - 1..range.end as usize
}
