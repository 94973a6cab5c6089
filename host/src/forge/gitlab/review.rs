//! Opens threads on the diff.

use serde_json::json;
use ureq::http::Method;

use super::GitLab;
use super::compare::FileDiff;
use super::quick_actions::disarm;
use crate::forge::InlineComment;
use crate::forge::diff::old_number;
use crate::model::Pull;
use crate::{Error, Result};

/// Older servers answer 500 to a request for larger pages of diffs.
const DIFFS_PER_PAGE: &str = "30";

/// Each hangs on the last of its lines. They go one by one, as publishing drafts would publish the user's own too.
pub fn post(gitlab: &GitLab, pull: &Pull, comments: &[InlineComment]) -> Result<()> {
    let mut diffs = gitlab.merge_request_url(pull.number, &["diffs"])?;
    diffs.query_pairs_mut().append_pair("per_page", DIFFS_PER_PAGE);
    // In this order, so that a push between the two is noticed.
    let files: Vec<FileDiff> = gitlab.client.list(diffs)?;
    let refs = gitlab.merge_request(pull.number)?.diff_refs;
    let refs = refs
        .filter(|refs| refs.head_sha.as_ref() == Some(&pull.head.commit))
        .ok_or_else(|| Error::outside(format!("the branch {} has moved", pull.head.name)).hint("Run again"))?;
    let url = gitlab.merge_request_url(pull.number, &["discussions"])?;
    comments.iter().try_for_each(|InlineComment { path, lines, body }| {
        let file = files.iter().find(|file| file.new_path == *path);
        let mut position = json!({
            "position_type": "text", "base_sha": refs.base_sha, "start_sha": refs.start_sha, "head_sha": refs.head_sha,
            "old_path": file.map_or(path, |file| &file.old_path), "new_path": path, "new_line": lines.end,
        });
        // GitLab knows a line that has not changed only by both its numbers.
        if let Some(line) = file.and_then(|file| old_number(&file.diff, lines.end)) {
            position["old_line"] = line.into();
        }
        Ok(gitlab.client.write(Method::POST, &url, &json!({"body": disarm(body), "position": position}))?)
    })
}
