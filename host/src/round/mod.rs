//! One round: propose, anchor and verify fixes for a head's findings. Every command that fixes shares it.

mod case;
mod landing;
mod route;
mod verifying;

use std::collections::{BTreeSet, HashSet, VecDeque};
use std::sync::Arc;

use case::{Case, Progress};
pub use landing::{Landed, Mended, Tried};
pub use route::assign_routes;

use crate::Result;
use crate::agent::CodingAgent;
use crate::anchor::Locator;
use crate::config::Delivery;
use crate::error::ErrorKind;
use crate::git::Head;
use crate::model::{Finding, Outcome, find_by_id};
use crate::plugin::Services;
use crate::propose::{self, Answer, Fix, Fixers, Guard, Pool};
use crate::session::Session;
use crate::triage::{self, Standing};
use crate::verify::{Passed, Plan, Scope, Trial, Verifiers};

#[derive(Debug, Clone, Default)]
pub struct Options {
    /// Ids of findings for which a person has lifted the guardrails.
    pub approve: Vec<String>,
    pub mode: Mode,
    /// Try every unresolved thread, whatever its severity.
    pub all_threads: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Mode {
    #[default]
    Deliver,
    DryRun,
    /// Unverified edits can only be shown, so this is a kind of dry run.
    DryRunWithoutGates,
}

/// What a round works on.
pub struct Subject<'a> {
    pub head: &'a Arc<Head>,
    pub locator: &'a Locator<'a>,
    pub standing: &'a Standing,
    pub scope: &'a Scope,
}

/// Gives every remaining finding an outcome. Those whose fix passed are `proposed`.
pub fn mend(session: &Session, subject: &Subject, findings: &mut [Finding], options: &Options) -> Result<Mended> {
    let mended = run_round(session, subject, findings, options)?;
    route::assign_after_round(session, subject, findings, &mended.landed)?;
    Ok(mended)
}

fn run_round(session: &Session, subject: &Subject, findings: &mut [Finding], options: &Options) -> Result<Mended> {
    let approved: HashSet<_> = options.approve.iter().map(|id| find_by_id(findings, id)).collect::<Result<_>>()?;
    let mut cases = Vec::new();
    for (index, finding) in findings.iter_mut().enumerate() {
        let is_wanted =
            approved.contains(&index) || options.all_threads && finding.sources.iter().any(|source| source.is_inline);
        if !is_wanted {
            triage::skip_below(std::slice::from_mut(finding), session.config.fix.severity);
        }
        if finding.outcome.remains() && !subject.standing.held.contains(finding.id()) {
            cases.push(Case::new(index, finding, subject.locator.place(finding), approved.contains(&index)));
        }
    }
    if cases.is_empty() {
        return Ok(Mended::nothing(subject.head));
    }
    // What failed before goes last, or it would fill `max_fixes` on every run.
    cases.sort_by_key(|case| matches!(case.finding.outcome, Outcome::Failed | Outcome::Declined));

    let verifiers = Verifiers::for_head(session, subject.head)?;
    let agent = CodingAgent::for_round(session, subject.head, subject.scope)?;
    let services = Services { agent, ..session.services(subject.head) };
    let mut round = Round {
        session,
        subject,
        mode: options.mode,
        verifiers: &verifiers,
        guard: Guard::new(session, subject.head, &verifiers)?,
        fixers: Fixers::new(session, services),
        trial: Trial::new(session, subject.head, subject.scope, &verifiers),
        pool: Pool::default(),
        accepted: Vec::new(),
        passed: None,
        cases,
    };
    round.run()?;
    let Round { cases, pool, passed, trial, .. } = round;
    Ok(landing::land(session, subject.head, cases, &pool, passed, trial.runs))
}

struct Round<'a, 'f> {
    session: &'a Session,
    subject: &'a Subject<'a>,
    mode: Mode,
    verifiers: &'a Verifiers<'a>,
    guard: Guard<'a>,
    fixers: Fixers<'a>,
    trial: Trial<'a>,
    pool: Pool,
    /// The fixes in `passed`.
    accepted: Vec<usize>,
    passed: Option<Passed>,
    /// In rank order.
    cases: Vec<Case<'f>>,
}

