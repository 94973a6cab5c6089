//! Decides which sets of fixes to test, so that the bad ones are found in few gate runs.

use std::collections::{HashMap, HashSet};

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
    fn test(&mut self, fixes: &[usize]) -> Result<Option<Failure>, Stop>;

    /// The same, but a failure is given only once it has been seen often enough to be believed.
    fn confirm(&mut self, fixes: &[usize]) -> Result<Option<Failure>, Stop>;

    /// Runs the gates on the untouched head. Earlier failures may then be judged otherwise.
    fn test_head(&mut self) -> Result<(), Stop>;

    fn knows_head(&self) -> bool;

    fn paths(&self, fix: usize) -> Vec<&str>;
}

/// A fix that is in neither list is held up by the head, or was not decided before the runs were spent.
#[derive(Default)]
pub struct Sifted {
    /// These very fixes passed together.
    pub passed: Vec<usize>,
    pub refused: Vec<(usize, Failure)>,
    /// How the untouched head fails, if that ended the search.
    pub inherited: Option<Failure>,
}

/// Adds to `accepted` all of `candidates` that pass with them. Where two clash, the earlier stays.
pub fn sift(tester: &mut impl Tester, accepted: &[usize], candidates: &[usize]) -> Result<Sifted> {
    let mut sieve = Sieve {
        tester,
        kept: accepted.to_vec(),
        rest: candidates.to_vec(),
        passed: accepted.to_vec(),
        refusals: Vec::new(),
        inherited: None,
    };
    if let Err(Stop::Broken(error)) = sieve.run(accepted.len()) {
        return Err(error);
    }
    let Sieve { passed, refusals, inherited, .. } = sieve;
    let refusals = refusals.into_iter().filter(|refusal| !passed.contains(&refusal.fix));
    let refused = refusals.map(|refusal| (refusal.fix, refusal.failure)).collect();
    Ok(Sifted { passed, refused, inherited })
}

struct Sieve<'a, T> {
    tester: &'a mut T,
    /// Fixes that break nothing.
    kept: Vec<usize>,
    /// Fixes in doubt, in rank order.
    rest: Vec<usize>,
    /// The largest set that has passed.
    passed: Vec<usize>,
    refusals: Vec<Refusal>,
    inherited: Option<Failure>,
}

struct Refusal {
    fix: usize,
    /// The fixes that failed together, and so convicted it.
    set: Vec<usize>,
    failure: Failure,
}

