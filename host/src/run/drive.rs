//! The loop of `run`, which only carries out what the machine decides.

use jiff::Timestamp;

use super::machine::{Action, Machine};
use super::sight::Sight;
use super::watch::Watch;
use super::{Ending, Reason, Run, View, escalate, merge};
use crate::config::OnTimeout;
use crate::fix::{self, Fixed};
use crate::model::same_commit;
use crate::{Result, report};

impl Run<'_> {
    pub fn drive(&mut self) -> Result<(Ending, Option<View>)> {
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
}
