//! Unattended work: wait, fix, push and again, until ready or stopped.
//!
//! [`machine`] decides, from a [`sight`] and the time. This module only carries its decisions out.

mod ci;
mod create;
mod escalate;
mod log_paths;
mod machine;
mod merge;
mod sight;
mod task;
mod trigger;
mod watch;

use std::sync::Arc;

pub use create::create;
pub use escalate::Reason;
use jiff::Timestamp;
use machine::{Action, Machine};
use sight::Sight;
pub use trigger::{on_review, read_event};
use watch::Watch;

use crate::config::{Delivery, FILE_NAME, Layer, OnTimeout, Trust};
use crate::deliver::Past;
use crate::fix::{self, Fixed};
use crate::forge::Forge;
use crate::git::Head;
use crate::model::{Finding, Outcome, PullState, Severity, Snapshot, same_commit};
use crate::notify::{self, Notice};
use crate::pull::PullRequest;
use crate::round::{Mode, Options};
use crate::session::{Session, Setup};
use crate::status::{self, Status};
use crate::{Error, Result, report};

#[derive(Debug, Clone, Default)]
pub struct RunOptions {
    pub round: Options,
    pub merge: bool,
    /// Leave alone a pull request that waits for a person, as one found by `--all` may.
    pub is_optional: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Ending {
    Ready,
    Merged,
    /// The forge is to merge it once the CI job that we run in has ended.
    Queued,
    Closed,
    /// An event's round is done, and nothing is left of what the review found.
    Fixed,
    /// An event's round left findings, and attempts remain.
    Unfinished,
    /// The fixes are in this stacked pull request or local branch.
    WaitingForAuthor(String),
    /// A dry run stops at the first thing that it would change.
    Rehearsed,
    /// Why nothing was done.
    Declined(String),
    Escalated(Reason),
}

pub struct Ran {
    pub ending: Ending,
    pub rounds: Vec<Fixed>,
    /// The last reading, if there was one.
    pub status: Option<Status>,
    pub usage: crate::llm::Usage,
}

impl From<Ending> for Ran {
    fn from(ending: Ending) -> Self {
        Self { ending, rounds: Vec::new(), status: None, usage: Default::default() }
    }
}

/// The pull request as it was last read.
struct View {
    status: Status,
    head: Arc<Head>,
    failures: ci::Failures,
}

struct Run<'a> {
    pull: &'a PullRequest,
    options: &'a RunOptions,
    rounds: Vec<Fixed>,
}

pub fn run(pull: &PullRequest, snapshot: Snapshot, options: &RunOptions) -> Result<Ran> {
    if let Some(ending) = ruled_out(&pull.session, &*pull.forge, options)? {
        return Ok(ending.into());
    }
    task::around(pull, snapshot, options, |snapshot| Run::with(pull, snapshot, options, |run, _| run.drive()))
}

