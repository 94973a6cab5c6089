//! Mergeability checks and the merge queue.
//!
//! Source: "List pull request mergeability checks" and "Merge a pull request", in
//! <https://developer.atlassian.com/cloud/bitbucket/rest/api-group-pullrequests/>.

use serde_json::{Value, json};

use super::{Pull, REPOSITORY, State};

/// The strategies that a queue takes.
pub(super) const QUEUE_STRATEGIES: [&str; 3] = ["merge_commit", "squash", "rebase_merge"];

/// A required check, which blocks unless it has passed. `fields` are laid over it.
pub fn merge_check(category: &str, status: &str, fields: Value) -> Value {
    let mut check = json!({ "type": category, "status": status, "required": true, "blocking": status != "PASSED" });
    check.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    check
}

/// The check of one branch restriction.
pub fn standard_check(kind: &str, status: &str) -> Value {
    merge_check("standard_merge_check", status, json!({ "check": { "kind": kind } }))
}

impl State {
    pub fn remove_from_queue(&mut self, number: u64, reason: &'static str) {
        let pull = self.pull(number);
        pull.queued_with = None;
        pull.removed_because = Some(reason);
    }

    pub(super) fn has_conflicts(&self, pull: &Pull) -> bool {
        pull.source == REPOSITORY && self.origin.conflicts(&pull.base, pull.head())
    }
}

pub(super) fn checks(state: &State, pull: &Pull) -> Value {
    let status = |has_passed| if has_passed { "PASSED" } else { "FAILED" };
    let is_queued = pull.queued_with.is_some();
    let is_open = pull.state == "OPEN" && !pull.is_draft;
    let shown_state = if pull.is_draft { "DRAFT" } else { pull.state };
    let mut values =
        vec![merge_check("pullrequest_state_check", status(is_open && !is_queued), json!({ "state": shown_state }))];
    // Nothing else is evaluated for one that is queued.
    if !is_queued {
        let is_clean = !state.has_conflicts(pull);
        let reason = if is_clean { "clean" } else { "conflicts" };
        values.push(merge_check("current_user_permission_check", status(state.may_merge), json!({})));
        values.push(merge_check("git_mergeability_check", status(is_clean), json!({ "reason": reason })));
        values.extend(state.merge_checks.iter().cloned());
    }
    if state.has_merge_queue && is_open {
        values.push(merge_check("merge_queue_check", "PASSED", json!({ "queued": is_queued })));
    }
    json!({ "size": values.len(), "values": values })
}
