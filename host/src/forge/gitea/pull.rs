//! A pull request as the API gives it.

use std::time::Duration;

use serde::Deserialize;

use super::Gitea;
use super::access::{User, account};
use crate::forge::Forge;
use crate::forge::client::{Fault, FaultKind, Tolerate};
use crate::model::{Approval, Branch, Mergeability, Pull, PullState, Repository};

/// The pauses before each further look at a pull request that may only be in Gitea's queue of merge checks.
const SETTLING: [Duration; 4] =
    [Duration::from_millis(250), Duration::from_millis(750), Duration::from_millis(1500), Duration::from_millis(2500)];

#[derive(Debug, Deserialize)]
pub struct ApiPull {
    pub number: u64,
    pub html_url: String,
    title: String,
    user: Option<User>,
    state: String,
    merged: bool,
    #[serde(default)]
    pub draft: bool,
    /// False for a conflict, for a draft, and while Gitea is still checking.
    mergeable: bool,
    merge_base: String,
    labels: Option<Vec<Label>>,
    pub head: ApiBranch,
    pub base: ApiBranch,
}

#[derive(Debug, Deserialize)]
pub struct Label {
    pub id: u64,
    pub name: String,
}

#[derive(Debug, Deserialize)]
pub struct ApiBranch {
    /// Unlike `ref`, it is still the name once the branch is deleted.
    #[serde(rename = "label")]
    pub name: String,
    pub sha: String,
    pub repo: Option<ApiRepository>,
}

#[derive(Debug, Deserialize)]
pub struct ApiRepository {
    pub full_name: String,
    clone_url: String,
    pub default_branch: String,
}

#[derive(Deserialize)]
struct ApiRef {
    #[serde(rename = "ref")]
    name: String,
    object: ApiObject,
}

#[derive(Deserialize)]
struct ApiObject {
    sha: String,
}

impl ApiPull {
    pub fn read(gitea: &Gitea, number: u64) -> Result<Self, Fault> {
        let missing = || format!("pull request #{number} was not found in {}", gitea.id());
        gitea.client.get(&gitea.url_of("pulls", number, &[])).map_err(|fault| fault.if_not_found(missing))
    }

    /// Gitea reports a check in progress as it does a conflict, so a conflict must last to be believed.
    pub fn read_settled(gitea: &Gitea, number: u64) -> Result<Self, Fault> {
        let mut pull = Self::read(gitea, number)?;
        for pause in SETTLING {
            if pull.mergeability() == Mergeability::Clean {
                break;
            }
            std::thread::sleep(pause);
            pull = Self::read(gitea, number)?;
        }
        Ok(pull)
    }

    /// Gitea gives the branch's present tip as the head, even of a pull request that was merged before that was
    /// pushed. The pull request's own ref stays where it was.
    pub fn keep_to_merged_head(&mut self, gitea: &Gitea) -> Result<(), Fault> {
        if !self.merged {
            return Ok(());
        }
        let name = format!("refs/pull/{}/head", self.number);
        let url = gitea.url(&["git", "refs", "pull", &self.number.to_string(), "head"]);
        let listed: Option<Vec<ApiRef>> = gitea.client.get(&url).tolerate(&[FaultKind::NotFound])?;
        if let Some(own) = listed.into_iter().flatten().find(|listed| listed.name == name) {
            self.head.sha = own.object.sha;
        }
        Ok(())
    }

    pub fn is_behind(&self) -> bool {
        self.merge_base != self.base.sha
    }

    /// Leaves the base's rules aside.
    pub fn mergeability(&self) -> Mergeability {
        match self.mergeable || self.draft || self.state != "open" {
            true => Mergeability::Clean,
            false if self.is_behind() => Mergeability::Conflict,
            false => Mergeability::Computing,
        }
    }

    pub fn into_pull(self, mergeability: Mergeability, approval: Approval) -> Pull {
        let state = match (self.merged, &*self.state) {
            (true, _) => PullState::Merged,
            (false, "open") => PullState::Open,
            (false, _) => PullState::Closed,
        };
        let (head, base) = (Branch::from(self.head), Branch::from(self.base));
        Pull {
            number: self.number,
            url: self.html_url,
            title: self.title,
            author: account(self.user.as_ref()),
            state,
            draft: self.draft,
            labels: self.labels.into_iter().flatten().map(|label| label.name).collect(),
            requested_reviewers: Vec::new(),
            from_fork: head.repository.is_none() || head.repository != base.repository,
            head,
            base,
            mergeability,
            unmet_rules: Vec::new(),
            approval,
        }
    }
}

impl From<ApiBranch> for Branch {
    fn from(branch: ApiBranch) -> Self {
        Self { name: branch.name, commit: branch.sha, repository: branch.repo.map(Into::into) }
    }
}

impl From<ApiRepository> for Repository {
    fn from(repository: ApiRepository) -> Self {
        Self { path: repository.full_name, clone_url: repository.clone_url }
    }
}
