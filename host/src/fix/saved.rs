//! Findings and rounds for saved comments, with no forge.

use std::sync::Arc;

use super::{Delivered, Fixed};
use crate::Result;
use crate::anchor::Locator;
use crate::deliver::Parcel;
use crate::feedback::{self, Saved};
use crate::model::Finding;
use crate::parse::{Claims, Feed, Parsed};
use crate::report::Ledger;
use crate::round::{self, Mode, Options, Subject};
use crate::session::Session;
use crate::tasks::Task;
use crate::triage::{self, Evidence};
use crate::verify::{Scope, Unconfined};

/// Needs no repository. A saved file cannot show who has write access, so no person's comment counts.
pub fn saved_findings(session: &Session, saved: &Saved) -> Vec<Finding> {
    let (events, plugins) = (&session.setup.events, &session.plugins);
    let claims = Claims::new(plugins, &session.config.bots, &|_| false);
    let reported = feedback::findings_in_reports(session, &saved.reports);
    let Parsed { mut findings, faults } =
        triage::findings(&saved.comments, Feed::Saved, reported, &claims, plugins, events);
    faults.into_iter().for_each(|fault| events.fault(fault));
    triage::close_by_threads(&mut findings);
    findings
}

/// One round on the commit that is checked out, delivered as a new local branch.
pub fn fix_saved(session: &Session, saved: &Saved, options: &Options, unconfined: Unconfined) -> Result<Fixed> {
    let (clone, head) = session.local_head()?;
    head.store.limit_time(session.config.fix.max_time, session.age());
    if options.mode != Mode::DryRunWithoutGates {
        clone.check_has_all_files(&head.store)?;
    }
    let head = Arc::new(head);
    let task = Task::claim(session, &head, options.mode == Mode::Deliver)?;
    let mut findings = saved_findings(session, saved);
    let mut locator = Locator::new(&head, &findings);
    let mut ledger = Ledger::default();
    triage::recover_fixes(&mut ledger, &head, &mut locator, &findings, false);
    let evidence = Evidence { head: &head.commit.to_string(), ledger: &ledger, bots: &[], may_resolve: &|_| true };
    let standing = evidence.settle(&mut findings, Some(&mut locator));

    let subject =
        Subject { head: &head, locator: &locator, standing: &standing, scope: &Scope::local(clone, unconfined) };
    let mended = round::mend(session, &subject, &mut findings, options)?;
    let mut delivered = None;
    if options.mode == Mode::Deliver && !mended.landed.is_empty() {
        let from = clone.info.branch.as_ref().map_or("detached", |branch| &branch.name);
        let parcel = Parcel {
            config: &session.config,
            pull: None,
            head: &head,
            mended: &mended,
            findings: &findings,
            task: task.as_ref(),
        };
        let (branch, commit) = parcel.to_local_branch(clone, from)?;
        delivered = Some(Delivered { commit, branch, stack: None });
    }
    task.iter().for_each(|task| task.log_round(&findings, delivered.is_some()));
    Ok(Fixed { delivered, ..Fixed::new(clone.root.display().to_string(), &head, mended, findings)? })
}
