//! One round: propose, anchor and verify fixes for a head's findings. Every command that fixes shares it.

mod case;
mod landing;

use std::collections::{HashSet, VecDeque};
use std::sync::Arc;

use case::{Case, Progress};
pub use landing::{Landed, Mended, Tried};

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
use crate::verify::{self, Bench, Passed, Scope, Trial, Verifiers};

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
        trial: Trial::new(session, subject.head, &verifiers),
        bench: None,
        pool: Pool::default(),
        accepted: Vec::new(),
        passed: None,
        cases,
    };
    round.run()?;
    let Round { cases, pool, passed, trial, .. } = round;
    landing::land(session, subject.head, cases, &pool, passed, trial.runs)
}

struct Round<'a, 'f> {
    session: &'a Session,
    subject: &'a Subject<'a>,
    mode: Mode,
    verifiers: &'a Verifiers<'a>,
    guard: Guard<'a>,
    fixers: Fixers<'a>,
    trial: Trial<'a>,
    bench: Option<Arc<Bench>>,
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

    /// The gates for every file that a live fix edits; `None` if gates are off.
    fn plan(&self) -> Result<Option<verify::Plan>> {
        let fixes = self.cases.iter().filter_map(|case| case.fix(&self.pool));
        let changed: std::collections::BTreeSet<_> = fixes.flat_map(Fix::paths).map(String::from).collect();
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
            .plan()
            .and_then(|plan| Ok((self.guard.refuses_fixes(&fixes, plan.as_ref())?, plan.unwrap_or_default())));
        let (refusals, plan) = match judged {
            // A verifier that fails might have had something to say of any of them.
            Err(fault) if fault.kind == ErrorKind::Outside => {
                self.session.setup.events.fault(fault.clone());
                (
                    vec![Some(format!("its fix cannot be verified, as {}", fault.cause)); offered.len()],
                    verify::Plan::default(),
                )
            }
            judged => judged?,
        };
        for (case, refusal) in offered.into_iter().zip(refusals) {
            self.cases[case].admit(refusal, &self.guard, &plan);
        }
        Ok(())
    }

    /// Tests the admitted fixes. True if one was refused, which may give others a chance.
    fn verify(&mut self) -> Result<bool> {
        let (mut candidates, mut known) = (Vec::new(), HashSet::<usize>::from_iter(self.accepted.iter().copied()));
        for case in &mut self.cases {
            candidates.extend(case.enter(&mut self.pool).filter(|fix| known.insert(*fix)));
        }
        let mut refused = Vec::new();
        if !candidates.is_empty() {
            let plan = self.plan()?.unwrap_or_default();
            self.trial.adopt(plan, || match &self.bench {
                Some(bench) => Ok(Arc::clone(bench)),
                None => Bench::open(self.session, self.subject.head, self.subject.scope)
                    .map(|bench| Arc::clone(self.bench.insert(bench.into()))),
            })?;
            let sifted = verify::sift(&mut self.trial.testing(&self.pool), &self.accepted, &candidates)?;
            if let Some(passed) = self.trial.passed(&sifted.passed) {
                (self.accepted, self.passed) = (sifted.passed, Some(passed));
            }
            refused = sifted.refused;
        }

        let accepted: HashSet<_> = self.accepted.iter().copied().collect();
        let refused: std::collections::HashMap<_, _> = refused.into_iter().collect();
        for case in &mut self.cases {
            match case.progress {
                Progress::Entered(fix) if accepted.contains(&fix) => case.progress = Progress::Verified(fix),
                Progress::Entered(fix) => refused.get(&fix).into_iter().for_each(|failure| {
                    case.fail(self.pool.fix(fix).edits.clone(), failure, self.session.config.fix.max_attempts);
                }),
                _ => {}
            }
        }
        refused.keys().for_each(|fix| self.pool.withdraw(*fix));
        Ok(refused.values().any(|failure| !failure.is_inherited))
    }
}
