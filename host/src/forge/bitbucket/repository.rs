//! The repository, its branches, commits and files.

use serde::Deserialize;

use super::pull::{Commit, Name};
use super::{Bitbucket, UNAVAILABLE, with_query};
use crate::forge::Forge;
use crate::forge::client::{FaultKind, Tolerate};
use crate::forge::diff::old_number;
use crate::model::{Branch, LineRange, Repository};
use crate::{Error, Result};

#[derive(Clone, Deserialize)]
pub struct Settings {
    full_name: String,
    pub is_private: bool,
    mainbranch: Name,
}

pub fn settings(bitbucket: &Bitbucket) -> Result<Settings> {
    let missing = || format!("there is no repository {}", bitbucket.id());
    let ask = || bitbucket.client.get(&bitbucket.url(&[])).map_err(|fault| fault.if_not_found(missing));
    Ok(bitbucket.settings.get_or_ask((), ask)?)
}

pub fn page(bitbucket: &Bitbucket, path: &str) -> String {
    format!("{}/{path}", bitbucket.site.web.as_str().trim_end_matches('/'))
}

pub fn located(bitbucket: &Bitbucket, path: &str) -> Repository {
    Repository { path: path.into(), clone_url: format!("{}.git", page(bitbucket, path)) }
}

/// Whether a branch is still at its commit. This asks the branch, as a pull request learns of a push a moment later.
pub fn is_tip(bitbucket: &Bitbucket, Branch { name, commit, repository }: &Branch) -> Result<bool> {
    let Some(repository) = repository else { return Ok(false) };
    Ok(tip(bitbucket, &repository.path, name)?.as_ref() == Some(commit))
}

fn tip(bitbucket: &Bitbucket, repository: &str, branch: &str) -> Result<Option<String>> {
    #[derive(Deserialize)]
    struct Reference {
        target: Commit,
    }
    let reference = bitbucket.client.get::<Reference>(&bitbucket.url_in(repository, &["refs", "branches", branch]));
    Ok(reference.tolerate(&[FaultKind::NotFound])?.map(|reference| reference.target.hash))
}

pub fn default_branch(bitbucket: &Bitbucket) -> Result<Branch> {
    let Settings { full_name, mainbranch: Name { name }, .. } = settings(bitbucket)?;
    let commit = tip(bitbucket, &full_name, &name)?.ok_or_else(|| {
        Error::outside(format!("the main branch, {name}, does not exist")).hint("Push it, or choose another")
    })?;
    Ok(Branch { name, commit, repository: Some(located(bitbucket, &full_name)) })
}

/// It goes by commit, as a branch's name with a slash in it would run into the path.
pub fn file(bitbucket: &Bitbucket, path: &str) -> Result<Option<Vec<u8>>> {
    let url = bitbucket.url(&["src", &default_branch(bitbucket)?.commit, path]);
    Ok(bitbucket.client.get_bytes(&url).tolerate(&[FaultKind::NotFound])?)
}

/// The whole id of a commit in `repository`, or else in this one. `None` if it is gone.
pub fn full_commit(bitbucket: &Bitbucket, repository: Option<&str>, short: &str) -> Result<Option<String>> {
    let fork = repository.filter(|repository| !bitbucket.is_this(repository));
    bitbucket.commits.get_or_ask(short.into(), || {
        for repository in fork.into_iter().chain([&*bitbucket.site.path]).filter(|_| !short.is_empty()) {
            let commit = bitbucket.client.get::<Commit>(&bitbucket.url_in(repository, &["commit", short]));
            // A branch could be named like the digits, and answer in the commit's place.
            if let Some(commit) = commit.tolerate(UNAVAILABLE)?.filter(|commit| commit.hash.starts_with(short)) {
                return Ok(Some(commit.hash));
            }
        }
        Ok(None)
    })
}

/// Whether a comment on these lines of `new` is known to mean the same ones, if it was written about `old`.
pub fn agree_on(
    bitbucket: &Bitbucket,
    repository: &str,
    [old, new]: [&str; 2],
    path: &str,
    lines: LineRange,
) -> Result<bool> {
    let diff = bitbucket.diffs.get_or_ask((old.into(), new.into(), path.into()), || {
        let url = with_query(bitbucket.url_in(repository, &["diff", &format!("{new}..{old}")]), "topic", "false");
        // A diff that is too large times out, every time.
        let diff = bitbucket.client.get_bytes(&with_query(url, "path", path)).tolerate(&[FaultKind::Passing]);
        diff.tolerate(UNAVAILABLE).map(|diff| diff.flatten().map(|diff| String::from_utf8_lossy(&diff).into()))
    })?;
    Ok(diff.is_some_and(|diff| match diff.find("\n@@ ").map(|at| diff.split_at(at + 1)) {
        // Nobody commented on a file before it was there.
        Some((header, _)) if header.contains("\nnew file mode ") => true,
        Some((_, hunks)) => (lines.start..=lines.end).all(|line| old_number(hunks, line) == Some(line.into())),
        None => diff.is_empty(),
    }))
}
