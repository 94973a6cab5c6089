//! Threads, of which Gitea's API knows nothing: it has only comments on lines.
//!
//! A comment on the same line as an earlier one may be a new finding, and replies are not read for findings. So a
//! comment is a reply only where that is certain.

use std::collections::{BTreeMap, HashMap};

use serde_json::{Value, json};
use ureq::http::Method;

use super::Gitea;
use super::access::account;
use super::marks::{LINES_ABOVE, THREAD};
use super::reviews::{self, LineComment, Review};
use crate::Result;
use crate::forge::client::{FaultKind, Tolerate};
use crate::forge::{InlineComment, Reply};
use crate::model::{Comment, CommentKind, Pull, Thread};

/// What a server answers that is too old for an endpoint.
const NO_SUCH_ENDPOINT: &[FaultKind] = &[FaultKind::NotFound, FaultKind::Refused];

/// One review's comments on one line, which Gitea shows and resolves together.
struct Conversation<'a> {
    first: &'a LineComment,
    has_begun: bool,
}

/// `comments` are oldest first.
pub fn translate(comments: &[(&Review, LineComment)], is_forgejo: bool) -> Vec<Comment> {
    let mut conversations = HashMap::new();
    let mut translated = Vec::new();
    for (review, comment) in comments {
        let place = (review.id, &comment.path, comment.position, comment.original_position);
        let talk = conversations.entry(place).or_insert(Conversation { first: comment, has_begun: false });
        // A reply joins the review that it answers. All that its author says there before one is the review itself.
        talk.has_begun |= comment.note.user != talk.first.note.user;
        let parent = THREAD.read(&comment.note.body).or(talk.has_begun.then_some(talk.first.note.id));
        let resolver = comment.resolver.as_ref().or(talk.first.resolver.as_ref());
        translated.push(match parent {
            Some(parent) => Comment { parent: Some(parent.to_string()), ..comment.note.to_comment(CommentKind::Reply) },
            None => Comment {
                commit: review.commit(),
                parent: Some(review.id.to_string()),
                anchor: Some(comment.anchor(review, is_forgejo)),
                thread: Some(Thread {
                    id: comment.note.id.to_string(),
                    resolved: resolver.is_some(),
                    resolved_by: resolver.map(|user| account(Some(user))),
                }),
                ..comment.note.to_comment(CommentKind::Inline)
            },
        });
    }
    translated
}

pub fn open(gitea: &Gitea, pull: &Pull, summary: &str, comments: &[InlineComment]) -> Result<()> {
    reviews::refuse_over_draft(gitea, &reviews::list(gitea, pull.number)?)?;
    let on_last_line = |InlineComment { path, lines, body }: &InlineComment| json!({"path": path, "new_position": lines.end, "body": LINES_ABOVE.add(body, lines.end - lines.start)});
    let comments: Vec<_> = comments.iter().map(on_last_line).collect();
    reviews::post(gitea, pull.number, &pull.head.commit, summary, &comments)
}

pub fn reply(gitea: &Gitea, pull: &Pull, replies: &[Reply]) -> Result<()> {
    for (sent, reply) in replies.iter().enumerate() {
        let url = gitea.url_of("pulls", pull.number, &["comments", &reply.thread_id, "replies"]);
        if gitea.client.write(Method::POST, &url, &signed(reply)).tolerate(NO_SUCH_ENDPOINT)?.is_none() {
            return reply_by_review(gitea, pull, &replies[sent..]);
        }
    }
    Ok(())
}

/// Named so even through the endpoint: the account that replies may be the one that opened the thread.
fn signed(reply: &Reply) -> Value {
    json!({"body": THREAD.add(&reply.body, &reply.thread_id)})
}

/// Comments on the same lines of the same commit, which Gitea's view of the diff shows as one thread.
fn reply_by_review(gitea: &Gitea, pull: &Pull, replies: &[Reply]) -> Result<()> {
    let reviews = reviews::list(gitea, pull.number)?;
    reviews::refuse_over_draft(gitea, &reviews)?;
    let is_forgejo = gitea.is_forgejo()?;
    let mut by_commit: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (review, first) in reviews::line_comments(gitea, pull.number, &reviews)? {
        let anchor = first.anchor(review, is_forgejo);
        let side = if anchor.on_old_side { "old_position" } else { "new_position" };
        for reply in replies.iter().filter(|reply| reply.thread_id == first.note.id.to_string()) {
            let mut comment = signed(reply);
            comment["path"] = anchor.path.as_str().into();
            comment[side] = anchor.original.map_or(first.position, |lines| lines.end - first.extra_lines_count).into();
            by_commit.entry(&review.commit_id).or_default().push(comment);
        }
    }
    by_commit.into_iter().try_for_each(|(commit, comments)| reviews::post(gitea, pull.number, commit, "", &comments))
}

/// Where the server cannot, threads stay open: the reply and the report say that they are done.
pub fn resolve(gitea: &Gitea, thread_ids: &[String]) -> Result<()> {
    for id in thread_ids {
        let url = gitea.url(&["pulls", "comments", id, "resolve"]);
        gitea.client.write(Method::POST, &url, &json!({})).tolerate(NO_SUCH_ENDPOINT)?;
    }
    Ok(())
}
