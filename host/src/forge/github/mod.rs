//! GitHub and GitHub Enterprise Server.

mod access;
mod app;
mod checks;
mod commits;
mod feedback;
mod find;
mod locate;
mod merge;
mod pace;
mod pull;
mod pulls;
mod pulse;
mod queue;
mod renamed;
mod rules;
mod server;
#[cfg(test)]
mod tests;
mod token;
mod write;

use std::sync::atomic::AtomicBool;

use secrecy::SecretString;
use serde::Deserialize;
use serde_json::json;
use ureq::http::Method;
use url::Url;

use self::checks::OwnJob;
use self::feedback::Feedback;
use self::pull::RestPull;
use self::server::Server;
use super::client::{Client, FaultKind, Tolerate, UNAVAILABLE};
use super::memo::Memo;
use super::{CheckReport, Forge, InlineComment, Merge, NewPull, PullSummary, Pulse, QueueState, Reply, contents};
use crate::config::MergeMethod;
use crate::git::{Identity, NewCommit};
use crate::model::{Account, Branch, BranchRules, Check, Pull, Snapshot};
use crate::{Result, parallel};

const BODY_LIMIT: usize = 65_536;

pub struct GitHub {
    client: Client,
    server: Server,
    owner: String,
    name: String,
    git_authorization: Box<dyn Fn() -> Option<SecretString> + Send + Sync>,
    own_job: Option<OwnJob>,
    check_runs: access::Access,
    reactions: access::Access,
    /// What [`Forge::can_write`] said of each login.
    writers: Memo<String, Option<bool>>,
    /// GitHub has given up on a query for full pages of feedback.
    needs_light_pages: AtomicBool,
    batches: write::Batches,
}

/// Every GraphQL document that prmend sends to GitHub, for checking against its schema.
pub fn graphql_documents() -> Vec<String> {
    vec![
        queue::QUERY.into(),
        queue::ENQUEUE.into(),
        commits::SIGNATURES.into(),
        commits::VIEWER.into(),
        feedback::LISTS.into(),
        feedback::REPLIES.into(),
        rules::QUERY.into(),
        write::PENDING_REVIEWS.into(),
        write::REPLY.document(2),
        write::RESOLVE.document(2),
    ]
}

impl GitHub {
    /// A REST URL under this repository.
    fn url(&self, parts: &[&str]) -> Url {
        self.client.url(["repos", &self.owner, &self.name].into_iter().chain(parts.iter().copied()))
    }

    fn ask_whether_writer(&self, login: &str) -> Result<Option<bool>> {
        #[derive(Deserialize)]
        struct Access {
            permission: String,
        }
        let access = self.client.get::<Access>(&self.url(&["collaborators", login, "permission"]));
        let access = access.tolerate(&[FaultKind::NotFound]).tolerate(&[FaultKind::Forbidden])?;
        Ok(access
            .map(|found| found.is_some_and(|access| matches!(&*access.permission, "admin" | "maintain" | "write"))))
    }
}

impl Forge for GitHub {
    fn id(&self) -> String {
        format!("{}/{}/{}", self.server.host(), self.owner, self.name).to_lowercase()
    }

    fn snapshot(&self, number: u64) -> Result<Snapshot> {
        let (pull, feedback) = parallel::both(|| RestPull::read(self, number), || feedback::read(self, number));
        let (pull, Feedback { viewer, approval, comments, reactions, .. }) = (pull?, feedback?);
        Ok(Snapshot { pull: pull.into_pull(approval), comments, reactions, viewer })
    }

    fn checks(&self, commit: &str) -> Result<Vec<Check>> {
        checks::read(self, commit)
    }

    fn sees_all_checks(&self) -> bool {
        !self.check_runs.is_denied()
    }

    fn branch_rules(&self, branch: &str) -> Result<BranchRules> {
        rules::read(self, branch)
    }

    fn default_branch_file(&self, path: &str) -> Result<Option<Vec<u8>>> {
        contents::read(&self.client, |parts| self.url(parts), path)
    }

