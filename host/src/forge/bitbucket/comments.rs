//! Comments, which Bitbucket keeps in one list: general ones, those on the diff, and replies.

use std::collections::HashMap;

use jiff::Timestamp;
use serde::Deserialize;

use super::access::{User, account};
use super::history::{self, Basis};
use super::pull::RawPull;
use super::timeline::Said;
use super::{Bitbucket, PAGE, markers, with_query};
use crate::Result;
use crate::forge::client::Fault;
use crate::model::{Account, Anchor, Comment, CommentKind, LineRange, Thread};

/// A list leaves these out unless asked.
const FIELDS: &str = "+values.inline.outdated,+values.resolution.user.type,+values.resolution.user.account_id,\
                      +values.resolution.user.uuid";

#[derive(Deserialize)]
pub struct RawComment {
    pub id: u64,
    pub created_on: Timestamp,
    pub updated_on: Timestamp,
    user: Option<User>,
    content: Option<Content>,
    #[serde(default)]
    deleted: bool,
    /// A draft of our own account's.
    #[serde(default)]
    pending: bool,
    parent: Option<Parent>,
    inline: Option<Inline>,
    resolution: Option<Resolution>,
    #[serde(default)]
    links: Links,
}

#[derive(Deserialize)]
struct Content {
    raw: Option<String>,
}

#[derive(Deserialize)]
struct Parent {
    id: u64,
}

/// `to` counts in the new file and `from` in the old. Each is the last line of a range.
#[derive(Deserialize)]
struct Inline {
    path: String,
    to: Option<u32>,
    from: Option<u32>,
    start_to: Option<u32>,
    start_from: Option<u32>,
    outdated: Option<bool>,
}

#[derive(Deserialize)]
struct Resolution {
    user: Option<User>,
}

#[derive(Default, Deserialize)]
struct Links {
    html: Option<Link>,
    code: Option<Link>,
}

#[derive(Deserialize)]
struct Link {
    href: String,
}

/// Oldest first, each once: pages overlap when the list changes while it is read.
pub fn list(bitbucket: &Bitbucket, number: u64) -> Result<Vec<RawComment>, Fault> {
    let url = with_query(bitbucket.pull_url(number, &["comments"]), "fields", FIELDS);
    let mut comments = bitbucket.list::<RawComment>(url, PAGE)?;
    comments.sort_by_key(|comment| (comment.created_on, comment.id));
    comments.dedup_by_key(|comment| comment.id);
    Ok(comments)
}

pub fn translate(bitbucket: &Bitbucket, pull: &RawPull, comments: &[RawComment]) -> Result<Vec<Comment>> {
    // A reply names the comment that it answers, which may be a reply itself, or deleted.
    let mut firsts = HashMap::new();
    for comment in comments {
        firsts
            .extend(comment.parent.as_ref().map(|parent| (comment.id, *firsts.get(&parent.id).unwrap_or(&parent.id))));
    }
    let shown = || comments.iter().filter(|comment| !comment.deleted && !comment.pending);
    let bases = history::bases(bitbucket, pull, &Vec::from_iter(shown().filter(|comment| comment.parent.is_none())))?;
    Ok(shown().map(|comment| comment.translate(firsts.get(&comment.id), bases.get(&comment.id))).collect())
}

impl RawComment {
    pub fn author(&self) -> Account {
        account(self.user.as_ref())
    }

    pub fn text(&self) -> &str {
        self.content.as_ref().and_then(|content| content.raw.as_deref()).unwrap_or_default()
    }

    pub fn path(&self) -> Option<&str> {
        self.inline.as_ref().map(|inline| inline.path.as_str())
    }

    /// The lines that a suggestion in it would replace.
    pub fn new_lines(&self) -> Option<LineRange> {
        let anchor = self.inline.as_ref()?.anchor(None);
        anchor.original.filter(|_| !anchor.on_old_side)
    }

    pub fn said(&self) -> Said {
        Said {
            at: self.created_on,
            author: self.author().login,
            is_inline: self.inline.is_some(),
            is_request: self.inline.is_none() && self.text().trim_start().starts_with(['@', '/']),
        }
    }

    /// The head of the diff that Bitbucket pinned it to, from a link such as `…/diff/owner/name:HEAD..BASE?path=…`.
    pub fn linked_commit(&self) -> Option<&str> {
        let (before, _) = self.links.code.as_ref()?.href.split('?').next()?.rsplit_once("..")?;
        before.rsplit([':', '/']).next().filter(|commit| commit.bytes().all(|byte| byte.is_ascii_hexdigit()))
    }

    fn translate(&self, first: Option<&u64>, basis: Option<&Basis>) -> Comment {
        let inline = self.inline.as_ref().filter(|_| first.is_none());
        let kind = match (first, inline) {
            (Some(_), _) => CommentKind::Reply,
            (_, Some(_)) => CommentKind::Inline,
            _ => CommentKind::Conversation,
        };
        Comment {
            body: markers::read(self.text()).0,
            url: self.links.html.as_ref().map(|link| link.href.clone()),
            created_at: Some(self.created_on),
            updated_at: Some(self.updated_on),
            commit: if let Some(Basis::Commit(commit)) = basis { Some(commit.clone()) } else { None },
            parent: first.map(u64::to_string),
            anchor: inline.map(|inline| inline.anchor(basis)),
            thread: inline.map(|_| Thread {
                id: self.id.to_string(),
                resolved: self.resolution.is_some(),
                resolved_by: self.resolution.as_ref().map(|resolution| account(resolution.user.as_ref())),
            }),
            ..Comment::blank(self.id.to_string(), kind, self.author())
        }
    }
}

impl Inline {
    fn anchor(&self, basis: Option<&Basis>) -> Anchor {
        let range = |start: Option<u32>, end: Option<u32>| LineRange::new(start.or(end)?, end?);
        // A range that starts on a removed line has no known start in the new file.
        let on_old_side = self.to.map_or(self.from.is_some(), |_| self.start_from.is_some() && self.start_to.is_none());
        let lines = if self.to.is_some() { range(self.start_to, self.to) } else { range(self.start_from, self.from) };
        Anchor {
            path: self.path.clone(),
            original: lines,
            current: lines.filter(|_| self.outdated != Some(true)),
            current_commit: basis.map(|(Basis::Commit(commit) | Basis::SameLinesAs(commit))| commit.clone()),
            hunk: None,
            on_old_side,
        }
    }
}
