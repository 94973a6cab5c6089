//! The loop of `run`, which only carries out what the machine decides.

use std::collections::BTreeSet;

use jiff::Timestamp;

use super::machine::{Action, Machine};
use super::sight::Sight;
use super::watch::Watch;
use super::{Ending, Reason, Run, View, escalate, merge};
use crate::config::OnTimeout;
use crate::fix::{self, Fixed, Outdated, RoundEnd};
use crate::forge::QueueState;
use crate::model::{Mergeability, Outcome, same_commit};
use crate::parse::Progress;
use crate::pull::Examination;
use crate::report::Asked;
use crate::{Result, report};

impl Run<'_> {
    pub fn drive(&mut self) -> Result<(Ending, Option<View>)> {
        let pull = self.pull;
        let mut machine = Machine::new(&pull.session.config, self.options.merge, Timestamp::now());
        let mut watch = Watch::new(pull);
        let mut is_first_reading = true;
        loop {
            // Before the reading, so that a change between the two is not missed.
            watch.mark()?;
            let mut view = self.look(pull.snapshot()?)?;
            if self.options.is_optional
                && let Some(why) = escalate::is_with_a_person(pull, &view)
            {
                return Ok((Ending::Declined(why), Some(view)));
            }
            let facts = &view.status.exam.snapshot.pull;
            let was_sent = machine.head_sent_to_merge() == Some(&facts.head.commit);
            let may_be_queued = was_sent || facts.mergeability == Mergeability::Queued;
            let mut queue = if may_be_queued { pull.forge.queue_state(facts)? } else { QueueState::Absent };
            // An earlier run may have queued it. If it is still ready, the merge finds that out.
            let may_hide_queue = !may_be_queued && self.options.merge && !view.status.is_ready();
            if std::mem::take(&mut is_first_reading)
                && may_hide_queue
                && pull.forge.queue_state(facts)? == QueueState::Waiting
            {
                machine.found_queued(&facts.head.commit, Timestamp::now());
                queue = QueueState::Waiting;
            }
            let now = Timestamp::now();
            let ending = match machine.next(&Sight::new(pull, &view, queue), now) {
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

    /// `None` to read the pull request again and go on.
    fn act(&mut self, action: Action, machine: &mut Machine, view: &mut View) -> Result<Option<Ending>> {
        let (pull, exam) = (self.pull, &mut view.status.exam);
        Ok(match action {
            Action::Ask(_) | Action::Update | Action::Merge if !self.writes() => Some(Ending::Rehearsed),
            Action::Wait { .. } => None,
            Action::Ask(name) => self.ask(name, machine, exam)?,
            Action::TimedOut { on } => self.timed_out(on, machine),
            Action::Fix => self.fix(machine, view)?,
            Action::Update => merge::update(pull, machine, view)?.map(Ending::Escalated),
            Action::Ready | Action::Merge => merge::finish(self, action == Action::Merge, machine, view)?,
            Action::Escalate(Reason::Conflict(_)) => Some(Ending::Escalated(merge::conflict(pull, view)?)),
            Action::Escalate(reason) => Some(Ending::Escalated(reason)),
            Action::Merged => match (machine.head_sent_to_merge(), &exam.snapshot.pull.head.commit) {
                (Some(sent), merged) if !same_commit(sent, merged) => return Err(merge::overtaken(merged)),
                _ => Some(merge::merged(pull, view)),
            },
            Action::LeaveQueued => Some(Ending::Queued),
            Action::Closed => Some(Ending::Closed),
        })
    }

    fn ask(&self, name: String, machine: &mut Machine, exam: &mut Examination) -> Result<Option<Ending>> {
        let Some(bot) = exam.bots.iter().find(|bot| bot.bot == name) else { return Ok(None) };
        machine.asked(name);
        let (why, may_review_unasked) = match report::ask_for_review(self.pull, &mut exam.snapshot, bot)? {
            Asked::Done => return Ok(None),
            Asked::Ignored(why) => (why, matches!(bot.progress, Progress::Absent | Progress::Done(_))),
            Asked::Refused(why) => (why, false),
        };
        if !may_review_unasked && self.pull.session.config.wait.on_timeout != OnTimeout::Proceed {
            return Ok(Some(Ending::Escalated(Reason::CannotAsk(why))));
        }
        self.pull.events().warn(format!("{why}. For a review, {}", report::ASK_AS_A_PERSON));
        Ok(None)
    }

    fn fix(&mut self, machine: &mut Machine, view: &View) -> Result<Option<Ending>> {
        let pull = self.pull;
        let exam = &view.status.exam;
        let tried = machine.tried_on_head();
        match fix::try_round(pull, exam.snapshot.clone(), &view.failures.findings, &self.options.round, tried)? {
            RoundEnd::Done(fixed) => {
                let mut ended = ended_by(&fixed, pull.session.config.fix.atomic);
                let mut untried = exam.findings.iter().filter(|f| f.outcome.remains() && !tried.contains(f.id()));
                // If this round ended nothing new, another would do the same.
                if !untried.any(|finding| ended.contains(finding.id())) {
                    ended.extend(exam.findings.iter().map(|finding| finding.id().into()));
                }
                machine.tried(ended);
                machine.tried(exam.standing.held.iter().cloned());
                if fixed.delivered.as_ref().is_some_and(|sent| sent.stack.is_none()) {
                    machine.pushed(Timestamp::now());
                }
                return Ok(self.after_round(*fixed));
            }
            RoundEnd::Outdated(Outdated::Moved) => machine.pushed(Timestamp::now()),
            RoundEnd::Outdated(outdated) => pull.events().warn(format!("nothing was pushed, as {outdated}")),
        }
        Ok(None)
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
}

/// The ids of the findings that a round took to an end. It leaves `open` those that it did not get to, and those
/// whose fix `fix.atomic` held back, as it would again.
fn ended_by(round: &Fixed, is_atomic: bool) -> BTreeSet<String> {
    let mut ended = BTreeSet::new();
    for (index, finding) in round.findings.iter().enumerate() {
        let is_held_back = is_atomic && round.tried.contains_key(&index);
        if finding.outcome != Outcome::Open || is_held_back {
            ended.insert(finding.id().into());
        }
    }
    ended
}
