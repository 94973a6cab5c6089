//! The cap on prmend's own commits, which `fix`, `run` and `event` share.

use super::PullRequest;
use crate::deliver::Past;
use crate::report::Ledger;

/// A job that commits under a person's name passes for one, so there is also a cap that no push resets.
const MAX_COMMITS: usize = 50;

impl PullRequest {
    /// Why no more commits may follow `past`, if none may.
    pub fn rounds_spent(&self, ledger: &Ledger, past: &Past) -> Option<String> {
        let allowed = self.session.config.fix.max_rounds as usize;
        let (in_a_row, in_all) = (past.own.len(), ledger.commits());
        if in_all >= allowed.max(MAX_COMMITS) {
            Some(format!("prmend has made {in_all} commits here, and makes more only if fix.max_rounds is above that"))
        } else {
            let why = || format!("fix.max_rounds is spent: {in_a_row} rounds in a row with no push by a person");
            (in_a_row >= allowed).then(why)
        }
    }
}
