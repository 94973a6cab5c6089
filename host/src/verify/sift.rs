//! Decides which sets of fixes to test, so that the bad ones are found in few gate runs.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use super::Failure;
use crate::{Error, Result};

pub enum Stop {
    OutOfRuns,
    Broken(Error),
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Broken(error)
    }
}

pub trait Tester {
    /// `None` if these fixes pass together. Asking again about a set costs nothing.
    fn test(&mut self, fixes: &[usize]) -> Result<Option<Rc<Failure>>, Stop>;

    /// Runs the gates on the untouched head. Earlier failures may then be judged otherwise.
    fn test_head(&mut self) -> Result<(), Stop>;

    fn knows_head(&self) -> bool;

    fn paths(&self, fix: usize) -> Vec<&str>;
}

/// A fix that is in neither list was not decided before the runs were spent.
#[derive(Default)]
pub struct Sifted {
    /// These very fixes passed together.
    pub passed: Vec<usize>,
    pub refused: Vec<(usize, Rc<Failure>)>,
}

/// Adds to `accepted` all of `candidates` that pass with them. Where two clash, the earlier stays.
pub fn sift(tester: &mut impl Tester, accepted: &[usize], candidates: &[usize]) -> Result<Sifted> {
    let sifted = Sifted { passed: accepted.to_vec(), refused: Vec::new() };
    let mut sieve = Sieve { tester, kept: accepted.to_vec(), rest: candidates.to_vec(), sifted };
    if let Err(Stop::Broken(error)) = sieve.run(accepted.len()) {
        return Err(error);
    }
    let mut sifted = sieve.sifted;
    sifted.refused.retain(|(fix, _)| !sifted.passed.contains(fix));
    Ok(sifted)
}

struct Sieve<'a, T> {
    tester: &'a mut T,
    /// Fixes that break nothing.
    kept: Vec<usize>,
    /// Fixes in doubt, in rank order.
    rest: Vec<usize>,
    sifted: Sifted,
}

impl<T: Tester> Sieve<'_, T> {
    fn run(&mut self, already_accepted: usize) -> Result<(), Stop> {
        while self.kept.len() + self.rest.len() > already_accepted {
            let Some(failure) = self.test(&self.rest.clone())? else {
                self.sifted.passed = [&self.kept[..], &self.rest].concat();
                break;
            };
            if failure.is_inherited || self.rest.is_empty() {
                let blocked = self.kept.drain(already_accepted..).chain(self.rest.drain(..));
                self.sifted.refused.extend(blocked.map(|fix| (fix, Rc::clone(&failure))));
            } else if self.follow_diagnostics(&failure)? {
                continue;
            } else if failure.may_be_tolerated && !self.tester.knows_head() {
                self.tester.test_head()?;
            } else {
                self.bisect(self.rest.clone())?;
            }
        }
        Ok(())
    }

    /// Tests the kept fixes and `more`, and remembers the largest set that passes.
    fn test(&mut self, more: &[usize]) -> Result<Option<Rc<Failure>>, Stop> {
        let fixes = [&self.kept, more].concat();
        let failure = self.tester.test(&fixes)?;
        if failure.is_none() && fixes.len() > self.sifted.passed.len() {
            self.sifted.passed = fixes;
        }
        Ok(failure)
    }

    /// The failure that `more` brings, as against one that the head has anyway.
    fn breaks(&mut self, more: &[usize]) -> Result<Option<Rc<Failure>>, Stop> {
        Ok(self.test(more)?.filter(|failure| !failure.is_inherited))
    }

    fn refuse(&mut self, fix: usize, failure: Rc<Failure>) {
        self.rest.retain(|other| *other != fix);
        self.sifted.refused.push((fix, failure));
    }

    /// Tries the fixes that alone edit a file which the diagnostics name. True if that taught anything.
    fn follow_diagnostics(&mut self, failure: &Failure) -> Result<bool, Stop> {
        let named: HashSet<_> = failure.gate.diagnostics.iter().filter_map(|found| found.path.as_deref()).collect();
        let mut editors: HashMap<&str, HashSet<usize>> = HashMap::new();
        for &fix in &self.rest {
            for path in self.tester.paths(fix).into_iter().filter(|path| named.contains(path)) {
                editors.entry(path).or_default().insert(fix);
            }
        }
        let alone: HashSet<_> = editors.into_values().filter(|fixes| fixes.len() == 1).flatten().collect();
        let (suspects, others): (Vec<_>, Vec<_>) = self.rest.iter().partition(|fix| alone.contains(fix));
        if suspects.is_empty() || others.is_empty() {
            return Ok(false);
        }
        match self.test(&others)? {
            None => self.convict(&suspects),
            Some(failure) if failure.is_inherited || failure.may_be_tolerated && !self.tester.knows_head() => Ok(false),
            Some(_) => self.bisect(others).map(|()| true),
        }
    }

    /// A suspect is guilty only if it fails without the fixes ranked below it.
    fn convict(&mut self, suspects: &[usize]) -> Result<bool, Stop> {
        let before = self.rest.len();
        for &suspect in suspects {
            let through = self.rest.iter().position(|fix| *fix == suspect).map_or(0, |at| at + 1);
            let Some(failure) = self.breaks(&self.rest.clone()[..through])? else { break };
            self.refuse(suspect, failure);
        }
        Ok(self.rest.len() < before)
    }

    /// Refuses the first of `fixes` that breaks those before it, unless the head turns out to be at fault.
    fn bisect(&mut self, fixes: Vec<usize>) -> Result<(), Stop> {
        let (mut good, mut bad) = (0, fixes.len());
        // A first probe that passes makes a run of the head needless, so it is placed where that is likely.
        if !self.tester.knows_head() {
            let third = bad.div_ceil(3);
            match self.breaks(&fixes[..third])? {
                None => good = third,
                Some(_) => self.tester.test_head().map(|()| bad = third)?,
            }
        }
        let Some(mut failure) = self.breaks(&fixes[..bad])? else { return Ok(()) };
        while bad - good > 1 {
            let middle = good.midpoint(bad);
            match self.breaks(&fixes[..middle])? {
                None => good = middle,
                Some(earlier) => (bad, failure) = (middle, earlier),
            }
        }
        self.kept.extend(&fixes[..good]);
        let cleared: HashSet<_> = fixes[..good].iter().collect();
        self.rest.retain(|fix| !cleared.contains(fix));
        self.refuse(fixes[good], failure);
        Ok(())
    }
}

#[cfg(test)]
mod tests;
