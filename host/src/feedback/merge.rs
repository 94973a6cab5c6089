//! Makes one comment of the copies that several files, or overlapping pages, hold.

use std::collections::HashMap;

use super::github::NOBODY;
use crate::model::{AccountKind, Anchor, Comment, CommentKind, Thread};

/// Each comment once, in the order first seen, with all that its copies know.
///
/// Where copies disagree the one edited last wins, and else the one from the later file.
pub fn merge(files: Vec<Vec<Comment>>) -> Vec<Comment> {
    let joined = files.into_iter().reduce(|mut all, file| {
        all.extend(file);
        all
    });
    let mut comments = joined.unwrap_or_default();
    adopt_database_ids(&mut comments);

    let mut places = HashMap::with_capacity(comments.len());
    let key = |comment: &Comment| (id_sequence(comment.kind), comment.id.clone());
    let is_copy = |comment: &mut Comment| {
        let next = places.len();
        *places.entry(key(comment)).or_insert(next) != next
    };
    for copy in Vec::from_iter(comments.extract_if(.., is_copy)) {
        absorb(&mut comments[places[&key(&copy)]], copy);
    }
    comments
}

/// A review and a comment may bear the same number, as forges count them apart.
fn id_sequence(kind: CommentKind) -> u8 {
    (if kind == CommentKind::Reply { CommentKind::Inline } else { kind }) as u8
}

/// Gives a copy that was saved without its database id the id of the one comment that reads the same.
fn adopt_database_ids(comments: &mut [Comment]) {
    fn wording(comment: &Comment) -> (u8, &str, Option<&str>, &str) {
        let path = comment.anchor.as_ref().map(|anchor| anchor.path.as_str());
        (id_sequence(comment.kind), comment.author.login.trim_end_matches("[bot]"), path, &comment.body)
    }
    let is_numbered = |comment: &&Comment| comment.id.bytes().all(|byte| byte.is_ascii_digit());
    if comments.iter().all(|comment| is_numbered(&comment)) {
        return;
    }
    let mut numbered: HashMap<_, Vec<&Comment>> = HashMap::new();
    for comment in comments.iter().filter(is_numbered) {
        numbered.entry(wording(comment)).or_default().push(comment);
    }
    let twin_id = |copy: &Comment| {
        let same_time = |twin: &&&Comment| twin.created_at.zip(copy.created_at).is_none_or(|(a, b)| a == b);
        let mut twins = numbered.get(&wording(copy))?.iter().filter(same_time);
        let first = twins.next()?;
        twins.all(|other| other.id == first.id).then(|| first.id.clone())
    };
    let ids: Vec<_> = comments.iter().map(|copy| if is_numbered(&copy) { None } else { twin_id(copy) }).collect();
    for (comment, id) in comments.iter_mut().zip(ids) {
        if let Some(id) = id {
            comment.id = id;
        }
    }
}

fn absorb(kept: &mut Comment, mut other: Comment) {
    if kept.updated_at.zip(other.updated_at).is_none_or(|(kept, other)| kept <= other) {
        std::mem::swap(kept, &mut other);
    }
    if kept.author.login == NOBODY || kept.author.kind == AccountKind::Unknown && other.author.login != NOBODY {
        kept.author = other.author;
    }
    if kept.body.is_empty() {
        kept.body = other.body;
    }
    kept.url = kept.url.take().or(other.url);
    kept.created_at = kept.created_at.or(other.created_at);
    kept.updated_at = kept.updated_at.or(other.updated_at);
    kept.verdict = kept.verdict.or(other.verdict);

    // One copy that knows the comment for a reply outweighs any that cannot tell.
    if kept.kind == other.kind {
        kept.parent = kept.parent.take().or(other.parent);
    } else if other.kind == CommentKind::Reply {
        (kept.kind, kept.parent) = (other.kind, other.parent);
    }
    let knows_origin = other.commit.is_some() && other.anchor.as_ref().is_some_and(|anchor| anchor.original.is_some());
    let lacks_origin = kept.anchor.as_ref().is_none_or(|anchor| anchor.original.is_none());
    if kept.commit.is_none() || lacks_origin && knows_origin {
        kept.commit = other.commit;
    }
    let is_inline = kept.kind == CommentKind::Inline;
    kept.anchor = either(kept.anchor.take(), other.anchor, richer_anchor).filter(|_| is_inline);
    kept.thread = either(kept.thread.take(), other.thread, richer_thread).filter(|_| is_inline);
}

fn either<T>(kept: Option<T>, other: Option<T>, combine: fn(T, T) -> T) -> Option<T> {
    kept.into_iter().chain(other).reduce(combine)
}

fn richer_anchor(kept: Anchor, other: Anchor) -> Anchor {
    // Lines mean nothing without their commit, so the two come from one copy.
    let detail = |anchor: &Anchor| (anchor.current_commit.is_some(), anchor.current.or(anchor.original).is_some());
    let (current, current_commit) = if detail(&other) > detail(&kept) {
        (other.current, other.current_commit)
    } else {
        (kept.current, kept.current_commit)
    };
    Anchor {
        path: kept.path,
        original: either(kept.original, other.original, |a, b| if b.start < a.start { b } else { a }),
        current,
        current_commit,
        hunk: kept.hunk.or(other.hunk),
        on_old_side: kept.on_old_side || other.on_old_side,
    }
}

fn richer_thread(kept: Thread, other: Thread) -> Thread {
    Thread {
        id: if kept.id.is_empty() { other.id } else { kept.id },
        resolved_by: kept.resolved_by.or(other.resolved_by).filter(|_| kept.resolved),
        resolved: kept.resolved,
    }
}
