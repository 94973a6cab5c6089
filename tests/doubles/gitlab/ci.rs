//! Pipelines, jobs and commit statuses.

use jiff::Timestamp;
use serde_json::{Value, json};

use super::merge_request::MergeRequest;
use super::rest::list;
use super::state::render_user;
use super::{AUTHOR, PROJECT_ID, State, error};
use crate::doubles::http::{Request, Response};

#[derive(Debug, Clone, Default)]
pub struct Pipeline {
    pub id: u64,
    pub project: u64,
    pub sha: String,
    pub reference: String,
    pub source: &'static str,
    /// With none, its file was not valid, and it has failed.
    pub jobs: Vec<Job>,
    merge_request: Option<u64>,
    created_at: Timestamp,
}

#[derive(Debug, Clone, Default)]
pub struct Job {
    pub id: u64,
    pub name: String,
    pub status: &'static str,
    pub allow_failure: bool,
    pub log: String,
    /// The pipeline that it triggers, which makes it a bridge.
    pub child: Option<u64>,
}

/// From an outside service.
pub struct Status {
    sha: String,
    pipeline: u64,
    json: Value,
}

impl Job {
    pub fn new(name: &str, status: &'static str) -> Self {
        Self { name: name.into(), status, ..Self::default() }
    }
}

impl State {
    /// Starts a merge request's pipeline on its head.
    pub fn pipeline(&mut self, iid: u64, jobs: &[Job]) -> &mut Pipeline {
        let sha = self.merge_request(iid).head().into();
        let jobs = jobs.iter().map(|job| Job { id: self.next_event().0, ..job.clone() }).collect();
        let ((id, created_at), reference) = (self.next_event(), format!("refs/merge-requests/{iid}/head"));
        let (project, source, merge_request) = (PROJECT_ID, "merge_request_event", Some(iid));
        self.pipelines.push(Pipeline { id, project, sha, reference, source, jobs, merge_request, created_at });
        self.pipelines.last_mut().unwrap()
    }

    /// Gives its id, for a [`Job::child`].
    pub fn child_pipeline(&mut self, iid: u64, jobs: &[Job]) -> u64 {
        let child = self.pipeline(iid, jobs);
        (child.source, child.merge_request) = ("parent_pipeline", None);
        child.id
    }

    /// Sets a job in the head's pipeline, as a retry would.
    pub fn set_job(&mut self, iid: u64, job: Job) {
        let (head, (id, _)) = (self.merge_request(iid).head().to_owned(), self.next_event());
        let pipeline = match self.pipelines.iter().rposition(|it| it.sha == head && it.merge_request == Some(iid)) {
            Some(index) => &mut self.pipelines[index],
            None => self.pipeline(iid, &[]),
        };
        pipeline.jobs.retain(|earlier| earlier.name != job.name);
        pipeline.jobs.push(Job { id, ..job });
    }

    /// It joins the head's latest pipeline, or else an `external` one.
    pub fn report_status(&mut self, iid: u64, author: &str, name: &str, status: &str, description: &str) {
        let sha = self.merge_request(iid).head().to_owned();
        let pipeline = self.pipelines.iter().rfind(|it| it.sha == sha).map(|it| it.id).unwrap_or_else(|| {
            let external = self.pipeline(iid, &[]);
            external.source = "external";
            external.id
        });
        let (id, time) = self.next_event();
        let json = json!({
            "id": id, "pipeline_id": pipeline, "name": name, "status": status, "description": description,
            "target_url": null, "allow_failure": false, "author": render_user(author), "created_at": time,
        });
        self.statuses.retain(|earlier| earlier.pipeline != pipeline || earlier.json["name"] != name);
        self.statuses.push(Status { sha, pipeline, json });
    }

    /// After a push it is the earlier head's, until the new head has one.
    pub(super) fn head_pipeline(&self, it: &MergeRequest) -> Option<&Pipeline> {
        self.pipelines.iter().rfind(|pipeline| pipeline.merge_request == Some(it.iid))
    }

    pub(super) fn status_of(&self, pipeline: &Pipeline) -> &'static str {
        let jobs = pipeline
            .jobs
            .iter()
            .map(|job| if job.allow_failure && job.status != "running" { "success" } else { job.status });
        let outside = self.statuses.iter().filter(|status| status.pipeline == pipeline.id);
        let all: Vec<_> = jobs.chain(outside.map(|status| status.json["status"].as_str().unwrap())).collect();
        let worst =
            ["running", "pending", "manual", "failed", "canceled", "created"].into_iter().find(|it| all.contains(it));
        worst.unwrap_or(if all.is_empty() { "failed" } else { "success" })
    }

    pub(super) fn render_pipeline(&self, it: &Pipeline) -> Value {
        json!({
            "id": it.id, "project_id": it.project, "sha": it.sha, "ref": it.reference, "source": it.source,
            "status": self.status_of(it), "created_at": it.created_at,
            "web_url": format!("{}/{}/-/pipelines/{}", self.site, self.path, it.id),
        })
    }

    fn render_job(&self, pipeline: &Pipeline, job: &Job) -> Value {
        let child = self.pipelines.iter().find(|it| Some(it.id) == job.child);
        json!({
            "id": job.id, "name": job.name, "status": job.status, "allow_failure": job.allow_failure,
            "created_at": pipeline.created_at, "downstream_pipeline": child.map(|it| self.render_pipeline(it)),
            "web_url": format!("{}/{}/-/jobs/{}", self.site, self.path, job.id),
        })
    }
}

pub(super) fn answer(state: &State, project: u64, path: &[&str], request: &Request) -> Response {
    let pipelines = || state.pipelines.iter().rev().filter(|it| it.project == project);
    let of_commit = |sha: String| pipelines().filter(move |it| it.sha == sha && it.source != "parent_pipeline");
    match *path {
        ["pipelines"] => {
            list(request, of_commit(request.query("sha").unwrap()).map(|it| state.render_pipeline(it)).collect())
        }
        // Source: "List all trigger jobs by pipeline", in https://docs.gitlab.com/api/jobs/.
        ["pipelines", _, "trigger_jobs"] if state.settings.is_older_than((19, 2)) => error(404, "Not Found"),
        ["pipelines", id, kind @ ("jobs" | "trigger_jobs" | "bridges")] => {
            let Some(pipeline) = pipelines().find(|it| it.id.to_string() == id) else { return error(404, "Not found") };
            let jobs = pipeline.jobs.iter().rev().filter(|job| job.child.is_some() == (kind != "jobs"));
            list(request, jobs.map(|job| state.render_job(pipeline, job)).collect())
        }
        ["jobs", id, "trace"] => {
            let job = pipelines().flat_map(|it| &it.jobs).find(|job| job.id.to_string() == id);
            job.map_or_else(|| error(404, "Not found"), |job| Response::new(200, job.log.clone()))
        }
        ["repository", "commits", sha, "statuses"] => {
            let as_status = |pipeline: &Pipeline, job: &Job| {
                json!({
                    "id": job.id, "pipeline_id": pipeline.id, "name": job.name, "status": job.status, "description": null,
                    "target_url": null, "allow_failure": job.allow_failure, "author": render_user(AUTHOR),
                })
            };
            let jobs = of_commit(sha.into()).flat_map(|it| it.jobs.iter().map(move |job| as_status(it, job)));
            let outside = state.statuses.iter().filter(|status| status.sha == sha);
            list(request, jobs.chain(outside.map(|status| status.json.clone())).collect())
        }
        _ => error(404, "Not Found"),
    }
}
