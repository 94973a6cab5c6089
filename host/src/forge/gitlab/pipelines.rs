//! Finds a commit's pipelines, and the jobs in them and in their children.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::sync::atomic::Ordering;

use jiff::Timestamp;
use serde::Deserialize;

use super::project::Commit;
use super::{GitLab, UNAVAILABLE};
use crate::Result;
use crate::forge::client::{Fault, FaultKind, Tolerate};

/// GitLab lets a child pipeline have children, and those have none.
const GENERATIONS: usize = 3;

#[derive(Clone, Deserialize)]
pub struct Pipeline {
    pub id: u64,
    pub project_id: u64,
    sha: String,
    #[serde(rename = "ref")]
    reference: Option<String>,
    pub source: Option<String>,
    pub status: String,
    pub web_url: Option<String>,
    pub created_at: Option<Timestamp>,
}

/// A job that a runner runs, or one that triggers another pipeline.
#[derive(Deserialize)]
pub struct Job {
    pub id: u64,
    pub name: String,
    pub status: String,
    #[serde(default)]
    pub allow_failure: bool,
    pub failure_reason: Option<String>,
    pub web_url: Option<String>,
    pub created_at: Option<Timestamp>,
    pub finished_at: Option<Timestamp>,
    downstream_pipeline: Option<Pipeline>,
}

pub struct Tree {
    pub pipeline: Pipeline,
    pub jobs: Vec<Job>,
    /// Each with the child pipeline that it started, if any.
    pub triggers: Vec<(Job, Option<Tree>)>,
}

/// The pipelines that count, oldest first, and the ids of those that a later one has replaced.
pub fn of_commit(gitlab: &GitLab, commit: &str, of_request: Option<Pipeline>) -> Result<(Vec<Pipeline>, HashSet<u64>)> {
    let mut url = gitlab.url(&["pipelines"])?;
    url.query_pairs_mut().append_pair("sha", commit);
    // A project with CI turned off forbids the question.
    let listed = gitlab.client.list::<Pipeline>(url).tolerate(&[FaultKind::Forbidden])?;
    let mut pipelines = listed.unwrap_or_default();
    pipelines.retain(|listed| listed.sha == commit);
    if let Some(pipeline) = of_request.filter(|pipeline| pipelines.iter().all(|listed| listed.id != pipeline.id))
        && pipeline.tests(gitlab, commit)?
    {
        pipelines.push(pipeline);
    }
    pipelines.sort_by_key(|pipeline| Reverse(pipeline.id));
    let mut seen = HashSet::new();
    let (mut current, replaced): (Vec<_>, Vec<_>) =
        pipelines.into_iter().partition(|pipeline| seen.insert(pipeline.series()));
    current.reverse();
    Ok((current, replaced.iter().map(|pipeline| pipeline.id).collect()))
}

impl Pipeline {
    fn list(&self, gitlab: &GitLab, what: &str) -> Result<Vec<Job>, Fault> {
        gitlab.client.list(gitlab.url_in(self.project_id, &["pipelines", &self.id.to_string(), what]))
    }

    /// GitLab 19.2 added `trigger_jobs`, and deprecated `bridges`.
    fn triggers(&self, gitlab: &GitLab) -> Result<Vec<Job>, Fault> {
        if !gitlab.lacks_trigger_jobs.load(Ordering::Relaxed)
            && let Some(triggers) = self.list(gitlab, "trigger_jobs").tolerate(&[FaultKind::NotFound])?
        {
            return Ok(triggers);
        }
        let triggers = self.list(gitlab, "bridges");
        gitlab.lacks_trigger_jobs.store(triggers.is_ok(), Ordering::Relaxed);
        triggers
    }

    /// A merge request's pipeline may be an earlier head's still, or run on the head merged with the target.
    fn tests(&self, gitlab: &GitLab, commit: &str) -> Result<bool, Fault> {
        let is_merged_result = self
            .reference
            .as_ref()
            .is_some_and(|name| name.starts_with("refs/merge-requests/") && !name.ends_with("/head"));
        if self.sha == commit || !is_merged_result {
            return Ok(self.sha == commit);
        }
        let merge = gitlab.client.get::<Commit>(&gitlab.url_in(self.project_id, &["repository", "commits", &self.sha]));
        Ok(merge.tolerate(UNAVAILABLE)?.is_some_and(|merge| merge.parent_ids.get(1).is_some_and(|id| id == commit)))
    }

    /// A later pipeline of the same series replaces an earlier one. A scheduled one, say, may run other jobs.
    fn series(&self) -> (Option<String>, Option<String>) {
        let is_for_request = self.source.as_deref() == Some("merge_request_event");
        let merge_request = |name: String| name.rsplit_once('/').map(|(request, _)| request.into());
        let reference = self.reference.clone();
        let source = self.source.clone().map(|source| if source == "web" { "push".into() } else { source });
        (if is_for_request { reference.and_then(merge_request) } else { reference }, source)
    }
}

impl Tree {
    pub fn read(gitlab: &GitLab, pipeline: Pipeline) -> Result<Self, Fault> {
        Self::down_to(GENERATIONS, gitlab, pipeline)
    }

    fn down_to(generations: usize, gitlab: &GitLab, pipeline: Pipeline) -> Result<Self, Fault> {
        let (jobs, triggers) = crate::parallel::both(|| pipeline.list(gitlab, "jobs"), || pipeline.triggers(gitlab));
        // A fork's jobs may be hidden from us, and then the pipeline's own status must do.
        let (jobs, triggers) = match jobs.tolerate(UNAVAILABLE)? {
            Some(jobs) => (jobs, triggers?),
            None => (Vec::new(), triggers.tolerate(UNAVAILABLE)?.unwrap_or_default()),
        };
        let with_child = |mut trigger: Job| {
            // Another project's pipeline counts only as far as its trigger waits for it.
            let child =
                trigger.downstream_pipeline.take_if(|it| it.project_id == pipeline.project_id && generations > 1);
            Ok((trigger, child.map(|child| Self::down_to(generations - 1, gitlab, child)).transpose()?))
        };
        let triggers = triggers.into_iter().map(with_child).collect::<Result<_, Fault>>()?;
        Ok(Self { jobs, triggers, pipeline })
    }
}
