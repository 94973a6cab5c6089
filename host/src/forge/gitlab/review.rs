//! Opens threads on the diff.

use serde::Deserialize;
use serde_json::json;
use ureq::http::Method;

use super::GitLab;
use super::quick_actions::disarm;
use crate::forge::InlineComment;
use crate::model::Pull;
use crate::{Error, Result};

#[derive(Deserialize)]
struct FileDiff {
    old_path: String,
    new_path: String,
    /// Empty if it is too large.
    #[serde(default)]
    diff: String,
}

/// Each hangs on the last of its lines. They go one by one, as publishing drafts would publish the user's own too.
pub fn post(gitlab: &GitLab, pull: &Pull, comments: &[InlineComment]) -> Result<()> {
    // In this order, so that a push between the two is noticed.
    let files: Vec<FileDiff> = gitlab.client.list(gitlab.merge_request_url(pull.number, &["diffs"])?)?;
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

/// The number that a line had before the diff; `None` if the diff adds it.
fn old_number(diff: &str, line: u32) -> Option<u64> {
    let (line, mut old, mut new) = (u64::from(line), 1, 1);
    for text in diff.lines() {
        if let Some(header) = text.strip_prefix("@@ -") {
            let start = |range: &str| range.split([',', ' ']).next()?.parse::<u32>().ok().map(u64::from);
            let next = (start(header)?, start(header.split_once(" +")?.1)?);
            if next.1 > line {
                break;
            }
            (old, new) = next;
        } else if text.starts_with('-') {
            old += 1;
        } else if new == line && !text.starts_with('\\') {
            return (!text.starts_with('+')).then_some(old);
        } else {
            old += u64::from(text.starts_with(' '));
            new += u64::from(text.starts_with([' ', '+']));
        }
    }
    (old + line).checked_sub(new)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_line_that_was_there_has_an_old_number() {
        let diff = "@@ -2,3 +2,4 @@ a +b\n a\n-b\n+c\n+d\n e\n@@ -7,2 +8,1 @@\n-f\n g\n\\ No newline at end of file\n";
        let numbers = [1, 2, 3, 4, 5, 6, 8].map(|line| old_number(diff, line));
        assert_eq!(numbers, [Some(1), Some(2), None, None, Some(4), Some(5), Some(8)]);
    }
}
