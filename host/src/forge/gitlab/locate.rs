//! Finds the project that is meant, and the token for it.

use std::sync::atomic::AtomicBool;
use std::sync::{Mutex, OnceLock};

use super::GitLab;
use crate::config::ForgeKind;
use crate::environment::Environment;
use crate::forge::Forge;
use crate::forge::client::{Advice, Client, Dialect};
use crate::forge::connect::{Adapter, Surroundings, pull_number};
use crate::forge::memo::Memo;
use crate::forge::site::{self, Habitat, Job, Site};
use crate::{Error, Result};

const TOKEN: &str = "GITLAB_TOKEN";
const JOB_TOKEN: &str = "CI_JOB_TOKEN";

/// An access token goes with any name, and an OAuth token with this one.
const GIT_USER: &str = "oauth2";

pub const ADAPTER: Adapter = Adapter {
    kind: ForgeKind::GitLab,
    habitat: Habitat {
        public: Some(("gitlab.com", "https://gitlab.com/api/v4")),
        api_path: "/api/v4",
        job,
        split_link,
    },
    open,
};

fn job(env: &Environment) -> Option<Job> {
    let either = |first, second| env.get(first).or(env.get(second)).map(str::to_owned);
    Some(Job {
        api: Some(env.get("CI_API_V4_URL")?.into()),
        // A fork's pipeline runs in the fork, and its merge request is in the project forked.
        path: either("CI_MERGE_REQUEST_PROJECT_PATH", "CI_PROJECT_PATH")?,
        number: env.get("CI_MERGE_REQUEST_IID").and_then(pull_number),
        branch: either("CI_MERGE_REQUEST_SOURCE_BRANCH_NAME", "CI_COMMIT_BRANCH"),
    })
}

/// Older links lack the `/-`.
fn split_link(link: &str) -> Option<(&str, u64)> {
    let (path, rest) = link.split_once("/-/merge_requests/").or_else(|| link.rsplit_once("/merge_requests/"))?;
    Some((path, pull_number(rest.split(['/', '.']).next()?)?))
}

fn open(site: &Site, Surroundings { env, secrets, .. }: Surroundings) -> Result<Box<dyn Forge>> {
    let job_token = env.get(JOB_TOKEN).inspect(|token| drop(secrets.keep(token)));
    let token = env.get(TOKEN).filter(|token| Some(*token) != job_token).ok_or_else(|| match job_token {
        Some(_) => Error::usage(format!("{JOB_TOKEN} is not enough: it can neither read threads nor comment")).hint(
            format!("Add a masked CI/CD variable {TOKEN}: an access token with the api scope and the Developer role"),
        ),
        None => Error::usage(format!("there is no token for {}", site.web.host_str().unwrap_or_default()))
            .hint(format!("Set {TOKEN} to an access token with the api scope")),
    })?;
    let token = site::checked_token(token, TOKEN)?;
    let advice = Advice {
        unauthorized: format!("The token in {TOKEN} is wrong or has expired: replace it"),
        forbidden: "Give the token the api scope, and its account the Developer role or a higher one",
    };
    let dialect = Dialect { headers: &[("accept", "application/json")], page_size: ("per_page", 100), advice };
    let number_in = |name| env.get(name).and_then(|digits: &str| digits.parse().ok());
    Ok(Box::new(GitLab {
        git_authorization: site::basic(GIT_USER, token, secrets),
        client: Client::new(site.api.clone(), format!("Bearer {token}").into(), dialect, secrets),
        site: site.clone(),
        own_job: number_in("CI_JOB_ID"),
        own_pipeline: number_in("CI_PIPELINE_ID"),
        project: OnceLock::new(),
        lacks_trigger_jobs: AtomicBool::new(false),
        heads: Mutex::default(),
        writers: Memo::default(),
        comparisons: Memo::default(),
    }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_link_may_have_subgroups_and_a_tab() {
        for link in ["-/merge_requests/7", "-/merge_requests/7/diffs", "-/merge_requests/7.diff", "merge_requests/7"] {
            assert_eq!(split_link(&format!("a/b/c/{link}")), Some(("a/b/c", 7)), "{link}");
        }
        for link in ["a/b/-/issues/7", "a/b/-/merge_requests/new", "a/b/-/merge_requests/0", "a/b"] {
            assert_eq!(split_link(link), None, "{link}");
        }
    }
}
