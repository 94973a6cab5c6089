//! Turns a verified tree into one commit, and words it.

mod past;
mod templates;
mod trailers;

pub use past::Past;
pub use templates::{check as check_templates, merge_title};
pub use trailers::{OwnCommit, RoundMark, UPDATE_TRAILER, fixes_claimed, stacked_on};

use crate::config::{Config, Delivery};
use crate::git::{Head, Oid, UserClone};
use crate::model::{Finding, Pull};
use crate::round::Mended;
use crate::{Result, digest};

/// A round's verified work, ready to go somewhere.
pub struct Parcel<'a> {
    pub config: &'a Config,
    pub pull: Option<&'a Pull>,
    pub head: &'a Head,
    pub mended: &'a Mended,
    pub findings: &'a [Finding],
    pub task: Option<&'a crate::tasks::Task<'a>>,
}

impl Parcel<'_> {
    pub fn commit(&self, delivery: Delivery) -> Result<Oid> {
        let stacked_on = self.pull.filter(|_| delivery == Delivery::Stacked).map(|pull| pull.number);
        let mut message =
            format!("{}\n\n{}", templates::commit_message(self)?.trim(), trailers::of_round(self, stacked_on));
        message.extend(self.task.map(crate::tasks::Task::trailer));
        let tree =
            self.task.map_or(Ok(self.mended.tree), |task| task.with_log(self.head, self.mended.tree, self.findings))?;
        message += &trailers::of_change(&self.head.store.fingerprint(self.head.commit, tree)?);
        message += &sign_off(self.config, self.head)?;
        self.head.store.make_commit(tree, &[self.head.commit], &message)
    }

    /// The title and the description of a stacked pull request.
    pub fn describe(&self) -> Result<(String, String)> {
        Ok((templates::stacked_title(self)?, templates::stacked_description(self)?))
    }

    /// Adds a branch to the user's clone. Its name follows from its content, so a second run adds none.
    pub fn to_local_branch(&self, clone: &UserClone, from: &str) -> Result<(String, Oid)> {
        let content = digest::short_id([self.head.commit.as_bytes(), self.mended.tree.as_bytes()]);
        let name = format!("{}/{from}-{}", self.config.stacked.prefix, &content[..7]);
        if let Some(tip) = clone.branch_tip(&name)? {
            return Ok((name, tip));
        }
        let commit = self.commit(Delivery::Local)?;
        clone.add_branch(&name, commit, &self.head.store)?;
        Ok((name, commit))
    }
}

/// The trailer that `commit.sign_off` asks for, or nothing.
pub fn sign_off(config: &Config, head: &Head) -> Result<String> {
    Ok(if config.commit.sign_off { format!("Signed-off-by: {}\n", head.store.committer()?) } else { String::new() })
}
