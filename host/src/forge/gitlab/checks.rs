//! CI results: pipelines' jobs, and the statuses that outside services report.

use std::cmp::Reverse;
use std::collections::HashSet;

use jiff::Timestamp;
use serde::Deserialize;

use super::GitLab;
use super::people::{self, User, account};
use super::pipelines::{self, Job, Pipeline, Tree};
use crate::Result;
use crate::forge::client::{FaultKind, Tolerate};
use crate::model::{Check, CheckOrigin, CheckState};
use crate::parallel;

/// GitLab lists jobs among these too.
#[derive(Deserialize)]
struct Status {
    id: u64,
    pipeline_id: Option<u64>,
    name: String,
    status: String,
    #[serde(default)]
    allow_failure: bool,
    description: Option<String>,
    target_url: Option<String>,
    author: Option<User>,
    created_at: Option<Timestamp>,
    finished_at: Option<Timestamp>,
}

/// `of_request` is the pipeline that the commit's merge request shows.
pub fn read(gitlab: &GitLab, commit: &str, of_request: Option<Pipeline>) -> Result<Vec<Check>> {
    let url = gitlab.url(&["repository", "commits", commit, "statuses"])?;
    let (found, statuses) = parallel::both(
        || pipelines::of_commit(gitlab, commit, of_request),
        || gitlab.client.list::<Status>(url).tolerate(&[FaultKind::Forbidden]),
    );
    let ((current, replaced), mut statuses) = (found?, statuses?.unwrap_or_default());
    let trees = parallel::try_map(&current, |pipeline| Tree::read(gitlab, pipeline.clone()))?;

    // Only an outside status has a link or a description of its own, and it outlives the pipeline that held it.
    statuses.retain(|status| {
        let is_stale = status.pipeline_id.is_some_and(|id| replaced.contains(&id));
        (!is_stale || status.target_url.is_some() || status.description.is_some())
            && !trees.iter().any(|tree| has_job(tree, status.id))
    });
    statuses.sort_by_key(|status| Reverse(status.id));
    let mut names = HashSet::new();
    statuses.retain(|status| names.insert((status.name.clone(), status.author.as_ref().map(|user| user.id))));
    let outside: Vec<_> = statuses.into_iter().rev().map(Check::from).collect();

    let top = Scope { own_job: gitlab.own_job, outside: &outside, prefix: String::new(), may_fail: false };
    let (project, mut jobs) = (gitlab.project()?.id, Vec::new());
    for tree in &trees {
        // A fork's owner picks its runners and variables, so a pass there proves nothing.
        let is_unproved = |check: &Check| tree.pipeline.project_id != project && check.state == CheckState::Passed;
        let doubted = |check| if is_unproved(&check) { Check { state: CheckState::Neutral, ..check } } else { check };
        jobs.extend(top.checks(tree).into_iter().map(doubted));
    }
    Ok([jobs, outside].concat())
}

fn has_job(tree: &Tree, id: u64) -> bool {
    let in_trigger = |(job, child): &(Job, Option<Tree>)| job.id == id || child.iter().any(|child| has_job(child, id));
    tree.jobs.iter().any(|job| job.id == id) || tree.triggers.iter().any(in_trigger)
}

/// What a pipeline's jobs inherit from those above it.
struct Scope<'a> {
    own_job: Option<u64>,
    outside: &'a [Check],
    prefix: String,
    may_fail: bool,
}

impl Scope<'_> {
    fn checks(&self, Tree { pipeline, jobs, triggers }: &Tree) -> Vec<Check> {
        let with_log = |job: &Job| Check { id: Some(format!("{}/{}", pipeline.project_id, job.id)), ..self.job(job) };
        let mut checks: Vec<_> = jobs.iter().rev().map(with_log).collect();
        for (trigger, child) in triggers {
            let (prefix, may_fail) =
                (format!("{}{} / ", self.prefix, trigger.name), self.may_fail || trigger.allow_failure);
            let scope = Scope { own_job: self.own_job, outside: &[], prefix, may_fail };
            let below = child.as_ref().map(|child| scope.checks(child)).unwrap_or_default();
            checks
                .extend(Some(self.job(trigger)).filter(|trigger| below.is_empty() || is_unexplained(trigger, &below)));
            checks.extend(below);
        }
        // Jobs that have yet to start are waiting for the manual one, and not for a runner.
        for check in checks.iter_mut().filter(|check| pipeline.status == "manual" && check.state == CheckState::Pending)
        {
            check.state = CheckState::Neutral;
        }
        let whole = Check {
            id: None,
            name: format!("{}pipeline", self.prefix),
            state: state(&pipeline.status, self.may_fail),
            text: String::new(),
            author: Some(people::nobody()),
            url: pipeline.web_url.clone(),
            started_at: pipeline.created_at,
            updated_at: None,
            is_own_job: false,
            origin: CheckOrigin::Project,
        };
        let tells_more = is_unexplained(&whole, &checks) && is_unexplained(&whole, self.outside);
        // An `external` pipeline only holds outside statuses, and would pass a bot's off as CI.
        let stands_alone = checks.is_empty() && pipeline.source.as_deref() != Some("external");
        checks.extend((tells_more || stands_alone).then_some(whole));
        checks
    }

    fn job(&self, job: &Job) -> Check {
        Check {
            id: None,
            name: format!("{}{}", self.prefix, job.name),
            state: state(&job.status, self.may_fail || job.allow_failure),
            text: job.failure_reason.clone().unwrap_or_default(),
            // The merge request's own files name a job, so it never speaks for a bot, not even one that started it.
            author: Some(people::nobody()),
            url: job.web_url.clone(),
            started_at: job.created_at,
            updated_at: job.finished_at,
            is_own_job: Some(job.id) == self.own_job,
            origin: CheckOrigin::Project,
        }
    }
}

/// Whether the parts would make the whole look better than it is: it failed before it had jobs, say.
fn is_unexplained(whole: &Check, parts: &[Check]) -> bool {
    !matches!(whole.state, CheckState::Passed | CheckState::Neutral)
        && parts.iter().all(|part| part.state != whole.state)
}

fn state(status: &str, may_fail: bool) -> CheckState {
    match status {
        "success" => CheckState::Passed,
        "skipped" => CheckState::Neutral,
        "failed" | "canceled" | "canceling" | "manual" if may_fail => CheckState::Neutral,
        "failed" | "canceled" | "canceling" => CheckState::Failed,
        "manual" => CheckState::AwaitingApproval,
        _ => CheckState::Pending,
    }
}

impl From<Status> for Check {
    fn from(status: Status) -> Self {
        Self {
            id: None,
            name: status.name,
            state: state(&status.status, status.allow_failure),
            text: status.description.unwrap_or_default(),
            author: Some(account(status.author.as_ref())),
            url: status.target_url,
            started_at: status.created_at,
            updated_at: status.finished_at.or(status.created_at),
            is_own_job: false,
            origin: CheckOrigin::Project,
        }
    }
}
