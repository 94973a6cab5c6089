//! Merging, which really moves the base, and the merge queue.

use serde_json::{Value, json};

use super::rest::{Answer, error, ok, pull};
use super::{Account, State};
use crate::doubles::http::Request;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Merged {
    /// `merge`, `squash` or `rebase`.
    pub method: String,
    /// The base's tip just after.
    pub commit: String,
}

pub(super) fn route(state: &mut State, caller: Account, path: &[&str], request: &Request) -> Answer {
    let ("PUT", ["pulls", number, "merge"]) = (request.method.as_str(), path) else {
        return super::logs::route(state, path, request);
    };
    let (number, input) = (pull(state, number)?.number, request.json());
    if !state.can_write(caller) {
        return Err(error(403, "Resource not accessible by integration"));
    } else if state.has_merge_queue {
        return Err(error(405, "Repository rule violations found\n\nChanges must be made through the merge queue"));
    }
    state.check_mergeable(number, &input["sha"]).map_err(|(status, message)| error(status, message))?;
    let commit = state.merge(number, input["merge_method"].as_str().unwrap_or("merge"), input["commit_title"].as_str());
    Ok(ok(json!({ "sha": commit, "merged": true, "message": "Pull Request successfully merged" })))
}

/// `enqueuePullRequest`. It stays in the queue until a test merges it.
pub(super) fn enqueue(state: &mut State, input: &Value) -> Result<Value, &'static str> {
    let number = state.pulls.keys().copied().find(|number| input["pullRequestId"] == format!("PR_{number}"));
    let number = number.filter(|_| state.has_merge_queue).ok_or("No merge queue found for this pull request")?;
    state.check_mergeable(number, &input["expectedHeadOid"]).map_err(|(_, message)| message)?;
    if std::mem::replace(&mut state.pull(number).is_queued, true) {
        return Err("Pull request is already in the queue");
    }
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

    fn check_mergeable(&self, number: u64, pinned: &Value) -> Result<(), (u16, &'static str)> {
        let pull = &self.pulls[&number];
        if !pinned.is_null() && *pinned != pull.head {
            Err((409, "Head branch was modified. Review and try the merge again."))
        } else if pull.is_draft || !["clean", "unstable"].contains(&self.merge_state(pull)) {
            Err((405, "Pull Request is not mergeable"))
        } else {
            Ok(())
        }
    }
}