impl Round<'_, '_> {
    fn run(&mut self) -> Result<()> {
        let is_reviewed_anyway = self.session.config.fix.deliver != Delivery::Push;
        for case in &mut self.cases {
            case.screen(&self.guard, is_reviewed_anyway);
        }
        let mut queue: VecDeque<_> = self.cases_where(|progress| matches!(progress, Progress::Untried)).into();
        while self.trial.has_runs_left() {
            // Findings that no fixer takes use none of `max_fixes`, so ask on until it is used.
            loop {
                let used = self.cases.iter().filter(|case| case.has_used_a_turn()).count();
                let fresh = self.session.config.fix.max_fixes.saturating_sub(used).min(queue.len());
                let mut asked = self.cases_where(|progress| matches!(progress, Progress::Retry));
                asked.extend(queue.drain(..fresh));
                if asked.is_empty() || !self.session.has_time_left() {
                    break;
                }
                self.propose(&asked);
                self.admit()?;
            }
            if !self.verify()? {
                break;
            }
        }
        Ok(())
    }

    fn cases_where(&self, wanted: impl Fn(&Progress) -> bool) -> Vec<usize> {
        (0..self.cases.len()).filter(|&case| wanted(&self.cases[case].progress)).collect()
    }

    fn propose(&mut self, asked: &[usize]) {
        let task = |&case: &usize| {
            let case = &self.cases[case];
            propose::task(case.finding, &case.placed, &case.attempts)
        };
        let (config, tasks) = (&self.session.config.fix, asked.iter().map(task).collect());
        for (&case, answer) in asked.iter().zip(self.fixers.ask(tasks)) {
            let case = &mut self.cases[case];
            match answer {
                Answer::Fix { fixer, fix } => {
                    case.tried = Some(Tried { fixer: fixer.clone(), edits: fix.edits.clone() });
                    match self.guard.refuses_edits(&fix.edits) {
                        Some(reason) => case.stop(reason),
                        None => match Fix::confirm(fixer, fix.summary, fix.edits.clone(), self.subject.head) {
                            Ok(fix) => case.progress = Progress::Offered(fix),
                            Err(reason) => case.misfit(fix.edits, reason, config.max_attempts),
                        },
                    }
                }
                Answer::Declined { fixer, reason } => {
                    case.tried = Some(Tried { fixer, edits: Vec::new() });
                    case.end(Outcome::Declined, reason);
                }
                Answer::Passed(reasons) => case.give_up(reasons),
                Answer::Deferred if case.attempts.is_empty() => {
                    case.end(Outcome::Open, "the agent runs once in a round")
                }
                Answer::Deferred => case.give_up(Vec::new()),
            }
        }
    }

    /// The gates for every file that these fixes edit; `None` if gates are off.
    fn plan<'x>(&self, fixes: impl IntoIterator<Item = &'x Fix>) -> Result<Option<Plan>> {
        let changed: BTreeSet<_> = fixes.into_iter().flat_map(Fix::paths).map(String::from).collect();
        let changed = Vec::from_iter(changed);
        (self.mode != Mode::DryRunWithoutGates).then(|| self.verifiers.plan(Some(&changed))).transpose()
    }

    /// Holds the offered fixes to the guardrails.
    fn admit(&mut self) -> Result<()> {
        let offered = self.cases_where(|progress| matches!(progress, Progress::Offered(_)));
        if offered.is_empty() {
            return Ok(());
        }
        let with_path =
            |&case: &usize| Some((self.cases[case].fix(&self.pool)?, self.cases[case].placed.path.as_deref()));
        let fixes: Vec<_> = offered.iter().filter_map(with_path).collect();
        let judged = self
            .plan(self.cases.iter().filter_map(|case| case.fix(&self.pool)))
            .and_then(|plan| Ok((self.guard.refuses_fixes(&fixes, plan.as_ref())?, plan.unwrap_or_default())));
        let (refusals, plan) = match judged {
            // A verifier that fails might have had something to say of any of them.
            Err(fault) if fault.kind == ErrorKind::Outside => {
                self.session.setup.events.fault(fault.clone());
                (vec![Some(format!("its fix cannot be verified, as {}", fault.cause)); offered.len()], Plan::default())
            }
            judged => judged?,
        };
        for (case, refusal) in offered.into_iter().zip(refusals) {
            self.cases[case].admit(refusal, &self.guard, &plan);
        }
        Ok(())
    }
}
