//! What changed between two heads of a merge request.

use std::sync::Arc;

use serde::Deserialize;

use super::{GitLab, UNAVAILABLE};
use crate::Result;
use crate::forge::client::{FaultKind, Tolerate};
use crate::forge::diff::old_number;
use crate::model::LineRange;

#[derive(Deserialize)]
pub struct Comparison {
    diffs: Vec<FileDiff>,
    /// Some files are left out.
    compare_timeout: bool,
}

#[derive(Deserialize)]
pub struct FileDiff {
    pub old_path: String,
    pub new_path: String,
    /// Empty if it is too large.
    #[serde(default)]
    pub diff: String,
}

impl Comparison {
    /// `None` once a commit is gone, or if it is too large, as across a rebase it can be.
    pub fn read(gitlab: &GitLab, old: &str, new: &str) -> Result<Option<Arc<Self>>> {
        gitlab.comparisons.get_or_ask((old.into(), new.into()), || {
            let mut url = gitlab.url(&["repository", "compare"])?;
            url.query_pairs_mut().extend_pairs([("from", old), ("to", new), ("straight", "true")]);
            let comparison = gitlab.client.get(&url).tolerate(&[FaultKind::Passing, FaultKind::Other]);
            Ok(comparison.tolerate(UNAVAILABLE)?.flatten().map(Arc::new))
        })
    }

    /// Whether a note that hangs on `line` and replaces `lines` of the new head cannot have meant others in the old.
    pub fn agrees_on(&self, path: &str, line: u32, lines: LineRange) -> bool {
        let Some(FileDiff { diff, .. }) = self.diffs.iter().find(|file| file.new_path == path) else {
            return !self.compare_timeout;
        };
        // No note is moved to a line that is new.
        let Some(was) = old_number(diff, line) else { return true };
        let is_beside =
            |other| old_number(diff, other).is_some_and(|old| old + u64::from(line) == was + u64::from(other));
        !diff.is_empty() && (lines.start..=lines.end).all(is_beside)
    }
}
