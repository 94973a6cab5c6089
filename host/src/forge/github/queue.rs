//! The merge queue.

use serde::Deserialize;
use serde_json::{Value, json};

use super::GitHub;
use super::checks::is_actions;
use crate::feedback::github::{Actor, account};
use crate::forge::client::Fault;
use crate::forge::{Merge, QueueState};
use crate::model::Pull;

/// A removal is of the present head only if nothing of the other kinds has happened since.
pub const QUERY: &str = "query Queue($owner: String!, $name: String!, $number: Int!) {
  viewer { login __typename }
  repository(owner: $owner, name: $name) {
    pullRequest(number: $number) {
      id isInMergeQueue isMergeQueueEnabled
      timelineItems(last: 1, itemTypes: [
        REMOVED_FROM_MERGE_QUEUE_EVENT, ADDED_TO_MERGE_QUEUE_EVENT,
        PULL_REQUEST_COMMIT, HEAD_REF_FORCE_PUSHED_EVENT, BASE_REF_CHANGED_EVENT
      ]) { nodes { __typename ... on RemovedFromMergeQueueEvent { reason } } }
    }
  }
}";

pub const ENQUEUE: &str = "mutation Enqueue($id: ID!, $head: GitObjectID!) {
  enqueuePullRequest(input: {pullRequestId: $id, expectedHeadOid: $head}) { mergeQueueEntry { id } }
}";

/// The queue of a pull request's base, as it concerns that pull request and our token.
pub struct Queue {
    pub exists: bool,
    pub state: QueueState,
    pull_id: String,
    has_job_token: bool,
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
    id: String,
    is_in_merge_queue: bool,
    is_merge_queue_enabled: bool,
    timeline_items: Timeline,
}

#[derive(Deserialize)]
struct Timeline {
    nodes: Vec<Option<Event>>,
}

#[derive(Deserialize)]
#[serde(tag = "__typename")]
enum Event {
    #[serde(rename = "RemovedFromMergeQueueEvent")]
    Removed { reason: Option<String> },
    #[serde(other)]
    Other,
}

impl Queue {
    pub fn read(github: &GitHub, number: u64) -> Result<Self, Fault> {
        let variables = json!({"owner": github.owner, "name": github.name, "number": number});
        let Data { viewer, repository } = github.client.query(&github.server.graphql, QUERY, &variables)?;
        let mut pull = repository.pull_request;
        let state = match pull.timeline_items.nodes.pop().flatten() {
            _ if pull.is_in_merge_queue => QueueState::Waiting,
            Some(Event::Removed { reason }) if pull.is_merge_queue_enabled => after_removal(reason),
            _ => QueueState::Absent,
        };
        let has_job_token = is_actions(&account(Some(viewer)));
        Ok(Self { exists: pull.is_merge_queue_enabled, state, pull_id: pull.id, has_job_token })
    }

    /// How a merge ends without any request, if it does.
    pub fn outcome(&self) -> Option<Merge> {
        if self.state == QueueState::Waiting {
            return Some(Merge::Queued);
        }
        (self.exists && self.has_job_token).then(|| Merge::NeedsPerson {
            cause: "the job's own token starts no checks in a merge queue, so its entry would hold up all others"
                .into(),
            next_step: "add it to the queue yourself, and give prmend an app's or a person's token",
        })
    }

    pub fn add(&self, github: &GitHub, pull: &Pull) -> Result<(), Fault> {
        let variables = json!({"id": self.pull_id, "head": pull.head.commit});
        github.client.execute::<Value>(&github.server.graphql, ENQUEUE, &variables).map(drop)
    }
}

/// The queue also removes what it merges, which may show before the merge does.
fn after_removal(reason: Option<String>) -> QueueState {
    match reason.map(|reason| reason.to_lowercase().replace('_', " ")) {
        Some(reason) if matches!(&*reason, "merged" | "merge" | "already merged") => QueueState::Waiting,
        Some(reason) => QueueState::Removed(reason),
        None => QueueState::Removed("no reason given".into()),
    }
}
