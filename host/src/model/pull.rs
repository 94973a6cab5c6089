//! A pull request, and what stands between it and a merge.

use jiff::Timestamp;

use super::{Account, CheckState, Comment};

/// A pull request and everything said on it, read at one time.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Snapshot {
    pub pull: Pull,
    /// Inline comments, replies, reviews and conversation; each kind oldest first.
    pub comments: Vec<Comment>,
    /// Reactions to the pull request itself and, where the forge tells, to its conversation.
    pub reactions: Vec<Reaction>,
    /// The account that our token acts as.
    pub viewer: Account,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Pull {
    pub number: u64,
    pub url: String,
    pub title: String,
    pub author: Account,
    pub state: PullState,
    pub draft: bool,
    pub labels: Vec<String>,
    /// Those who were asked for a review and have yet to give it, where the forge tells.
    pub requested_reviewers: Vec<Account>,
    pub head: Branch,
    pub base: Branch,
    /// The head is in another repository, or in one that was deleted.
    pub from_fork: bool,
    pub mergeability: Mergeability,
    /// Why it is not clean, where the forge names its rules.
    pub unmet_rules: Vec<UnmetRule>,
    pub approval: Approval,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum PullState {
    Open,
    Closed,
    Merged,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Branch {
    pub name: String,
    pub commit: String,
    /// `None` once the repository is deleted.
    pub repository: Option<Repository>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Repository {
    /// As `owner/name`.
    pub path: String,
    pub clone_url: String,
}

/// The forge's own verdict on merging.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mergeability {
    Clean,
    /// It can be merged, but a check that no rule requires is pending or has failed.
    Unstable,
    Computing,
    Conflict,
    /// The base requires the branch to be current, and it is not.
    Behind,
    /// A rule of the base branch is not met.
    Blocked,
    /// It waits in a merge queue, and the forge says nothing else of it. A poll sees it leave.
    Queued,
}

/// A rule for merging that is not met, or that could not be read. Each one blocks.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct UnmetRule {
    pub detail: String,
    pub remedy: String,
}

impl UnmetRule {
    pub fn new(detail: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self { detail: detail.into(), remedy: remedy.into() }
    }
}

/// Where the approvals that the base branch requires stand.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Approval {
    NotRequired,
    Missing,
    Given,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Reaction {
    /// The id of the comment that it is on; `None` for the pull request itself.
    pub comment: Option<String>,
    pub author: Account,
    /// GitHub's REST name for it: `+1`, `eyes`, `confused` and so on.
    pub content: String,
    pub created_at: Option<Timestamp>,
}

/// The latest result of a check run, a commit status or a workflow that has yet to start any.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Check {
    /// What the forge needs to find its log and annotations; `None` if it has neither.
    pub id: Option<String>,
    pub name: String,
    pub state: CheckState,
    /// Its title and summary, or its description.
    pub text: String,
    /// Who reported it, where the forge tells.
    pub author: Option<Account>,
    pub url: Option<String>,
    pub started_at: Option<Timestamp>,
    pub updated_at: Option<Timestamp>,
    /// It is the CI job that this very process runs in.
    pub is_own_job: bool,
    pub origin: CheckOrigin,
}

/// What started or reported a check, as far as the forge tells.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum CheckOrigin {
    /// The project's own pipeline, or an account that reports for it.
    Project,
    /// An app, which may be CI or a reviewer.
    App,
    /// A job of a workflow that is named as a review, or that our token may not see.
    Unclear,
    /// A workflow of the project's that a review or a review comment started.
    Review,
    /// One of the forge's own services, such as a scan. If it ran as a workflow, this is that workflow's path.
    Service { workflow: Option<String> },
}

/// What the base branch's protection and rulesets ask for, as far as our token may see them.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct BranchRules {
    pub required_checks: Vec<String>,
    pub requires_resolved_threads: bool,
    pub update_restriction: UpdateRestriction,
}

/// A rule that lets only some accounts update the branch. The forge then calls every pull request blocked.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum UpdateRestriction {
    #[default]
    None,
    /// Our account is one of those, and the branch has no other rule that could hold up a merge.
    Lifted,
    /// Our account is not one of those.
    Binding,
    /// Our account is one of those, but "blocked" may also stand for another rule, which a merge would bypass.
    HidesOtherRules,
}

/// Whether the name of a check, a workflow or an app says that it reviews.
pub fn mentions_review(name: &str) -> bool {
    name.to_lowercase().replace("preview", "").contains("review")
}
