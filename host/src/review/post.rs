//! Leaves a review's findings on the pull request, each once.

use super::{Review, remark};
use crate::forge::InlineComment;
use crate::git::Head;
use crate::model::{Finding, LineRange, PullState, Snapshot};
use crate::plugin::Workspace;
use crate::pull::PullRequest;
use crate::{Error, Result, text};

/// Gives how many were new. A finding that cannot go on the diff goes in the conversation.
pub fn post(pull: &PullRequest, reviewed: &Snapshot, review: &Review) -> Result<usize> {
    if reviewed.pull.state != PullState::Open {
        return Err(Error::usage(format!("pull request {} is not open", pull.number)).hint("Leave out --post."));
    }
    pull.wait_out_rate_limits();
    // The model took its time, and another run may have posted meanwhile.
    let now = pull.snapshot()?;
    let new = review.unposted(pull, &now);
    // Some forges count an inline comment's lines in whatever the head is by now.
    let is_same_head = now.pull.head.commit == reviewed.pull.head.commit;
    let (mut inline, mut others) = (Vec::new(), Vec::new());
    for finding in &new {
        match on_diff(finding, &review.head).filter(|_| is_same_head) {
            Some(comment) => inline.push(comment),
            None => others.push(finding.clone()),
        }
    }
    let summary = format!(
        "<!-- prmend:review -->\nprmend's automatic review has {} on the diff.",
        text::count(inline.len(), "finding")
    );
    if !inline.is_empty()
        && let Err(error) = pull.forge.post_review(&reviewed.pull, &summary, &inline)
    {
        let missing = review.unposted(pull, &pull.snapshot()?);
        if missing.len() > others.len() {
            pull.events().warn(format!("the findings go in the conversation, as {}", error.cause));
        }
        others = missing;
    }
    others.iter().try_for_each(|finding| pull.forge.post_comment(&reviewed.pull, &remark::comment(finding)))?;
    Ok(new.len())
}

/// Forges take an inline comment only on lines that one hunk shows.
fn on_diff(finding: &Finding, head: &Head) -> Option<InlineComment> {
    let (path, lines) = (finding.path()?, finding.lines()?);
    let shows = |hunk: LineRange| hunk.start <= lines.start && lines.end <= hunk.end;
    let is_shown = head.diff(path).lines().filter_map(lines_of_hunk).any(shows);
    is_shown.then(|| InlineComment { path: path.into(), lines, body: remark::comment(finding) })
}

fn lines_of_hunk(header: &str) -> Option<LineRange> {
    let range = header.strip_prefix("@@ -")?.split_once(" +")?.1.split(' ').next()?;
    let (start, count) = range.split_once(',').unwrap_or((range, "1"));
    let (start, count): (u32, u32) = (start.parse().ok()?, count.parse().ok()?);
    Some(LineRange { start, end: start + count.checked_sub(1)? })
}
