//! Gitea and Forgejo.

mod access;
mod checks;
mod locate;
mod marks;
mod pull;
mod pulls;
mod reviews;
mod rules;
mod snapshot;
#[cfg(test)]
mod tests;
mod threads;
mod write;

use secrecy::SecretString;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use ureq::http::Method;
use url::Url;

use self::checks::OwnJob;
pub use self::locate::ADAPTER;
use super::client::{Client, Fault, UNAVAILABLE};
use super::memo::Memo;
use super::site::{self, Site};
use super::{CheckReport, Forge, InlineComment, Merge, NewPull, PullSummary, Pulse, Reply, contents};
use crate::Result;
use crate::config::MergeMethod;
use crate::model::{Account, Branch, BranchRules, Check, Pull, Snapshot};

/// Gitea sets none. Much more than this makes a page that nobody can read.
const BODY_LIMIT: usize = 65_536;

pub struct Gitea {
    client: Client,
    site: Site,
    git_authorization: SecretString,
    own_job: Option<OwnJob>,
    /// What [`Forge::can_write`] said of each login.
    writers: Memo<String, Option<bool>>,
    is_forgejo: Memo<(), bool>,
}

impl Gitea {
    /// A URL under this repository.
    fn url(&self, parts: &[&str]) -> Url {
        self.client.url(["repos", &self.site.path].into_iter().chain(parts.iter().copied()))
    }

    /// A URL under a pull request, seen as one of `pulls` or as one of `issues`.
    fn url_of(&self, kind: &str, number: u64, parts: &[&str]) -> Url {
        self.url(&[&[kind, &number.to_string()], parts].concat())
    }

    /// Gitea links few of its lists' pages, and gives `null` for some empty ones.
    fn list<T: DeserializeOwned>(&self, url: &Url) -> Result<Vec<T>, Fault> {
        self.client.list_until_empty(url, Option::<Vec<T>>::unwrap_or_default)
    }

    fn is_forgejo(&self) -> Result<bool, Fault> {
        self.is_forgejo.get_or_ask((), || {
            // Forgejo's version also names the Gitea that it is compatible with: `15.0.1+gitea-1.22.0`.
            let about: Value = self.client.get(&self.client.url(["version"]))?;
            Ok(about["version"].as_str().is_some_and(|text| text.contains("gitea-")))
        })
    }
}

impl Forge for Gitea {
    fn id(&self) -> String {
        self.site.id()
    }

    fn snapshot(&self, number: u64) -> Result<Snapshot> {
        snapshot::read(self, number)
    }

    fn checks(&self, commit: &str) -> Result<Vec<Check>> {
        checks::read(self, commit)
    }

    fn branch_rules(&self, branch: &str) -> Result<BranchRules> {
        Ok(rules::read(self, branch)?.into())
    }

    fn default_branch_file(&self, path: &str) -> Result<Option<Vec<u8>>> {
        contents::read(&self.client, |parts| self.url(parts), path)
    }

    fn can_write(&self, account: &Account) -> Result<Option<bool>> {
        access::can_write(self, &account.login)
    }

    fn reply(&self, pull: &Pull, replies: &[Reply]) -> Result<()> {
        threads::reply(self, pull, replies)
    }

    fn resolve(&self, _: &Pull, thread_ids: &[String]) -> Result<()> {
        threads::resolve(self, thread_ids)
    }

    fn post_comment(&self, pull: &Pull, body: &str) -> Result<()> {
        let url = self.url_of("issues", pull.number, &["comments"]);
        Ok(self.client.write(Method::POST, &url, &json!({"body": body}))?)
    }

    fn post_review(&self, pull: &Pull, summary: &str, comments: &[InlineComment]) -> Result<()> {
        threads::open(self, pull, summary, comments)
    }

    fn edit_comment(&self, _: &Pull, comment_id: &str, body: &str) -> Result<()> {
        Ok(self.client.write(Method::PATCH, &self.url(&["issues", "comments", comment_id]), &json!({"body": body}))?)
    }

    fn set_label(&self, pull: &Pull, name: &str, is_present: bool) -> Result<()> {
        if is_present { write::add_label(self, pull, name) } else { write::remove_label(self, pull, name) }
    }

    fn merge(&self, pull: &Pull, method: MergeMethod, title: Option<&str>) -> Result<Merge> {
        write::merge(self, pull, method, title)
    }

    fn pulse(&self, number: u64) -> Result<Pulse> {
        snapshot::pulse(self, number)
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

    fn request_reviewers(&self, number: u64, reviewers: &[String]) -> Option<Result<()>> {
        Some(pulls::request_reviewers(self, number, reviewers))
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
        site::is_own_git_url(&self.site.web, url).then(|| self.git_authorization.clone())
    }
}
