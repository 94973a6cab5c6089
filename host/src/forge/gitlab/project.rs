//! A project, its settings and its default branch.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Deserialize;

use super::{GitLab, UNAVAILABLE};
use crate::forge::client::{FaultKind, Tolerate};
use crate::forge::contents;
use crate::model::{Branch, Repository};
use crate::{Error, Result};

#[derive(Clone, Deserialize)]
pub struct Project {
    pub id: u64,
    path_with_namespace: String,
    http_url_to_repo: String,
    default_branch: Option<String>,
    pub only_allow_merge_if_all_discussions_are_resolved: Option<bool>,
    pub resolve_outdated_diff_discussions: Option<bool>,
}

#[derive(Deserialize)]
pub struct Commit {
    pub id: String,
    #[serde(default)]
    pub parent_ids: Vec<String>,
}

impl Project {
    pub fn repository(&self) -> Repository {
        Repository { path: self.path_with_namespace.clone(), clone_url: self.http_url_to_repo.clone() }
    }
}

impl GitLab {
    pub fn project(&self) -> Result<&Project> {
        if let Some(project) = self.project.get() {
            return Ok(project);
        }
        let missing = || format!("there is no project {}", self.site.id());
        let project =
            self.client.get(&self.url_in(&self.site.path, &[])).map_err(|fault| fault.if_not_found(missing))?;
        Ok(self.project.get_or_init(|| project))
    }

    /// This project or another, by its id or its path. `None` if it is gone, or hidden from us.
    pub fn find_project(&self, name: &str) -> Result<Option<Project>> {
        let own = self.project()?;
        if [&own.id.to_string(), &own.path_with_namespace].iter().any(|known| known.eq_ignore_ascii_case(name)) {
            return Ok(Some(own.clone()));
        }
        Ok(self.client.get(&self.url_in(name, &[])).tolerate(UNAVAILABLE)?)
    }

    pub fn branch_tip(&self, name: &str) -> Result<String> {
        #[derive(Deserialize)]
        struct Tip {
            commit: Commit,
        }
        Ok(self.client.get::<Tip>(&self.url(&["repository", "branches", name])?)?.commit.id)
    }
}

pub fn default_branch(gitlab: &GitLab) -> Result<Branch> {
    let project = gitlab.project()?;
    let name = project.default_branch.clone().ok_or_else(|| {
        Error::outside(format!("{} has no default branch", gitlab.site.id()))
            .hint("Push one, or give the token's account a role that may read the code")
    })?;
    Ok(Branch { commit: gitlab.branch_tip(&name)?, name, repository: Some(project.repository()) })
}

pub fn default_branch_file(gitlab: &GitLab, path: &str) -> Result<Option<Vec<u8>>> {
    #[derive(Deserialize)]
    struct File {
        content: String,
    }
    if path.split('/').any(|part| part == "..") {
        return Err(contents::not_a_file(path));
    }
    let Some(branch) = &gitlab.project()?.default_branch else { return Ok(None) };
    let mut url = gitlab.url(&["repository", "files", path.trim_start_matches("./")])?;
    // A bare name would mean a tag first, and more people may push a tag than may change this branch.
    url.query_pairs_mut().append_pair("ref", &format!("refs/heads/{branch}"));
    let file = gitlab.client.get::<File>(&url).tolerate(&[FaultKind::NotFound])?;
    let bytes = file.map(|file| BASE64_STANDARD.decode(file.content)).transpose();
    Ok(bytes.map_err(|_| gitlab.client.unexpected(&url, "sent a file that is not in base64"))?)
}
