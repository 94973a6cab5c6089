//! Makes a commit that the forge will take: by a known account, and signed where that is required.

use crate::config::Config;
use crate::git::{Oid, Store};
use crate::model::Pull;
use crate::pull::PullRequest;
use crate::{Error, Result, parallel};

/// A commit, but for who makes it.
pub struct Draft {
    pub tree: Oid,
    pub parents: Vec<Oid>,
    /// It ends with our trailers.
    pub message: String,
}

impl Draft {
    /// Makes it on this machine, and tells the forge nothing.
    pub fn commit(&self, config: &Config, store: &Store) -> Result<Oid> {
        store.make_commit(self.tree, &self.parents, &self.signed_off(config, || store.committer())?)
    }

    /// Makes it to be pushed to the pull request, or to a branch on top of it. No branch is moved.
    pub fn commit_to_push(&self, pull: &PullRequest, facts: &Pull, store: &Store) -> Result<Oid> {
        if !store.signs()?
            && let Some(branch) = branch_requiring_signatures(pull, facts)?
        {
            return self.commit_on_forge(pull, facts, store)?.ok_or_else(|| cannot_sign(branch));
        }
        store.default_identity_to(|| pull.forge.commit_identity())?;
        self.commit(&pull.session.config, store)
    }

    /// `None` if the forge signs no commit for our account.
    fn commit_on_forge(&self, pull: &PullRequest, facts: &Pull, store: &Store) -> Result<Option<Oid>> {
        let Some(identity) = pull.forge.commit_identity()? else { return Ok(None) };
        let message = self.signed_off(&pull.session.config, || Ok(identity.to_string()))?;
        let described = store.describe_commit(self.tree, &self.parents, message)?;
        let Some(id) = pull.forge.create_signed_commit(&described)? else { return Ok(None) };
        match store.fetch_by_id(&pull.endpoint(&facts.base)?, &id)? {
            Some(commit) if store.is_commit_of(commit, self.tree, &self.parents) => Ok(Some(commit)),
            Some(_) => Err(Error::outside("nothing was pushed, as the forge signed other content than was verified")
                .hint(SIGN_YOURSELF)),
            None => Err(Error::outside("nothing was pushed, as the commit that the forge signed could not be fetched")
                .hint("Run again.")),
        }
    }

    /// The message, with the trailer that `commit.sign_off` asks for.
    fn signed_off(&self, config: &Config, committer: impl FnOnce() -> Result<String>) -> Result<String> {
        let mut message = self.message.clone();
        if config.commit.sign_off {
            message += &format!("Signed-off-by: {}\n", committer()?);
        }
        Ok(message)
    }
}

const SIGN_YOURSELF: &str = "Set commit.gpgSign in git, with a key that the forge knows for your account.";

/// The base counts too: it takes no pull request that holds an unsigned commit.
fn branch_requiring_signatures<'a>(pull: &PullRequest, facts: &'a Pull) -> Result<Option<&'a str>> {
    let mut branches = vec![facts.base.name.as_str()];
    if !facts.from_fork {
        branches.push(&facts.head.name);
    }
    let forge = &*pull.forge;
    let required = parallel::try_map(&branches, |branch| forge.requires_signatures(branch))?;
    Ok(branches.into_iter().zip(required).find_map(|(branch, is_required)| is_required.then_some(branch)))
}

fn cannot_sign(branch: &str) -> Error {
    Error::outside(format!("nothing was pushed, as {branch} requires signed commits, and this one would be unsigned"))
        .hint(format!("{SIGN_YOURSELF} Or run prmend as an app, whose commits github.com signs."))
}
