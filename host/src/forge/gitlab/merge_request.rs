//! Merge requests as GitLab gives them.

use serde::Deserialize;

use super::people::{User, account};
use super::pipelines::Pipeline;
use super::{GitLab, lock};
use crate::forge::PullSummary;
use crate::model::{Approval, Branch, Mergeability, Pull, PullState, UnmetRule};
use crate::{Error, Result};

#[derive(Deserialize)]
pub struct MergeRequest {
    iid: u64,
    web_url: String,
    title: String,
    author: Option<User>,
    state: String,
    #[serde(default)]
    draft: bool,
    #[serde(default)]
    labels: Vec<String>,
    /// Unset while GitLab prepares a new merge request.
    pub sha: Option<String>,
    source_branch: String,
    /// Unset once a fork is deleted.
    source_project_id: Option<u64>,
    target_branch: String,
    pub diff_refs: Option<DiffRefs>,
    /// Unset before GitLab 15.6.
    detailed_merge_status: Option<String>,
    has_conflicts: Option<bool>,
    pub head_pipeline: Option<Pipeline>,
}

#[derive(Deserialize)]
pub struct DiffRefs {
    pub base_sha: Option<String>,
    pub head_sha: Option<String>,
    /// The target branch's tip when the diff was made.
    pub start_sha: Option<String>,
}

/// The Free tier has no required approvals, and leaves these out.
#[derive(Default, Deserialize)]
pub struct Approvals {
    approvals_required: Option<u32>,
    approvals_left: Option<u32>,
}

impl GitLab {
    pub fn merge_request(&self, number: u64) -> Result<MergeRequest> {
        let missing = || format!("merge request !{number} was not found in {}", self.site.id());
        let request = self.client.get::<MergeRequest>(&self.merge_request_url(number, &[])?);
        let request = request.map_err(|fault| fault.if_not_found(missing))?;
        lock(&self.heads).extend(request.sha.clone().map(|head| (head, number)));
        Ok(request)
    }
}

impl MergeRequest {
    pub fn into_pull(self, gitlab: &GitLab, approvals: &Approvals) -> Result<Pull> {
        let (mergeability, approval) = (self.mergeability(gitlab.own_pipeline), self.approval(approvals));
        let unmet_rules = Vec::from_iter(self.detailed_merge_status.is_none().then(server_too_old));
        let head = self.sha.ok_or_else(|| {
            Error::outside(format!("merge request !{} has no commit yet", self.iid))
                .hint("Push its branch or, if it is new, run again in a moment")
        })?;
        let base = self.diff_refs.and_then(|refs| refs.start_sha);
        let base = base.map_or_else(|| gitlab.branch_tip(&self.target_branch), Ok)?;
        let target = gitlab.project()?;
        let source = self.source_project_id.map(|id| gitlab.find_project(&id.to_string())).transpose()?.flatten();
        Ok(Pull {
            number: self.iid,
            url: self.web_url,
            title: self.title,
            author: account(self.author.as_ref()),
            state: match self.state.as_str() {
                // It is locked while it is being merged.
                "opened" | "locked" => PullState::Open,
                "merged" => PullState::Merged,
                _ => PullState::Closed,
            },
            draft: self.draft,
            labels: self.labels,
            requested_reviewers: Vec::new(),
            head: Branch { name: self.source_branch, commit: head, repository: source.map(|it| it.repository()) },
            base: Branch { name: self.target_branch, commit: base, repository: Some(target.repository()) },
            from_fork: self.source_project_id != Some(target.id),
            mergeability,
            unmet_rules,
            approval,
        })
    }

    /// The status names only the first rule that is not met.
    fn mergeability(&self, own_pipeline: Option<u64>) -> Mergeability {
        let waits_for_us = self.head_pipeline.as_ref().is_some_and(|pipeline| Some(pipeline.id) == own_pipeline);
        match self.detailed_merge_status.as_deref().unwrap_or_default() {
            "mergeable" => Mergeability::Clean,
            "need_rebase" => Mergeability::Behind,
            "conflict" | "broken_status" => Mergeability::Conflict,
            "checking" | "unchecked" | "preparing" | "approvals_syncing" => Mergeability::Computing,
            _ if self.has_conflicts == Some(true) => Mergeability::Conflict,
            // That pipeline cannot end before we do, and its other jobs are among the checks.
            "ci_still_running" if waits_for_us => Mergeability::Clean,
            "ci_still_running" => Mergeability::Computing,
            _ if self.state == "locked" => Mergeability::Computing,
            _ => Mergeability::Blocked,
        }
    }

    fn approval(&self, approvals: &Approvals) -> Approval {
        if approvals.approvals_left > Some(0) || self.detailed_merge_status.as_deref() == Some("not_approved") {
            Approval::Missing
        } else if approvals.approvals_required > Some(0) {
            Approval::Given
        } else {
            Approval::NotRequired
        }
    }
}

fn server_too_old() -> UnmetRule {
    UnmetRule::new(
        "this GitLab is older than 15.6, and does not say whether the rules for merging are met",
        "upgrade GitLab, or check and merge it on its page",
    )
}

pub fn open(gitlab: &GitLab, from: Option<(&str, &str)>) -> Result<Vec<PullSummary>> {
    let mut url = gitlab.url(&["merge_requests"])?;
    let filter = from.map(|(_, branch)| ("source_branch", branch));
    url.query_pairs_mut().append_pair("state", "opened").extend_pairs(filter);
    let mut listed: Vec<MergeRequest> = gitlab.client.list(url)?;
    if let Some((path, branch)) = from {
        // Any fork may have a branch of the same name.
        let Some(source) = gitlab.find_project(path)? else { return Ok(Vec::new()) };
        listed.retain(|request| request.source_project_id == Some(source.id) && request.source_branch == branch);
    }
    let summary = |request: MergeRequest| PullSummary {
        number: request.iid,
        url: request.web_url,
        draft: request.draft,
        head_branch: request.source_branch,
    };
    Ok(listed.into_iter().map(summary).collect())
}
