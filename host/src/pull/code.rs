//! Gets a pull request's commits, and says how to reach its repositories.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::PullRequest;
use crate::forge::{Remote, remote_repository};
use crate::git::{Endpoint, Head, Oid, Store, UserClone};
use crate::model::{Branch, Finding, Pull, Repository};
use crate::tasks::Task;
use crate::{Error, Result};

/// Each is a request of its own, as any may be refused.
const MAX_LOST_COMMITS: usize = 10;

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

impl PullRequest {
    /// The user's own remote if they have one for this branch's repository, so that SSH works.
    pub fn endpoint(&self, branch: &Branch) -> Result<Endpoint> {
        let repository = branch.repository.as_ref().ok_or_else(|| {
            Error::outside(format!("the repository of the branch {} was deleted", branch.name))
                .hint("Keep the fixes with `--deliver local`.")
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
        let setup = &self.session.setup;
        let lender = setup.clone.as_ref().filter(|clone| clone.is_complete);
        let folder = setup.clone.as_ref().map_or(&setup.folder, |clone| &clone.root);
        let store = Store::open(&setup.folders.cache, &self.forge.id(), lender, folder)?;
        let head_ref = self.forge.head_ref(pull);
        let is_in_fork = pull.from_fork && pull.head.repository.is_some() && head_ref.starts_with("refs/heads/");
        let source = self.endpoint(if is_in_fork { &pull.head } else { &pull.base })?;
        let fetch = |from: &Endpoint, commit: &str, wanted: &str, keep_as: String| -> Result<_> {
            if store.commit(commit).is_none() {
                self.events().stage(format!("Fetching {wanted}"));
                store.fetch(from, wanted, &keep_as)?;
            }
            Ok(store.commit(commit))
        };
        let by_id = |commit: &str| {
            let is_id = commit.len() >= 40 && commit.bytes().all(|byte| byte.is_ascii_hexdigit());
            is_id.then(|| fetch(&source, commit, commit, format!("commits/{commit}")).ok())??
        };

        // A branch may have moved on, or have been deleted.
        let head = match fetch(&source, &pull.head.commit, &head_ref, format!("pull/{}", pull.number)) {
            Ok(None) => by_id(&pull.head.commit),
            fetched => fetched.or_else(|error| by_id(&pull.head.commit).map(Some).ok_or(error))?,
        };
        let head = head.ok_or_else(|| {
            Error::outside(format!("the head, {}, is no longer on its branch", pull.head.commit)).hint("Run again.")
        })?;
        // Without the base, no file counts as the pull request's, which only makes the guardrails stricter.
        let base_ref = format!("refs/heads/{}", pull.base.name);
        let base = fetch(&self.endpoint(&pull.base)?, &pull.base.commit, &base_ref, format!("base/{}", pull.number));
        let commented: BTreeSet<_> = findings.iter().filter_map(Finding::known_commit).collect();
        let lost = commented.into_iter().filter(|commit| store.commit(commit).is_none());
        for commit in lost.take(MAX_LOST_COMMITS).filter(|commit| by_id(commit).is_none()) {
            self.events().debug(format!("the commit {commit} is gone"));
        }
        Ok(Arc::new(Head::new(store.into(), head, base.ok().flatten())?))
    }
}
