use super::*;
use crate::model::Diagnostic;
use crate::plugin::wit::verifier_types::StepKind;
use crate::verify::{Gate, Status};

/// Fix `n` edits the file `n`. `breakage` gives the files that a failing set's diagnostics name.
struct Fake<F> {
    breakage: F,
    names: Vec<String>,
    tested: HashSet<Vec<usize>>,
    confirmed: HashSet<Vec<usize>>,
    limit: usize,
}

fn sorted(fixes: &[usize]) -> Vec<usize> {
    let mut sorted = fixes.to_vec();
    sorted.sort_unstable();
    sorted
}

impl<F: Fn(&[usize]) -> Option<Vec<usize>>> Tester for Fake<F> {
    fn test(&mut self, fixes: &[usize]) -> Result<Option<Failure>, Stop> {
        let key = sorted(fixes);
        if !self.tested.contains(&key) && self.tested.len() == self.limit {
            return Err(Stop::OutOfRuns);
        }
        self.tested.insert(key);
        let is_inherited = self.knows_head() && (self.breakage)(&[]).is_some();
        Ok((self.breakage)(fixes).map(|named| {
            let diagnostic =
                |fix: usize| Diagnostic { path: Some(fix.to_string()), line: None, message: String::new() };
            let diagnostics = named.into_iter().map(diagnostic).collect();
            let gate = Gate { diagnostics, ..Gate::new("", StepKind::Test, Status::Failed) };
            if is_inherited { Failure::Inherited(gate) } else { Failure::Broken { gate, may_be_tolerated: false } }
        }))
    }

    fn confirm(&mut self, fixes: &[usize]) -> Result<Option<Failure>, Stop> {
        let failure = self.test(fixes)?;
        self.confirmed.extend(failure.is_some().then(|| sorted(fixes)));
        Ok(failure)
    }

    fn test_head(&mut self) -> Result<(), Stop> {
        self.test(&[]).map(drop)
    }

    fn knows_head(&self) -> bool {
        self.tested.contains(&Vec::new())
    }

    fn paths(&self, fix: usize) -> Vec<&str> {
        vec![&self.names[fix]]
    }
}

/// Sifts twenty fixes. Gives those left out, and the gate runs spent besides one to confirm each refusal.
fn left_out(limit: usize, breakage: impl Fn(&[usize]) -> Option<Vec<usize>>) -> (Vec<usize>, usize) {
    let all: Vec<_> = (0..20).collect();
    let names = all.iter().map(usize::to_string).collect();
    let mut fake = Fake { breakage, names, tested: HashSet::new(), confirmed: HashSet::new(), limit };
    let sifted = sift(&mut fake, &[], &all).unwrap();
    assert_eq!(fake.confirmed.len(), sifted.refused.len() + usize::from(sifted.inherited.is_some()));
    let passed = sorted(&sifted.passed);
    assert!(passed.is_empty() || fake.tested.contains(&passed) && (fake.breakage)(&passed).is_none());
    (all.into_iter().filter(|fix| !passed.contains(fix)).collect(), fake.tested.len())
}

#[test]
fn good_fixes_cost_one_run() {
    assert_eq!(left_out(30, |_| None), (vec![], 1));
}

#[test]
fn one_bad_fix_costs_three_runs_when_named_seven_when_not_and_eight_when_another_is() {
    for bad in 0..20 {
        let unnamed = [(vec![], 7)];
        for (named, most) in (0..20).map(|named| (vec![named], if named == bad { 3 } else { 8 })).chain(unnamed) {
            let (left, runs) = left_out(30, |fixes| fixes.contains(&bad).then(|| named.clone()));
            assert!(left == [bad] && runs <= most, "{bad} named as {named:?}: left {left:?} in {runs} runs");
        }
    }
}

#[test]
fn of_two_that_clash_the_higher_ranked_lands() {
    for (high, low) in [(0, 1), (0, 19), (7, 12), (18, 19)] {
        for named in [vec![], vec![high], vec![low], vec![high, low]] {
            let (left, _) =
                left_out(30, |fixes| (fixes.contains(&high) && fixes.contains(&low)).then(|| named.clone()));
            assert_eq!(left, [low], "named {named:?}");
        }
    }
}

#[test]
fn several_named_fixes_cost_a_run_each() {
    let bad = [2, 9, 15];
    let named = |fixes: &[usize]| Some(bad.into_iter().filter(|fix| fixes.contains(fix)).collect::<Vec<_>>());
    assert_eq!(left_out(30, |fixes| named(fixes).filter(|named| !named.is_empty())), (bad.to_vec(), 5));
}

#[test]
fn a_failing_head_blocks_unless_the_round_cures_it() {
    assert_eq!(left_out(30, |_| Some(vec![])), ((0..20).collect(), 3));
    assert_eq!(left_out(30, |fixes| (!fixes.contains(&11)).then(Vec::new)), (vec![], 1));
}

#[test]
fn when_runs_are_spent_a_tree_that_passed_is_kept() {
    assert_eq!(left_out(3, |fixes| fixes.contains(&17).then(Vec::new)), ((13..20).collect(), 3));
}
