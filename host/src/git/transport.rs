//! Fetching and pushing.

use std::process::Output;

use git2::Oid;
use secrecy::{ExposeSecret, SecretString};

use super::Store;
use super::program::{self, Git};
use crate::audit::{self, Effect};
use crate::error::Context;
use crate::{Error, Result, files};

const REMOTE: &str = "prmend";

/// What git says when the remote does not have, or will not give, the ref or commit that was asked for.
const NOT_THERE: [&str; 4] = ["couldn't find remote ref", "no such remote ref", "not our ref", "unadvertised object"];

const IF_STALLED: &str = "Check that `git ls-remote` gets an answer from the repository, and run again. \
                          If the transfer is only slow, raise fix.max_time.";

/// How a fetch ended, if nothing went wrong on the way.
enum Fetched {
    Whole,
    NotThere(Error),
}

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
    fn git_at(&self, endpoint: &Endpoint) -> Result<Git> {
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
        Ok(self.git()?.settings(settings).if_stalled(IF_STALLED))
    }

    /// Fetches a ref, a pattern of refs, or a commit by its id, with all that it reaches, and keeps it under `refs/prmend/{keep_as}`.
    pub fn fetch(&self, endpoint: &Endpoint, wanted: &str, keep_as: &str) -> Result<()> {
        match self.try_fetch(endpoint, wanted, keep_as)? {
            Fetched::Whole => Ok(()),
            Fetched::NotThere(error) => Err(error),
        }
    }

    /// Fetches the commit `id` by the ref `wanted` or, if that has moved or is gone, by its id.
    /// Gives `None` if the remote no longer has it.
    pub fn fetch_commit(&self, endpoint: &Endpoint, id: &str, wanted: &str, keep_as: &str) -> Result<Option<Oid>> {
        self.try_fetch(endpoint, wanted, keep_as)?;
        match self.whole_commit(id)? {
            Some(commit) => Ok(Some(commit)),
            None => self.fetch_by_id(endpoint, id),
        }
    }

    /// Gives `None` if the remote no longer has this commit.
    pub fn fetch_by_id(&self, endpoint: &Endpoint, id: &str) -> Result<Option<Oid>> {
        if id.len() != 40 || !id.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            return Ok(None);
        }
        Ok(match self.try_fetch(endpoint, id, &format!("commits/{id}"))? {
            Fetched::Whole => self.commit(id),
            Fetched::NotThere(_) => None,
        })
    }

    fn try_fetch(&self, endpoint: &Endpoint, wanted: &str, keep_as: &str) -> Result<Fetched> {
        // Of two fetches into one ref, one would fail.
        let _one_at_a_time = files::lock(&self.folder.join("fetch.lock"), || ()).could_not("lock the cache")?;
        self.clear_way_for_fetch();
        let kept_ref = format!("refs/prmend/{keep_as}");
        let refspec = format!("+{wanted}:{kept_ref}");
        let options = ["--quiet", "--prune", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules"];
        let args = [&["fetch"][..], &options, &[REMOTE, &refspec]].concat();

        let mut may_repair = true;
        loop {
            let output = self.git_at(endpoint)?.output(&args)?;
            if output.status.success() && self.are_whole(&self.ref_targets(&kept_ref))? {
                return Ok(Fetched::Whole);
            }
            let error = self.fetch_error(wanted, &output);
            let said = String::from_utf8_lossy(&output.stderr).to_lowercase();
            if NOT_THERE.iter().any(|words| said.contains(words)) {
                return Ok(Fetched::NotThere(error));
            }
            if !may_repair || !self.remove_broken_refs()? {
                return Err(error);
            }
            may_repair = false;
        }
    }

    fn fetch_error(&self, wanted: &str, output: &Output) -> Error {
        if output.status.success() {
            return Error::outside(format!("some objects of {wanted} are missing after it was fetched"))
                .hint(format!("Run `git fsck` in your clone, delete {}, and run again.", self.folder.display()));
        }
        program::failure(&format!("fetch {wanted}"), output).hint(
            "If the connection broke, run again. Otherwise check that the token, or your git credentials, may read \
             the repository.",
        )
    }

    /// The branches whose names start with `prefix`, and where each is now.
    pub fn remote_branches(&self, endpoint: &Endpoint, prefix: &str) -> Result<Vec<(String, Oid)>> {
        let pattern = format!("refs/heads/{prefix}*");
        let listing = self
            .git_at(endpoint)?
            .brief()
            .run(&format!("look up {prefix}"), ["ls-remote", "--heads", REMOTE, &pattern])?;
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
        let args = ["push", "--dry-run", "--quiet", "--no-verify", REMOTE, ":refs/heads/prmend/probe"];
        let output = self.git_at(endpoint)?.brief().output(args)?;
        if output.status.success() {
            return Ok(());
        }
        Err(program::failure("push", &output).hint("Give the token write access to the repository's contents."))
    }

    /// Deletes a branch, only if it is still at `expected`.
    pub fn delete_branch(&self, endpoint: &Endpoint, branch: &str, expected: Oid) -> Result<()> {
        audit::record(None, || Effect::Push { branch, commit: None })?;
        let (lease, refspec) =
            (format!("--force-with-lease=refs/heads/{branch}:{expected}"), format!(":refs/heads/{branch}"));
        self.git_at(endpoint)?
            .brief()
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
            _ => Err(program::failure(&format!("push to {branch}"), &output).hint(after_refused_push(&output))),
        }
    }
}

/// The next step, by what the remote said.
fn after_refused_push(output: &Output) -> &'static str {
    let said = String::from_utf8_lossy(&output.stderr);
    if said.contains("to create or update workflow") {
        "The push brings in a change to a workflow file. Update the branch yourself, or give prmend an app with the \
         `workflows` permission or a token with the `workflow` scope. A job's own token cannot have that."
    } else if said.contains("must have verified signatures") {
        "Set commit.gpgSign, with a key that the forge knows for your account, and run again."
    } else {
        "Check that you may write to that branch. `--dry-run` prints the fixes as a patch."
    }
}
