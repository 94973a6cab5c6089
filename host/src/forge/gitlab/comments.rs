//! Discussions and their notes, as comments.

use jiff::{SignedDuration, Timestamp};
use serde::Deserialize;

use super::GitLab;
use super::history::History;
use super::people::{self, User, account};
use super::position::{Placement, Position, Suggestion};
use crate::Result;
use crate::model::{Account, AccountKind, Comment, CommentKind, Thread, Verdict};

/// How far apart GitLab may date two things that one action did.
const ONE_ACTION: SignedDuration = SignedDuration::from_secs(5);

#[derive(Deserialize)]
pub struct Discussion {
    id: String,
    individual_note: bool,
    notes: Vec<Note>,
}

#[derive(Deserialize)]
pub struct Note {
    id: u64,
    pub body: Option<String>,
    author: Option<User>,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
    system: bool,
    position: Option<Position>,
    pub suggestions: Option<Vec<Suggestion>>,
    /// Unset if it cannot be resolved.
    resolved: Option<bool>,
    resolved_by: Option<User>,
    resolved_at: Option<Timestamp>,
}

#[derive(Deserialize)]
pub struct Reviewer {
    user: User,
    state: String,
}

pub struct Context<'a> {
    pub gitlab: &'a GitLab,
    /// The merge request's page.
    pub url: &'a str,
    pub history: &'a History,
    /// The project has a push resolve the threads that it outdates.
    pub pushes_resolve: bool,
}

impl Discussion {
    pub fn comments(&self, context: &Context) -> Result<Vec<Comment>> {
        let mut said = self.notes.iter().filter(|note| !note.system);
        let Some(first) = said.next() else { return Ok(Vec::new()) };
        let reply = |note: &Note| Comment {
            kind: CommentKind::Reply,
            parent: Some(first.id.to_string()),
            ..note.comment(context)
        };
        let opening = Comment { thread: self.thread(first, context), ..first.opening(context)? };
        Ok([opening].into_iter().chain(said.map(reply)).collect())
    }

    fn thread(&self, first: &Note, context: &Context) -> Option<Thread> {
        if self.individual_note || first.resolved.is_none() && first.position.is_none() {
            return None;
        }
        // A reply reopens a thread and leaves the earlier notes resolved.
        let resolved = first.resolved == Some(true) && self.notes.iter().all(|note| note.resolved != Some(false));
        let resolver = || match &first.resolved_by {
            // GitLab names the pusher, who judged nothing.
            Some(_) if context.pushes_resolve && self.was_outdated_at(first.resolved_at) => people::nobody(),
            // Anyone could take an app's name, so its rights are checked like a person's.
            user => Account { kind: AccountKind::User, ..account(user.as_ref()) },
        };
        Some(Thread { id: self.id.clone(), resolved, resolved_by: resolved.then(resolver) })
    }

    /// GitLab adds a note of its own to a thread just after a push has outdated it.
    fn was_outdated_at(&self, time: Option<Timestamp>) -> bool {
        let delays = self.notes.iter().filter(|note| note.system).zip(time.into_iter().cycle());
        delays.map(|(note, time)| note.created_at.duration_since(time)).any(|it| !it.is_negative() && it < ONE_ACTION)
    }
}

impl Note {
    fn comment(&self, context: &Context) -> Comment {
        Comment {
            body: self.body.clone().unwrap_or_default(),
            url: Some(format!("{}#note_{}", context.url, self.id)),
            created_at: Some(self.created_at),
            updated_at: Some(self.updated_at),
            ..blank(self.id.to_string(), self.author.as_ref())
        }
    }

    /// As the first note of its discussion.
    fn opening(&self, context: &Context) -> Result<Comment> {
        let (comment, history) = (self.comment(context), context.history);
        if let Some(position) = &self.position {
            let Placement { anchor, commit, body } = position.place(self, context)?;
            return Ok(Comment { kind: CommentKind::Inline, anchor: Some(anchor), commit, body, ..comment });
        }
        // An edited note may keep the text of earlier reviews under the name of a later commit.
        let is_unedited = self.updated_at.duration_since(self.created_at) < ONE_ACTION;
        let named = || history.head_named_in(&comment.body, self.created_at).filter(|_| is_unedited);
        let commit = history.only_head_until(self.updated_at).or_else(named).map(str::to_owned);
        // GitLab has no review bodies. The nearest thing is a note about one commit that its author will not
        // edit: a summary that is kept up to date has a hidden marker to be found by, as our own notes do.
        let is_review = commit.is_some() && is_unedited && !comment.body.contains("<!--");
        let kind = if is_review { CommentKind::Review } else { CommentKind::Conversation };
        Ok(Comment { kind, commit, verdict: is_review.then_some(Verdict::Commented), ..comment })
    }
}

impl Reviewer {
    /// A request for changes, as a review without words.
    pub fn objection(&self) -> Option<Comment> {
        (self.state == "requested_changes").then(|| Comment {
            kind: CommentKind::Review,
            verdict: Some(Verdict::ChangesRequested),
            ..blank(format!("reviewer-{}", self.user.id), Some(&self.user))
        })
    }
}

fn blank(id: String, author: Option<&User>) -> Comment {
    Comment::blank(id, CommentKind::Conversation, account(author))
}
