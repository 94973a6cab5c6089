//! A round from end to end: examine, mend, deliver, report.

mod on_forge;
mod saved;

use std::collections::HashMap;

pub use on_forge::fix_pull;
pub use saved::{fix_saved, saved_findings};

use crate::Result;
use crate::git::{Head, Oid};
use crate::model::{Finding, Outcome};
use crate::round::{Landed, Mended};
use crate::verify::Gate;

/// What a round came to.
#[derive(Default)]
pub struct Fixed {
    pub findings: Vec<Finding>,
    pub landed: Vec<Landed>,
    pub delivered: Option<Delivered>,
    /// What lands, for `git apply`.
    pub patch: Vec<u8>,
    pub gates: Vec<Gate>,
    pub gate_runs: u32,
    /// For each finding whose fix failed, by position: the end of the gate's output.
    pub failures: HashMap<usize, String>,
}

pub struct Delivered {
    pub commit: Oid,
    pub branch: String,
}

impl Fixed {
    fn new(head: &Head, mended: Mended, findings: Vec<Finding>, delivered: Option<Delivered>) -> Result<Self> {
        let Mended { tree, landed, gates, gate_runs, failures } = mended;
        Ok(Self { findings, landed, delivered, patch: head.store.patch(head.tree, tree)?, gates, gate_runs, failures })
    }

    /// Every finding is closed, or has a verified fix.
    pub fn is_complete(&self) -> bool {
        self.findings.iter().all(|finding| !finding.outcome.remains() || finding.outcome == Outcome::Proposed)
    }
}
