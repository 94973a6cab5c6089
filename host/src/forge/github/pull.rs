//! A pull request as REST gives it.

use serde::Deserialize;

use super::GitHub;
use crate::feedback::github::{Actor, account};
use crate::forge::Forge;
use crate::forge::client::Fault;
use crate::model::{Approval, Branch, Mergeability, Pull, PullState, Repository};

#[derive(Deserialize)]
pub struct RestPull {
    number: u64,
    html_url: String,
    title: String,
    user: Option<Actor>,
    state: String,
    #[serde(default)]
    merged: bool,
    #[serde(default)]
    draft: bool,
    #[serde(default)]
    labels: Vec<Label>,
    requested_reviewers: Option<Vec<Option<Actor>>>,
    head: RestBranch,
    base: RestBranch,
    mergeable: Option<bool>,
    mergeable_state: Option<String>,
    stack: Option<Stack>,
}

#[derive(Deserialize)]
struct Stack {
    base: RestBranch,
}

#[derive(Deserialize)]
struct Label {
    name: String,
}

#[derive(Deserialize)]
pub struct RestBranch {
    #[serde(rename = "ref")]
    pub name: String,
    sha: String,
    repo: Option<RestRepository>,
}

#[derive(Deserialize)]
pub struct RestRepository {
    pub full_name: String,
    pub clone_url: String,
    pub default_branch: Option<String>,
}

impl RestPull {
    pub fn read(github: &GitHub, number: u64) -> Result<Self, Fault> {
        let missing = || format!("pull request #{number} was not found in {}", github.id());
        github.client.get(&github.url(&["pulls", &number.to_string()])).map_err(|fault| fault.if_not_found(missing))
    }

    /// If it is in one of GitHub's own stacks, the branch that the whole stack is for.
    pub fn base_of_stack(self) -> Option<String> {
        self.stack.map(|stack| stack.base.name)
    }

    pub fn into_pull(self, approval: Approval) -> Pull {
        let mergeability = self.mergeability();
        let (head, base) = (Branch::from(self.head), Branch::from(self.base));
        Pull {
            number: self.number,
            url: self.html_url,
            title: self.title,
            author: account(self.user),
            state: match self.state.as_str() {
                _ if self.merged => PullState::Merged,
                "open" => PullState::Open,
                _ => PullState::Closed,
            },
            draft: self.draft,
            labels: self.labels.into_iter().map(|label| label.name).collect(),
            requested_reviewers: self.requested_reviewers.into_iter().flatten().map(account).collect(),
            from_fork: head.repository.is_none() || head.repository != base.repository,
            head,
            base,
            mergeability,
            unmet_rules: Vec::new(),
            approval,
        }
    }

    fn mergeability(&self) -> Mergeability {
        match (self.mergeable, self.mergeable_state.as_deref()) {
            (Some(false), _) | (_, Some("dirty")) => Mergeability::Conflict,
            (None, _) | (_, None | Some("unknown")) => Mergeability::Computing,
            (_, Some("behind")) => Mergeability::Behind,
            (_, Some("unstable")) => Mergeability::Unstable,
            // A draft is told apart from this.
            (_, Some("clean" | "has_hooks" | "draft")) => Mergeability::Clean,
            (_, Some(_)) => Mergeability::Blocked,
        }
    }
}

impl RestBranch {
    pub fn is(&self, owner: &str, name: &str) -> bool {
        let actual_owner = self.repo.as_ref().and_then(|repo| repo.full_name.split('/').next());
        self.name == name && actual_owner.is_some_and(|actual| actual.eq_ignore_ascii_case(owner))
    }
}

impl From<RestBranch> for Branch {
    fn from(branch: RestBranch) -> Self {
        let repository = branch.repo.map(|repo| Repository { path: repo.full_name, clone_url: repo.clone_url });
        Self { name: branch.name, commit: branch.sha, repository }
    }
}
