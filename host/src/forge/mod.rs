//! The boundary with forges. An adapter only translates: it decides nothing.

mod actions;
mod bitbucket;
mod branch;
mod client;
mod connect;
mod contents;
mod diff;
mod gitea;
mod github;
mod gitlab;
mod memo;
mod remote;
mod reviewers;
mod site;
#[cfg(test)]
mod stub_server;

pub use actions::MAX_EVENT_BYTES;
pub use client::Patience;
pub use connect::{connect, open};
pub use github::graphql_documents;
pub use remote::remote_repository;
use secrecy::SecretString;

use crate::Result;
use crate::config::MergeMethod;
use crate::git::{Identity, NewCommit};
use crate::model::{Account, Branch, BranchRules, Check, Diagnostic, LineRange, Pull, Snapshot};

/// The most threads that are answered, or resolved, at one go.
const MAX_BATCH: usize = 10;

/// One repository on one forge.
///
/// Reads are retried and cached inside. A write is sent once: after an error the caller reads
/// again, and sends what is missing.
pub trait Forge: Send + Sync {
    /// Names the repository among all forges, as `host/owner/name`.
    fn id(&self) -> String;

    /// Without this, a rate limit of more than a few seconds is an error.
    fn wait_out_rate_limits(&self, patience: Patience);

    fn snapshot(&self, number: u64) -> Result<Snapshot>;

    fn checks(&self, commit: &str) -> Result<Vec<Check>>;

    /// False once [`Self::checks`] has had to leave out those that the token may not read.
    fn sees_all_checks(&self) -> bool {
        true
    }

    fn branch_rules(&self, branch: &str) -> Result<BranchRules>;

    /// A file of the default branch, or `None` if there is no such file.
    fn default_branch_file(&self, path: &str) -> Result<Option<Vec<u8>>>;

    /// Whether the account may push to the repository; `None` if our token may not ask.
    fn can_write(&self, account: &Account) -> Result<Option<bool>>;

    /// How many replies to give [`Self::reply`] at once. It falls after an error that fewer may avoid.
    fn batch_size(&self) -> usize {
        MAX_BATCH
    }

    fn reply(&self, pull: &Pull, replies: &[Reply]) -> Result<()>;

    fn resolve(&self, pull: &Pull, thread_ids: &[String]) -> Result<()>;

    fn post_comment(&self, pull: &Pull, body: &str) -> Result<()>;

    /// Opens a thread for each comment, on the head that `pull` names. After an error, some may be open.
    fn post_review(&self, pull: &Pull, summary: &str, comments: &[InlineComment]) -> Result<()>;

    fn edit_comment(&self, pull: &Pull, comment_id: &str, body: &str) -> Result<()>;

    /// Adds or removes a label. Where a forge has none, it does nothing.
    fn set_label(&self, pull: &Pull, name: &str, is_present: bool) -> Result<()>;

    /// An error if [`Self::merge`] cannot keep its promise here, and the user has not accepted that.
    fn permit_merging(&self) -> Result<()> {
        Ok(())
    }

    /// Merges exactly the head that `pull` names.
    fn merge(&self, pull: &Pull, method: MergeMethod, title: Option<&str>) -> Result<Merge>;

    /// Where the pull request's present head stands in a merge queue.
    fn queue_state(&self, _pull: &Pull) -> Result<QueueState> {
        Ok(QueueState::Absent)
    }

    /// The cheapest look that tells whether a pull request, its feedback or its checks have changed.
    fn pulse(&self, number: u64) -> Result<Pulse>;

    /// What a failed check says went wrong.
    fn check_report(&self, check: &Check) -> Result<CheckReport>;

    fn default_branch(&self) -> Result<Branch>;

    /// The open pull requests, or only those from one branch of one repository, given as `owner/name`.
    fn open_pulls(&self, from: Option<(&str, &str)>) -> Result<Vec<PullSummary>>;

    fn create_pull(&self, new: &NewPull) -> Result<()>;

    /// The name and address by which the forge knows a commit for our account's, if it tells.
    fn commit_identity(&self) -> Result<Option<Identity>> {
        Ok(None)
    }

    /// Whether a branch takes only signed commits, as far as our token may see.
    fn requires_signatures(&self, _branch: &str) -> Result<bool> {
        Ok(false)
    }

    /// Has the forge make and sign a commit, on no branch, and gives its id. `None` if it signs none for our account.
    fn create_signed_commit(&self, _commit: &NewCommit) -> Result<Option<String>> {
        Ok(None)
    }

    /// Only for a forge that takes reviewers in a request of their own, which a stopped `create_pull` may not have sent.
    fn request_reviewers(&self, _number: u64, _reviewers: &[String]) -> Option<Result<()>> {
        None
    }

    /// What a remote's URL would be now, if it leads to a repository here that was renamed or transferred.
    fn renamed_remote(&self, _url: &str) -> Result<Option<String>> {
        Ok(None)
    }

    /// The most characters that a comment may hold.
    fn body_limit(&self) -> usize;

    /// The ref that holds a pull request's head: its branch, or else a ref of the base repository.
    fn head_ref(&self, pull: &Pull) -> String;

    /// The `Authorization` value for git at this URL: `None` unless the URL is this forge's own.
    fn git_authorization(&self, url: &str) -> Option<SecretString>;
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Reply {
    pub thread_id: String,
    pub body: String,
}

/// A comment on lines of the head that the diff shows.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct InlineComment {
    pub path: String,
    pub lines: LineRange,
    pub body: String,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Merge {
    Done,
    /// It is in a merge queue, or the forge is still at it.
    Queued,
    /// The forge's reason: the head has moved, or a rule is not met.
    Refused(String),
    /// The forge cannot pin a merge, and took this commit, which was pushed in the last moment.
    Overtaken(String),
    /// Nothing was sent, and trying again would not help.
    NeedsPerson {
        cause: String,
        next_step: &'static str,
    },
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum QueueState {
    /// It is in no queue, or the forge does not tell.
    Absent,
    Waiting,
    /// It was taken out without being merged, for this reason.
    Removed(String),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Pulse {
    /// Equal digests mean that nothing has changed.
    pub digest: String,
    /// Such a look spends none of the rate limit while nothing changes.
    pub is_free: bool,
    /// The requests left, and when there will be more, if the forge says.
    pub quota: Option<(u64, jiff::Timestamp)>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct CheckReport {
    pub annotations: Vec<Diagnostic>,
    /// The job's log, or its end; empty if there is none to be had.
    pub log: String,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct PullSummary {
    pub number: u64,
    pub url: String,
    pub draft: bool,
    pub head_branch: String,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct NewPull {
    pub title: String,
    pub description: String,
    /// As `owner/name`.
    pub head_repository: String,
    pub head_branch: String,
    pub base_branch: String,
    pub reviewers: Vec<String>,
    /// Where the forge can do that by itself.
    pub delete_branch_on_merge: bool,
}

/// What the user's clone says about where it came from.
#[derive(Debug, Clone, Default)]
pub struct CloneInfo {
    pub remotes: Vec<Remote>,
    /// The branch that is checked out, if any.
    pub branch: Option<LocalBranch>,
    /// Why prmend cannot read this clone, if it cannot. Its remotes and its branch may then be unknown.
    pub unreadable: Option<crate::Error>,
}

#[derive(Debug, Clone)]
pub struct Remote {
    pub name: String,
    pub url: String,
}

#[derive(Debug, Clone)]
pub struct LocalBranch {
    pub name: String,
    /// The remote that it tracks, and the ref there, such as `refs/heads/topic` or `refs/pull/7/head`.
    pub upstream: Option<(String, String)>,
}
