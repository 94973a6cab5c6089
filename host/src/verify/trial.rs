//! Tests sets of fixes on the bench, each set once, within the round's budget.

use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use super::repair::Repairer;
use super::sift::{Stop, Tester};
use super::{Bench, Failure, Gate, Plan, Status, Verifiers};
use crate::git::{Head, Oid};
use crate::propose::Pool;
use crate::session::Session;
use crate::{Result, text};

/// A tree that the gates accepted.
#[derive(Debug, Clone)]
pub struct Passed {
    pub tree: Oid,
    pub gates: Vec<Gate>,
    /// The fixes of which the formatters have left nothing.
    pub undone: Vec<usize>,
}

/// What a round has learnt by running one plan.
pub struct Trial<'a> {
    session: &'a Session,
    head: &'a Head,
    verifiers: &'a Verifiers<'a>,
    /// Both are absent when there is no gate to run.
    bench: Option<Arc<Bench>>,
    plan: Plan,
    repairer: Repairer,
    baseline: Option<Vec<Gate>>,
    results: HashMap<Vec<usize>, Result<Passed, Rc<Failure>>>,
    pub runs: u32,
}

impl<'a> Trial<'a> {
    pub fn new(session: &'a Session, head: &'a Head, verifiers: &'a Verifiers<'a>) -> Self {
        let (plan, repairer, results) = Default::default();
        Self { session, head, verifiers, bench: None, plan, repairer, baseline: None, results, runs: 0 }
    }

    /// Goes on with this plan. What was learnt under another no longer holds.
    pub fn adopt(&mut self, plan: Plan, bench: impl FnOnce() -> Result<Arc<Bench>>) -> Result<()> {
        if plan.gates().ne(self.plan.gates()) {
            *self = Self { runs: self.runs, ..Self::new(self.session, self.head, self.verifiers) };
            if plan.gates().next().is_some() {
                self.bench.insert(bench()?).fetch(&plan, self.head.tree)?;
            }
        }
        self.plan = plan;
        Ok(())
    }

    pub fn testing<'t>(&'t mut self, pool: &'t Pool) -> impl Tester + use<'t, 'a> {
        Testing { trial: self, pool }
    }

    pub fn passed(&self, fixes: &[usize]) -> Option<Passed> {
        self.results.get(&sorted(fixes))?.clone().ok()
    }

    pub fn has_runs_left(&self) -> bool {
        self.runs < self.session.config.fix.max_gate_runs && self.session.has_time_left()
    }

    fn start_run(&mut self, subject: &str) -> Result<(), Stop> {
        if !self.has_runs_left() {
            return Err(Stop::OutOfRuns);
        }
        self.runs += 1;
        self.session.setup.events.note(format!("Gate run {}: {subject}", self.runs));
        Ok(())
    }

    fn run(&mut self, pool: &Pool, fixes: &[usize]) -> Result<Result<Passed, Rc<Failure>>, Stop> {
        let head = self.head;
        let write = |files: &[(&str, Vec<u8>)]| head.store.tree_with(head.tree, files.iter().cloned());
        let mut files = pool.files(head, fixes);
        let Some(bench) = self.bench.clone() else {
            return Ok(Ok(Passed { tree: write(&files)?, gates: Vec::new(), undone: Vec::new() }));
        };
        self.start_run(&text::count(fixes.len(), "fix"))?;
        let undone = self.repairer.repair(&bench, &self.plan, head, write(&files)?, &mut files)?.undone(pool, fixes);
        let tree = write(&files)?;
        bench.checkout.reset(tree, &self.plan.caches)?;

        let mut gates = Vec::new();
        for (index, (plugin, step)) in self.plan.gates().enumerate() {
            let mut gate = bench.gate(plugin, step, self.verifiers)?;
            if gate.status != Status::Passed {
                match self.judge(index, gate.clone()) {
                    Some(failure) => return Ok(Err(Rc::new(failure))),
                    None => gate.status = Status::Tolerated,
                }
            }
            gates.push(gate);
        }
        Ok(Ok(Passed { tree, gates, undone }))
    }

    fn judge(&self, index: usize, gate: Gate) -> Option<Failure> {
        gate.judge(self.baseline.as_ref().and_then(|gates| gates.get(index)), &self.session.config.verify.allow_failing)
    }
}

fn sorted(fixes: &[usize]) -> Vec<usize> {
    let mut key = fixes.to_vec();
    key.sort_unstable();
    key
}

struct Testing<'t, 'a> {
    trial: &'t mut Trial<'a>,
    pool: &'t Pool,
}

impl Tester for Testing<'_, '_> {
    fn test(&mut self, fixes: &[usize]) -> Result<Option<Rc<Failure>>, Stop> {
        let key = sorted(fixes);
        let result = match self.trial.results.remove(&key) {
            Some(known) => known,
            None => self.trial.run(self.pool, &key)?,
        };
        Ok(self.trial.results.entry(key).or_insert(result).clone().err())
    }

    fn test_head(&mut self) -> Result<(), Stop> {
        let trial = &mut *self.trial;
        trial.start_run("the untouched head, for comparison")?;
        let run = |bench: &Arc<Bench>| bench.run_all(&trial.plan, trial.verifiers, trial.head.tree);
        trial.baseline = Some(trial.bench.as_ref().map(run).transpose()?.unwrap_or_default());
        // A failure that is now tolerated is forgotten, since the gates after it have yet to run.
        let rejudge = |failure: Rc<Failure>| {
            let index = trial.plan.gates().position(|(_, step)| step.name == failure.gate.name)?;
            trial.judge(index, failure.gate.clone()).map(Rc::new)
        };
        let rejudged = trial.results.clone().into_iter().filter_map(|(fixes, result)| match result {
            Ok(passed) => Some((fixes, Ok(passed))),
            Err(failure) => Some((fixes, Err(rejudge(failure)?))),
        });
        trial.results = rejudged.collect();
        Ok(())
    }

    fn knows_head(&self) -> bool {
        self.trial.baseline.is_some()
    }

    fn paths(&self, fix: usize) -> Vec<&str> {
        self.pool.fix(fix).paths().collect()
    }
}
