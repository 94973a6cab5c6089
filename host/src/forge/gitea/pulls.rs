//! Lists and opens pull requests.

use serde_json::{Value, json};
use ureq::http::Method;

use super::Gitea;
use super::pull::{ApiBranch, ApiPull, ApiRepository};
use crate::Result;
use crate::forge::{Forge, NewPull, PullSummary, reviewers};
use crate::model::Branch;

/// Gitea ignores a filter on the head, so this reads them all.
pub fn open(gitea: &Gitea, from: Option<(&str, &str)>) -> Result<Vec<PullSummary>> {
    let mut url = gitea.url(&["pulls"]);
    url.query_pairs_mut().append_pair("state", "open");
    let missing = || format!("there is no repository {}", gitea.id());
    // A pull request that Gitea fails to read is listed as `null`.
    let listed = gitea.client.list::<Option<ApiPull>>(url).map_err(|fault| fault.if_not_found(missing))?;
    let is_from = |head: &ApiBranch, (repository, branch): (&str, &str)| {
        head.name == branch && head.repo.as_ref().is_some_and(|repo| repo.full_name.eq_ignore_ascii_case(repository))
    };
    let wanted = listed.into_iter().flatten().filter(|pull| from.is_none_or(|from| is_from(&pull.head, from)));
    let summary = |pull: ApiPull| PullSummary {
        number: pull.number,
        url: pull.html_url,
        draft: pull.draft,
        head_branch: pull.head.name,
    };
    Ok(wanted.map(summary).collect())
}

pub fn create(gitea: &Gitea, new: &NewPull) -> Result<()> {
    let head = match new.head_repository.split_once('/') {
        Some((owner, _)) if !new.head_repository.eq_ignore_ascii_case(&gitea.site.path) => {
            format!("{owner}:{}", new.head_branch)
        }
        _ => new.head_branch.clone(),
    };
    let body = json!({"title": new.title, "body": new.description, "head": head, "base": new.base_branch});
    let created: ApiPull = gitea.client.write_and_read(Method::POST, &gitea.url(&["pulls"]), &body)?;
    request_reviewers(gitea, created.number, &new.reviewers)
}

pub fn request_reviewers(gitea: &Gitea, number: u64, names: &[String]) -> Result<()> {
    reviewers::request(&gitea.client, &gitea.url_of("pulls", number, &["requested_reviewers"]), names)
}

pub fn default_branch(gitea: &Gitea) -> Result<Branch> {
    let repository: ApiRepository = gitea.client.get(&gitea.url(&[]))?;
    let name = repository.default_branch.clone();
    let branch: Value = gitea.client.get(&gitea.url(&["branches", &name]))?;
    let commit = branch["commit"]["id"].as_str().unwrap_or_default().into();
    Ok(Branch { name, commit, repository: Some(repository.into()) })
}
