//! A round on a pull request: push first, and only then say so.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::stack::{self, Stack};
use super::{Delivered, Fixed, Outdated, RoundEnd, recheck, tell};
use crate::anchor::Locator;
use crate::config::Delivery;
use crate::deliver::{Parcel, Past};
use crate::error::ErrorKind;
use crate::git::{Head, Oid, Pushed};
use crate::model::{Finding, Outcome, Pull, PullState, Snapshot};
use crate::pull::{Examination, PullRequest};
use crate::round::{self, Mended, Mode, Options, Subject};
use crate::verify::Scope;
use crate::{Error, Result, triage};

/// How often a round is done over because a person decided something during it.
const MAX_REDOS: usize = 3;

/// `others` are findings from elsewhere than the pull request's comments. If the head moves
/// meanwhile, the round is done over once. It is also done over without a finding that is dismissed meanwhile.
pub fn fix_pull(pull: &PullRequest, mut snapshot: Snapshot, others: &[Finding], options: &Options) -> Result<Fixed> {
    let mut earlier = Vec::new();
    loop {
        let outdated = match try_round(pull, snapshot, others, options, &BTreeSet::new())? {
            RoundEnd::Done(fixed) => return Ok(*fixed),
            RoundEnd::Outdated(outdated) => outdated,
        };
        let may_redo = match outdated {
            Outdated::Moved => !earlier.contains(&outdated),
            Outdated::Dismissed | Outdated::StackClosed => earlier.len() < MAX_REDOS,
            Outdated::NotOpen(_) => false,
        };
        if !may_redo {
            return Err(nothing_pushed(outdated));
        }
        snapshot = pull.snapshot()?;
        match snapshot.pull.state {
            PullState::Open => {}
            PullState::Merged => return Err(nothing_pushed(Outdated::NotOpen(PullState::Merged))),
            // Deleting its branch closes a pull request.
            PullState::Closed => return Err(nothing_pushed(outdated)),
        }
        pull.events().note(format!("Starting again, as {outdated}"));
        earlier.push(outdated);
    }
}

fn nothing_pushed(outdated: Outdated) -> Error {
    let error = Error::outside(format!("nothing was pushed, as {outdated}"));
    match outdated {
        Outdated::Moved => error.hint("Run again when nobody is pushing to it."),
        Outdated::Dismissed | Outdated::StackClosed => error.hint("Run again."),
        Outdated::NotOpen(PullState::Merged) => Error { kind: ErrorKind::Blocked, ..error }
            .hint("`--dry-run` still prints the fixes as a patch, for a new pull request."),
        Outdated::NotOpen(_) => Error { kind: ErrorKind::Blocked, ..error }.hint("Reopen it, and run again."),
    }
}

/// What came of sending a commit.
pub(super) enum Sent {
    Nothing,
    Delivered(Delivered),
    Outdated(Outdated),
    /// Why a fork cannot have it.
    Refused(String),
}

