//! GitLab.com and self-managed GitLab.

mod checks;
mod comments;
mod compare;
mod history;
mod locate;
mod log;
mod merge_request;
mod people;
mod pipelines;
mod position;
mod project;
mod quick_actions;
mod review;
mod snapshot;
mod suggestion;
mod write;

use std::collections::HashMap;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex, OnceLock};

use secrecy::SecretString;
use serde_json::json;
use ureq::http::Method;
use url::Url;

use self::compare::Comparison;
pub use self::locate::ADAPTER;
use self::project::Project;
use super::client::{Client, UNAVAILABLE};
use super::memo::{Memo, lock};
use super::site::Site;
use super::{CheckReport, Forge, InlineComment, Merge, NewPull, PullSummary, Pulse, Reply, site};
use crate::Result;
use crate::config::MergeMethod;
use crate::model::{Account, Branch, BranchRules, Check, Pull, Snapshot};

const BODY_LIMIT: usize = 1_000_000;

struct GitLab {
    client: Client,
    site: Site,
    git_authorization: SecretString,
    /// The CI job that we run in, and its pipeline.
    own_job: Option<u64>,
    own_pipeline: Option<u64>,
    project: OnceLock<Project>,
    /// The server has shown that it lists trigger jobs only under their older name.
    lacks_trigger_jobs: AtomicBool,
    /// The merge request of each head seen, as some pipelines can be found only through it.
    heads: Mutex<HashMap<String, u64>>,
    /// What [`Forge::can_write`] said of each login.
    writers: Memo<String, Option<bool>>,
    /// By old and new head.
    comparisons: Memo<(String, String), Option<Arc<Comparison>>>,
}

impl GitLab {
    /// A URL under a project, given by its id or its path. A slash in any part is escaped.
    fn url_in(&self, project: impl ToString, parts: &[&str]) -> Url {
        let mut url = self.client.url(["projects"]);
        if let Ok(mut path) = url.path_segments_mut() {
            path.push(&project.to_string()).extend(parts);
        }
        url
    }

    /// A URL under this project. It goes by id, as the old path of a renamed project takes no writes.
    fn url(&self, parts: &[&str]) -> Result<Url> {
        Ok(self.url_in(self.project()?.id, parts))
    }

    fn merge_request_url(&self, number: u64, parts: &[&str]) -> Result<Url> {
        self.url(&[&["merge_requests", &number.to_string()], parts].concat())
    }

    fn write_note(&self, method: Method, pull: &Pull, parts: &[&str], body: String) -> Result<()> {
        Ok(self.client.write(method, &self.merge_request_url(pull.number, parts)?, &json!({"body": body}))?)
    }
}

impl Forge for GitLab {
    fn id(&self) -> String {
        self.site.id()
    }

    fn snapshot(&self, number: u64) -> Result<Snapshot> {
        snapshot::read(self, number)
    }

    fn checks(&self, commit: &str) -> Result<Vec<Check>> {
        let number = lock(&self.heads).get(commit).copied();
        let request = number.map(|number| self.merge_request(number)).transpose()?;
        checks::read(self, commit, request.and_then(|request| request.head_pipeline))
    }

    fn branch_rules(&self, _: &str) -> Result<BranchRules> {
        let requires_resolved_threads = self.project()?.only_allow_merge_if_all_discussions_are_resolved == Some(true);
        Ok(BranchRules { requires_resolved_threads, ..BranchRules::default() })
    }

    fn default_branch_file(&self, path: &str) -> Result<Option<Vec<u8>>> {
        project::default_branch_file(self, path)
    }

    fn can_write(&self, account: &Account) -> Result<Option<bool>> {
        people::can_write(self, account)
    }

    fn reply(&self, pull: &Pull, replies: &[Reply]) -> Result<()> {
        replies.iter().try_for_each(|Reply { thread_id, body }| {
            self.write_note(Method::POST, pull, &["discussions", thread_id, "notes"], quick_actions::disarm(body))
        })
    }

    fn resolve(&self, pull: &Pull, thread_ids: &[String]) -> Result<()> {
        thread_ids.iter().try_for_each(|id| {
            let url = self.merge_request_url(pull.number, &["discussions", id])?;
            Ok(self.client.write(Method::PUT, &url, &json!({"resolved": true}))?)
        })
    }

    fn post_comment(&self, pull: &Pull, body: &str) -> Result<()> {
        self.write_note(Method::POST, pull, &["notes"], quick_actions::disarm_but_request(body))
    }

    /// There is no review to hold the summary.
    fn post_review(&self, pull: &Pull, _: &str, comments: &[InlineComment]) -> Result<()> {
        review::post(self, pull, comments)
    }

    fn edit_comment(&self, pull: &Pull, comment_id: &str, body: &str) -> Result<()> {
        self.write_note(Method::PUT, pull, &["notes", comment_id], quick_actions::disarm(body))
    }

    fn set_label(&self, pull: &Pull, name: &str, is_present: bool) -> Result<()> {
        write::set_label(self, pull, name, is_present)
    }

    fn merge(&self, pull: &Pull, method: MergeMethod, title: Option<&str>) -> Result<Merge> {
        write::merge(self, pull, method, title)
    }

    fn pulse(&self, number: u64) -> Result<Pulse> {
        snapshot::pulse(self, number)
    }

    fn check_report(&self, check: &Check) -> Result<CheckReport> {
        log::report(self, check)
    }

    fn default_branch(&self) -> Result<Branch> {
        project::default_branch(self)
    }

    fn open_pulls(&self, from: Option<(&str, &str)>) -> Result<Vec<PullSummary>> {
        merge_request::open(self, from)
    }

    fn create_pull(&self, new: &NewPull) -> Result<()> {
        write::create(self, new)
    }

    fn wait_out_rate_limits(&self, patience: super::Patience) {
        self.client.wait_out_rate_limits(patience);
    }

    fn body_limit(&self) -> usize {
        BODY_LIMIT
    }

    fn head_ref(&self, pull: &Pull) -> String {
        format!("refs/merge-requests/{}/head", pull.number)
    }

    fn git_authorization(&self, url: &str) -> Option<SecretString> {
        // A CI job's remote holds the job's own token, which must not stand in git's arguments.
        let holds_token = Url::parse(url).is_ok_and(|url| url.password().is_some());
        (site::is_own_git_url(&self.site.web, url) && !holds_token).then(|| self.git_authorization.clone())
    }
}
