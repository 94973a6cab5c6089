//! Finds the number of the pull request that is meant.

use super::{GitHub, pulls};
use crate::Result;
use crate::forge::actions::{pull_number_of_job, pushed_branch};
use crate::forge::branch;
use crate::forge::connect::{Selector, Surroundings, pull_number};
use crate::forge::remote::Address;
use crate::forge::site::Site;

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
        let path = format!("{}/{}", self.owner, self.name);
        if let Some((name, from)) = named.and_then(|name| Some((name, name.split_once(':')?))) {
            return branch::the_only(pulls::list(self, Some(from))?.iter().map(|pull| pull.number), &path, name);
        }
        let branch = named.or_else(|| pushed_branch(env).filter(|_| clone.branch.is_none())).map(Into::into);
        let site = Site { api: self.server.api.clone(), web: self.server.web.clone(), path, number: None, branch };
        branch::find_pull(self, &site, clone)
    }
}

/// Takes `/pull/7`, and whatever follows, off a link.
fn split_link(link: Address) -> Option<(Address, u64)> {
    let parts: Vec<_> = link.path.split('/').collect();
    let [owner, name, "pull" | "pulls", number, ..] = parts.as_slice() else { return None };
    let number = pull_number(number.trim_end_matches(".diff").trim_end_matches(".patch"))?;
    Some((Address { path: format!("{owner}/{name}"), ..link }, number))
}
