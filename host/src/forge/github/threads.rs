//! What only GraphQL tells: the state of threads, the review decision, and who we are.

use std::collections::HashMap;
use std::thread;

use serde::Deserialize;
use serde_json::json;

use super::GitHub;
use crate::feedback::github::{Actor, account};
use crate::forge::client::Fault;
use crate::model::{Account, Approval, Thread};
use crate::parallel::wait;

pub const QUERY: &str = include_str!("threads.graphql");

const PAGE_SIZE: usize = 100;
const MAX_ROUNDS: usize = 250;

pub struct Overview {
    pub viewer: Account,
    pub approval: Approval,
    /// How many reviews there were when the first threads were read, drafts included.
    pub review_count: usize,
    /// By the id of their first comment. Drafts are left out.
    pub threads: HashMap<String, Thread>,
}

#[derive(Deserialize)]
struct Data {
    viewer: Actor,
    repository: RepositoryNode,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct RepositoryNode {
    pull_request: PullNode,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct PullNode {
    review_decision: Option<String>,
    reviews: Count,
    review_threads: Page,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Count {
    total_count: usize,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Page {
    total_count: usize,
    page_info: PageInfo,
    nodes: Vec<Option<ThreadNode>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct PageInfo {
    has_next_page: bool,
    end_cursor: Option<String>,
    has_previous_page: bool,
    start_cursor: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ThreadNode {
    id: String,
    is_resolved: bool,
    resolved_by: Option<Actor>,
    comments: Comments,
}

#[derive(Deserialize)]
struct Comments {
    nodes: Vec<Option<CommentNode>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct CommentNode {
    full_database_id: Option<String>,
    state: String,
}

/// The variables that ask for a page from one end of the list.
type Direction = (&'static str, &'static str);
const FORWARD: Direction = ("first", "after");
const BACKWARD: Direction = ("last", "before");

pub fn read(github: &GitHub, number: u64) -> Result<Overview, Fault> {
    let ask = |(size, cursor_name): Direction, cursor: Option<String>| {
        let variables =
            json!({"owner": github.owner, "name": github.name, "number": number, size: PAGE_SIZE, cursor_name: cursor});
        github.client.query::<Data>(&github.server.graphql, QUERY, &variables)
    };
    let page = |direction, cursor| ask(direction, cursor).map(|data| data.repository.pull_request.review_threads);

    let Data { viewer, repository: RepositoryNode { pull_request: pull } } = ask(FORWARD, None)?;
    let approval = match pull.review_decision.as_deref() {
        None => Approval::NotRequired,
        Some("APPROVED") => Approval::Given,
        Some(_) => Approval::Missing,
    };

    // Each cursor comes from the page before it, so the one way to read pages side by side is from both ends.
    let (mut front, mut back, mut seen) = (pull.review_threads, None::<Page>, HashMap::new());
    for _ in 0..MAX_ROUNDS {
        let nodes = front.nodes.drain(..).chain(back.iter_mut().flat_map(|back| back.nodes.drain(..)));
        seen.extend(nodes.flatten().map(|node| (node.id.clone(), node)));
        let missing = front.total_count.saturating_sub(seen.len());
        if !front.page_info.has_next_page || missing == 0 {
            let threads = seen.into_values().filter_map(ThreadNode::into_entry).collect();
            let (viewer, review_count) = (account(Some(viewer)), pull.reviews.total_count);
            return Ok(Overview { viewer, approval, review_count, threads });
        }
        let back_info = back.map(|back| back.page_info);
        let from_back = missing > PAGE_SIZE && back_info.as_ref().is_none_or(|info| info.has_previous_page);
        (front, back) = thread::scope(|scope| {
            let back = from_back.then(|| scope.spawn(|| page(BACKWARD, back_info.and_then(|info| info.start_cursor))));
            Ok::<_, Fault>((page(FORWARD, front.page_info.end_cursor)?, back.map(wait).transpose()?))
        })?;
    }
    Err(github.client.unexpected(&github.server.graphql, "lists review threads without end"))
}

impl ThreadNode {
    fn into_entry(self) -> Option<(String, Thread)> {
        let first = self.comments.nodes.into_iter().next()?.filter(|first| first.state != "PENDING")?;
        let resolved_by = self.resolved_by.map(|actor| account(Some(actor)));
        Some((first.full_database_id?, Thread { id: self.id, resolved: self.is_resolved, resolved_by }))
    }
}
