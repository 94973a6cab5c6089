//! Merging, which really moves the base, and the merge queue.

use serde_json::{Value, json};

use super::pull::Event;
use super::rest::{Answer, error, not_found, ok, pull};
use super::{Account, State};
use crate::doubles::http::{Request, Response};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Merged {
    /// `merge`, `squash` or `rebase`.
    pub method: String,
    /// The base's tip just after.
    pub commit: String,
}

pub(super) fn route(state: &mut State, caller: Account, path: &[&str], request: &Request) -> Answer {
    match (request.method.as_str(), path) {
        ("PUT", ["pulls", _, "merge" | "merge-async"]) if !state.can_write(caller) => {
            Err(error(403, "Resource not accessible by integration"))
        }
        ("PUT", ["pulls", number, "merge"]) => directly(state, pull(state, number)?.number, &request.json()),
        ("PUT", ["pulls", number, "merge-async"]) => {
            Ok(in_background(state, pull(state, number)?.number, &request.json()))
        }
        ("GET", ["pulls", _, "merge-async", uuid]) => {
            let result = uuid.parse().ok().and_then(|place: usize| state.background_merges.get(place));
            Ok(ok(result.ok_or_else(not_found)?.clone()))
        }
        _ => super::logs::route(state, path, request),
    }
}

fn directly(state: &mut State, number: u64, input: &Value) -> Answer {
    // This route refuses even the bottom of a stack: chdsbd/kodiak#923.
    if state.pull(number).stack_base.is_some() {
        return Err(error(403, "Merging stacked PRs via this endpoint is not supported"));
    }
    // An account that may bypass the queue does so without being asked: akuity/kargo#5405.
    if state.has_merge_queue && !state.may_bypass {
        return Err(error(405, "Repository rule violations found\n\nChanges must be made through the merge queue"));
    }
    state.check_mergeable(number, &input["sha"]).map_err(|(status, message)| error(status, message))?;
    let commit = state.merge(number, input["merge_method"].as_str().unwrap_or("merge"), input["commit_title"].as_str());
    Ok(ok(json!({ "sha": commit, "merged": true, "message": "Pull Request successfully merged" })))
}

/// As GitHub's OpenAPI describes `merge-async`: it answers "pending", and the rules are heard of only in the result.
fn in_background(state: &mut State, number: u64, input: &Value) -> Response {
    let method = input["merge_method"].as_str();
    let result = match state.check_mergeable(number, &input["sha"]) {
        Err((_, message)) => json!({ "status": "failed", "details": { "message": message } }),
        Ok(()) if state.has_merge_queue => {
            state.add_to_queue(number);
            json!({ "status": "enqueued", "details": { "message": "Added to the merge queue." } })
        }
        Ok(()) => {
            let commit = state.merge(number, method.unwrap_or("merge"), input["commit_title"].as_str());
            json!({ "status": "merged", "details": { "message": "Merged.", "sha": commit } })
        }
    };
    let details = json!({
        "message": "The merge is pending.", "uuid": state.background_merges.len().to_string(),
        "merge_method": method.unwrap_or("default"), "merge_action": "default",
        "expected_head_sha": state.pull(number).head,
    });
    state.background_merges.push(result);
    Response::json(202, &json!({ "status": "pending", "details": details }))
}

/// `enqueuePullRequest`. It stays in the queue until a test merges or evicts it.
pub(super) fn enqueue(state: &mut State, input: &Value) -> Result<Value, &'static str> {
    let number = state.pulls.keys().copied().find(|number| input["pullRequestId"] == format!("PR_{number}"));
    let number = number.filter(|_| state.has_merge_queue).ok_or("No merge queue found for this pull request")?;
    state.check_mergeable(number, &input["expectedHeadOid"]).map_err(|(_, message)| message)?;
    // The queue's own mutation is refused for a stack: navikt/copilot#659.
    if state.pull(number).stack_base.is_some() {
        return Err("This pull request is part of a stack");
    } else if state.pull(number).is_queued {
        return Err("Pull request is already in the queue");
    }
    state.add_to_queue(number);
    Ok(json!({ "__typename": "MergeQueueEntry", "id": format!("MQE_{number}") }))
}

impl State {
    /// Merges as the button does, and gives the base's new tip.
    pub fn merge(&mut self, number: u64, method: &str, title: Option<&str>) -> String {
        let pull = self.pull(number).clone();
        let message = title.map_or_else(|| format!("{} (#{number})", pull.title), String::from);
        let commit = self.origin.merge(&pull.base, &pull.head, method, &message);
        let pull = self.pull(number);
        (pull.is_open, pull.is_queued) = (false, false);
        pull.merged = Some(Merged { method: method.into(), commit: commit.clone() });
        commit
    }

    /// REST shows nothing of this, and still calls it `clean`: netresearch/git-workflow-skill#134.
    pub fn add_to_queue(&mut self, number: u64) {
        let pull = self.pull(number);
        pull.is_queued = true;
        pull.timeline.push(Event::Queued);
    }

    /// A merge is a removal too, with the reason `merged`: objectstack-ai/objectstack#19343.
    pub fn remove_from_queue(&mut self, number: u64, reason: &'static str) {
        let pull = self.pull(number);
        pull.is_queued = false;
        pull.timeline.push(Event::RemovedFromQueue { reason });
    }

    fn check_mergeable(&self, number: u64, pinned: &Value) -> Result<(), (u16, &'static str)> {
        let pull = &self.pulls[&number];
        let merge_state = self.merge_state(pull);
        let is_bypassed = self.may_bypass && merge_state == "blocked";
        if !pinned.is_null() && *pinned != pull.head {
            Err((409, "Head branch was modified. Review and try the merge again."))
        } else if pull.is_draft || !(is_bypassed || ["clean", "unstable"].contains(&merge_state)) {
            Err((405, "Pull Request is not mergeable"))
        } else {
            Ok(())
        }
    }
}