/// What the configuration holds against a run. It is asked before anything is written.
fn ruled_out(session: &Session, forge: &dyn Forge, options: &RunOptions) -> Result<Option<Ending>> {
    if !session.config.enabled {
        return Ok(Some(Ending::Declined("the configuration says enabled = false".into())));
    }
    if options.merge {
        if session.config.bots.required.is_none() {
            return Err(Error::usage(
                "--merge needs bots.required, so that a bot which has yet to appear is waited for",
            )
            .hint(r#"Name the bots in prmend.toml, as bots.required = ["NAME"]; [] says that none reviews here."#));
        }
        forge.permit_merging()?;
        session.setup.policy.check_merge()?;
    }
    Ok(None)
}

/// How many pull requests to work on at once. Each reports for itself if the repository's file cannot be used.
pub fn concurrency(setup: &Setup, forge: &dyn Forge) -> Result<usize> {
    let bytes = forge.default_branch_file(FILE_NAME).ok().flatten();
    let repository = bytes.and_then(|bytes| Layer::parse(FILE_NAME, &bytes, None, Trust::Checkout, &setup.env).ok());
    Ok(setup.config(repository.as_ref()).or_else(|_| setup.config(None))?.run.concurrency.get())
}

impl<'a> Run<'a> {
    /// Does `work`, if the pull request is open.
    fn with(
        pull: &'a PullRequest,
        snapshot: Snapshot,
        options: &'a RunOptions,
        work: impl FnOnce(&mut Self, Snapshot) -> Result<(Ending, Option<View>)>,
    ) -> Result<Ran> {
        let facts = snapshot.pull.clone();
        let ending = match facts.state {
            PullState::Merged => Ending::Merged,
            PullState::Closed => Ending::Closed,
            PullState::Open => {
                let mut run = Self { pull, options, rounds: Vec::new() };
                let ended = work(&mut run, snapshot);
                if let (Err(error), true) = (&ended, run.writes()) {
                    notify::send(&pull.session, &facts, Notice::Error, &error.to_string());
                }
                let (ending, view) = ended?;
                return Ok(Ran {
                    ending,
                    rounds: run.rounds,
                    status: view.map(|view| view.status),
                    usage: pull.session.usage(),
                });
            }
        };
        Ok(ending.into())
    }

    fn writes(&self) -> bool {
        self.options.round.mode == Mode::Deliver && self.pull.session.config.fix.deliver != Delivery::Local
    }

    fn drive(&mut self) -> Result<(Ending, Option<View>)> {
        let pull = self.pull;
        let mut machine = Machine::new(&pull.session.config, self.options.merge, Timestamp::now());
        let mut watch = Watch::new(pull);
        loop {
            // Before the reading, so that a change between the two is not missed.
            watch.mark()?;
            let mut view = self.look(pull.snapshot()?)?;
            if self.options.is_optional
                && let Some(why) = escalate::is_with_a_person(pull, &view)
            {
                return Ok((Ending::Declined(why), Some(view)));
            }
            let now = Timestamp::now();
            let ending = match machine.next(&Sight::new(pull, &view), now) {
                // Even a wait that saw no change is followed by a reading, as polls do not see everything.
                Action::Wait { on, until } => watch.wait(&on, until, machine.age_of_head(now)).map(|()| None)?,
                action => self.act(action, &mut machine, &mut view)?,
            };
            match ending {
                Some(Ending::Escalated(reason)) => {
                    if let Some(ended) = self.escalate(reason, &view)? {
                        return Ok(ended);
                    }
                }
                Some(ending) => return Ok((ending, Some(view))),
                None => {}
            }
        }
    }

    /// Reads the pull request, and first finishes what a stopped run or a person's push has left to do.
    fn look(&self, snapshot: Snapshot) -> Result<View> {
        let pull = self.pull;
        let (mut exam, mut head) = pull.examine_code(snapshot, Vec::new())?;
        let is_open = exam.snapshot.pull.state == PullState::Open;
        if self.writes()
            && is_open
            && (fix::catch_up(pull, &mut exam, &head)? | escalate::stand_down(pull, &mut exam, &head, false)?)
        {
            // Resolved threads can change what the forge says of merging.
            (exam, head) = pull.examine_code(pull.snapshot()?, Vec::new())?;
        }
        let rules = pull.forge.branch_rules(&exam.snapshot.pull.base.name)?;
        let mut status = status::assess(pull, exam, &rules)?;
        let failures = ci::read(pull, &status, &head)?;
        if !failures.findings.is_empty() {
            status = status::assess(pull, pull.examine(status.exam.snapshot, failures.findings.clone())?, &rules)?;
        }
        Ok(View { status, head, failures })
    }

    /// `None` to read the pull request again and go on.
    fn act(&mut self, action: Action, machine: &mut Machine, view: &mut View) -> Result<Option<Ending>> {
        let (pull, exam) = (self.pull, &mut view.status.exam);
        Ok(match action {
            Action::Ask(_) | Action::Update | Action::Merge if !self.writes() => Some(Ending::Rehearsed),
            Action::Wait { .. } => None,
            Action::Ask(name) => {
                let mut bots = exam.bots.iter().filter(|bot| bot.bot == name);
                machine.asked(name.clone());
                bots.try_for_each(|bot| report::ask_for_review(pull, &mut exam.snapshot, bot)).map(|()| None)?
            }
            Action::TimedOut { on } => self.timed_out(on, machine),
            Action::Fix => {
                let fixed = fix::try_round(pull, exam.snapshot.clone(), &view.failures.findings, &self.options.round)?;
                machine.tried(exam.findings.iter().map(|finding| finding.id().into()));
                let is_pushed = |fixed: &Fixed| fixed.delivered.as_ref().is_some_and(|sent| sent.stack.is_none());
                if fixed.as_ref().is_none_or(is_pushed) {
                    machine.pushed(Timestamp::now());
                }
                fixed.and_then(|fixed| self.after_round(fixed))
            }
            Action::Update => merge::update(pull, machine, view)?.map(Ending::Escalated),
            Action::Ready | Action::Merge => merge::finish(self, action == Action::Merge, machine, view)?,
            Action::Escalate(Reason::Conflict(_)) => Some(Ending::Escalated(merge::conflict(pull, view)?)),
            Action::Escalate(reason) => Some(Ending::Escalated(reason)),
            Action::Merged => match (machine.head_sent_to_merge(), &exam.snapshot.pull.head.commit) {
                (Some(sent), merged) if !same_commit(sent, merged) => return Err(merge::overtaken(merged)),
                _ => Some(merge::merged(pull, view)),
            },
            Action::Closed => Some(Ending::Closed),
        })
    }

    fn timed_out(&self, on: String, machine: &mut Machine) -> Option<Ending> {
        let session = &self.pull.session;
        let question = format!("Pull request {} is still waiting for {on}. What now?", self.pull.number);
        let unasked = if session.config.wait.on_timeout == OnTimeout::Proceed { "proceed" } else { "stop" };
        match session.setup.ask.as_ref().map_or(unasked, |ask| ask(&question, &["wait", "proceed", "stop"])) {
            "wait" => machine.wait_longer(Timestamp::now()),
            "proceed" => machine.proceed(),
            _ => return Some(Ending::Escalated(Reason::Waited(on))),
        }
        None
    }

    /// The ending that a round forces, if any.
    fn after_round(&mut self, fixed: Fixed) -> Option<Ending> {
        let is_critical = |finding: &&Finding| finding.rating.severity == Severity::Critical;
        let guarded = fixed.guarded.iter().map(|&index| &fixed.findings[index]).find(is_critical);
        let is_proposed = fixed.findings.iter().any(|finding| finding.outcome == Outcome::Proposed)
            || fixed.delivered.as_ref().is_some_and(|sent| sent.stack.is_some());
        let ending = match (&fixed.refusal, guarded, &fixed.delivered) {
            _ if self.options.round.mode != Mode::Deliver => Some(Ending::Rehearsed),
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
    fn escalate(&self, reason: Reason, judged: &View) -> Result<Option<(Ending, Option<View>)>> {
        let mut view = self.look(self.pull.snapshot()?)?;
        let has_new_push = Past::of(&view.head).persons_commit != Past::of(&judged.head).persons_commit;
        if view.status.exam.snapshot.pull.state != PullState::Open || has_new_push && reason != Reason::OutOfTime {
            return Ok(None);
        }
        if self.writes() {
            let gates = self
                .rounds
                .last()
                .into_iter()
                .flat_map(|round| std::collections::BTreeMap::from_iter(&round.failures).into_values());
            let outputs: Vec<_> = gates.chain(&view.failures.logs).cloned().collect();
            escalate::escalate(self.pull, &mut view, &reason, &outputs)?;
            let task = self.pull.task(&view.status.exam.snapshot.pull, true)?;
            task.iter().try_for_each(|task| task.escalated(reason.code(), &reason.to_string()))?;
        }
        Ok(Some((Ending::Escalated(reason), Some(view))))
    }
}
