//! Records a person's decision that findings need no fix.

use std::collections::HashMap;

use crate::model::{Finding, Outcome, Snapshot, find_by_id};
use crate::pull::PullRequest;
use crate::report::{self, Dismissal};
use crate::{Error, Result, text};

/// Gives the findings that `ids` name, as they now stand.
pub fn dismiss(pull: &PullRequest, snapshot: Snapshot, ids: &[String], reason: &str) -> Result<Vec<Finding>> {
    let reason = text::one_line(&pull.session.setup.secrets.redact(reason), 500);
    if reason.is_empty() {
        return Err(Error::usage("the reason is empty").hint("Say why no fix is needed: others will read it."));
    }
    let viewer = snapshot.viewer.clone();
    if viewer.kind != crate::model::AccountKind::App && pull.forge.can_write(&viewer)? == Some(false) {
        return Err(Error::outside(format!("{} has no write access, so the dismissal would not count", viewer.login))
            .hint("Ask a maintainer to dismiss it."));
    }
    let mut exam = pull.examine(snapshot, Vec::new())?;
    let named: std::collections::BTreeSet<_> =
        ids.iter().map(|id| find_by_id(&exam.findings, id)).collect::<Result<_>>()?;

    let mut findings: Vec<_> = named.into_iter().map(|index| exam.findings[index].clone()).collect();
    let mut news = Vec::new();
    for finding in findings.iter_mut().filter(|finding| finding.outcome != Outcome::Dismissed) {
        let dismissal = Dismissal { by: viewer.login.clone(), reason: reason.clone() };
        finding.settle(Outcome::Dismissed, dismissal.to_string());
        exam.ledger.dismissals.extend(finding.ids().map(|id| (id.into(), dismissal.clone())));
        news.push(&*finding);
    }
    let section = if news.is_empty() { String::new() } else { report::dismissal_section(&news) };
    let (ledger, snapshot) = (&exam.ledger, &mut exam.snapshot);
    report::record(pull, snapshot, ledger, &section)?;
    report::write_carefully(pull, snapshot, |snapshot| {
        report::answer(pull, snapshot, &findings, ledger, &HashMap::new())
    })?;
    Ok(findings)
}
