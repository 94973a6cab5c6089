//! Gets a pull request's commits, and says how to reach its repositories.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::PullRequest;
use crate::forge::{Forge, Remote, remote_repository};
use crate::git::{Endpoint, Head, Oid, Store, UserClone};
use crate::model::{Branch, Finding, Pull, PullState, Repository};
use crate::tasks::Task;
use crate::{Error, Result};

/// Each is a request of its own, as any may be refused.
const MAX_LOST_COMMITS: usize = 10;

/// The length of a commit's id in a SHA-256 repository.
const SHA256_DIGITS: usize = 64;

fn remote_for<'a>(clone: &'a UserClone, repository: &Repository) -> Option<&'a Remote> {
    let host = remote_repository(&repository.clone_url).map(|(host, _)| host);
    let matching = clone.info.remotes.iter().filter_map(|remote| {
        let (remote_host, path) = remote_repository(&remote.url)?;
        path.eq_ignore_ascii_case(&repository.path).then_some((remote, remote_host))
    });
    // Another host name may be an SSH alias, so it will do unless the same one is there too.
    matching.rev().max_by_key(|(_, remote_host)| Some(remote_host) == host.as_ref()).map(|(remote, _)| remote)
}

pub fn is_clone_of(clone: &UserClone, pull: &Pull) -> bool {
    [&pull.base, &pull.head]
        .iter()
        .filter_map(|branch| branch.repository.as_ref())
        .any(|repository| remote_for(clone, repository).is_some())
}

/// Gives each remote of a renamed repository its new URL. The clone's own config is not changed.
pub fn follow_renames(clone: &mut UserClone, forge: &dyn Forge) -> Result<()> {
    for remote in &mut clone.info.remotes {
        if let Some(url) = forge.renamed_remote(&remote.url)? {
            remote.url = url;
        }
    }
    Ok(())
}

impl PullRequest {
    /// The user's own remote if they have one for this branch's repository, so that SSH works.
    pub fn endpoint(&self, branch: &Branch) -> Result<Endpoint> {
        let repository = branch.repository.as_ref().ok_or_else(|| {
            Error::outside(format!("the repository of the branch {} was deleted", branch.name))
                .hint("`--dry-run` prints the fixes as a patch.")
        })?;
        let remote = self.session.setup.clone.as_ref().and_then(|clone| remote_for(clone, repository));
        // Over HTTP another host is a mirror at best, and what we push must reach the forge itself.
        let is_usable =
            |remote: &&Remote| !remote.url.starts_with("http") || self.forge.git_authorization(&remote.url).is_some();
        let url = remote.filter(is_usable).map_or(&repository.clone_url, |remote| &remote.url).clone();
        Ok(Endpoint { authorization: self.forge.git_authorization(&url), url })
    }

