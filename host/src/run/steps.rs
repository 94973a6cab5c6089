//! The steps that `run` and `event` share: looking, judging a round, and giving up.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{Ending, Ran, Reason, RunOptions, ci, escalate};
use crate::Result;
use crate::config::Delivery;
use crate::deliver::Past;
use crate::fix::{self, Fixed};
use crate::git::Head;
use crate::model::{Finding, Outcome, PullState, Severity, Snapshot};
use crate::notify::{self, Notice};
use crate::pull::PullRequest;
use crate::round::Mode;
use crate::status::{self, Status};

/// The pull request as it was last read.
pub struct View {
    pub status: Status,
    pub head: Arc<Head>,
    pub failures: ci::Failures,
}

impl View {
    pub fn past(&self) -> Past {
        Past::of(&self.head, &self.status.exam.ledger)
    }
}

pub struct Run<'a> {
    pub pull: &'a PullRequest,
    pub options: &'a RunOptions,
    rounds: Vec<Fixed>,
}

impl<'a> Run<'a> {
    /// Does `work`, if the pull request is open. An error ends it too, and loses none of the rounds before it.
    pub fn with(
        pull: &'a PullRequest,
        snapshot: Snapshot,
        options: &'a RunOptions,
        work: impl FnOnce(&mut Self, Snapshot) -> Result<(Ending, Option<View>)>,
    ) -> Ran {
        pull.wait_out_rate_limits();
        let facts = snapshot.pull.clone();
        let mut run = Self { pull, options, rounds: Vec::new() };
        let (ending, view) = match facts.state {
            PullState::Merged => (Ending::Merged, None),
            PullState::Closed => (Ending::Closed, None),
            PullState::Open => work(&mut run, snapshot).unwrap_or_else(|error| (Ending::Failed(error), None)),
        };
        if let (Ending::Failed(error), true) = (&ending, run.writes()) {
            notify::send(&pull.session, &facts, Notice::Error, &error.to_string());
        }
        Ran { ending, rounds: run.rounds, status: view.map(|view| view.status), usage: pull.session.usage() }
    }

    pub fn writes(&self) -> bool {
        self.options.round.mode == Mode::Deliver && self.pull.session.config.fix.deliver != Delivery::Local
    }

    /// Reads the pull request, and first finishes what a stopped run or a person's push has left to do.
    pub fn look(&self, snapshot: Snapshot) -> Result<View> {
        let pull = self.pull;
        let (mut exam, mut head) = pull.examine_code(snapshot, Vec::new())?;
        if self.writes() && exam.snapshot.pull.state == PullState::Open {
            let has_answered = fix::catch_up(pull, &mut exam, &head)?;
            let has_stood_down = escalate::stand_down(pull, &mut exam, &head, false)?;
            if has_answered || has_stood_down {
                // Resolved threads can change what the forge says of merging.
                (exam, head) = pull.examine_code(pull.snapshot()?, Vec::new())?;
            }
        }
        let rules = pull.forge.branch_rules(&exam.snapshot.pull.base.name)?;
        let mut status = status::assess(pull, exam, &rules)?;
        let failures = ci::read(pull, &status, &head)?;
        if !failures.findings.is_empty() {
            status = status::assess(pull, pull.examine(status.exam.snapshot, failures.findings.clone())?, &rules)?;
        }
        Ok(View { status, head, failures })
    }

    /// The ending that a round forces, if any.
    pub fn after_round(&mut self, fixed: Fixed) -> Option<Ending> {
        let is_critical = |finding: &&Finding| finding.rating.severity == Severity::Critical;
        let guarded = fixed.guarded.iter().map(|&index| &fixed.findings[index]).find(is_critical);
        let is_proposed = fixed.findings.iter().any(|finding| finding.outcome == Outcome::Proposed)
            || fixed.delivered.as_ref().is_some_and(|sent| sent.stack.is_some());
        let ending = match (&fixed.refusal, guarded, &fixed.delivered) {
            _ if self.options.round.mode != Mode::Deliver => Some(Ending::Rehearsed),
            _ if fixed.too_late.is_some() => fixed.too_late.clone().map(Ending::Failed),
            (Some(refusal), ..) => Some(Ending::Escalated(Reason::CannotPush(refusal.clone()))),
            (_, Some(finding), _) => {
                Some(Ending::Escalated(Reason::Guardrail(format!("{}: {}", finding.place(), finding.reason))))
            }
            (.., Some(delivered)) if is_proposed => {
                Some(Ending::WaitingForAuthor(delivered.stack.clone().unwrap_or_else(|| delivered.branch.clone())))
            }
            _ if !fixed.is_complete() && self.pull.session.is_out_of_tokens() => {
                Some(Ending::Escalated(Reason::OutOfTokens))
            }
            _ => None,
        };
        self.rounds.push(fixed);
        ending
    }

    /// `None` if a person has pushed, closed or merged since the view that was `judged`.
    pub fn escalate(&self, reason: Reason, judged: &View) -> Result<Option<(Ending, Option<View>)>> {
        let mut view = self.look(self.pull.snapshot()?)?;
        let has_new_push = view.past().persons_commit != judged.past().persons_commit;
        if view.status.exam.snapshot.pull.state != PullState::Open || has_new_push && reason != Reason::OutOfTime {
            return Ok(None);
        }
        if self.writes() {
            let gates =
                self.rounds.last().into_iter().flat_map(|round| BTreeMap::from_iter(&round.failures).into_values());
            let outputs: Vec<_> = gates.chain(&view.failures.logs).cloned().collect();
            escalate::escalate(self.pull, &mut view, &reason, &outputs)?;
            let task = self.pull.task(&view.status.exam.snapshot.pull, true)?;
            task.iter().try_for_each(|task| task.escalated(reason.code(), &reason.to_string()))?;
        }
        Ok(Some((Ending::Escalated(reason), Some(view))))
    }
}
