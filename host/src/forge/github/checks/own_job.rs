//! Tells which check run is the Actions job that we run in. No variable gives its id.

use serde::Deserialize;

use super::runs::CheckRun;
use crate::Result;
use crate::environment::Environment;
use crate::forge::client::Tolerate;
use crate::forge::github::{GitHub, UNAVAILABLE};

pub struct OwnJob {
    pub run: u64,
    /// The job's key in its workflow, which is also its name unless it has a `name` or a matrix.
    key: Option<String>,
    runner: Option<String>,
}

#[derive(Deserialize)]
struct Jobs {
    jobs: Vec<Job>,
}

#[derive(Deserialize)]
struct Job {
    id: u64,
    runner_name: Option<String>,
}

impl OwnJob {
    pub fn of(env: &Environment) -> Option<Self> {
        let text = |name| env.get(name).map(str::to_owned);
        Some(Self {
            run: env.get("GITHUB_RUN_ID")?.parse().ok()?,
            key: text("GITHUB_JOB"),
            runner: text("RUNNER_NAME"),
        })
    }

    /// The id of its check run. In doubt there is none: to wait for ourselves is safe, and to overlook a sibling is not.
    pub fn find(&self, github: &GitHub, checks: &[CheckRun]) -> Result<Option<u64>> {
        let running = || checks.iter().filter(|check| check.is_job_of(self.run) && !check.progress.is_over());
        let named = running().filter(|check| self.key.as_ref() == Some(&check.name));
        let evident = only(named).or_else(|| only(running()));
        if evident.is_some() || self.runner.is_none() || running().next().is_none() {
            return Ok(evident.map(|check| check.id));
        }
        // A runner works on one job at a time, and a job has the id of its check run.
        let url = github.url(&["actions", "runs", &self.run.to_string(), "jobs"]);
        let jobs = github.client.list_within(url, |page: Jobs| page.jobs).tolerate(UNAVAILABLE)?;
        let on_our_runner = jobs.into_iter().flatten().filter(|job| job.runner_name == self.runner);
        Ok(only(on_our_runner.map(|job| job.id).filter(|&id| running().any(|check| check.id == id))))
    }
}

fn only<T>(mut items: impl Iterator<Item = T>) -> Option<T> {
    items.next().filter(|_| items.next().is_none())
}
