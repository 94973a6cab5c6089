//! Build statuses, and the pipelines behind them.

use jiff::Timestamp;
use serde::Deserialize;

use super::{Bitbucket, PAGE, UNAVAILABLE, repository, with_query};
use crate::Result;
use crate::environment::Environment;
use crate::forge::CheckReport;
use crate::forge::client::{Fault, FaultKind, Tolerate};
use crate::model::{Check, CheckOrigin, CheckState};

/// The step of Bitbucket Pipelines that we run in.
pub struct OwnStep {
    build_number: u64,
    pipeline: String,
    step: String,
}

#[derive(Deserialize)]
struct Status {
    key: String,
    name: Option<String>,
    state: String,
    description: Option<String>,
    url: Option<String>,
    created_on: Option<Timestamp>,
    updated_on: Option<Timestamp>,
}

#[derive(Deserialize)]
struct Pipeline {
    uuid: String,
    build_number: u64,
}

#[derive(Deserialize)]
struct Step {
    uuid: String,
    name: Option<String>,
    state: StepState,
}

#[derive(Deserialize)]
struct StepState {
    result: Option<super::pull::Name>,
}

impl OwnStep {
    pub fn of(env: &Environment) -> Option<Self> {
        Some(Self {
            build_number: env.get("BITBUCKET_BUILD_NUMBER")?.parse().ok()?,
            pipeline: env.get("BITBUCKET_PIPELINE_UUID")?.into(),
            step: env.get("BITBUCKET_STEP_UUID")?.into(),
        })
    }
}

impl Step {
    fn state(&self) -> CheckState {
        match self.state.result.as_ref().map(|result| result.name.as_str()) {
            None => CheckState::Pending,
            Some("SUCCESSFUL") => CheckState::Passed,
            Some("NOT_RUN") => CheckState::Neutral,
            Some(_) => CheckState::Failed,
        }
    }
}

/// Only this repository's: a fork's owner can report anything in the fork.
pub fn read(bitbucket: &Bitbucket, commit: &str) -> Result<Vec<Check>> {
    let statuses = bitbucket.list::<Status>(bitbucket.url(&["commit", commit, "statuses"]), PAGE);
    let mut checks = Vec::new();
    for status in statuses.tolerate(&[FaultKind::NotFound])?.into_iter().flatten() {
        let build_number = status.url.as_deref().and_then(|url| build_number(bitbucket, url));
        let check = status.into_check(build_number.map(|number| format!("{commit}/{number}")));
        // A pipeline has one status. Ours stays in progress while we run, so its steps count in its place.
        let own = bitbucket.own_step.as_ref().filter(|own| Some(own.build_number) == build_number);
        match own.map(|own| steps(bitbucket, &own.pipeline)).transpose()?.filter(|steps| !steps.is_empty()) {
            Some(steps) => checks.extend(steps.into_iter().map(|step| Check {
                state: step.state(),
                is_own_job: own.is_some_and(|own| own.step == step.uuid),
                origin: CheckOrigin::Project,
                name: step.name.unwrap_or(step.uuid),
                ..check.clone()
            })),
            None => checks.push(check),
        }
    }
    Ok(checks)
}

/// Whether we run in one of this commit's builds.
pub fn has_own_step(bitbucket: &Bitbucket, commit: &str) -> Result<bool> {
    Ok(bitbucket.own_step.is_some() && read(bitbucket, commit)?.iter().any(|check| check.is_own_job))
}

impl Status {
    fn into_check(self, id: Option<String>) -> Check {
        Check {
            id,
            name: self.name.filter(|name| !name.is_empty()).unwrap_or(self.key),
            state: match self.state.as_str() {
                "SUCCESSFUL" => CheckState::Passed,
                "INPROGRESS" => CheckState::Pending,
                _ => CheckState::Failed,
            },
            text: self.description.unwrap_or_default(),
            author: None,
            url: self.url,
            started_at: self.created_on,
            updated_at: self.updated_on,
            is_own_job: false,
            origin: CheckOrigin::Project,
        }
    }
}

/// Only its link ties a status to a pipeline.
fn build_number(bitbucket: &Bitbucket, url: &str) -> Option<u64> {
    let page = format!("{}/", repository::page(bitbucket, &bitbucket.site.path));
    url.to_lowercase().strip_prefix(&page.to_lowercase())?.rsplit_once("/results/")?.1.split('/').next()?.parse().ok()
}

/// None, if the token may not read pipelines.
fn steps(bitbucket: &Bitbucket, pipeline: &str) -> Result<Vec<Step>, Fault> {
    Ok(bitbucket
        .list(bitbucket.url(&["pipelines", pipeline, "steps"]), PAGE)
        .tolerate(UNAVAILABLE)?
        .unwrap_or_default())
}

/// The logs of the pipeline's failed steps.
pub fn report(bitbucket: &Bitbucket, check: &Check) -> Result<CheckReport> {
    let mut report = CheckReport::default();
    let Some((commit, build_number)) = check.id.as_ref().and_then(|id| id.split_once('/')) else { return Ok(report) };
    let url = with_query(bitbucket.url(&["pipelines"]), "target.commit.hash", commit);
    let pipelines = bitbucket.list::<Pipeline>(url, PAGE).tolerate(UNAVAILABLE)?.unwrap_or_default();
    for pipeline in pipelines.iter().filter(|pipeline| pipeline.build_number.to_string() == build_number) {
        for step in steps(bitbucket, &pipeline.uuid)?.iter().filter(|step| step.state() == CheckState::Failed) {
            let url = bitbucket.url(&["pipelines", &pipeline.uuid, "steps", &step.uuid, "log"]);
            report.log.extend(bitbucket.client.log(&url).tolerate(UNAVAILABLE)?.map(|log| log + "\n"));
        }
    }
    Ok(report)
}
