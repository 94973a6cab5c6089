//! Records a person's decision that findings need no fix.

use std::collections::{BTreeSet, HashMap};

use crate::model::{AccountKind, Finding, Outcome, Snapshot, find_by_id};
use crate::pull::PullRequest;
use crate::report::{self, Dismissal, Reports};
use crate::{Error, Result, text};

/// Gives the findings that `ids` name, as they now stand.
pub fn dismiss(pull: &PullRequest, snapshot: Snapshot, ids: &[String], reason: &str) -> Result<Vec<Finding>> {
    let reason = text::one_line(&pull.session.setup.secrets.redact(reason), 500);
    if reason.is_empty() {
        return Err(Error::usage("the reason is empty").hint("Say why no fix is needed: others will read it."));
    }
    let viewer = snapshot.viewer.clone();
    if viewer.kind != AccountKind::App && pull.forge.can_write(&viewer)? == Some(false) {
        return Err(Error::outside(format!("{} has no write access, so the dismissal would not count", viewer.login))
            .hint("Ask a maintainer to dismiss it."));
    }
    let exam = pull.examine(snapshot, Vec::new())?;
    let named: BTreeSet<_> = ids.iter().map(|id| find_by_id(&exam.findings, id)).collect::<Result<_>>()?;
    let mut findings: Vec<_> = named.into_iter().map(|index| exam.findings[index].clone()).collect();

    let _lock = pull.lock_state()?;
    let mut fresh = pull.snapshot()?;
    let ledger = Reports::read(pull, &fresh)?.ledger;
    let dismissal = Dismissal { by: viewer.login, reason };
    for finding in &mut findings {
        // An earlier decision stands.
        let decision = ledger.dismissal_of(finding).unwrap_or(&dismissal).to_string();
        finding.settle(Outcome::Dismissed, decision);
    }
    report::post_dismissal(pull, &mut fresh, &findings, &dismissal.reason)?;
    report::answer(pull, &mut fresh, &findings, &ledger, &HashMap::new())?;
    Ok(findings)
}
