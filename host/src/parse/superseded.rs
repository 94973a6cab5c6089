//! Ends the request to read a review, once its bot has reviewed a newer head.

use super::BotState;
use super::state::head_seen_at;
use crate::model::{Check, Comment, Finding, Outcome, Snapshot, same_commit, short_commit};

/// An inline comment is left alone, as it has a thread to resolve.
pub fn end_superseded(findings: &mut [Finding], snapshot: &Snapshot, checks: &[Check], bots: &[BotState]) {
    let head = &snapshot.pull.head.commit;
    for finding in findings.iter_mut().filter(|finding| finding.unread.is_some() && finding.outcome.remains()) {
        let source = &finding.sources[0];
        let has_reviewed = bots.iter().any(|state| state.bot == source.bot && state.has_reviewed(head));
        let comment = snapshot.comments.iter().find(|comment| comment.id == source.comment_id);
        if has_reviewed && !source.is_inline && comment.is_some_and(|comment| predates_head(comment, snapshot, checks))
        {
            finding.settle(Outcome::Addressed, format!("its bot has since reviewed {}", short_commit(head)));
        }
    }
}

fn predates_head(comment: &Comment, snapshot: &Snapshot, checks: &[Check]) -> bool {
    let head = &snapshot.pull.head.commit;
    if let Some(commit) = &comment.commit {
        return !same_commit(commit, head);
    }
    let Some(seen_at) = head_seen_at(checks) else { return false };
    let is_earlier = |time: Option<_>| time.is_some_and(|time| time < seen_at);
    // Checks that started late, or were run again, say nothing of when the head was pushed.
    let checks_were_late =
        snapshot.comments.iter().any(|other| other.commit.as_ref() == Some(head) && is_earlier(other.created_at));
    is_earlier(comment.updated_at.or(comment.created_at))
        && !checks_were_late
        && !comment.body.contains(short_commit(head))
}