/// `tried` has the ids of the findings that earlier rounds on this head have ended. They go last.
pub fn try_round(
    pull: &PullRequest,
    snapshot: Snapshot,
    others: &[Finding],
    options: &Options,
    tried: &BTreeSet<String>,
) -> Result<RoundEnd> {
    let (config, is_real) = (&pull.session.config, options.mode == Mode::Deliver);
    let writes_to_forge = is_real && config.fix.deliver != Delivery::Local;
    if writes_to_forge && snapshot.pull.state != PullState::Open {
        return Err(
            Error::usage(format!("pull request {} is not open", pull.number)).hint("Reopen it, or pass --dry-run.")
        );
    }
    if is_real && !writes_to_forge {
        pull.clone_of_user()?;
    }
    pull.wait_out_rate_limits();
    let _turn = writes_to_forge.then(|| pull.take_turn()).transpose()?;
    let (mut exam, mut head) = pull.examine_code(snapshot, others.to_vec())?;
    let task = pull.task(&exam.snapshot.pull, is_real)?;
    task.iter().try_for_each(|task| pull.check_claim(task, &exam.snapshot.pull, &head))?;
    let delivery = match config.fix.deliver {
        Delivery::Stacked if stack::is_stacked(config, &exam.snapshot.pull, &head) => Delivery::Push,
        delivery => delivery,
    };
    let mut stack = None;
    if delivery == Delivery::Stacked && !exam.snapshot.pull.from_fork {
        stack = Stack::find(pull, &exam, &head, is_real)?;
        head = stack::resume(pull, stack.as_ref(), &mut exam, &head, is_real)?;
    }
    put_last(&mut exam, tried);
    let mended = mend(pull, &mut exam, &head, options)?;

    let facts = exam.snapshot.pull.clone();
    let parcel = Parcel {
        config,
        pull: Some(&facts),
        head: &head,
        mended: &mended,
        findings: &exam.findings,
        task: task.as_ref(),
    };
    let sent = match delivery {
        _ if !is_real || mended.landed.is_empty() && stack.is_none() => Sent::Nothing,
        Delivery::Stacked if facts.from_fork => Sent::Refused("a branch cannot be added to a fork".into()),
        Delivery::Push | Delivery::Stacked => {
            // Signing may wait for a person, so the commit is made before the last reading.
            let commit = if mended.landed.is_empty() {
                None
            } else {
                Some(parcel.draft(delivery)?.commit_to_push(pull, &facts, &head.store)?)
            };
            let is_stacked = delivery == Delivery::Stacked;
            if let Some(outdated) = recheck::before_push(pull, &exam, &mended, commit, is_stacked)? {
                return Ok(RoundEnd::Outdated(outdated));
            }
            match commit {
                Some(commit) if !is_stacked => push(pull, &facts, &head, commit)?,
                _ => stack::deliver(pull, stack, &parcel, commit, &exam)?,
            }
        }
        Delivery::Local => {
            head.store.default_identity_to(|| pull.forge.commit_identity())?;
            let (branch, commit) = parcel.to_local_branch(pull.clone_of_user()?, &facts.head.name)?;
            Sent::Delivered(Delivered { commit, branch, stack: None })
        }
    };
    let (delivered, refusal) = match sent {
        Sent::Outdated(outdated) => return Ok(RoundEnd::Outdated(outdated)),
        Sent::Nothing => (None, None),
        Sent::Delivered(delivered) => (Some(delivered), None),
        Sent::Refused(refusal) => (None, Some(refusal)),
    };
    let mut too_late = None;
    if writes_to_forge && refusal.is_none() {
        too_late = tell::after_round(pull, &mut exam, &head, &mended, delivered.as_ref());
    }
    task.iter().for_each(|task| task.log_round(&exam.findings, delivered.is_some() && too_late.is_none()));
    let fixed = Fixed { delivered, refusal, too_late, ..Fixed::new(facts.url, &head, mended, exam.findings)? };
    Ok(RoundEnd::Done(fixed.into()))
}

/// A round takes failed findings last. The state tells of most, but not where nothing is written to the forge.
fn put_last(exam: &mut Examination, tried: &BTreeSet<String>) {
    for finding in &mut exam.findings {
        if finding.outcome == Outcome::Open
            && tried.contains(finding.id())
            && !exam.standing.held.contains(finding.id())
        {
            finding.settle(Outcome::Failed, "an earlier round did not fix it");
        }
    }
}

fn push(pull: &PullRequest, facts: &Pull, head: &Head, commit: Oid) -> Result<Sent> {
    let branch = facts.head.name.clone();
    pull.events().stage(format!("Pushing to {branch}"));
    match pull.endpoint(&facts.head).and_then(|endpoint| head.store.push(&endpoint, &branch, Some(head.commit), commit))
    {
        Ok(Pushed::Landed) => Ok(Sent::Delivered(Delivered { commit, branch, stack: None })),
        Ok(Pushed::Stale) => Ok(Sent::Outdated(Outdated::Moved)),
        Err(error) if facts.from_fork => Ok(Sent::Refused(error.cause)),
        Err(error) => Err(error),
    }
}

fn mend(pull: &PullRequest, exam: &mut Examination, head: &Arc<Head>, options: &Options) -> Result<Mended> {
    let (config, facts) = (&pull.session.config.fix, &exam.snapshot.pull);
    if let Some(why) =
        pull.rounds_spent(&exam.ledger, &Past::of(head, &exam.ledger)).filter(|_| config.deliver != Delivery::Local)
    {
        triage::skip_below(&mut exam.findings, config.severity);
        for finding in exam.findings.iter_mut().filter(|finding| finding.outcome == Outcome::Open) {
            finding.settle(Outcome::Manual, why.clone());
        }
        return Ok(Mended::nothing(head));
    }
    let scope = Scope::of_pull(pull, facts);
    let subject =
        Subject { head, locator: &Locator::new(head, &exam.findings), standing: &exam.standing, scope: &scope };
    round::mend(&pull.session, &subject, &mut exam.findings, options)
}
