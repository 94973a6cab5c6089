//! All that was said on a pull request. Each GraphQL request brings a page of every list that has more.

mod force_push;
mod list;
mod thread;

use std::sync::atomic::Ordering;

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::json;
pub use thread::REPLIES;

use self::force_push::ForcePushes;
use self::list::{List, MAX_PAGES};
use self::thread::ThreadNode;
use super::GitHub;
use crate::feedback::github::{Actor, Node, account};
use crate::feedback::merge;
use crate::forge::client::{Fault, FaultKind};
use crate::model::{Account, Approval, Comment, CommentKind, Reaction};

pub const LISTS: &str = concat!(include_str!("lists.graphql"), include_str!("fragments.graphql"));
/// The most that GitHub allows.
const PAGE: usize = 100;
/// GitHub gives up on a query that is too much work, which depends on what the comments hold.
const LIGHT_PAGE: usize = 20;

pub struct Feedback {
    pub viewer: Account,
    pub approval: Approval,
    pub comments: Vec<Comment>,
    pub reactions: Vec<Reaction>,
    /// A review landed between two pages, and could show as finished with its comments missing.
    is_torn: bool,
}

#[derive(Deserialize)]
struct Data {
    viewer: Actor,
    repository: RepositoryNode,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct RepositoryNode {
    pull_request: Pages,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Pages {
    review_decision: Option<String>,
    #[serde(default)]
    force_pushes: ForcePushes,
    reviews: Option<List<Node>>,
    conversation: Option<List<ConversationNode>>,
    reactions: Option<List<ReactionNode>>,
    threads: Option<List<ThreadNode>>,
    last_threads: Option<List<ThreadNode>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ReactionNode {
    user: Option<Actor>,
    content: String,
    created_at: Option<Timestamp>,
}

#[derive(Deserialize)]
struct ConversationNode {
    #[serde(flatten)]
    comment: Node,
    reactions: Option<LatestReactions>,
}

#[derive(Deserialize)]
struct LatestReactions {
    nodes: Vec<Option<ReactionNode>>,
}

pub fn read(github: &GitHub, number: u64) -> Result<Feedback, Fault> {
    let feedback = read_once(github, number)?;
    if feedback.is_torn { read_once(github, number) } else { Ok(feedback) }
}

fn read_once(github: &GitHub, number: u64) -> Result<Feedback, Fault> {
    let (mut reviews, mut conversation, mut reactions) = (List::unread(), List::unread(), List::unread());
    // Each cursor comes from the page before it, so the one way to get two pages at once is from both ends.
    let (mut threads, mut last_threads) = (List::unread(), List::unread());
    let mut reviews_at_first = None;
    // Unknown until the first page has come.
    let mut threads_left = None;
    for _ in 0..MAX_PAGES {
        let size = if github.needs_light_pages.load(Ordering::Relaxed) { LIGHT_PAGE } else { PAGE };
        let variables = json!({
            "owner": github.owner, "name": github.name, "number": number, "size": size,
            "reviews": reviews.next.has_more, "reviewsCursor": reviews.next.cursor,
            "conversation": conversation.next.has_more, "conversationCursor": conversation.next.cursor,
            "reactions": reactions.next.has_more, "reactionsCursor": reactions.next.cursor,
            "threads": threads_left != Some(0), "threadsCursor": threads.next.cursor,
            "lastThreads": threads_left > Some(size) && last_threads.next.has_more,
            "lastThreadsCursor": last_threads.next.cursor,
        });
        let answer = match size {
            PAGE => github.client.large_query(&github.server.graphql, LISTS, &variables),
            _ => github.client.query(&github.server.graphql, LISTS, &variables),
        };
        let Data { viewer, repository } = match answer {
            Err(Fault { kind: FaultKind::TooHeavy | FaultKind::Passing | FaultKind::Other, .. }) if size == PAGE => {
                github.needs_light_pages.store(true, Ordering::Relaxed);
                continue;
            }
            answer => answer?,
        };
        let pages = repository.pull_request;
        reviews.add(pages.reviews);
        conversation.add(pages.conversation);
        reactions.add(pages.reactions);
        threads.add(pages.threads);
        last_threads.add(pages.last_threads);
        let reviews_at_first = *reviews_at_first.get_or_insert(reviews.total_count);
        let unseen = threads.total_count.saturating_sub(threads.nodes.len() + last_threads.nodes.len());
        threads_left = Some(if threads.next.has_more { unseen } else { 0 });
        if threads_left > Some(0) || reviews.next.has_more || conversation.next.has_more || reactions.next.has_more {
            continue;
        }

        let is_torn = reviews.total_count > reviews_at_first;
        let mut inline = Vec::new();
        for thread in threads.into_items().chain(last_threads.into_items()) {
            inline.extend(thread.into_comments(github)?);
        }
        inline.sort_by_cached_key(|comment| comment.id.parse::<u64>().ok());
        let mut reviews: Vec<_> =
            reviews.into_items().filter_map(|node| node.into_comment(CommentKind::Review)).collect();
        reviews.iter_mut().for_each(|review| pages.force_pushes.correct(review));
        let mut reactions = reactions.into_items().map(Reaction::from).collect();
        let conversation = conversation.into_items().filter_map(|node| node.into_comment(&mut reactions)).collect();
        return Ok(Feedback {
            viewer: account(Some(viewer)),
            approval: approval(pages.review_decision.as_deref()),
            // The pages from the two ends may overlap.
            comments: merge(vec![inline, reviews, conversation]),
            reactions,
            is_torn,
        });
    }
    Err(github.client.unexpected(&github.server.graphql, "lists comments without end"))
}

fn approval(review_decision: Option<&str>) -> Approval {
    match review_decision {
        None => Approval::NotRequired,
        Some("APPROVED") => Approval::Given,
        Some(_) => Approval::Missing,
    }
}

impl ConversationNode {
    /// Adds the comment's reactions to `reactions`.
    fn into_comment(self, reactions: &mut Vec<Reaction>) -> Option<Comment> {
        let comment = self.comment.into_comment(CommentKind::Conversation)?;
        let nodes = self.reactions.into_iter().flat_map(|latest| latest.nodes).flatten();
        reactions.extend(nodes.map(|node| Reaction { comment: Some(comment.id.clone()), ..node.into() }));
        Some(comment)
    }
}

impl From<ReactionNode> for Reaction {
    fn from(ReactionNode { user, content, created_at }: ReactionNode) -> Self {
        let content = match content.as_str() {
            "THUMBS_UP" => "+1".into(),
            "THUMBS_DOWN" => "-1".into(),
            other => other.to_lowercase(),
        };
        Self { comment: None, author: account(user), content, created_at }
    }
}
