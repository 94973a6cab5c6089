//! Remembers a round's gate runs, and says what they prove and which must be repeated.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::judge::{Verdict, judge};
use super::{Failure, Gate, Plan, Status};
use crate::git::Oid;
use crate::plugin::wit::verifier_types::StepKind;

/// How often a gate must fail on one tree before that is believed.
const FAILURES_TO_BELIEVE: usize = 2;
/// The same for a gate that has both passed and failed on one tree.
const FLAKY_FAILURES_TO_BELIEVE: usize = 5;

/// One pass over the gates with a set of fixes.
pub struct Run {
    pub tree: Oid,
    /// In the order of [`Plan::checks`], up to the first that failed.
    pub gates: Vec<Gate>,
    /// The fixes of which the formatters have left nothing.
    pub undone: Vec<usize>,
}

/// A tree that the gates accepted.
#[derive(Debug, Clone)]
pub struct Passed {
    pub tree: Oid,
    pub gates: Vec<Gate>,
    /// The fixes of which the formatters have left nothing.
    pub undone: Vec<usize>,
    /// The names of the waived gates that said nothing about the fixes.
    pub ignored: Vec<String>,
    /// What a reader should know of the gates that were waived or are flaky.
    pub caveats: Vec<String>,
}

/// What must be run again before a failure is believed.
#[derive(Debug, PartialEq, Eq)]
pub enum Repeat {
    Head,
    Fixes,
}

#[derive(Default)]
pub struct Runs {
    /// For each of the plan's checks, its results on the untouched head.
    of_head: Vec<Vec<Gate>>,
    /// By sorted set, oldest first.
    of_fixes: HashMap<Vec<usize>, Vec<Run>>,
    flaky: BTreeSet<String>,
}

impl Runs {
    /// Keeps what still holds under a new plan.
    pub fn change_plan(&mut self, old: &Plan, new: &Plan) {
        let known = |check| old.checks().position(|old| old == check).map(|index| self.of_head[index].clone());
        self.of_head = new.checks().map(|check| known(check).unwrap_or_default()).collect();
        self.of_fixes.clear();
    }

    pub fn knows_head(&self) -> bool {
        self.of_head.iter().all(|results| !results.is_empty())
    }

    /// Whether a waived test gate has failed on the head in its only run there.
    pub fn has_unconfirmed_waiver(&self) -> bool {
        let is_unconfirmed = |results: &Vec<Gate>| match &results[..] {
            [only] => only.is_waived && only.kind == StepKind::Test && only.status == Status::Failed,
            _ => false,
        };
        self.of_head.iter().any(is_unconfirmed)
    }

    /// The names of the gates that have both passed and failed on one tree.
    pub fn flaky(&self) -> &BTreeSet<String> {
        &self.flaky
    }

    /// `gates` has a result for each check.
    pub fn add_head(&mut self, gates: Vec<Gate>) {
        for (earlier, gate) in self.of_head.iter_mut().zip(gates) {
            if earlier.iter().any(|earlier| disagree(earlier, &gate)) {
                self.flaky.insert(gate.name.clone());
            }
            earlier.push(gate);
        }
    }

    pub fn add(&mut self, fixes: &[usize], run: Run) {
        let earlier = self.of_fixes.entry(fixes.to_vec()).or_default();
        let of_same_tree = earlier.iter().filter(|earlier| earlier.tree == run.tree);
        let pairs = of_same_tree.flat_map(|earlier| earlier.gates.iter().zip(&run.gates));
        self.flaky.extend(pairs.filter(|(old, new)| disagree(old, new)).map(|(_, gate)| gate.name.clone()));
        earlier.push(run);
    }

    /// The verdict on a result of the check at this position.
    pub fn judge(&self, index: usize, gate: &Gate) -> Verdict {
        // One pass shows that the head is sound. Of its failures, the mildest holds a fix to the most.
        let soundness = |gate: &&Gate| (gate.status == Status::Passed, gate.tests.as_ref().map(|it| it.passed.len()));
        judge(gate, self.of_head[index].iter().max_by_key(soundness))
    }

    fn first_failure(&self, run: &Run) -> Option<(usize, Box<Failure>)> {
        run.gates.iter().enumerate().find_map(|(index, gate)| match self.judge(index, gate) {
            Verdict::Failed(failure) => Some((index, failure)),
            _ => None,
        })
    }

    /// What the last run of these fixes shows. `None` if there is none, or it stopped at a gate that is now tolerated.
    pub fn result(&self, fixes: &[usize]) -> Option<Result<Passed, Box<Failure>>> {
        let run = self.of_fixes.get(fixes)?.last()?;
        match self.first_failure(run) {
            Some((_, failure)) => Some(Err(failure)),
            None => (run.gates.len() == self.of_head.len()).then(|| Ok(self.passed(run))),
        }
    }

    fn passed(&self, run: &Run) -> Passed {
        let mut passed = Passed {
            tree: run.tree,
            gates: Vec::new(),
            undone: run.undone.clone(),
            ignored: Vec::new(),
            caveats: Vec::new(),
        };
        for (index, gate) in run.gates.iter().enumerate() {
            let name = &gate.name;
            let verdict = self.judge(index, gate);
            if verdict == Verdict::Ignored {
                passed.ignored.push(name.clone());
                passed.caveats.push(format!("`{name}` is waived, and did not check it"));
            } else if verdict == Verdict::NoWorse && gate.is_waived {
                passed.caveats.push(format!("`{name}` is waived, and fails no worse than without the fix"));
            }
            if self.flaky.contains(name) {
                passed.caveats.push(format!("`{name}` is flaky"));
            }
            let status = if verdict == Verdict::Passed { Status::Passed } else { Status::Tolerated };
            passed.gates.push(Gate { status, ..gate.clone() });
        }
        passed.gates.retain(Gate::is_shown);
        passed
    }

    /// `None` if the last run of these fixes passed, or its failure has been seen often enough.
    pub fn repeat(&self, fixes: &[usize]) -> Option<Repeat> {
        let runs = self.of_fixes.get(fixes)?;
        let (index, failure) = self.first_failure(runs.last()?)?;
        let is_flaky = self.flaky.contains(&failure.gate()?.name);
        let needed = if is_flaky { FLAKY_FAILURES_TO_BELIEVE } else { FAILURES_TO_BELIEVE };
        if failure.is_inherited() {
            return (self.of_head[index].len() < needed).then_some(Repeat::Head);
        }
        let failures = runs.iter().filter(|run| self.first_failure(run).is_some_and(|(at, _)| at == index));
        (failures.count() < needed).then_some(Repeat::Fixes)
    }
}

/// Whether the gate, or one of its tests, passed in only one of two runs on the same tree.
fn disagree(a: &Gate, b: &Gate) -> bool {
    let has_recovered = |before: &Gate, after: &Gate| {
        let (Some(before), Some(after)) = (&before.tests, &after.tests) else { return false };
        let passed: HashSet<_> = after.passed.iter().collect();
        before.failed.iter().any(|name| passed.contains(name) && !after.failed.contains(name))
    };
    (a.status == Status::Passed) != (b.status == Status::Passed) || has_recovered(a, b) || has_recovered(b, a)
}
