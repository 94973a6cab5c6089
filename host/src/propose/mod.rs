//! Gets edits from the fixer plugins, and refuses those that must not be made.

mod guard;
mod inspect;
mod pool;
mod protected;

pub use guard::{FindingGuard, Guard};
pub use pool::{Fix, Pool};
pub use protected::{is_ci_workflow, is_plain_path, is_prose};

use std::sync::Arc;

use crate::anchor::{Place, Placed};
use crate::config::Capability;
use crate::event::Events;
use crate::git::Head;
use crate::model::Finding;
use crate::plugin::wit::fixer_types::{self as wit, Attempt, Proposal, Task};
use crate::plugin::{self, Kind, Plugin, Services};
use crate::session::Session;
use crate::text;

/// What the fixers have to say of one finding.
pub enum Answer {
    Fix {
        fixer: String,
        fix: wit::Fix,
    },
    Declined {
        fixer: String,
        reason: String,
    },
    /// None took it, for these reasons.
    Passed(Vec<String>),
    /// The one that might take it has had its turn in this round.
    Deferred,
}

pub fn task(finding: &Finding, placed: &Placed, attempts: &[Attempt]) -> Task {
    Task {
        id: finding.id().into(),
        bot: finding.bot().into(),
        severity: finding.rating.severity,
        category: finding.rating.category,
        title: finding.title.clone(),
        text: finding.text.clone(),
        path: placed.path.clone(),
        lines: placed.lines,
        intact: matches!(placed.place, Place::Intact(_)),
        also_at: placed.also_at.clone(),
        suggestions: finding.suggestions.clone(),
        diffs: finding.diffs.clone(),
        attempts: attempts.to_vec(),
    }
}

/// The fixers that can work with what is configured, in order.
pub struct Fixers<'a> {
    plugins: Vec<&'a Plugin>,
    services: Services,
    agent_has_run: bool,
    events: &'a Events,
}

impl<'a> Fixers<'a> {
    pub fn new(session: &'a Session, services: Services) -> Self {
        let setup = &session.setup;
        // One that the user has not granted what it needs is still asked, so that its denial tells them how to.
        let is_on_offer = |asked: &Capability| services.offers(*asked) && setup.policy.allows(*asked);
        let can_work = |fixer: &&Plugin| fixer.manifest.capabilities.iter().all(is_on_offer);
        let (plugins, events) = (&session.plugins, &setup.events);
        Self {
            plugins: plugins.of_kind(Kind::Fixer).filter(can_work).collect(),
            services,
            agent_has_run: false,
            events,
        }
    }

    /// Only the fixers that need neither a model nor a coding agent.
    pub fn without_models(session: &'a Session, head: &Arc<Head>, events: &'a Events) -> Self {
        let services = Services { model: None, agent: None, ..session.services(head) };
        Self { events, ..Self::new(session, services) }
    }

    /// Offers each task to one fixer after another, until one fixes or declines it.
    pub fn ask(&mut self, tasks: Vec<Task>) -> Vec<Answer> {
        let mut answers: Vec<_> = tasks.iter().map(|_| Answer::Passed(Vec::new())).collect();
        let mut waiting: Vec<_> = tasks.into_iter().enumerate().collect();
        for fixer in self.plugins.clone() {
            if waiting.is_empty() {
                break;
            }
            let uses_agent = fixer.granted.contains(&Capability::Agent);
            if uses_agent && std::mem::replace(&mut self.agent_has_run, true) {
                waiting.iter().for_each(|(index, _)| answers[*index] = Answer::Deferred);
                continue;
            }
            self.events.stage(format!("Asking {} about {}", fixer.name(), text::count(waiting.len(), "finding")));
            let (hidden, shown): (Vec<_>, Vec<_>) =
                waiting.into_iter().partition(|(_, task)| fixer.talks_to_model() && self.is_withheld(task));
            hidden.iter().for_each(|(index, _)| {
                answers[*index] = Answer::Passed(vec!["the policy keeps its code from models".into()])
            });
            let (indices, tasks): (Vec<_>, Vec<_>) = shown.into_iter().unzip();
            let proposals = self.proposals(fixer, &tasks, uses_agent);
            waiting = hidden;
            for ((index, task), proposal) in indices.into_iter().zip(tasks).zip(proposals) {
                let was_tried = |fix: &wit::Fix| task.attempts.iter().any(|attempt| attempt.edits == fix.edits);
                match (proposal, &mut answers[index]) {
                    (Proposal::Fix(fix), answer) if !was_tried(&fix) => {
                        *answer = Answer::Fix { fixer: fixer.name().into(), fix }
                    }
                    (Proposal::Decline(reason), answer) => {
                        *answer = Answer::Declined { fixer: fixer.name().into(), reason: text::one_line(&reason, 1000) }
                    }
                    (proposal, answer) => {
                        if let (Proposal::Pass(Some(reason)), Answer::Passed(reasons)) = (proposal, answer) {
                            reasons.push(text::one_line(&reason, 300));
                        }
                        waiting.push((index, task));
                    }
                }
            }
        }
        answers
    }

    /// A finding quotes its file, and a gate's output quotes the files that it names.
    fn is_withheld(&self, task: &Task) -> bool {
        let (Some(withheld), Some(workspace)) = (&self.services.withheld, &self.services.workspace) else {
            return false;
        };
        let said: Vec<_> = task
            .attempts
            .iter()
            .flat_map(|attempt| [&attempt.output, &attempt.reason])
            .chain([&task.text])
            .chain(&task.diffs)
            .collect();
        let is_quoted = |path: &String| {
            let name = path.rsplit('/').next().unwrap_or(path);
            let mut diagnostics = task.attempts.iter().flat_map(|attempt| &attempt.diagnostics);
            said.iter().any(|text| text.contains(name)) || diagnostics.any(|found| found.path.as_ref() == Some(path))
        };
        workspace
            .paths()
            .iter()
            .filter(|path| withheld.matches(path))
            .any(|path| task.path.as_ref() == Some(path) || is_quoted(path))
    }

    /// A fixer that fails passes its tasks on.
    fn proposals(&self, fixer: &Plugin, tasks: &[Task], in_one_call: bool) -> Vec<Proposal> {
        let size =
            |task: &Task| task.text.len() + task.suggestions.iter().chain(&task.diffs).map(String::len).sum::<usize>();
        let batches: Vec<_> = if in_one_call { vec![tasks] } else { plugin::batches(tasks, size).collect() };
        let ask = |batch: &[Task]| {
            fixer.propose(batch, &self.services).unwrap_or_else(|fault| {
                let passed = vec![Proposal::Pass(Some(fault.cause.clone())); batch.len()];
                self.events.fault(fault);
                passed
            })
        };
        batches.into_iter().flat_map(ask).collect()
    }
}
