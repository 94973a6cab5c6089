//! The tags that a head reaches, from which many projects take their version.

use git2::Oid;

use super::Sources;
use crate::error::Context;
use crate::git::Head;
use crate::git::program::Git;
use crate::{Result, files};

const FETCHED: &str = "refs/prmend/tags/";
const TAGS: &str = "refs/tags/";

/// A pull request gets the forge's tags, since the user's own may be stale or private.
pub fn reached_by(head: &Head, sources: &Sources) -> Result<Vec<(String, Oid)>> {
    let store = &head.store;
    match (&sources.forge, &sources.clone) {
        (Some(forge), _) => {
            let _one_at_a_time = files::lock(&store.folder.join("fetch.lock"), || ()).could_not("lock the cache")?;
            let refspec = format!("+{TAGS}*:{FETCHED}*");
            let options = ["--quiet", "--prune", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules"];
            let fetch = ["fetch"].into_iter().chain(options).chain(["prmend", &refspec]);
            store.git_at(&forge.endpoint(&forge.remote))?.run("fetch the tags", fetch)?;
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
