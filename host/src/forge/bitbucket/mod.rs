//! Bitbucket Cloud. It allows 1,000 requests an hour, so whatever cannot change is asked for once.

mod access;
mod checks;
mod comments;
mod history;
mod markers;
mod merge;
mod mergeability;
mod open;
mod pull;
mod queue;
mod repository;
mod snapshot;
mod timeline;
mod write;

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

pub use open::ADAPTER;
use secrecy::SecretString;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::json;
use url::Url;

use self::checks::OwnStep;
use self::repository::Settings;
use self::timeline::Push;
use super::client::{Client, Fault, UNAVAILABLE};
use super::memo::Memo;
use super::site::{self, Site};
use super::{CheckReport, Forge, InlineComment, Merge, NewPull, PullSummary, Pulse, QueueState, Reply};
use crate::Result;
use crate::config::MergeMethod;
use crate::model::{Account, Branch, BranchRules, Check, Pull, Snapshot};

/// Bitbucket states no limit. This is GitHub's, less room for the longer form that markers take here.
const BODY_LIMIT: usize = 60_000;

/// The largest page of most lists. Those of pull requests and of activity refuse more than half of it.
const PAGE: usize = 100;

pub struct Bitbucket {
    client: Client,
    site: Site,
    git_authorization: SecretString,
    /// An access token, which may not ask whose it is.
    access_token: Option<SecretString>,
    own_step: Option<OwnStep>,
    allows_unpinned_merge: bool,
    viewer: Memo<(), Option<Account>>,
    settings: Memo<(), Settings>,
    writers: Memo<(), Option<Vec<Account>>>,
    /// By the id as Bitbucket shortens it.
    commits: Memo<String, Option<String>>,
    /// By pull request, head and newest comment.
    pushes: Memo<(u64, String, u64), Vec<Push>>,
    /// By old commit, new commit and path.
    diffs: Memo<(String, String, String), Option<Arc<str>>>,
    /// The task of each merge that we have sent to a queue, by pull request and head.
    queue_tasks: Mutex<HashMap<(u64, String), Url>>,
}

#[derive(Deserialize)]
struct Page<T> {
    values: Vec<T>,
    next: Option<String>,
}

impl Bitbucket {
    /// A URL under this repository.
    fn url(&self, parts: &[&str]) -> Url {
        self.url_in(&self.site.path, parts)
    }

    fn url_in(&self, repository: &str, parts: &[&str]) -> Url {
        self.client.url(["repositories", repository].into_iter().chain(parts.iter().copied()))
    }

    fn pull_url(&self, number: u64, parts: &[&str]) -> Url {
        self.url(&[&["pullrequests", &number.to_string()], parts].concat())
    }

    fn list<T: DeserializeOwned>(&self, url: Url, page_size: usize) -> Result<Vec<T>, Fault> {
        let url = with_query(url, "pagelen", &page_size.to_string());
        self.client.list_linked(url, |page: Page<T>| (page.values, page.next))
    }

    fn is_this(&self, repository: &str) -> bool {
        repository.eq_ignore_ascii_case(&self.site.path)
    }
}

fn with_query(mut url: Url, key: &str, value: &str) -> Url {
    url.query_pairs_mut().append_pair(key, value);
    url
}

impl Forge for Bitbucket {
    fn id(&self) -> String {
        self.site.id()
    }

    fn snapshot(&self, number: u64) -> Result<Snapshot> {
        snapshot::read(self, number)
    }

    fn checks(&self, commit: &str) -> Result<Vec<Check>> {
        checks::read(self, commit)
    }

    /// Merge checks count builds and name none. Their results come with the pull request.
    fn branch_rules(&self, _: &str) -> Result<BranchRules> {
        Ok(BranchRules::default())
    }

    fn default_branch_file(&self, path: &str) -> Result<Option<Vec<u8>>> {
        repository::file(self, path)
    }

    fn can_write(&self, account: &Account) -> Result<Option<bool>> {
        access::can_write(self, account)
    }

    fn reply(&self, pull: &Pull, replies: &[Reply]) -> Result<()> {
        replies.iter().try_for_each(|reply| write::reply(self, pull, reply))
    }

    fn resolve(&self, pull: &Pull, thread_ids: &[String]) -> Result<()> {
        thread_ids.iter().try_for_each(|id| write::resolve(self, pull, id))
    }

    fn post_comment(&self, pull: &Pull, body: &str) -> Result<()> {
        write::post(self, pull, body, json!({}))
    }

    /// There is no review to hold the summary.
    fn post_review(&self, pull: &Pull, _: &str, comments: &[InlineComment]) -> Result<()> {
        write::post_inline(self, pull, comments)
    }

    fn edit_comment(&self, pull: &Pull, comment_id: &str, body: &str) -> Result<()> {
        write::edit(self, pull, comment_id, body)
    }

    fn set_label(&self, _: &Pull, _: &str, _: bool) -> Result<()> {
        Ok(())
    }

    fn permit_merging(&self) -> Result<()> {
        merge::permit(self)
    }

    fn merge(&self, pull: &Pull, method: MergeMethod, title: Option<&str>) -> Result<Merge> {
        merge::merge(self, pull, method, title)
    }

    fn queue_state(&self, pull: &Pull) -> Result<QueueState> {
        queue::state(self, pull)
    }

    fn pulse(&self, number: u64) -> Result<Pulse> {
        snapshot::pulse(self, number)
    }

    fn check_report(&self, check: &Check) -> Result<CheckReport> {
        checks::report(self, check)
    }

    fn default_branch(&self) -> Result<Branch> {
        repository::default_branch(self)
    }

    fn open_pulls(&self, from: Option<(&str, &str)>) -> Result<Vec<PullSummary>> {
        pull::list_open(self, from)
    }

    fn create_pull(&self, new: &NewPull) -> Result<()> {
        write::create_pull(self, new)
    }

    fn wait_out_rate_limits(&self, patience: super::Patience) {
        self.client.wait_out_rate_limits(patience);
    }

    fn body_limit(&self) -> usize {
        BODY_LIMIT
    }

    fn head_ref(&self, pull: &Pull) -> String {
        format!("refs/heads/{}", pull.head.name)
    }

    fn git_authorization(&self, url: &str) -> Option<SecretString> {
        site::is_own_git_url(&self.site.web, url).then(|| self.git_authorization.clone())
    }
}
