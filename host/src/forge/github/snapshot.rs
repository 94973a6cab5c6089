//! Reads a pull request and all that was said on it, every list at once.

use std::collections::HashSet;
use std::thread;

use jiff::Timestamp;
use serde::Deserialize;

use super::GitHub;
use super::pull::RestPull;
use super::threads::{self, Overview};
use crate::Result;
use crate::feedback::github::{Actor, Node, account};
use crate::feedback::merge;
use crate::forge::Forge;
use crate::forge::client::Fault;
use crate::model::{Comment, CommentKind, Reaction, Snapshot};
use crate::parallel::wait;

#[derive(Deserialize)]
struct RestReaction {
    user: Option<Actor>,
    content: String,
    created_at: Option<Timestamp>,
}

pub fn read(github: &GitHub, number: u64) -> Result<Snapshot> {
    let id = &number.to_string();
    let list = |under, what| github.client.list::<Node>(github.url(&[under, id, what]));
    let (pull, on_diff, reviews, conversation, reactions) = thread::scope(|scope| {
        let on_diff = scope.spawn(|| read_threads(github, number));
        let reviews = scope.spawn(|| list("pulls", "reviews"));
        let conversation = scope.spawn(|| list("issues", "comments"));
        let reactions = scope.spawn(|| github.client.list::<RestReaction>(github.url(&["issues", id, "reactions"])));
        let pull = github.client.get::<RestPull>(&github.url(&["pulls", id]));
        (pull, wait(on_diff), wait(reviews), wait(conversation), wait(reactions))
    });
    let missing = || format!("pull request #{number} was not found in {}", github.id());
    let pull = pull.map_err(|fault| fault.if_not_found(missing))?;
    let (reviews, conversation, reactions) = (reviews?, conversation?, reactions?);

    let (mut inline, mut overview) = on_diff?;
    // A review that lands between the requests could show as finished with its comments missing.
    let listed: HashSet<_> = inline.iter().filter_map(Node::best_id).collect();
    if reviews.len() > overview.review_count || overview.threads.keys().any(|first| !listed.contains(first)) {
        (inline, overview) = read_threads(github, number)?;
    }

    let drafts: Vec<_> = reviews.iter().filter(|review| review.is_draft()).filter_map(Node::best_id).collect();
    inline.retain(|comment| comment.review_id().is_none_or(|review| !drafts.contains(&review)));
    let mut inline = translate(inline, CommentKind::Inline);
    for first in inline.iter_mut().filter(|comment| comment.kind == CommentKind::Inline) {
        first.thread = overview.threads.get(&first.id).cloned();
    }
    let reaction = |seen: RestReaction| Reaction {
        author: account(seen.user),
        content: seen.content,
        created_at: seen.created_at,
    };
    Ok(Snapshot {
        pull: pull.into_pull(overview.approval),
        // Pages overlap when a list changes while it is read.
        comments: merge(vec![
            inline,
            translate(reviews, CommentKind::Review),
            translate(conversation, CommentKind::Conversation),
        ]),
        reactions: reactions.into_iter().map(reaction).collect(),
        viewer: overview.viewer,
    })
}

fn read_threads(github: &GitHub, number: u64) -> Result<(Vec<Node>, Overview), Fault> {
    thread::scope(|scope| {
        let overview = scope.spawn(|| threads::read(github, number));
        let comments = github.client.list(github.url(&["pulls", &number.to_string(), "comments"]))?;
        Ok((comments, wait(overview)?))
    })
}

fn translate(nodes: Vec<Node>, kind: CommentKind) -> Vec<Comment> {
    nodes.into_iter().filter_map(|node| node.into_comment(kind)).collect()
}