impl<T: Tester> Sieve<'_, T> {
    fn run(&mut self, already_accepted: usize) -> Result<(), Stop> {
        loop {
            self.search(already_accepted)?;
            if self.inherited.is_some() || !self.pardon()? {
                return Ok(());
            }
        }
    }

    /// Ends when no fix is in doubt, or the head is found to be at fault.
    fn search(&mut self, already_accepted: usize) -> Result<(), Stop> {
        while self.kept.len() + self.rest.len() > already_accepted {
            let all = [&self.kept[..], &self.rest].concat();
            let Some(failure) = self.test(&self.rest.clone())? else {
                self.kept.append(&mut self.rest);
                self.passed = all;
                break;
            };
            if failure.is_inherited() {
                self.inherited = self.tester.confirm(&all)?.filter(Failure::is_inherited);
                if self.inherited.is_some() {
                    break;
                }
            } else if self.rest.is_empty() {
                // They were kept while a failure of the head hid their own.
                self.rest = self.kept.split_off(already_accepted);
            } else if self.follow_diagnostics(&failure)? {
                continue;
            } else if failure.may_be_tolerated() && !self.tester.knows_head() {
                self.tester.test_head()?;
            } else {
                self.bisect(self.rest.clone())?;
            }
        }
        Ok(())
    }

    /// Asks again about each refusal, as its gate may since have proved flaky. True if a fix is back in doubt.
    fn pardon(&mut self) -> Result<bool, Stop> {
        let mut index = 0;
        while let Some(refusal) = self.refusals.get(index) {
            let set = refusal.set.clone();
            // Until it is confirmed, the fix is undecided.
            let refusal = self.refusals.remove(index);
            match self.confirm(set)? {
                Some(failure) => {
                    self.refusals.insert(index, Refusal { failure, ..refusal });
                    index += 1;
                }
                None => self.rest.push(refusal.fix),
            }
        }
        Ok(!self.rest.is_empty())
    }

    /// Tests the kept fixes and `more`.
    fn test(&mut self, more: &[usize]) -> Result<Option<Failure>, Stop> {
        let fixes = [&self.kept, more].concat();
        let failure = self.tester.test(&fixes)?;
        Ok(self.remember(fixes, failure))
    }

    /// The failure that these fixes are proved to bring.
    fn confirm(&mut self, fixes: Vec<usize>) -> Result<Option<Failure>, Stop> {
        let failure = self.tester.confirm(&fixes)?;
        Ok(self.remember(fixes, failure).filter(|failure| !failure.is_inherited()))
    }

    fn remember(&mut self, fixes: Vec<usize>, failure: Option<Failure>) -> Option<Failure> {
        if failure.is_none() && fixes.len() > self.passed.len() {
            self.passed = fixes;
        }
        failure
    }

    /// Whether `more` brings a failure, as against one that the head has anyway.
    fn breaks(&mut self, more: &[usize]) -> Result<bool, Stop> {
        Ok(self.test(more)?.is_some_and(|failure| !failure.is_inherited()))
    }

    /// Refuses `fix` if it is proved that `more`, which ends in it, breaks the kept fixes.
    fn refuse(&mut self, fix: usize, more: &[usize]) -> Result<bool, Stop> {
        let set = [&self.kept, more].concat();
        let Some(failure) = self.confirm(set.clone())? else { return Ok(false) };
        self.rest.retain(|other| *other != fix);
        self.refusals.push(Refusal { fix, set, failure });
        Ok(true)
    }

    /// Tries the fixes that alone edit a file which the diagnostics name. True if that taught anything.
    fn follow_diagnostics(&mut self, failure: &Failure) -> Result<bool, Stop> {
        let named: HashSet<_> = failure.paths().into_iter().collect();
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
            Some(failure) if failure.is_inherited() => Ok(false),
            Some(failure) if failure.may_be_tolerated() && !self.tester.knows_head() => Ok(false),
            Some(_) => self.bisect(others).map(|()| true),
        }
    }

    /// A suspect is guilty only if it fails without the fixes ranked below it.
    fn convict(&mut self, suspects: &[usize]) -> Result<bool, Stop> {
        let before = self.rest.len();
        for &suspect in suspects {
            let through = self.rest.iter().position(|fix| *fix == suspect).map_or(0, |at| at + 1);
            if !self.refuse(suspect, &self.rest.clone()[..through])? {
                break;
            }
        }
        Ok(self.rest.len() < before)
    }

    /// Refuses the first of `fixes` that breaks those before it, unless the head turns out to be at fault.
    fn bisect(&mut self, fixes: Vec<usize>) -> Result<(), Stop> {
        let (mut good, mut bad) = (0, fixes.len());
        // A first probe that passes makes a run of the head needless, so it is placed where that is likely.
        if !self.tester.knows_head() {
            let third = bad.div_ceil(3);
            if self.breaks(&fixes[..third])? {
                self.tester.test_head()?;
                bad = third;
            } else {
                good = third;
            }
        }
        if !self.breaks(&fixes[..bad])? {
            return Ok(());
        }
        while bad - good > 1 {
            let middle = good.midpoint(bad);
            if self.breaks(&fixes[..middle])? {
                bad = middle;
            } else {
                good = middle;
            }
        }
        let is_guilty = self.refuse(fixes[good], &fixes[..=good])?;
        let cleared = if is_guilty { &fixes[..good] } else { &fixes[..=good] };
        self.kept.extend(cleared);
        let cleared: HashSet<_> = cleared.iter().collect();
        self.rest.retain(|fix| !cleared.contains(fix));
        Ok(())
    }
}

#[cfg(test)]
mod tests;
