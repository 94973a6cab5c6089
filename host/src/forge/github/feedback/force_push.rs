//! After a force-push, GitHub may show an earlier approval as one of the new head.

use jiff::Timestamp;
use serde::Deserialize;

use crate::model::{Comment, Verdict};

#[derive(Default, Deserialize)]
pub struct ForcePushes {
    nodes: Vec<Option<ForcePush>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ForcePush {
    created_at: Timestamp,
    after_commit: Option<Commit>,
}

#[derive(Deserialize)]
struct Commit {
    oid: String,
}

impl ForcePushes {
    /// An approval that is older than the push of its commit was of some other commit, and which is not known.
    pub fn correct(&self, review: &mut Comment) {
        let was_moved = |push: &ForcePush| {
            review.created_at <= Some(push.created_at)
                && push.after_commit.as_ref().map(|commit| &commit.oid) == review.commit.as_ref()
        };
        // A dismissed review may have been an approval.
        let may_move = matches!(review.verdict, Some(Verdict::Approved | Verdict::Dismissed));
        if may_move && self.nodes.iter().flatten().any(was_moved) {
            review.commit = None;
        }
    }
}
