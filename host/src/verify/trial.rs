//! Tests sets of fixes on the bench, within the round's budget.

use std::collections::HashMap;

use super::bench::Ran;
use super::judge::Verdict;
use super::repair::Repairer;
use super::runs::{Repeat, Run, Runs};
use super::sift::{Stop, Tester};
use super::{Bench, Failure, Gate, Obstacle, Passed, Plan, Scope, Status, Verifiers, final_tree};
use crate::git::{Head, Oid};
use crate::propose::Pool;
use crate::session::Session;
use crate::{Result, text};

/// What a round has learnt by running its gates.
pub struct Trial<'a> {
    session: &'a Session,
    head: &'a Head,
    scope: &'a Scope,
    verifiers: &'a Verifiers<'a>,
    /// Opened for the first plan that has a gate.
    bench: Option<Bench>,
    plan: Plan,
    repairer: Repairer,
    history: Runs,
    /// By sorted set: those that a guardrail kept from the gates.
    forbidden: HashMap<Vec<usize>, Failure>,
    pub runs: u32,
}

impl<'a> Trial<'a> {
    pub fn new(session: &'a Session, head: &'a Head, scope: &'a Scope, verifiers: &'a Verifiers<'a>) -> Self {
        Self {
            session,
            head,
            scope,
            verifiers,
            bench: None,
            plan: Plan::default(),
            repairer: Repairer::default(),
            history: Runs::default(),
            forbidden: HashMap::new(),
            runs: 0,
        }
    }

    /// Goes on with this plan, unless something is in its way.
    pub fn adopt(&mut self, plan: Plan) -> Result<Option<Obstacle>> {
        if plan.gates().next().is_some() {
            let bench = match &mut self.bench {
                Some(bench) => bench,
                None => self.bench.insert(Bench::open(self.session, self.head, self.scope, self.verifiers)?),
            };
            if let Some(gap) = plan.all().find_map(|planned| bench.gap_for(&planned.step)) {
                return Ok(Some(Obstacle::Incomplete(gap.clone())));
            }
            if let Err(failed) = bench.fetch(&plan, self.head.tree) {
                return Ok(Some(Obstacle::FetchFailed { step: failed.step, error: failed.error }));
            }
        }
        if plan.all().ne(self.plan.all()) {
            self.history.change_plan(&self.plan, &plan);
            self.repairer = Repairer::default();
            self.forbidden.clear();
        }
        self.plan = plan;
        Ok(None)
    }

