//! Finds the fixes that have reached the head unreported: by a stacked pull request, or by a run that
//! was stopped between its push and its report.

use std::collections::HashMap;

use crate::anchor::{Locator, Presence, Windows};
use crate::deliver;
use crate::git::Head;
use crate::model::Finding;
use crate::report::{FixRecord, Ledger};

/// A trailer alone closes nothing: its commit must make the change that it describes. A fork's author
/// could describe any change, so there the code must also read as the bot suggested.
pub fn recover_fixes(ledger: &mut Ledger, head: &Head, locator: &mut Locator, findings: &[Finding], from_fork: bool) {
    for (id, mut fix) in ledger.proposals.clone() {
        if locator.presence(&fix.trace, &fix.commit) == Presence::Present {
            if !head.descends_from(&fix.commit) {
                fix.commit = head.commit.to_string();
            }
            ledger.record_fix(id, fix);
        }
    }
    let by_id: HashMap<_, _> = findings.iter().flat_map(|finding| finding.ids().map(move |id| (id, finding))).collect();
    for commit in head.history() {
        let mut versions = HashMap::new();
        for (id, partial, trace) in deliver::fixes_claimed(&commit.message) {
            let is_unknown = ledger.lacks(id, partial);
            let is_believable = |finding: &&Finding| !from_fork || locator.place(finding).reads_as_suggested;
            if is_unknown && by_id.get(id).is_some_and(is_believable) {
                let version = |commit: &str| Windows::new(&head.file_in(commit, &trace.path).unwrap_or_default());
                let (before, after) = versions
                    .entry(trace.path.clone())
                    .or_insert_with(|| (version(&commit.parent), version(&commit.id)));
                if trace.is_made_between(before, after) {
                    ledger.record_fix(id.into(), FixRecord { commit: commit.id.clone(), trace, partial });
                }
            }
        }
    }
}
