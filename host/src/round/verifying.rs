//! Takes a round's admitted fixes through the gates. What stops one project does not hold back another.

use std::collections::{HashMap, HashSet};

use super::Round;
use super::case::{Case, Progress};
use crate::model::{Edit, Outcome};
use crate::propose::is_prose;
use crate::verify::{self, Failure, Obstacle, Passed, Plan};
use crate::{Result, text};

impl<'f> Round<'_, 'f> {
    /// Tests the admitted fixes. True if one was set aside, which may give others a chance.
    pub(super) fn verify(&mut self) -> Result<bool> {
        let mut known: HashSet<_> = self.accepted.iter().copied().collect();
        let mut candidates = Vec::new();
        for case in &mut self.cases {
            candidates.extend(case.enter(&mut self.pool).filter(|fix| known.insert(*fix)));
        }
        let mut has_made_room = false;
        while !candidates.is_empty() {
            let fixes = self.accepted.iter().chain(&candidates).map(|&fix| self.pool.fix(fix));
            let plan = self.plan(fixes)?.unwrap_or_default();
            if let Some(obstacle) = self.trial.adopt(plan)? {
                self.hold_back(&mut candidates, &obstacle)?;
                has_made_room = true;
                continue;
            }
            let sifted = verify::sift(&mut self.trial.testing(&self.pool), &self.accepted, &candidates)?;
            for (fix, failure) in &sifted.refused {
                self.refuse(&mut candidates, *fix, failure);
                has_made_room = true;
            }
            if let Some(passed) = self.trial.passed(&sifted.passed) {
                if self.hold_back_unchecked(&mut candidates, &passed)? {
                    has_made_room = true;
                    continue;
                }
                candidates.retain(|fix| !sifted.passed.contains(fix));
                self.accepted = sifted.passed;
                self.passed = Some(passed);
            }
            match sifted.inherited {
                Some(failure) => self.hold_back(&mut candidates, &Obstacle::BrokenHead(failure))?,
                None => break,
            }
        }

        let accepted: HashSet<_> = self.accepted.iter().copied().collect();
        for case in &mut self.cases {
            if let Progress::Entered(fix) = case.progress
                && accepted.contains(&fix)
            {
                case.progress = Progress::Verified(fix);
            }
        }
        Ok(has_made_room)
    }

    /// Takes a fix out of the round, and calls `end` on each finding that shares it.
    fn set_aside(&mut self, candidates: &mut Vec<usize>, fix: usize, end: impl Fn(&mut Case<'f>, Vec<Edit>)) {
        candidates.retain(|other| *other != fix);
        self.pool.withdraw(fix);
        for case in &mut self.cases {
            if matches!(case.progress, Progress::Entered(entered) if entered == fix) {
                end(case, self.pool.fix(fix).edits.clone());
            }
        }
    }

    fn refuse(&mut self, candidates: &mut Vec<usize>, fix: usize, failure: &Failure) {
        let max_attempts = self.session.config.fix.max_attempts;
        self.set_aside(candidates, fix, |case, edits| case.fail(edits, failure, max_attempts));
    }

    /// For each file that the candidates edit, the plan that it would have alone.
    fn own_plans(&self, candidates: &[usize]) -> Result<HashMap<String, Plan>> {
        let paths: HashSet<_> = candidates.iter().flat_map(|&fix| self.pool.fix(fix).paths()).collect();
        paths.into_iter().map(|path| Ok((path.into(), self.verifiers.plan(Some(&[path.into()]))?))).collect()
    }

    /// Sets aside the candidates that an obstacle stops.
    fn hold_back(&mut self, candidates: &mut Vec<usize>, obstacle: &Obstacle) -> Result<()> {
        let plans = self.own_plans(candidates)?;
        let is_stopped = |fix: &usize| self.pool.fix(*fix).paths().any(|path| obstacle.stops(&plans[path]));
        let mut stopped: Vec<_> = candidates.iter().copied().filter(is_stopped).collect();
        // The step belongs to a fix that was accepted earlier, and every later set must pass it too.
        if stopped.is_empty() {
            stopped.clone_from(candidates);
        }
        if let Obstacle::FetchFailed { error, .. } = obstacle {
            if stopped.len() == candidates.len() && self.accepted.is_empty() {
                return Err(error.clone());
            }
            self.session.setup.events.fault(error.clone());
        }
        for fix in stopped {
            match obstacle {
                Obstacle::BrokenHead(failure) => self.refuse(candidates, fix, failure),
                Obstacle::Incomplete(gap) => {
                    let reason = format!("no gate can check its fix, as {}", gap.missing.reason);
                    self.set_aside(candidates, fix, |case, _| case.end_unverified(Outcome::Manual, &reason));
                }
                Obstacle::FetchFailed { error, .. } => {
                    let reason = format!("its fix was not tried, as {}", text::one_line(&error.cause, 300));
                    self.set_aside(candidates, fix, |case, _| case.end_unverified(Outcome::Open, &reason));
                }
            }
        }
        Ok(())
    }

    /// Sets aside the candidates that only a waived gate stood for. True if there was one.
    fn hold_back_unchecked(&mut self, candidates: &mut Vec<usize>, passed: &Passed) -> Result<bool> {
        if passed.ignored.is_empty() {
            return Ok(false);
        }
        let plans = self.own_plans(candidates)?;
        let before = candidates.len();
        for fix in candidates.clone() {
            let mut paths = self.pool.fix(fix).paths().filter(|path| !is_prose(path));
            let reason = paths.find_map(|path| {
                let gate = verify::unchecked_for_want_of(path, &plans[path], passed)?;
                Some(format!(
                    "no gate checks {path}: `{gate}` is waived, and its failure cannot be compared with the head's \
                     test by test. Mend it, or have it run every test and name each"
                ))
            });
            drop(paths);
            if let Some(reason) = reason {
                self.set_aside(candidates, fix, |case, _| case.end_unverified(Outcome::Manual, &reason));
            }
        }
        Ok(candidates.len() < before)
    }
}
