//! Turns a verified tree into one commit, and words it.

mod draft;
mod past;
mod templates;
mod trailers;

pub use draft::Draft;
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
    pub fn draft(&self, delivery: Delivery) -> Result<Draft> {
        let stacked_on = self.pull.filter(|_| delivery == Delivery::Stacked).map(|pull| pull.number);
        let mut message =
            format!("{}\n\n{}", templates::commit_message(self)?.trim(), trailers::of_round(self, stacked_on));
        message.extend(self.task.map(crate::tasks::Task::trailer));
        let tree =
            self.task.map_or(Ok(self.mended.tree), |task| task.with_log(self.head, self.mended.tree, self.findings))?;
        message += &trailers::of_change(&self.head.store.fingerprint(self.head.commit, tree)?);
        Ok(Draft { tree, parents: vec![self.head.commit], message })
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
        let commit = self.draft(Delivery::Local)?.commit(self.config, &self.head.store)?;
        clone.add_branch(&name, commit, &self.head.store)?;
        Ok((name, commit))
    }
}
