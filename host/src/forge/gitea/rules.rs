//! A branch's protection, and what it holds against a pull request.

use std::collections::BTreeMap;

use globset::Glob;
use serde::Deserialize;

use super::pull::ApiPull;
use super::reviews::Review;
use super::{Gitea, UNAVAILABLE, checks};
use crate::Result;
use crate::forge::client::{FaultKind, Tolerate};
use crate::model::{Approval, BranchRules, Mergeability, Verdict};

/// What any reader may see.
#[derive(Default, Deserialize)]
pub struct Protection {
    required_approvals: usize,
    enable_status_check: bool,
    /// Names, or glob patterns.
    status_check_contexts: Option<Vec<String>>,
    /// Given only to administrators.
    #[serde(default)]
    effective_branch_protection_name: String,
    #[serde(skip)]
    details: Details,
}

/// What only administrators may see.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Details {
    block_on_outdated_branch: bool,
    ignore_stale_approvals: bool,
}

pub fn read(gitea: &Gitea, branch: &str) -> Result<Protection> {
    let found = gitea.client.get(&gitea.url(&["branches", branch])).tolerate(&[FaultKind::NotFound])?;
    let mut protection: Protection = found.unwrap_or_default();
    if !protection.effective_branch_protection_name.is_empty() {
        let mut url = gitea.url(&["branch_protections"]);
        // The name may be a pattern, and its slashes are part of it.
        url.path_segments_mut().iter_mut().for_each(|path| _ = path.push(&protection.effective_branch_protection_name));
        protection.details = gitea.client.get(&url).tolerate(UNAVAILABLE)?.unwrap_or_default();
    }
    Ok(protection)
}

fn is_pattern(context: &str) -> bool {
    context.contains(['*', '?', '[', '{', '\\'])
}

impl Protection {
    fn required(&self) -> impl Iterator<Item = &String> {
        self.status_check_contexts.iter().flatten().filter(|_| self.enable_status_check)
    }

    pub fn approval(&self, reviews: &[Review]) -> Approval {
        let verdicts = reviews.iter().filter(|review| review.verdict().is_some_and(|said| said != Verdict::Commented));
        let latest: BTreeMap<_, _> = verdicts.map(|review| (review.author().login, review)).collect();
        let counts = |review: &&Review| {
            review.verdict() == Some(Verdict::Approved)
                && review.official
                && !(review.stale && self.details.ignore_stale_approvals)
        };
        match self.required_approvals {
            0 => Approval::NotRequired,
            required if latest.into_values().filter(counts).count() >= required => Approval::Given,
            _ => Approval::Missing,
        }
    }

    pub fn mergeability(&self, gitea: &Gitea, pull: &ApiPull) -> Result<Mergeability> {
        Ok(match pull.mergeability() {
            Mergeability::Clean if self.details.block_on_outdated_branch && pull.is_behind() => Mergeability::Behind,
            Mergeability::Clean if self.has_unmatched_pattern(gitea, &pull.head.sha)? => Mergeability::Blocked,
            other => other,
        })
    }

    /// Each pattern asks for at least one check. Gitea skips one that it cannot read.
    fn has_unmatched_pattern(&self, gitea: &Gitea, commit: &str) -> Result<bool> {
        let patterns = self.required().filter(|context| is_pattern(context));
        let patterns: Vec<_> =
            patterns.filter_map(|pattern| Some(Glob::new(pattern).ok()?.compile_matcher())).collect();
        let checks = if patterns.is_empty() { Vec::new() } else { checks::read(gitea, commit)? };
        Ok(patterns.iter().any(|pattern| !checks.iter().any(|check| pattern.is_match(&check.name))))
    }
}

impl From<Protection> for BranchRules {
    fn from(protection: Protection) -> Self {
        let required_checks = protection.required().filter(|context| !is_pattern(context)).cloned().collect();
        Self { required_checks, ..Self::default() }
    }
}
