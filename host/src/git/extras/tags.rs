//! The tags that a head reaches, from which many projects take their version.

use git2::Oid;

use super::Sources;
use crate::Result;
use crate::git::Head;
use crate::git::program::Git;

const FETCHED: &str = "refs/prmend/tags/";
const TAGS: &str = "refs/tags/";

/// A pull request gets the forge's tags, since the user's own may be stale or private.
pub fn reached_by(head: &Head, sources: &Sources) -> Result<Vec<(String, Oid)>> {
    let store = &head.store;
    match (&sources.forge, &sources.clone) {
        (Some(forge), _) => {
            store.fetch(&forge.endpoint(&forge.remote), "refs/tags/*", "tags/*")?;
            list(store.git()?, FETCHED, head.commit)
        }
        (None, Some(clone)) => list(Git::as_user(&clone.root), TAGS, head.commit),
        (None, None) => Ok(Vec::new()),
    }
}

fn list(git: Git, prefix: &str, commit: Oid) -> Result<Vec<(String, Oid)>> {
    let merged = format!("--merged={commit}");
    let listing = git.run("list the tags", ["for-each-ref", "--format=%(objectname) %(refname)", &merged, prefix])?;
    let tag = |line: &str| {
        let (id, name) = line.split_once(' ')?;
        Some((format!("{TAGS}{}", name.strip_prefix(prefix)?), id.parse().ok()?))
    };
    Ok(listing.lines().filter_map(tag).collect())
}
