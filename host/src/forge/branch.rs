//! Finds the pull request of a branch.

use super::actions::number_in_ref;
use super::connect::Selector;
use super::remote::Address;
use super::site::{Site, path_under};
use super::{CloneInfo, Forge};
use crate::{Error, Result};

/// For the branch that `site` names, or else the one that is checked out.
pub fn find_pull(forge: &dyn Forge, site: &Site, clone: &CloneInfo) -> Result<u64> {
    let current = clone.branch.as_ref().filter(|current| site.branch.as_ref().is_none_or(|name| *name == current.name));
    let name = site
        .branch
        .as_deref()
        .or(current.map(|current| &*current.name))
        .ok_or_else(|| Error::usage("no branch is checked out to find a pull request by").hint(Selector::HOW))?;
    // `gh pr checkout` tracks the pull request's own ref, or else a fork by its URL, with no remote.
    let upstream = current.and_then(|current| current.upstream.as_ref());
    if let Some(number) = upstream.and_then(|(_, reference)| number_in_ref(reference)) {
        return Ok(number);
    }
    let path_of = |remote: &str| {
        let address = clone.address_of(remote).or_else(|| Address::parse(remote))?;
        Some(path_under(&site.web, &address))
    };
    let numbers_from = |path: &str, branch: &str| -> Result<Vec<u64>> {
        Ok(forge.open_pulls(Some((path, branch)))?.iter().map(|pull| pull.number).collect())
    };

    let tracked =
        upstream.and_then(|(remote, reference)| Some((path_of(remote)?, reference.strip_prefix("refs/heads/")?)));
    let home = match &tracked {
        Some((path, branch)) if *branch == name => path.clone(),
        _ => path_of("origin").unwrap_or_else(|| site.path.clone()),
    };
    let found = match (numbers_from(&home, name)?, tracked) {
        (found, _) if !found.is_empty() => found,
        // A branch that tracks the default one was only started from it.
        (_, Some((path, branch))) if branch != name && branch != forge.default_branch()?.name => {
            numbers_from(&path, branch)?
        }
        (_, None) if current.is_none() && home != site.path => numbers_from(&site.path, name)?,
        (none, _) => none,
    };
    the_only(found, &site.path, name)
}

/// The one pull request that a repository has from a branch.
pub fn the_only(numbers: impl IntoIterator<Item = u64>, repository: &str, branch: &str) -> Result<u64> {
    let mut numbers = Vec::from_iter(numbers);
    numbers.sort_unstable();
    match numbers.as_slice() {
        [only] => Ok(*only),
        [] => Err(Error::outside(format!("{repository} has no open pull request from {branch}"))
            .hint("Open one, or give the pull request's number or URL")),
        several => {
            let numbers: Vec<_> = several.iter().map(|number| format!("#{number}")).collect();
            Err(Error::usage(format!("{branch} has several open pull requests: {}", numbers.join(", ")))
                .hint("Give the number of one"))
        }
    }
}
