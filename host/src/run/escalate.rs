//! Hands a pull request to a person, and takes it back once they have pushed.

use std::fmt::{self, Display};

use super::View;
use crate::deliver::Past;
use crate::git::{Conflict, Head};
use crate::model::Snapshot;
use crate::notify::{self, Notice};
use crate::pull::{Examination, PullRequest};
use crate::report::Write;
use crate::{Result, fix, report};

pub const LABEL: &str = "needs-human";

/// Why prmend stops.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Reason {
    NoProgress,
    Repeated(String),
    ChecksFailAgain,
    UnrelatedFailure(String),
    PushStartsNoCi,
    Guardrail(String),
    Conflict(Vec<Conflict>),
    CannotPush(String),
    CannotAsk(String),
    MergeRefused(String),
    CannotMerge { cause: String, next_step: &'static str },
    Evicted(String),
    Unsettled,
    Waited(String),
    OutOfRounds(String),
    OutOfAttempts,
    OutOfTime,
    OutOfTokens,
    NothingMoreToDo,
}

impl Reason {
    /// One word for scripts.
    pub fn code(&self) -> &'static str {
        self.parts().0
    }

    pub fn next_step(&self) -> &'static str {
        self.parts().2
    }

    fn parts(&self) -> (&'static str, String, &'static str) {
        const BY_HAND: &str = "fix or dismiss what remains, and push";
        match self {
            Self::NoProgress => ("no-progress", "the count of findings has not fallen for 2 rounds".into(), BY_HAND),
            Self::Repeated(title) => ("repeated", format!("a finding has appeared a third time: {title}"), BY_HAND),
            Self::ChecksFailAgain => {
                ("checks", "checks have failed after two fixes in a row".into(), "mend the checks, and push")
            }
            Self::UnrelatedFailure(check) => (
                "checks",
                format!("{check} failed, and names no file that this pull request changes"),
                "read its log; mend it, or run it again",
            ),
            Self::PushStartsNoCi => (
                "no-ci",
                "prmend's push started no CI, as pushes with a job's own token do not".into(),
                "approve the runs or push a commit, and give prmend an app's or a person's token",
            ),
            Self::Guardrail(finding) => (
                "guardrail",
                format!("a guardrail stopped a critical finding, {finding}"),
                "review it, fix it by hand, and push",
            ),
            Self::Conflict(files) => {
                let files: String = files.iter().map(|conflict| format!("; {conflict}")).collect();
                (
                    "conflict",
                    format!("the branch conflicts with its base{files}"),
                    "merge the base, resolve each file, and push",
                )
            }
            Self::CannotPush(why) => {
                ("fork", format!("the fixes cannot go to the fork: {why}"), "apply the patch of `prmend fix --dry-run`")
            }
            Self::CannotAsk(why) => ("cannot-ask", why.clone(), report::ASK_AS_A_PERSON),
            Self::MergeRefused(cause) => (
                "merge",
                format!("it was ready, and the merge did not go through: {cause}"),
                "see on its page what the forge asks for, meet that, and run prmend again",
            ),
            Self::CannotMerge { cause, next_step } => ("merge", format!("it is ready, but {cause}"), next_step),
            Self::Evicted(why) => (
                "evicted",
                format!("it was removed from the merge queue: {why}"),
                "see its page; push a fix, or add it to the queue again yourself",
            ),
            Self::Unsettled => {
                ("unsettled", "it looks ready, and changes each time that is checked".into(), "run prmend again")
            }
            Self::Waited(on) => ("timeout", format!("the wait for {on} ran out"), "see why, then run prmend again"),
            Self::OutOfRounds(why) => ("rounds", why.clone(), BY_HAND),
            Self::OutOfAttempts => ("attempts", "event.max_attempts is spent on this head".into(), BY_HAND),
            Self::OutOfTime => ("time", "fix.max_time is spent".into(), "run prmend again"),
            Self::OutOfTokens => {
                ("tokens", "llm.max_tokens is spent".into(), "raise it and run again, or fix what remains")
            }
            Self::NothingMoreToDo => {
                ("blocked", "nothing more can be done without a person".into(), "clear each blocker")
            }
        }
    }
}

impl Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.parts().1)
    }
}

pub fn is_labelled(snapshot: &Snapshot) -> bool {
    snapshot.pull.labels.iter().any(|label| label.eq_ignore_ascii_case(LABEL))
}

fn set_label(pull: &PullRequest, fresh: &mut Snapshot, is_wanted: bool) -> Result<()> {
    let set = |now: &Snapshot| {
        if is_labelled(now) == is_wanted { Ok(()) } else { pull.forge.set_label(&now.pull, LABEL, is_wanted) }
    };
    report::write_carefully(pull, fresh, set)?;
    fresh.pull.labels.retain(|label| !label.eq_ignore_ascii_case(LABEL));
    fresh.pull.labels.extend(is_wanted.then(|| LABEL.into()));
    Ok(())
}

/// Why unattended work should leave this pull request alone, if it should.
pub(super) fn is_with_a_person(pull: &PullRequest, view: &View) -> Option<String> {
    let exam = &view.status.exam;
    if is_labelled(&exam.snapshot) {
        Some(format!("it is labelled {LABEL}"))
    } else {
        fix::is_stacked(&pull.session.config, &exam.snapshot.pull, &view.head)
            .then(|| "it is for another pull request's author to merge".into())
    }
}

/// Reports once for each head. The state goes first, so that a label is never there without its record.
pub(super) fn escalate(pull: &PullRequest, view: &mut View, reason: &Reason, outputs: &[String]) -> Result<()> {
    let section = report::escalation_section(&view.status, &reason.to_string(), reason.next_step(), outputs);
    let persons_commit = view.past().persons_commit;
    let Examination { snapshot, ledger, .. } = &mut view.status.exam;
    let written = report::update(pull, ledger, |ledger, _| {
        let record = ledger.escalations.entry(persons_commit.clone()).or_default();
        let before = record.clone();
        let is_news = record.heads.insert(snapshot.pull.head.commit.clone());
        record.set_label |= !is_labelled(snapshot);
        record.is_over = false;
        if is_news {
            Write::Section(section.clone())
        } else if *record != before {
            Write::State
        } else {
            Write::Nothing
        }
    })?;
    set_label(pull, snapshot, true)?;
    if matches!(written, Write::Section(_)) {
        notify::send(&pull.session, &snapshot.pull, Notice::Error, &format!("a person is needed, as {reason}"));
    }
    Ok(())
}

/// Removes the label that we set, once a person has pushed or it `is_ready`. True if anything was written.
pub fn stand_down(pull: &PullRequest, exam: &mut Examination, head: &Head, is_ready: bool) -> Result<bool> {
    let persons_commit = Past::of(head, &exam.ledger).persons_commit;
    let standing = exam.ledger.escalations.iter_mut().filter(|(_, record)| record.set_label && !record.is_over);
    let (ended, current): (Vec<_>, Vec<_>) = standing.partition(|(commit, _)| is_ready || **commit != persons_commit);
    if ended.is_empty() {
        return Ok(false);
    }
    ended.into_iter().for_each(|(_, record)| record.is_over = true);
    if current.is_empty() {
        set_label(pull, &mut exam.snapshot, false)?;
    }
    report::update(pull, &mut exam.ledger, |_, _| Write::State)?;
    Ok(true)
}
