//! CI results, which GitHub keeps in three places: check runs, commit statuses and workflow runs.

mod own_job;
mod report;
mod runs;

use std::cmp::Reverse;
use std::collections::HashSet;
use std::hash::Hash;
use std::thread;

use jiff::Timestamp;
pub use own_job::OwnJob;
pub use report::{annotations, report};
pub use runs::is_actions;
use serde::Deserialize;

use self::runs::{CheckRun, CheckRuns, Jobs, WorkflowRun, WorkflowRuns, origin_of};
use super::{GitHub, UNAVAILABLE};
use crate::Result;
use crate::feedback::github::{Actor, account};
use crate::forge::client::{FaultKind, Tolerate};
use crate::model::{Check, CheckOrigin, CheckState};
use crate::parallel::{self, wait};

/// Each takes a request, and a scheduled workflow can leave hundreds on one commit.
const MAX_RUNS_WITH_JOBS: usize = 50;

#[derive(Deserialize)]
struct Status {
    id: u64,
    context: String,
    state: String,
    description: Option<String>,
    target_url: Option<String>,
    creator: Option<Actor>,
    created_at: Option<Timestamp>,
    updated_at: Option<Timestamp>,
}

pub fn read(github: &GitHub, commit: &str) -> Result<Vec<Check>> {
    let client = &github.client;
    let mut workflows_url = github.url(&["actions", "runs"]);
    workflows_url.query_pairs_mut().append_pair("head_sha", commit);
    let (check_runs, statuses, workflows) = thread::scope(|scope| {
        // The combined status would save pages, but does not say who reported each one.
        let statuses = scope.spawn(|| client.list::<Status>(github.url(&["commits", commit, "statuses"])));
        let workflows = scope.spawn(|| client.list_within(workflows_url, |page: WorkflowRuns| page.workflow_runs));
        let url = github.url(&["commits", commit, "check-runs"]);
        let check_runs = github.check_runs.read(|| client.list_within(url, |page: CheckRuns| page.check_runs));
        (check_runs, wait(statuses), wait(workflows))
    });
    let hides_workflows = workflows.as_ref().is_err_and(|fault| fault.kind == FaultKind::Forbidden);
    let (check_runs, workflows) = match check_runs? {
        Some(check_runs) => (check_runs, workflows.tolerate(UNAVAILABLE)?.unwrap_or_default()),
        // A fine-grained token cannot be given the right to read check runs.
        None => {
            let workflows = workflows?;
            (jobs_of(github, &workflows)?, workflows)
        }
    };
    let own_id = github.own_job.as_ref().map(|job| job.find(github, &check_runs)).transpose()?.flatten();
    let own_run = github.own_job.as_ref().map(|job| job.run);

    let current = latest(workflows.iter().collect(), |run| run.id, |run| run.series());
    let unreported = current.iter().filter(|run| Some(run.id) != own_run && has_more_to_tell(run, &check_runs));
    let statuses = latest(statuses?, |status| status.id, |status| status.context.to_lowercase());
    let standing = standing(&check_runs, &workflows, &current);
    let to_check = |run: &CheckRun| {
        let check = run.to_check(run_of(run, &workflows), Some(run.id) == own_id);
        // It may be a job of one of GitHub's own runs.
        let is_unclear = hides_workflows && check.origin == CheckOrigin::Project;
        if is_unclear { Check { origin: CheckOrigin::Unclear, ..check } } else { check }
    };
    Ok((standing.into_iter().map(to_check))
        .chain(unreported.map(|run| run.to_check()))
        .chain(statuses.into_iter().map(Check::from))
        .collect())
}

/// The check runs of Actions, by a way that needs only the right to read actions.
fn jobs_of(github: &GitHub, workflows: &[WorkflowRun]) -> Result<Vec<CheckRun>> {
    // The newest come first. An older one that is the last of its workflow still counts as a whole.
    let recent = &workflows[..workflows.len().min(MAX_RUNS_WITH_JOBS)];
    let jobs = parallel::try_map(recent, |run| -> Result<Vec<_>> {
        let url = github.url(&["actions", "runs", &run.id.to_string(), "jobs"]);
        let jobs = github.client.list_within(url, |page: Jobs| page.jobs)?;
        Ok(jobs.into_iter().map(|job| job.in_run(run)).collect())
    })?;
    Ok(jobs.into_iter().flatten().collect())
}

fn run_of<'a>(check: &CheckRun, workflows: &'a [WorkflowRun]) -> Option<&'a WorkflowRun> {
    let suite = check.actions_suite()?;
    workflows.iter().find(|run| run.check_suite_id == Some(suite))
}

/// The check runs that no later one replaces. Two workflows may each have a job of one name, and both count.
fn standing<'a>(checks: &'a [CheckRun], workflows: &[WorkflowRun], current: &[&WorkflowRun]) -> Vec<&'a CheckRun> {
    let run_of = |check: &CheckRun| run_of(check, workflows);
    let was_called_off = |check: &CheckRun| {
        check.progress.was_cancelled() && run_of(check).is_some_and(|run| current.iter().all(|now| now.id != run.id))
    };
    let source = |check: &CheckRun| run_of(check).map(WorkflowRun::series).ok_or(check.actions_suite());
    let checks = checks.iter().filter(|check| !was_called_off(check)).collect();
    latest(checks, |check| check.id, |&check| (check.app(), &check.name, source(check)))
}

/// Whether a workflow's check runs would make it look better than it is: it awaits approval, has jobs
/// yet to start, or failed before it had any.
fn has_more_to_tell(run: &WorkflowRun, checks: &[CheckRun]) -> bool {
    let in_suite = |check: &CheckRun| run.check_suite_id.is_some() && check.actions_suite() == run.check_suite_id;
    let mut jobs = checks.iter().filter(|check| in_suite(check) || check.is_job_of(run.id));
    match run.progress.state() {
        CheckState::Passed | CheckState::Neutral => false,
        CheckState::Pending => jobs.all(|job| job.progress.is_over()),
        state @ (CheckState::AwaitingApproval | CheckState::Failed) => jobs.all(|job| job.progress.state() != state),
    }
}

/// Of the items that share a key, the one with the highest id; oldest first.
fn latest<T, K: Hash + Eq>(mut items: Vec<T>, id: impl Fn(&T) -> u64, key: impl Fn(&T) -> K) -> Vec<T> {
    items.sort_by_key(|item| Reverse(id(item)));
    let mut seen = HashSet::new();
    items.retain(|item| seen.insert(key(item)));
    items.reverse();
    items
}

impl From<Status> for Check {
    fn from(status: Status) -> Self {
        let author = status.creator.map(|creator| account(Some(creator)));
        Self {
            id: None,
            name: status.context,
            state: match status.state.as_str() {
                "success" => CheckState::Passed,
                "pending" => CheckState::Pending,
                _ => CheckState::Failed,
            },
            text: status.description.unwrap_or_default(),
            origin: origin_of(author.as_ref()),
            author,
            url: status.target_url,
            started_at: status.created_at,
            updated_at: status.updated_at,
            is_own_job: false,
        }
    }
}
