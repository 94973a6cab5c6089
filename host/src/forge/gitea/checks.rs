//! Commit statuses, which are all that Gitea has. Its Actions jobs report as statuses too.

use jiff::Timestamp;
use serde::Deserialize;

use super::access::{User, account};
use super::{Gitea, UNAVAILABLE};
use crate::Result;
use crate::environment::Environment;
use crate::forge::CheckReport;
use crate::forge::client::{Fault, Tolerate};
use crate::model::{Check, CheckOrigin, CheckState};

/// Its own `state` is not read: that covers one page alone.
#[derive(Deserialize)]
struct Combined {
    statuses: Option<Vec<Status>>,
}

#[derive(Deserialize)]
struct Status {
    context: String,
    status: String,
    description: String,
    /// For a job of Actions, a path on the server.
    target_url: String,
    creator: Option<User>,
    created_at: Option<Timestamp>,
    updated_at: Option<Timestamp>,
}

/// The Actions job that we run in.
pub struct OwnJob {
    /// Links name a run by its number or, in later versions, by its id.
    runs: Vec<String>,
    key: String,
}

impl OwnJob {
    pub fn of(env: &Environment) -> Option<Self> {
        let runs = ["GITHUB_RUN_NUMBER", "GITHUB_RUN_ID"].into_iter().filter_map(|name| env.get(name));
        Some(Self { runs: runs.map(Into::into).collect(), key: env.get("GITHUB_JOB")?.into() })
    }

    /// A job's status is named `WORKFLOW / JOB (EVENT)`. One with a `name` of its own is not known, and is waited for.
    fn may_be(&self, status: &Status) -> bool {
        let job = status.context.rsplit_once(" (").map(|(job, _)| job);
        status.status == "pending"
            && job.is_some_and(|job| job.ends_with(&format!("/ {}", self.key)))
            && self.runs.iter().any(|run| status.target_url.contains(&format!("/actions/runs/{run}/")))
    }
}

pub fn read(gitea: &Gitea, commit: &str) -> Result<Vec<Check>> {
    let url = gitea.url(&["commits", commit, "status"]);
    let mut statuses = gitea.client.list_until_empty(&url, |page: Combined| page.statuses.unwrap_or_default())?;
    statuses.sort_by(|a, b| a.context.cmp(&b.context));
    let may_be_own = |status: &Status| gitea.own_job.as_ref().is_some_and(|job| job.may_be(status));
    let is_own_known = statuses.iter().filter(|status| may_be_own(status)).count() == 1;
    let check = |status: Status| Check {
        is_own_job: is_own_known && may_be_own(&status),
        origin: CheckOrigin::Project,
        id: status.creator.as_ref().is_some_and(User::is_actions).then(|| commit.into()),
        state: match &*status.status {
            "pending" => CheckState::Pending,
            "success" => CheckState::Passed,
            "warning" | "skipped" => CheckState::Neutral,
            _ => CheckState::Failed,
        },
        author: Some(account(status.creator.as_ref())),
        url: gitea.site.web.join(&status.target_url).ok().filter(|_| !status.target_url.is_empty()).map(Into::into),
        name: status.context,
        text: status.description,
        started_at: status.created_at,
        updated_at: status.updated_at,
    };
    Ok(statuses.into_iter().map(check).collect())
}

/// Forgejo has no API for this, and Gitea may keep it for the repository's owner: then there is no log.
pub fn report(gitea: &Gitea, check: &Check) -> Result<CheckReport> {
    let log = match check.id.as_ref().zip(check.url.as_ref()) {
        Some((commit, page)) if !gitea.is_forgejo()? => {
            log_of_job(gitea, commit, page).tolerate(UNAVAILABLE)?.flatten()
        }
        _ => None,
    };
    Ok(CheckReport { annotations: Vec::new(), log: log.unwrap_or_default() })
}

/// A status names its job only by its page, which counts runs and jobs otherwise than the API does.
fn log_of_job(gitea: &Gitea, commit: &str, page: &str) -> Result<Option<String>, Fault> {
    #[derive(Deserialize)]
    struct Listing {
        #[serde(alias = "workflow_runs")]
        jobs: Option<Vec<Entry>>,
    }
    #[derive(Deserialize)]
    struct Entry {
        id: u64,
        html_url: String,
    }
    // The server's idea of its own host may differ from ours.
    let place = |url: &str| url.rsplit_once("/actions/runs/").map(|(_, place)| format!("{place}/"));
    let holds_page = |entry: &Entry| place(page).zip(place(&entry.html_url)).is_some_and(|(a, b)| a.starts_with(&b));
    let find = |url| -> Result<_, Fault> {
        let entries = gitea.client.list_until_empty(&url, |page: Listing| page.jobs.unwrap_or_default())?;
        Ok(entries.into_iter().find(holds_page).map(|entry| entry.id.to_string()))
    };
    let mut runs = gitea.url(&["actions", "runs"]);
    runs.query_pairs_mut().append_pair("head_sha", commit);
    let Some(run) = find(runs)? else { return Ok(None) };
    let Some(job) = find(gitea.url(&["actions", "runs", &run, "jobs"]))? else { return Ok(None) };
    gitea.client.log(&gitea.url(&["actions", "jobs", &job, "logs"])).map(Some)
}
