//! Finds the number of the pull request that is meant.

use super::GitHub;
use super::locate::owner_and_name;
use super::pulls::{self, Listed};
use crate::Result;
use crate::forge::actions::{number_in_ref, pull_number_of_job, pushed_branch};
use crate::forge::connect::{Selector, Surroundings, pull_number};
use crate::forge::remote::Address;
use crate::forge::{CloneInfo, LocalBranch, branch};

impl GitHub {
    pub fn connect(selector: Selector, around: Surroundings) -> Result<(Self, u64)> {
        let (link, number, branch) = match selector {
            Selector::Link(link) => {
                let (repository, number) = split_link(link).ok_or_else(Selector::bad_link)?;
                (Some(repository), Some(number), None)
            }
            Selector::Number(number) => (None, Some(number), None),
            Selector::Branch(name) => (None, None, Some(name)),
            Selector::Current => (None, pull_number_of_job(around.env)?, None),
        };
        let github = Self::open(link, around)?;
        let number = number.map_or_else(|| github.number_of_branch(branch, around), Ok)?;
        Ok((github, number))
    }

    fn number_of_branch(&self, named: Option<&str>, Surroundings { clone, env, .. }: Surroundings) -> Result<u64> {
        let current = clone.branch.as_ref().filter(|current| named.is_none_or(|name| name == current.name));
        let Some(name) = named.or(current.map(|current| &*current.name)).or_else(|| pushed_branch(env)) else {
            return Err(branch::none_checked_out());
        };
        if let Some(number) = current.and_then(|current| number_in_ref(&current.upstream.as_ref()?.1)) {
            return Ok(number);
        }

        let origin_owner = clone.address_of("origin").and_then(owner).unwrap_or_else(|| self.owner.clone());
        let found = match (name.split_once(':'), current.and_then(|current| tracked(current, clone))) {
            (Some((owner, name)), _) => self.open_from(owner, name)?,
            (None, Some((owner, tracked))) if tracked == name => self.open_from(&owner, name)?,
            (None, tracked) => match (self.open_from(&origin_owner, name)?, tracked) {
                (found, _) if !found.is_empty() => found,
                // A branch that tracks the default one was only started from it.
                (_, Some((owner, tracked))) => {
                    self.open_from(&owner, tracked)?.into_iter().filter(|pull| !pull.head.is_default()).collect()
                }
                (_, None) if current.is_none() && origin_owner != self.owner => self.open_from(&self.owner, name)?,
                (none, None) => none,
            },
        };
        branch::the_only(found.iter().map(|pull| pull.number), &format!("{}/{}", self.owner, self.name), name)
    }

    fn open_from(&self, owner: &str, branch: &str) -> Result<Vec<Listed>> {
        pulls::list(self, Some((owner, branch)))
    }
}

/// Takes `/pull/7`, and whatever follows, off a link.
fn split_link(link: Address) -> Option<(Address, u64)> {
    let parts: Vec<_> = link.path.split('/').collect();
    let [owner, name, "pull" | "pulls", number, ..] = parts.as_slice() else { return None };
    let number = pull_number(number.trim_end_matches(".diff").trim_end_matches(".patch"))?;
    Some((Address { path: format!("{owner}/{name}"), ..link }, number))
}

/// The owner and the name of the branch that a local one tracks.
fn tracked<'a>(branch: &'a LocalBranch, clone: &CloneInfo) -> Option<(String, &'a str)> {
    let (remote, reference) = branch.upstream.as_ref()?;
    // `gh pr checkout` tracks a fork by its URL, with no remote.
    let address = clone.address_of(remote).or_else(|| Address::parse(remote))?;
    Some((owner(address)?, reference.strip_prefix("refs/heads/")?))
}

fn owner(address: Address) -> Option<String> {
    owner_and_name(&address.path).map(|(owner, _)| owner.to_owned())
}
