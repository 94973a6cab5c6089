//! Whether a pull request is ready to merge. Ready means proved: silence is never a pass.

mod blockers;
mod checks;
mod proof;

pub use blockers::{Blocker, BlockerKind};
pub use checks::Checks;

use crate::model::{BranchRules, Check, Snapshot};
use crate::parse::{Claims, Progress};
use crate::pull::{Examination, PullRequest};
use crate::{Result, triage};

const MAX_READINGS: usize = 3;

pub struct Status {
    pub exam: Examination,
    pub blockers: Vec<Blocker>,
    pub checks: Checks,
    /// The failed checks that block, but for bots' own.
    pub failed_ci: Vec<Check>,
    /// Worth knowing, and in nobody's way.
    pub notes: Vec<String>,
}

impl Status {
    pub fn is_ready(&self) -> bool {
        self.blockers.is_empty()
    }
}

/// A reading is several requests, and a review can land between two of them. So "ready" is said
/// only when a second reading finds nothing changed.
pub fn status(pull: &PullRequest, snapshot: Snapshot) -> Result<Status> {
    let base = snapshot.pull.base.name.clone();
    let (exam, rules) = crate::parallel::both(|| pull.examine(snapshot, Vec::new()), || pull.forge.branch_rules(&base));
    let rules = rules?;
    let mut status = assess(pull, exam?, &rules)?;
    for _ in 1..MAX_READINGS {
        if !status.is_ready() {
            return Ok(status);
        }
        let (snapshot, checks) =
            crate::parallel::both(|| pull.snapshot(), || pull.forge.checks(&status.exam.snapshot.pull.head.commit));
        let snapshot = snapshot?;
        if snapshot == status.exam.snapshot && checks == status.exam.checks {
            return Ok(status);
        }
        status = assess(pull, pull.examine(snapshot, Vec::new())?, &rules)?;
    }
    if status.is_ready() {
        status.blockers.push(Blocker::new(
            BlockerKind::Unknown,
            "the pull request keeps changing",
            "ask again in a moment",
        ));
    }
    Ok(status)
}

/// What one reading says, which is enough to tell that it is not ready.
pub fn assess(pull: &PullRequest, mut exam: Examination, rules: &BranchRules) -> Result<Status> {
    let config = &pull.session.config;
    triage::skip_below(&mut exam.findings, config.fix.severity);
    let checks = exam.checks.as_deref().map_err(Clone::clone)?;
    let claims = &Claims::new(&pull.session.plugins, &config.bots, &|_| false);
    let sees_all_checks = pull.forge.sees_all_checks();
    let facts = blockers::Facts { exam: &exam, checks, sees_all_checks, rules, config, claims };
    let failed_ci = facts.failed_ci();
    let (blockers, checks) = (facts.blockers(), facts.ci().0);
    let working = exam.bots.iter().filter(|state| !state.required && state.progress == Progress::Working);
    let mut notes: Vec<_> = working.map(|state| format!("{} is optional, and still reviewing", state.bot)).collect();
    notes.extend(facts.notes_on_checks());
    Ok(Status { exam, blockers, checks, failed_ci, notes })
}
