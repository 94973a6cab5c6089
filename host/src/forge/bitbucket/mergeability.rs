//! Bitbucket's own verdict on merging: conflicts, merge checks and the merge queue.

use serde::Deserialize;
use serde_json::Value;

use super::pull::RawPull;
use super::{Bitbucket, checks};
use crate::forge::client::{Fault, FaultKind};
use crate::model::{Approval, Mergeability, UnmetRule};
use crate::{Error, Result};

const GIT: &str = "git_mergeability_check";
const QUEUE: &str = "merge_queue_check";
const STANDARD: &str = "standard_merge_check";

const SEE_PAGE: &str = "see the merge checks on the pull request's page";

#[derive(Debug, Deserialize)]
pub struct MergeChecks {
    values: Vec<MergeCheck>,
}

#[derive(Debug, Deserialize)]
struct MergeCheck {
    #[serde(rename = "type")]
    category: String,
    status: String,
    required: bool,
    blocking: bool,
    check: Option<Definition>,
    reason: Option<String>,
    message: Option<String>,
    queued: Option<bool>,
    /// The shapes of these two depend on the check's kind.
    #[serde(default)]
    requirement: Value,
    #[serde(default)]
    observed: Value,
}

/// A standard check has a kind, and a custom one has a name.
#[derive(Debug, Deserialize)]
struct Definition {
    kind: Option<String>,
    name: Option<String>,
}

/// What the checks hold against a merge.
pub struct Assessment {
    pub approval: Approval,
    pub unmet_rules: Vec<UnmetRule>,
    has_conflicts: bool,
    is_behind: bool,
    is_pending: bool,
    is_queued: bool,
}

impl MergeChecks {
    pub fn read(bitbucket: &Bitbucket, number: u64) -> Result<Self, Fault> {
        bitbucket.client.get(&bitbucket.pull_url(number, &["mergeability", "checks"]))
    }

    /// The inner error says why they cannot be had. That blocks a merge, and no other work.
    pub fn try_read(bitbucket: &Bitbucket, number: u64) -> Result<Result<Self>> {
        match Self::read(bitbucket, number) {
            Err(fault) if matches!(fault.kind, FaultKind::RateLimited(_)) => Err(fault.into()),
            answer => Ok(answer.map_err(Error::from)),
        }
    }

    /// Whether merges into the base go through a queue.
    pub fn has_queue(&self) -> bool {
        self.values.iter().any(|check| check.category == QUEUE)
    }
}

impl MergeCheck {
    /// The kind of a standard check, and the type of any other.
    fn kind(&self) -> &str {
        let kind = self.check.as_ref().and_then(|check| check.kind.as_deref());
        kind.filter(|_| self.category == STANDARD).unwrap_or(&self.category)
    }

    fn is_unmet(&self) -> bool {
        let has_passed = self.status == "PASSED" && !self.blocking;
        match self.category.as_str() {
            // It is about the token's account, and somebody else may do the merging.
            "current_user_permission_check" => false,
            // It runs only as part of the merge.
            "custom_on_merge_check" => self.blocking,
            GIT => !has_passed || self.reason.as_deref().is_some_and(|reason| reason != "clean"),
            // Only the Premium plan can mark one as required, but on any plan an administrator has asked for it.
            STANDARD => !has_passed,
            _ => !has_passed && (self.required || self.blocking),
        }
    }

    /// Whether it could pass once the one build that we run in has passed.
    fn may_wait_for_one_build(&self) -> bool {
        let wanted = self.requirement["minimum_successful_builds"].as_u64();
        let passed = self.observed["successful_build_count"].as_u64();
        match self.kind() {
            // Any other build in progress is among the head's checks.
            "in_progress_builds" => true,
            "minimum_successful_builds" => {
                wanted.zip(passed).is_some_and(|(wanted, passed)| wanted.saturating_sub(passed) == 1)
            }
            _ => false,
        }
    }

    fn to_rule(&self) -> UnmetRule {
        let name = self.check.as_ref().and_then(|check| check.name.clone());
        let name = name.unwrap_or_else(|| self.kind().replace('_', " "));
        let why = self.message.as_ref().or(self.reason.as_ref()).map(|why| format!(": {why}")).unwrap_or_default();
        let state = match self.status.as_str() {
            "FAILED" => "failed",
            "PENDING" => "is pending",
            _ => "has not passed",
        };
        UnmetRule::new(format!("the merge check \"{name}\" {state}{why}"), SEE_PAGE)
    }
}

impl Assessment {
    /// For a pull request that is closed, of which Bitbucket is not asked.
    pub fn empty() -> Self {
        Self {
            approval: Approval::NotRequired,
            unmet_rules: Vec::new(),
            has_conflicts: false,
            is_behind: false,
            is_pending: false,
            is_queued: false,
        }
    }

    pub fn read(bitbucket: &Bitbucket, pull: &RawPull, head: &str) -> Result<Self> {
        let mut assessment = Self::empty();
        let mut values = match MergeChecks::try_read(bitbucket, pull.id)? {
            Ok(checks) => checks.values,
            Err(Error { cause, hint, .. }) => {
                let detail = format!("the merge checks could not be read: {cause}");
                assessment.unmet_rules.push(UnmetRule::new(detail, hint.as_deref().unwrap_or(SEE_PAGE)));
                return Ok(assessment);
            }
        };
        if values.iter().any(|check| check.queued == Some(true)) {
            assessment.is_queued = true;
            assessment.unmet_rules.push(UnmetRule::new("it is in the merge queue", "wait for it"));
            return Ok(assessment);
        }
        if values.iter().all(|check| check.category != GIT) {
            assessment.unmet_rules.push(UnmetRule::new("Bitbucket did not check it for conflicts", SEE_PAGE));
        }
        let waits_for_build = |check: &MergeCheck| check.is_unmet() && check.may_wait_for_one_build();
        if values.iter().any(waits_for_build) && checks::has_own_step(bitbucket, head)? {
            values.retain(|check| !waits_for_build(check));
        }
        for check in &values {
            assessment.add(check, pull);
        }
        Ok(assessment)
    }

    fn add(&mut self, check: &MergeCheck, pull: &RawPull) {
        let is_approval = matches!(check.kind(), "minimum_approvals" | "minimum_default_reviewer_approvals");
        if !check.is_unmet() {
            if is_approval && self.approval == Approval::NotRequired {
                self.approval = Approval::Given;
            }
            return;
        }
        match check.kind() {
            _ if is_approval => self.approval = Approval::Missing,
            GIT if check.reason.as_deref() == Some("conflicts") => self.has_conflicts = true,
            "maximum_commits_behind" if check.status == "FAILED" => self.is_behind = true,
            // The pull request itself shows these two.
            "pullrequest_state_check" if pull.is_draft() => {}
            "no_changes_requested" if pull.has_changes_requested() => {}
            kind => {
                self.is_pending |= check.status == "PENDING" || kind == "in_progress_builds";
                self.unmet_rules.push(check.to_rule());
            }
        }
    }

    pub fn mergeability(&self) -> Mergeability {
        if self.is_queued {
            Mergeability::Queued
        } else if self.has_conflicts {
            Mergeability::Conflict
        } else if self.is_behind {
            Mergeability::Behind
        } else if self.is_pending {
            Mergeability::Computing
        } else if self.unmet_rules.is_empty() {
            Mergeability::Clean
        } else {
            Mergeability::Blocked
        }
    }
}
