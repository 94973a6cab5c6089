//! A round on a pull request: push first, and only then say so.

use std::sync::Arc;

use super::stack::{self, Stack};
use super::{Delivered, Fixed, tell};
use crate::anchor::Locator;
use crate::config::Delivery;
use crate::deliver::{Parcel, Past};
use crate::git::{Head, Pushed};
use crate::model::{Finding, Outcome, Pull, PullState, Snapshot};
use crate::pull::{Examination, PullRequest};
use crate::round::{self, Mended, Mode, Options, Subject};
use crate::verify::Scope;
use crate::{Error, Result, triage};

/// `others` are findings from elsewhere than the pull request's comments. If the head moves
/// meanwhile, the round is done over once.
pub fn fix_pull(pull: &PullRequest, snapshot: Snapshot, others: &[Finding], options: &Options) -> Result<Fixed> {
    let branch = snapshot.pull.head.name.clone();
    if let Some(fixed) = try_round(pull, snapshot, others, options)? {
        return Ok(fixed);
    }
    pull.events().note("The branch changed during the round, so the round starts again");
    let snapshot = pull.snapshot()?;
    let redone =
        if snapshot.pull.state == PullState::Open { try_round(pull, snapshot, others, options)? } else { None };
    redone.ok_or_else(|| {
        Error::outside(format!("nothing was pushed, as the branch {branch} has moved or was deleted"))
            .hint("Run again once it is still.")
    })
}

/// What came of sending a commit.
pub(super) enum Sent {
    Nothing,
    Delivered(Delivered),
    /// The branch is no longer where it was examined.
    Stale,
    /// Why a fork cannot have it.
    Refused(String),
}

/// `None` if the branch is no longer where it was examined.
pub fn try_round(
    pull: &PullRequest,
    snapshot: Snapshot,
    others: &[Finding],
    options: &Options,
) -> Result<Option<Fixed>> {
    let (config, is_real) = (&pull.session.config, options.mode == Mode::Deliver);
    let writes_to_forge = is_real && config.fix.deliver != Delivery::Local;
    if writes_to_forge && snapshot.pull.state != PullState::Open {
        return Err(
            Error::usage(format!("pull request {} is not open", pull.number)).hint("Reopen it, or pass --dry-run.")
        );
    }
    if is_real && !writes_to_forge {
        pull.session.setup.clone_of_user()?;
    }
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
        head = stack::resume(config, stack.as_ref(), &mut exam, &head)?;
    }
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
        Delivery::Push => push(pull, &facts, &parcel)?,
        Delivery::Stacked if facts.from_fork => Sent::Refused("a branch cannot be added to a fork".into()),
        Delivery::Stacked => stack::deliver(pull, stack, &parcel, &exam)?,
        Delivery::Local => {
            let (branch, commit) = parcel.to_local_branch(pull.session.setup.clone_of_user()?, &facts.head.name)?;
            Sent::Delivered(Delivered { commit, branch, stack: None })
        }
    };
    let (delivered, refusal) = match sent {
        Sent::Stale => return Ok(None),
        Sent::Nothing => (None, None),
        Sent::Delivered(delivered) => (Some(delivered), None),
        Sent::Refused(refusal) => (None, Some(refusal)),
    };
    if writes_to_forge && refusal.is_none() {
        // The commit is pushed, and the next run sends whatever is missing here.
        tell::tell(pull, &mut exam, &mended, delivered.as_ref()).unwrap_or_else(|error| pull.events().fault(error));
    }
    task.iter().for_each(|task| task.log_round(&exam.findings, delivered.is_some()));
    Ok(Some(Fixed { delivered, refusal, ..Fixed::new(facts.url, &head, mended, exam.findings)? }))
}

fn push(pull: &PullRequest, facts: &Pull, parcel: &Parcel) -> Result<Sent> {
    let (head, branch, commit) = (parcel.head, facts.head.name.clone(), parcel.commit(Delivery::Push)?);
    pull.events().stage(format!("Pushing to {branch}"));
    match pull.endpoint(&facts.head).and_then(|endpoint| head.store.push(&endpoint, &branch, Some(head.commit), commit))
    {
        Ok(Pushed::Landed) => Ok(Sent::Delivered(Delivered { commit, branch, stack: None })),
        Ok(Pushed::Stale) => Ok(Sent::Stale),
        Err(error) if facts.from_fork => Ok(Sent::Refused(error.cause)),
        Err(error) => Err(error),
    }
}

fn mend(pull: &PullRequest, exam: &mut Examination, head: &Arc<Head>, options: &Options) -> Result<Mended> {
    let (config, facts) = (&pull.session.config.fix, &exam.snapshot.pull);
    if let Some(why) = pull.rounds_spent(&exam.ledger, &Past::of(head)).filter(|_| config.deliver != Delivery::Local) {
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
