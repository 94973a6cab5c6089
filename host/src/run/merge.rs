//! The last steps: bringing a branch up to date, and merging it.

use jiff::Timestamp;

use super::machine::Machine;
use super::{Ending, Reason, Run, View, escalate};
use crate::deliver::{self, Draft, UPDATE_TRAILER};
use crate::forge::{Merge, QueueState};
use crate::git::{Conflict, Oid};
use crate::model::PullState;
use crate::notify::{self, Notice};
use crate::pull::PullRequest;
use crate::{Error, Result, status, text};

/// The base's tip now, and the head merged with it.
fn merge_base_in(pull: &PullRequest, view: &View) -> Result<(Oid, Result<Oid, Vec<Conflict>>)> {
    let tip = pull.base_tip(&view.status.exam.snapshot.pull, &view.head)?;
    Ok((tip, view.head.store.merge(view.head.commit, tip)?))
}

pub(super) fn conflict(pull: &PullRequest, view: &View) -> Result<Reason> {
    Ok(Reason::Conflict(merge_base_in(pull, view)?.1.err().unwrap_or_default()))
}

/// Merges the base into the branch, pinned to the head. If that cannot be done, it says why.
pub(super) fn update(pull: &PullRequest, machine: &mut Machine, view: &View) -> Result<Option<Reason>> {
    let (facts, head) = (&view.status.exam.snapshot.pull, &view.head);
    if pull.session.config.fix.deliver != crate::config::Delivery::Push {
        return Ok(Some(Reason::NothingMoreToDo));
    }
    let (base, tree) = match merge_base_in(pull, view)? {
        (base, _) if head.descends_from(&base.to_string()) => {
            machine.found_current(Timestamp::now());
            return Ok(None);
        }
        (base, Ok(tree)) => (base, tree),
        (_, Err(conflicts)) => return Ok(Some(Reason::Conflict(conflicts))),
    };
    let subject = text::plain(&format!("Merge {} into {}", facts.base.name, facts.head.name), 200);
    pull.events().note(&subject);
    let draft = Draft { tree, parents: vec![head.commit, base], message: format!("{subject}\n\n{UPDATE_TRAILER}\n") };
    let commit = draft.commit_to_push(pull, facts, &head.store)?;
    if pull.snapshot()?.pull.state != PullState::Open {
        return Ok(None);
    }
    match head.store.push(&pull.endpoint(&facts.head)?, &facts.head.name, Some(head.commit), commit) {
        Err(error) if facts.from_fork => Ok(Some(Reason::CannotPush(error.cause))),
        pushed => {
            machine.pushed(Timestamp::now());
            pushed.map(|_| None)
        }
    }
}

/// Proves at this moment that it is ready and, if asked, merges that very head. `None` to look again.
pub(super) fn finish(run: &Run, wants_merge: bool, machine: &mut Machine, view: &mut View) -> Result<Option<Ending>> {
    let pull = run.pull;
    // A head that the queue has thrown out would most likely hold it up again.
    if wants_merge && let QueueState::Removed(why) = pull.forge.queue_state(&view.status.exam.snapshot.pull)? {
        return Ok(Some(Ending::Escalated(Reason::Evicted(why))));
    }
    if run.writes() {
        escalate::stand_down(pull, &mut view.status.exam, &view.head, true)?;
    }
    let proved = status::status(pull, pull.snapshot()?)?;
    let facts = proved.exam.snapshot.pull.clone();
    if !proved.is_ready() || facts.head.commit != view.head.commit.to_string() {
        return Ok(None);
    }
    view.status = proved;
    if !wants_merge {
        return Ok(Some(Ending::Ready));
    }
    let config = &pull.session.config;
    pull.events().stage("Merging");
    match pull.forge.merge(&facts, config.merge.method, deliver::merge_title(config, &facts)?.as_deref()) {
        Ok(Merge::Done) => return Ok(Some(merged(pull, view))),
        Ok(Merge::Overtaken(commit)) => return Err(overtaken(&commit)),
        Ok(Merge::Queued) if view.status.exam.checks.iter().flatten().any(|check| check.is_own_job) => {
            return Ok(Some(Ending::Queued));
        }
        Ok(Merge::Queued) => machine.queued(Timestamp::now()),
        Ok(Merge::NeedsPerson { cause, next_step }) => {
            return Ok(Some(Ending::Escalated(Reason::CannotMerge { cause, next_step })));
        }
        Err(error) if error.kind == crate::error::ErrorKind::Usage => return Err(error),
        // An error may come after the merge has gone through, so look again either way.
        Ok(Merge::Refused(cause)) | Err(Error { cause, .. }) => {
            pull.events().warn(format!("the merge was not confirmed: {cause}"));
            machine.refused(cause);
            std::thread::sleep(config.wait.poll);
        }
    }
    Ok(None)
}

pub(super) fn merged(pull: &PullRequest, view: &View) -> Ending {
    notify::send(&pull.session, &view.status.exam.snapshot.pull, Notice::Merge, "merged");
    Ending::Merged
}

pub(super) fn overtaken(commit: &str) -> Error {
    Error::outside(format!("the forge merged {commit}, which was pushed after the last check"))
        .hint("Review that commit, and revert it if need be.")
}
