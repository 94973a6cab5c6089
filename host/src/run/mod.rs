//! Unattended work: wait, fix, push and again, until ready or stopped.
//!
//! [`machine`] decides, from a [`sight`] and the time, and [`drive`] carries that out. An event takes [`trigger`] instead.

mod ci;
mod create;
mod drive;
mod escalate;
mod log_paths;
mod machine;
mod merge;
mod sight;
mod steps;
mod task;
mod trigger;
mod watch;

pub use create::create;
pub use escalate::Reason;
use steps::{Run, View};
pub use trigger::{on_review, read_event};

use crate::config::{FILE_NAME, Layer, Trust};
use crate::fix::Fixed;
use crate::forge::Forge;
use crate::model::Snapshot;
use crate::pull::PullRequest;
use crate::round::Options;
use crate::session::{Session, Setup};
use crate::status::Status;
use crate::{Error, Result};

#[derive(Debug, Clone, Default)]
pub struct RunOptions {
    pub round: Options,
    pub merge: bool,
    /// Leave alone a pull request that waits for a person, as one found by `--all` may.
    pub is_optional: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Ending {
    Ready,
    Merged,
    /// The forge is to merge it: it waits in a merge queue, or for the CI job that we run in to end.
    Queued,
    Closed,
    /// An event's round is done, and nothing is left of what the review found.
    Fixed,
    /// An event's round left findings, and attempts remain.
    Unfinished,
    /// The fixes are in this stacked pull request or local branch.
    WaitingForAuthor(String),
    /// A dry run stops at the first thing that it would change.
    Rehearsed,
    /// Why nothing was done.
    Declined(String),
    Escalated(Reason),
    Failed(Error),
}

pub struct Ran {
    pub ending: Ending,
    pub rounds: Vec<Fixed>,
    /// The last reading, if there was one.
    pub status: Option<Status>,
    pub usage: crate::llm::Usage,
}

impl From<Ending> for Ran {
    fn from(ending: Ending) -> Self {
        Self { ending, rounds: Vec::new(), status: None, usage: Default::default() }
    }
}

pub fn run(pull: &PullRequest, snapshot: Snapshot, options: &RunOptions) -> Result<Ran> {
    if let Some(ending) = ruled_out(&pull.session, &*pull.forge, options)? {
        return Ok(ending.into());
    }
    task::around(pull, snapshot, options, |snapshot| Run::with(pull, snapshot, options, |run, _| run.drive()))
}

/// What the configuration holds against a run. It is asked before anything is written.
fn ruled_out(session: &Session, forge: &dyn Forge, options: &RunOptions) -> Result<Option<Ending>> {
    if !session.config.enabled {
        return Ok(Some(Ending::Declined("the configuration says enabled = false".into())));
    }
    if options.merge {
        if session.config.bots.required.is_none() {
            return Err(Error::usage(
                "--merge needs bots.required, so that a bot which has yet to appear is waited for",
            )
            .hint(r#"Name the bots in prmend.toml, as bots.required = ["NAME"]; [] says that none reviews here."#));
        }
        forge.permit_merging()?;
        session.setup.policy.check_merge()?;
    }
    Ok(None)
}

/// How many pull requests to work on at once. Each reports for itself if the repository's file cannot be used.
pub fn concurrency(setup: &Setup, forge: &dyn Forge) -> Result<usize> {
    let bytes = forge.default_branch_file(FILE_NAME).ok().flatten();
    let repository = bytes.and_then(|bytes| Layer::parse(FILE_NAME, &bytes, None, Trust::Checkout, &setup.env).ok());
    Ok(setup.config(repository.as_ref()).or_else(|_| setup.config(None))?.run.concurrency.get())
}