    /// The task that this pull request is work on; `None` if task files are off.
    pub fn task(&self, pull: &Pull, may_write: bool) -> Result<Option<Task<'_>>> {
        Task::find(&self.session, &pull.into(), may_write)
    }

    /// Another agent's claim may have reached the base since the forge last looked at it.
    pub fn check_claim(&self, task: &Task, pull: &Pull, head: &Head) -> Result<()> {
        task.check(&[("the head", head), ("the base", &head.at(self.base_tip(pull, head)?)?)])
    }

    /// Fetches the base branch as it is now.
    pub fn base_tip(&self, pull: &Pull, head: &Head) -> Result<Oid> {
        let (base, endpoint) = (&pull.base.name, self.endpoint(&pull.base)?);
        let gone = || Error::outside(format!("the base, {base}, is gone")).hint("Give the pull request another.");
        let tip = head.store.remote_tip(&endpoint, base)?.ok_or_else(gone)?;
        head.store.fetch(&endpoint, &format!("refs/heads/{base}"), &format!("base/{}", pull.number)).map(|()| tip)
    }

    /// Fetches what is missing of the head, the base, and the commits that `findings` were written about.
    pub fn head(&self, pull: &Pull, findings: &[Finding]) -> Result<Arc<Head>> {
        if pull.head.commit.len() == SHA256_DIGITS {
            return Err(UserClone::uses_sha256(&self.forge.id()));
        }
        let lender = self.session.setup.clone.as_ref().filter(|clone| clone.is_complete);
        let (mut store, mut head) = self.fetch_head(pull, lender)?;
        if lender.is_some() && !store.has_files_of(head)? {
            self.events().debug("the clone has lost some of the head's files, so its objects are not borrowed");
            (store, head) = self.fetch_head(pull, None)?;
        }

        // Without the base, no file counts as the pull request's, which only makes the guardrails stricter.
        let base_ref = format!("refs/heads/{}", pull.base.name);
        let keep_as = format!("base/{}", pull.number);
        let base = self.commit(&store, &self.endpoint(&pull.base)?, &pull.base.commit, &base_ref, &keep_as)?;
        let head = Head::new(store.into(), head, base)?;
        self.fetch_lost(pull, &head, findings.iter().filter_map(Finding::known_commit))?;
        Ok(Arc::new(head))
    }

    fn fetch_head(&self, pull: &Pull, lender: Option<&UserClone>) -> Result<(Store, Oid)> {
        let setup = &self.session.setup;
        let folder = setup.clone.as_ref().map_or(&setup.folder, |clone| &clone.root);
        let store = Store::open(&setup.folders.cache, &self.forge.id(), lender, folder)?;
        store.limit_time(self.session.config.fix.max_time, self.session.age());
        store.remove_empty_objects();
        let id = &pull.head.commit;
        let keep_as = format!("pull/{}", pull.number);
        match self.commit(&store, &self.source(pull)?, id, &self.forge.head_ref(pull), &keep_as)? {
            Some(head) => Ok((store, head)),
            None if pull.state == PullState::Open => {
                Err(Error::outside(format!("the head, {id}, is no longer on its branch")).hint("Run again."))
            }
            None => Err(Error::outside(format!("the forge no longer has the head, {id}"))
                .hint("Restore the pull request's branch.")),
        }
    }

    /// The repository that holds the pull request's commits.
    fn source(&self, pull: &Pull) -> Result<Endpoint> {
        let is_branch = self.forge.head_ref(pull).starts_with("refs/heads/");
        let is_in_fork = pull.from_fork && pull.head.repository.is_some() && is_branch;
        self.endpoint(if is_in_fork { &pull.head } else { &pull.base })
    }

    /// The commit `id`, fetched by the ref `wanted` unless the store has all of it. `None` if it is gone.
    pub fn commit(&self, store: &Store, from: &Endpoint, id: &str, wanted: &str, keep_as: &str) -> Result<Option<Oid>> {
        if let Some(commit) = store.whole_commit(id)? {
            return Ok(Some(commit));
        }
        self.events().stage(format!("Fetching {wanted}"));
        store.fetch_commit(from, id, wanted, keep_as)
    }

    /// Fetches those of the pull request's earlier commits that a force-push took off its branch.
    fn fetch_lost<'a>(&self, pull: &Pull, head: &Head, ids: impl Iterator<Item = &'a str>) -> Result<()> {
        let store = &head.store;
        let ids: BTreeSet<_> = ids.filter(|id| *id != pull.head.commit).collect();
        let present: Vec<_> = ids.iter().filter_map(|id| store.commit(id)).collect();
        let are_whole = store.are_whole(&present)?;
        let mut lost = Vec::new();
        for id in ids {
            let found = if are_whole { store.commit(id) } else { store.whole_commit(id)? };
            if found.is_none() {
                lost.push(id);
            }
        }
        for id in lost.into_iter().take(MAX_LOST_COMMITS) {
            self.events().stage(format!("Fetching {id}"));
            match store.fetch_by_id(&self.source(pull)?, id) {
                Ok(Some(_)) => {}
                Ok(None) => self.events().debug(format!("the commit {id} is gone")),
                // Half of a commit would pass for a commit without those files.
                Err(error) if store.commit(id).is_some() => return Err(error),
                Err(error) => {
                    self.events().warn(error.cause);
                    break;
                }
            }
        }
        Ok(())
    }
}
