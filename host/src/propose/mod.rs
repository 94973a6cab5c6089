//! Gets edits from the fixer plugins, and refuses those that must not be made.

mod guard;
mod pool;
mod protected;

pub use guard::Guard;
pub use pool::{Fix, Pool};
pub use protected::{is_plain_path, is_prose};

use crate::anchor::{Place, Placed};
use crate::config::Capability;
use crate::event::Events;
use crate::model::Finding;
use crate::plugin::wit::fixer_types::{self as wit, Attempt, Proposal, Task};
use crate::plugin::{self, Kind, Plugin, Plugins, Services};
use crate::text;

/// What the fixers have to say of one finding.
pub enum Answer {
    Fix {
        fixer: String,
        fix: wit::Fix,
    },
    Declined(String),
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
    pub fn new(plugins: &'a Plugins, services: Services, events: &'a Events) -> Self {
        let can_work = |fixer: &&Plugin| fixer.manifest.capabilities.iter().all(|asked| services.offers(*asked));
        Self {
            plugins: plugins.of_kind(Kind::Fixer).filter(can_work).collect(),
            services,
            agent_has_run: false,
            events,
        }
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
            let (indices, tasks): (Vec<_>, Vec<_>) = waiting.into_iter().unzip();
            let proposals = self.proposals(fixer, &tasks, uses_agent);
            waiting = Vec::new();
            for ((index, task), proposal) in indices.into_iter().zip(tasks).zip(proposals) {
                let was_tried = |fix: &wit::Fix| task.attempts.iter().any(|attempt| attempt.edits == fix.edits);
                match (proposal, &mut answers[index]) {
                    (Proposal::Fix(fix), answer) if !was_tried(&fix) => {
                        *answer = Answer::Fix { fixer: fixer.name().into(), fix }
                    }
                    (Proposal::Decline(reason), answer) => *answer = Answer::Declined(text::one_line(&reason, 1000)),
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
