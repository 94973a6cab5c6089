//! Lists and opens pull requests.

use serde::Deserialize;
use serde_json::{Value, json};
use ureq::http::Method;

use super::locate::owner_and_name;
use super::pull::{RestBranch, RestRepository};
use super::{GitHub, renamed};
use crate::Result;
use crate::forge::{NewPull, PullSummary, reviewers};
use crate::model::{Branch, Repository};

#[derive(Deserialize)]
pub struct Listed {
    pub number: u64,
    head: RestBranch,
    #[serde(default)]
    html_url: String,
    #[serde(default)]
    draft: bool,
}

/// The open pull requests, or those from one owner's branch.
pub fn list(github: &GitHub, from: Option<(&str, &str)>) -> Result<Vec<Listed>> {
    let mut url = github.url(&["pulls"]);
    let filter = from.map(|(owner, branch)| ("head", format!("{owner}:{branch}")));
    url.query_pairs_mut().extend_pairs(filter).append_pair("state", "open");
    let missing = || format!("there is no repository {}/{} on {}", github.owner, github.name, github.server.host());
    let mut listed: Vec<Listed> = github.client.list(url).map_err(|fault| fault.if_not_found(missing))?;
    // GitHub answers a filter that it cannot read with every pull request.
    listed.retain(|pull| from.is_none_or(|(owner, branch)| pull.head.is(owner, branch)));
    Ok(listed)
}

fn owner(repository: &str) -> &str {
    owner_and_name(repository).map_or(repository, |(owner, _)| owner)
}

pub fn open(github: &GitHub, from: Option<(&str, &str)>) -> Result<Vec<PullSummary>> {
    let summary = |pull: Listed| PullSummary {
        number: pull.number,
        url: pull.html_url,
        draft: pull.draft,
        head_branch: pull.head.name,
    };
    let mut listed = list(github, from.map(|(repository, branch)| (owner(repository), branch)))?;
    // After a transfer, the filter takes only the new owner.
    if let Some((repository, branch)) = from.filter(|_| listed.is_empty())
        && let Some(path) = renamed::new_path(github, repository)?
    {
        listed = list(github, Some((owner(&path), branch)))?;
    }
    Ok(listed.into_iter().map(summary).collect())
}

pub fn create(github: &GitHub, new: &NewPull) -> Result<()> {
    let renamed = renamed::new_path(github, &new.head_repository)?;
    let head = format!("{}:{}", owner(renamed.as_ref().unwrap_or(&new.head_repository)), new.head_branch);
    let body = json!({"title": new.title, "body": new.description, "head": head, "base": new.base_branch});
    let created: Listed = github.client.write_and_read(Method::POST, &github.url(&["pulls"]), &body)?;
    request_reviewers(github, created.number, &new.reviewers)
}

pub fn request_reviewers(github: &GitHub, number: u64, names: &[String]) -> Result<()> {
    reviewers::request(&github.client, &github.url(&["pulls", &number.to_string(), "requested_reviewers"]), names)
}

pub fn default_branch(github: &GitHub) -> Result<Branch> {
    let RestRepository { full_name, clone_url, default_branch } = github.client.get(&github.url(&[]))?;
    let name = default_branch.unwrap_or_default();
    let branch: Value = github.client.get(&github.url(&["branches", &name]))?;
    let commit = branch["commit"]["sha"].as_str().unwrap_or_default().into();
    Ok(Branch { name, commit, repository: Some(Repository { path: full_name, clone_url }) })
}
