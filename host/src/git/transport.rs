//! Fetching and pushing.

use git2::Oid;
use secrecy::{ExposeSecret, SecretString};

use super::Store;
use super::program::{self, Git};
use crate::audit::{self, Effect};
use crate::error::Context;
use crate::{Result, files};

const REMOTE: &str = "prmend";

/// A repository to fetch from or push to.
pub struct Endpoint {
    pub url: String,
    /// The `Authorization` header, given only for the forge's own URLs.
    pub authorization: Option<SecretString>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Pushed {
    Landed,
    /// The branch was not where we saw it: it has moved, or is gone.
    Stale,
}

impl Store {
    pub(super) fn git_at(&self, endpoint: &Endpoint) -> Result<Git> {
        let url = &endpoint.url;
        let mut settings = vec![
            (format!("remote.{REMOTE}.url"), url.clone()),
            ("protocol.ext.allow".into(), "never".into()),
            ("http.lowSpeedLimit".into(), "1".into()),
            ("http.lowSpeedTime".into(), "120".into()),
        ];
        if let Some(authorization) = &endpoint.authorization {
            settings.extend([
                // The empty value drops the header that a CI checkout leaves behind.
                (format!("http.{url}.extraHeader"), String::new()),
                (format!("http.{url}.extraHeader"), format!("Authorization: {}", authorization.expose_secret())),
                // Git would send the header on to wherever a redirect points.
                (format!("http.{url}.followRedirects"), "false".into()),
            ]);
        }
        Ok(self.git()?.settings(settings))
    }

    /// Fetches a ref, or a commit by its id, and keeps it under `refs/prmend/{keep_as}`.
    pub fn fetch(&self, endpoint: &Endpoint, wanted: &str, keep_as: &str) -> Result<()> {
        // Of two fetches into one ref, one would fail.
        let _one_at_a_time = files::lock(&self.folder.join("fetch.lock"), || ()).could_not("lock the cache")?;
        self.forget_lost_refs();
        let refspec = format!("+{wanted}:refs/prmend/{keep_as}");
        let args =
            ["fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", REMOTE, &refspec];
        let fetched = self.git_at(endpoint)?.run(&format!("fetch {wanted}"), args);
        fetched
            .map(drop)
            .map_err(|error| error.hint("Check that the token, or your git credentials, may read the repository."))
    }

    /// The lender may have pruned a commit that one of our refs names, and git would then refuse to fetch.
    fn forget_lost_refs(&self) {
        let repository = self.repository();
        for mut reference in repository.references().into_iter().flatten().flatten() {
            if reference.peel_to_commit().is_err() {
                drop(reference.delete());
            }
        }
    }

    /// The branches whose names start with `prefix`, and where each is now.
    pub fn remote_branches(&self, endpoint: &Endpoint, prefix: &str) -> Result<Vec<(String, Oid)>> {
        let pattern = format!("refs/heads/{prefix}*");
        let listing =
            self.git_at(endpoint)?.run(&format!("look up {prefix}"), ["ls-remote", "--heads", REMOTE, &pattern])?;
        let branch = |line: &str| {
            let (id, name) = line.split_once("\trefs/heads/").filter(|(_, name)| name.starts_with(prefix))?;
            Some((name.into(), id.parse().ok()?))
        };
        Ok(listing.lines().filter_map(branch).collect())
    }

    /// Where a branch is now, if it exists.
    pub fn remote_tip(&self, endpoint: &Endpoint, branch: &str) -> Result<Option<Oid>> {
        Ok(self.remote_branches(endpoint, branch)?.into_iter().find(|(name, _)| name == branch).map(|(_, tip)| tip))
    }

    /// Asks for leave to push, and changes nothing.
    pub fn check_push(&self, endpoint: &Endpoint) -> Result<()> {
        let asked = self
            .git_at(endpoint)?
            .run("push", ["push", "--dry-run", "--quiet", "--no-verify", REMOTE, ":refs/heads/prmend/probe"]);
        asked.map(drop).map_err(|error| error.hint("Give the token write access to the repository's contents."))
    }

    /// Deletes a branch, only if it is still at `expected`.
    pub fn delete_branch(&self, endpoint: &Endpoint, branch: &str, expected: Oid) -> Result<()> {
        audit::record(None, || Effect::Push { branch, commit: None })?;
        let (lease, refspec) =
            (format!("--force-with-lease=refs/heads/{branch}:{expected}"), format!(":refs/heads/{branch}"));
        self.git_at(endpoint)?
            .run(&format!("delete {branch}"), ["push", "--quiet", "--no-verify", &lease, REMOTE, &refspec])
            .map(drop)
    }

    /// Moves `branch` to `commit`, only if it is at `expected`; with `None`, only if it does not exist.
    /// A plain push would recreate a deleted branch, or undo a rewind.
    pub fn push(&self, endpoint: &Endpoint, branch: &str, expected: Option<Oid>, commit: Oid) -> Result<Pushed> {
        audit::record(None, || Effect::Push { branch, commit: Some(commit.to_string()) })?;
        let lease =
            format!("--force-with-lease=refs/heads/{branch}:{}", expected.map(|id| id.to_string()).unwrap_or_default());
        let refspec = format!("{commit}:refs/heads/{branch}");
        let output = self.git_at(endpoint)?.output(["push", "--quiet", "--no-verify", &lease, REMOTE, &refspec])?;
        if output.status.success() {
            return Ok(Pushed::Landed);
        }
        // The answer may have been lost after the push took effect.
        match self.remote_tip(endpoint, branch) {
            Ok(tip) if tip == Some(commit) => Ok(Pushed::Landed),
            Ok(tip) if tip != expected => Ok(Pushed::Stale),
            _ => Err(program::failure(&format!("push to {branch}"), &output)
                .hint("Check that you may write to that branch, or keep the fixes with `--deliver local`.")),
        }
    }
}
