//! What a job of GitHub Actions runs for. The runners of Gitea and Forgejo set the same variables.

use serde_json::Value;

use super::connect::{Selector, pull_number};
use crate::environment::Environment;
use crate::{Error, Result, files};

pub const MAX_EVENT_BYTES: u64 = 32 << 20;

pub fn pushed_branch(env: &Environment) -> Option<&str> {
    env.get("GITHUB_REF")?.strip_prefix("refs/heads/")
}

pub fn number_in_ref(reference: &str) -> Option<u64> {
    pull_number(reference.strip_prefix("refs/pull/")?.split('/').next()?)
}

pub fn pull_number_of_job(env: &Environment) -> Result<Option<u64>> {
    let event = env.get("GITHUB_EVENT_PATH").map(read_event).transpose()?.unwrap_or_default();
    let issue = Some(&event["issue"]).filter(|issue| issue["pull_request"].is_object());
    let checked = ["workflow_run", "check_run", "check_suite"].into_iter().find_map(|key| {
        event[key]["pull_requests"].as_array().filter(|pulls| pulls.len() == 1).and_then(|pulls| pulls.first())
    });
    let in_event = event.get("pull_request").or(issue).or(checked).and_then(|pull| pull["number"].as_u64());
    Ok(in_event.or_else(|| number_in_ref(env.get("GITHUB_REF")?)))
}

fn read_event(path: &str) -> Result<Value> {
    let event = files::read_json(path.as_ref(), MAX_EVENT_BYTES);
    event
        .map_err(|error| Error::usage(format!("could not read GITHUB_EVENT_PATH, {path}: {error}")).hint(Selector::HOW))
}
