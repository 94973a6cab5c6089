//! A round from end to end: examine, mend, deliver, report.

mod on_forge;
mod recheck;
mod saved;
mod stack;
mod tell;

use std::collections::HashMap;

pub use on_forge::{fix_pull, try_round};
pub use saved::{fix_saved, saved_findings};
pub use stack::is_stacked;
pub use tell::catch_up;

use crate::git::{Head, Oid};
use crate::model::{Finding, Outcome, PullState};
use crate::round::{Landed, Mended};
use crate::verify::Gate;
use crate::{Error, Result};

/// What a round came to.
#[derive(Default)]
pub struct Fixed {
    /// The pull request's URL, or the clone's folder.
    pub subject: String,
    pub findings: Vec<Finding>,
    pub landed: Vec<Landed>,
    pub delivered: Option<Delivered>,
    /// Why verified fixes could not go to a fork, and only the patch is left.
    pub refusal: Option<String>,
    /// The pull request was merged or closed just before the push, so what was delivered is not in it.
    pub too_late: Option<Error>,
    /// What lands, for `git apply`.
    pub patch: Vec<u8>,
    pub gates: Vec<Gate>,
    pub gate_runs: u32,
    /// For each finding whose fix failed, by position: the end of the gate's output.
    pub failures: HashMap<usize, String>,
    /// The positions of the findings that a guardrail stopped.
    pub guarded: Vec<usize>,
    /// By position: the last fix that was offered for each finding.
    pub tried: HashMap<usize, crate::round::Tried>,
    pub ended: jiff::Timestamp,
}

pub struct Delivered {
    pub commit: Oid,
    pub branch: String,
    /// The URL of the stacked pull request that holds it.
    pub stack: Option<String>,
}

/// What happened during a round, so that its work was not pushed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Outdated {
    /// The branch is no longer where it was examined.
    Moved,
    /// A person dismissed a finding that the round fixes, or resolved its thread.
    Dismissed,
    /// The stacked pull request that the round adds to was merged or closed.
    StackClosed,
    NotOpen(PullState),
}

impl std::fmt::Display for Outdated {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::Moved => "the branch moved or was deleted during the round",
            Self::Dismissed => "a finding was dismissed or resolved during the round",
            Self::StackClosed => "the stacked pull request was merged or closed during the round",
            Self::NotOpen(PullState::Merged) => "the pull request was merged during the round",
            Self::NotOpen(_) => "the pull request was closed during the round",
        })
    }
}

pub enum RoundEnd {
    Done(Box<Fixed>),
    Outdated(Outdated),
}

impl Fixed {
    fn new(subject: String, head: &Head, mended: Mended, findings: Vec<Finding>) -> Result<Self> {
        let Mended { tree, landed, gates, gate_runs, failures, guarded, tried } = mended;
        let patch = head.store.patch(head.tree, tree)?;
        Ok(Self {
            subject,
            findings,
            landed,
            delivered: None,
            refusal: None,
            too_late: None,
            patch,
            gates,
            gate_runs,
            failures,
            guarded,
            tried,
            ended: jiff::Timestamp::now(),
        })
    }

    /// Every finding is closed, or has a verified fix that has gone where it should.
    pub fn is_complete(&self) -> bool {
        self.refusal.is_none() && self.findings.iter().all(|f| !f.outcome.remains() || f.outcome == Outcome::Proposed)
    }
}