    fn can_write(&self, account: &Account) -> Result<Option<bool>> {
        self.writers.get_or_ask(account.login.to_lowercase(), || self.ask_whether_writer(&account.login))
    }

    fn batch_size(&self) -> usize {
        self.batches.size()
    }

    fn reply(&self, pull: &Pull, replies: &[Reply]) -> Result<()> {
        write::reply(self, pull, replies)
    }

    fn resolve(&self, _: &Pull, thread_ids: &[String]) -> Result<()> {
        write::resolve(self, thread_ids)
    }

    fn post_comment(&self, pull: &Pull, body: &str) -> Result<()> {
        let url = self.url(&["issues", &pull.number.to_string(), "comments"]);
        Ok(self.client.write(Method::POST, &url, &json!({"body": body}))?)
    }

    fn post_review(&self, pull: &Pull, summary: &str, comments: &[InlineComment]) -> Result<()> {
        let url = self.url(&["pulls", &pull.number.to_string(), "reviews"]);
        let comments: Vec<_> = comments.iter().map(write::draft_comment).collect();
        let review = json!({"commit_id": pull.head.commit, "event": "COMMENT", "body": summary, "comments": comments});
        Ok(self.client.write(Method::POST, &url, &review)?)
    }

    fn edit_comment(&self, _: &Pull, comment_id: &str, body: &str) -> Result<()> {
        Ok(self.client.write(Method::PATCH, &self.url(&["issues", "comments", comment_id]), &json!({"body": body}))?)
    }

    fn set_label(&self, pull: &Pull, name: &str, is_present: bool) -> Result<()> {
        let mut url = self.url(&["issues", &pull.number.to_string(), "labels"]);
        if is_present {
            return Ok(self.client.write(Method::POST, &url, &json!({"labels": [name]}))?);
        }
        // A slash in the name is part of it.
        url.path_segments_mut().iter_mut().for_each(|path| _ = path.push(name));
        let removed = self.client.write(Method::DELETE, &url, &json!({}));
        Ok(removed.tolerate(&[FaultKind::NotFound]).map(drop)?)
    }

    fn merge(&self, pull: &Pull, method: MergeMethod, title: Option<&str>) -> Result<Merge> {
        merge::merge(self, pull, method, title)
    }

    fn queue_state(&self, pull: &Pull) -> Result<QueueState> {
        Ok(queue::Queue::read(self, pull.number)?.state)
    }

    fn pulse(&self, number: u64) -> Result<Pulse> {
        pulse::take(self, number)
    }

    fn check_report(&self, check: &Check) -> Result<CheckReport> {
        checks::report(self, check)
    }

    fn default_branch(&self) -> Result<Branch> {
        pulls::default_branch(self)
    }

    fn open_pulls(&self, from: Option<(&str, &str)>) -> Result<Vec<PullSummary>> {
        pulls::open(self, from)
    }

    fn create_pull(&self, new: &NewPull) -> Result<()> {
        pulls::create(self, new)
    }

    fn commit_identity(&self) -> Result<Option<Identity>> {
        commits::identity(self).map(Some)
    }

    fn requires_signatures(&self, branch: &str) -> Result<bool> {
        commits::requires_signatures(self, branch)
    }

    fn create_signed_commit(&self, commit: &NewCommit) -> Result<Option<String>> {
        commits::create_signed(self, commit)
    }

    fn request_reviewers(&self, number: u64, reviewers: &[String]) -> Option<Result<()>> {
        Some(pulls::request_reviewers(self, number, reviewers))
    }

    fn renamed_remote(&self, url: &str) -> Result<Option<String>> {
        renamed::new_url(self, url)
    }

    fn wait_out_rate_limits(&self, patience: super::Patience) {
        self.client.wait_out_rate_limits(patience);
    }

    fn body_limit(&self) -> usize {
        BODY_LIMIT
    }

    fn head_ref(&self, pull: &Pull) -> String {
        format!("refs/pull/{}/head", pull.number)
    }

    fn git_authorization(&self, url: &str) -> Option<SecretString> {
        self.server.is_own_git_url(url).then(&self.git_authorization)?
    }
}