    pub fn testing<'t>(&'t mut self, pool: &'t Pool) -> impl Tester + use<'t, 'a> {
        Testing { trial: self, pool }
    }

    pub fn passed(&self, fixes: &[usize]) -> Option<Passed> {
        self.history.result(&sorted(fixes))?.ok()
    }

    pub fn has_runs_left(&self) -> bool {
        self.runs < self.session.config.fix.max_gate_runs && self.session.has_time_left()
    }

    /// The bench, if the plan has a gate to run on it.
    fn bench(&self) -> Option<&Bench> {
        self.bench.as_ref().filter(|_| self.plan.gates().next().is_some())
    }

    fn start_run(&mut self, subject: &str) -> Result<(), Stop> {
        if self.bench().is_none() {
            return Ok(());
        }
        if !self.has_runs_left() {
            return Err(Stop::OutOfRuns);
        }
        self.runs += 1;
        self.session.setup.events.note(format!("Gate run {}: {subject}", self.runs));
        Ok(())
    }

    /// Runs the gates on a tree, and once more if one was killed. With `stop_at_failure`, later gates are left out.
    fn run_gates(&mut self, tree: Oid, stop_at_failure: bool) -> Result<Ran, Stop> {
        let run = |trial: &Self| {
            let Some(bench) = trial.bench() else { return Ok(Ran { gates: Vec::new(), kill: None }) };
            let is_last =
                |index, gate: &Gate| stop_at_failure && matches!(trial.history.judge(index, gate), Verdict::Failed(_));
            bench.run_gates(&trial.plan, trial.verifiers, tree, is_last)
        };
        let first = run(self)?;
        let Some(kill) = first.kill else { return Ok(first) };
        if !self.has_runs_left() {
            return Err(kill.into());
        }
        self.session.setup.events.warn(kill.cause);
        self.start_run("the same, as a gate was killed")?;
        Ok(run(self)?)
    }

    fn run_head(&mut self, subject: &str) -> Result<(), Stop> {
        self.start_run(subject)?;
        let Ran { gates, kill } = self.run_gates(self.head.tree, false)?;
        if let Some(error) = kill {
            return Err(error.into());
        }
        self.history.add_head(gates);
        self.warn_of_flaky_gates();
        Ok(())
    }

    fn run_fixes(&mut self, pool: &Pool, fixes: &[usize], subject: &str) -> Result<(), Stop> {
        self.start_run(subject)?;
        let head = self.head;
        let write = |files: &[(&str, Vec<u8>)]| head.store.tree_with(head.tree, files.iter().cloned());
        let mut files = pool.files(head, fixes);
        let undone = match &self.bench {
            Some(bench) => {
                self.repairer.repair(bench, &self.plan, head, write(&files)?, &mut files)?.undone(pool, fixes)
            }
            None => Vec::new(),
        };
        let tree = write(&files)?;
        let paths: Vec<_> = files.iter().map(|(path, _)| *path).collect();
        if let Some(failure) = final_tree::forbids(head, tree, &paths, self.verifiers, &self.session.setup.secrets)? {
            self.forbidden.insert(fixes.to_vec(), failure);
            return Ok(());
        }
        let Ran { mut gates, kill } = self.run_gates(tree, true)?;
        if kill.is_some() {
            // A fix can bring on a kill, as by using up the memory. It is suspect only if the head runs to its end.
            self.run_head("the untouched head, to see whether it is killed too")?;
            // No waiver covers it, and no later gate has run.
            if let Some(killed) = gates.last_mut() {
                killed.status = Status::Void;
            }
        }
        self.history.add(fixes, Run { tree, gates, undone });
        self.warn_of_flaky_gates();
        Ok(())
    }

    fn warn_of_flaky_gates(&self) {
        for name in self.history.flaky() {
            self.session.setup.events.warn(format!("`{name}` is flaky: it gave two results on the same files"));
        }
    }

    fn has_waived_gate(&self) -> bool {
        self.plan.gates().any(|planned| self.session.config.verify.allow_failing.contains(&planned.step.name))
    }
}

fn sorted(fixes: &[usize]) -> Vec<usize> {
    let mut key = fixes.to_vec();
    key.sort_unstable();
    key
}

const HEAD_AGAIN: &str = "the untouched head again, to confirm its failure";

struct Testing<'t, 'a> {
    trial: &'t mut Trial<'a>,
    pool: &'t Pool,
}

impl Tester for Testing<'_, '_> {
    fn test(&mut self, fixes: &[usize]) -> Result<Option<Failure>, Stop> {
        // Even a waived gate that passes is compared with the head, in case tests have vanished.
        if self.trial.has_waived_gate() && !self.knows_head() {
            self.test_head()?;
        }
        // A test that failed there by chance would be excused for every fix.
        if self.trial.history.has_unconfirmed_waiver() {
            self.trial.run_head(HEAD_AGAIN)?;
        }
        let fixes = sorted(fixes);
        loop {
            if let Some(failure) = self.trial.forbidden.get(&fixes) {
                return Ok(Some(failure.clone()));
            }
            if let Some(result) = self.trial.history.result(&fixes) {
                return Ok(result.err().map(|failure| *failure));
            }
            self.trial.run_fixes(self.pool, &fixes, &text::count(fixes.len(), "fix"))?;
        }
    }

    fn confirm(&mut self, fixes: &[usize]) -> Result<Option<Failure>, Stop> {
        let fixes = sorted(fixes);
        loop {
            let failure = self.test(&fixes)?;
            match failure.as_ref().and_then(Failure::gate).and(self.trial.history.repeat(&fixes)) {
                Some(Repeat::Head) => self.trial.run_head(HEAD_AGAIN)?,
                Some(Repeat::Fixes) => {
                    let subject = format!("{} again, to confirm the failure", text::count(fixes.len(), "fix"));
                    self.trial.run_fixes(self.pool, &fixes, &subject)?;
                }
                None => return Ok(failure),
            }
        }
    }

    fn test_head(&mut self) -> Result<(), Stop> {
        self.trial.run_head("the untouched head, for comparison")
    }

    fn knows_head(&self) -> bool {
        self.trial.history.knows_head()
    }

    fn paths(&self, fix: usize) -> Vec<&str> {
        self.pool.fix(fix).paths().collect()
    }
}
