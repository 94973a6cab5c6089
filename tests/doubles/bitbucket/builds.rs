//! Build statuses, pipelines and their logs.

use jiff::Timestamp;
use serde_json::{Value, json};

use super::paging::page;
use super::{Answer, REPOSITORY, State, not_found};
use crate::doubles::http::{Request, Response};

pub(super) const STORAGE: &str = "/storage/";

pub(super) struct Status {
    commit: String,
    key: String,
    state: &'static str,
    url: String,
    at: Timestamp,
}

pub(super) struct Pipeline {
    commit: String,
    steps: Vec<Step>,
}

#[derive(Clone)]
pub struct Step {
    pub name: &'static str,
    /// `SUCCESSFUL` or `FAILED`, once it has ended.
    pub result: Option<&'static str>,
    pub log: String,
}

impl State {
    /// Reports on the head, in place of any status with that key.
    pub fn set_status(&mut self, number: u64, key: &str, state: &'static str) {
        let (commit, (_, at)) = (self.pull(number).head().to_owned(), self.next_event());
        self.statuses.retain(|status| status.commit != commit || status.key != key);
        self.statuses.push(Status { commit, key: key.into(), state, url: "https://ci.example.com/1".into(), at });
    }

    /// Starts a pipeline on the head, with one status for all its steps. Gives its build number.
    ///
    /// Its UUID is `{pipeline-NUMBER}`, and a step's is `{NAME}`.
    pub fn run_pipeline(&mut self, number: u64, steps: &[Step]) -> usize {
        let any = |result| steps.iter().any(|step| step.result == result);
        let state = [(None, "INPROGRESS"), (Some("FAILED"), "FAILED")].into_iter().find(|(result, _)| any(*result));
        let (commit, build) = (self.pull(number).head().to_owned(), self.pipelines.len() + 1);
        self.pipelines.push(Pipeline { commit, steps: steps.into() });
        self.set_status(number, &format!("Pipeline {build}"), state.map_or("SUCCESSFUL", |(_, state)| state));
        self.statuses.last_mut().unwrap().url = format!("{}/{REPOSITORY}/pipelines/results/{build}", self.site);
        build
    }
}

pub(super) fn statuses(state: &State, commit: &str) -> Vec<Value> {
    let render = |status: &Status| {
        json!({
            "type": "build", "key": status.key, "name": "", "state": status.state, "url": status.url,
            "created_on": status.at, "updated_on": status.at,
        })
    };
    state.statuses.iter().filter(|status| status.commit == commit).map(render).collect()
}

pub(super) fn pipelines(state: &State, path: &[&str], request: &Request) -> Answer {
    let numbered = || (1..).zip(&state.pipelines).map(|(build, it)| (build, format!("{{pipeline-{build}}}"), it));
    let find = |wanted: &str| numbered().find(|(_, uuid, _)| uuid == wanted).ok_or_else(not_found);
    match path {
        [] => {
            let wanted = request.query("target.commit.hash");
            let found = numbered().filter(|(.., pipeline)| wanted.iter().all(|commit| *commit == pipeline.commit));
            let render = |(build, uuid, _)| json!({ "type": "pipeline", "uuid": uuid, "build_number": build });
            page(request, 100, found.map(render).collect())
        }
        [pipeline, "steps"] => page(request, 100, find(pipeline)?.2.steps.iter().map(step).collect()),
        [pipeline, "steps", step, "log"] => {
            let stored = format!("{}{STORAGE}{}/{}", state.site, find(pipeline)?.0, step.trim_matches(['{', '}']));
            Ok(Response::new(307, "").header("location", stored))
        }
        _ => Err(not_found()),
    }
}

fn step(step: &Step) -> Value {
    let state = match step.result {
        None => json!({ "type": "pipeline_step_state_in_progress", "name": "IN_PROGRESS" }),
        Some(name) => {
            let result =
                json!({ "type": format!("pipeline_step_state_completed_{}", name.to_lowercase()), "name": name });
            json!({ "type": "pipeline_step_state_completed", "name": "COMPLETED", "result": result })
        }
    };
    json!({ "type": "pipeline_step", "uuid": format!("{{{}}}", step.name), "name": step.name, "state": state })
}

pub(super) fn stored_log(state: &State, request: &Request) -> Response {
    let (build, name) = request.url.path().trim_start_matches(STORAGE).split_once('/').unwrap();
    let steps = &state.pipelines[build.parse::<usize>().unwrap() - 1].steps;
    Response::new(200, steps.iter().find(|step| step.name == name).unwrap().log.clone())
}
