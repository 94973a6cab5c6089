//! Compares a file's tests before and after a change.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use crate::languages::Language;
use crate::outline::{Assertion, Obstacle, ObstacleKind, Outline, Test};
use crate::reader::Reader;

/// Completes "The fix …" if the change weakens the tests.
pub fn objection(language: &Language, is_test_file: bool, before: &str, after: &str) -> Option<String> {
    let reader = Reader::new(language);
    if !is_test_file && !reader.shows_tests(before) {
        return None;
    }
    let before = reader.outline(before, is_test_file);
    let after = reader.outline(after, is_test_file);
    let pairing = Pairing::new(&before.tests, &after.tests);
    let pairs = || pairing.kept.iter().copied().chain([(&before.rest, &after.rest)]);
    let is_new_suite = before.tests.is_empty() && before.rest.assertions.is_empty() && !after.tests.is_empty();

    let on_old =
        pairs().filter(|_| !is_new_suite).find_map(|(old, new)| Some(describe(added_obstacle(old, new)?, old)));
    let mut new_tests = pairing.added.iter().copied().chain(is_new_suite.then_some(&after.rest));
    on_old
        .or_else(|| pairing.deleted.first().map(|test| format!("deletes {}", title(test))))
        .or_else(|| new_tests.find_map(|new| Some(describe(new.obstacles.iter().find(|o| is_never_honest(o))?, new))))
        .or_else(|| pairs().find_map(|(old, new)| weakened(old, new)))
        .or_else(|| lost_assertion(&before, &after, &pairing))
        .or_else(|| (after.cases < before.cases).then(|| "deletes a test case".into()))
}

/// Which test became which.
#[derive(Default)]
struct Pairing<'t> {
    kept: Vec<(&'t Test, &'t Test)>,
    deleted: Vec<&'t Test>,
    added: Vec<&'t Test>,
}

impl<'t> Pairing<'t> {
    fn new(before: &'t [Test], after: &'t [Test]) -> Self {
        let mut pairing = Self { kept: Vec::new(), deleted: before.iter().collect(), added: after.iter().collect() };
        pairing.pair_by(|test| test);
        pairing.pair_by(|test| (&test.name, &test.words));
        pairing.pair_by(|test| &test.name);
        pairing.pair_renamed();
        pairing
    }

    fn pair_by<K: Ord>(&mut self, key: impl Fn(&'t Test) -> K) {
        let mut waiting: BTreeMap<K, VecDeque<&Test>> = BTreeMap::new();
        for new in self.added.drain(..) {
            waiting.entry(key(new)).or_default().push_back(new);
        }
        self.deleted.retain(|old| {
            let new = waiting.get_mut(&key(old)).and_then(VecDeque::pop_front);
            self.kept.extend(new.map(|new| (*old, new)));
            new.is_none()
        });
        self.added = waiting.into_values().flatten().collect();
    }

    fn pair_renamed(&mut self) {
        self.deleted.retain(|old| {
            let shares = self.added.iter().map(|new| old.words.intersection(&new.words).count()).enumerate();
            let best = shares.max_by_key(|(_, shared)| *shared).filter(|(_, shared)| shared * 2 >= old.words.len());
            self.kept.extend(best.map(|(at, _)| (*old, self.added.remove(at))));
            best.is_none()
        });
    }
}

/// The items of `these` that `those` lacks, counting repeats.
fn surplus<'t, T, K: Ord>(
    these: impl IntoIterator<Item = &'t T>,
    those: impl IntoIterator<Item = &'t T>,
    key: impl Fn(&'t T) -> K,
) -> Vec<&'t T> {
    let mut counts = BTreeMap::new();
    for item in those {
        *counts.entry(key(item)).or_insert(0_isize) += 1;
    }
    let is_surplus = |item: &&'t T| {
        let count = counts.entry(key(item)).or_default();
        *count -= 1;
        *count < 0
    };
    these.into_iter().filter(is_surplus).collect()
}

fn added_obstacle<'t>(old: &'t Test, new: &'t Test) -> Option<&'t Obstacle> {
    surplus(&new.obstacles, &old.obstacles, |obstacle| obstacle).first().copied()
}

/// A new test may be for one platform only. It may not be switched off, switch off others, or be unable to fail.
fn is_never_honest(obstacle: &Obstacle) -> bool {
    match obstacle.kind {
        ObstacleKind::Skip { is_conditional, .. } => !is_conditional,
        ObstacleKind::Focus { .. } | ObstacleKind::Shadowed | ObstacleKind::VacuousAssertion => true,
        ObstacleKind::ExpectsFailure | ObstacleKind::Hidden | ObstacleKind::Condition | ObstacleKind::EarlyExit => {
            false
        }
    }
}

fn weakened(old: &Test, new: &Test) -> Option<String> {
    let fewest_conditions = |test: &Test, text: &str| {
        test.assertions.iter().filter(|found| found.text == text).map(|found| found.conditions).min()
    };
    let count_as_sure = |test: &Test, like: &Assertion| {
        test.assertions.iter().filter(|found| found.conditions <= like.conditions).count()
    };
    let is_now_conditional = |assertion: &Assertion| {
        fewest_conditions(new, &assertion.text).is_some_and(|conditions| conditions > assertion.conditions)
            && count_as_sure(new, assertion) < count_as_sure(old, assertion)
    };
    if old == new {
        None
    } else if old.has_body && !new.has_body && new.assertions.is_empty() {
        Some(format!("empties {}", title(old)))
    } else if new.suite_marks < old.suite_marks {
        Some(format!("hides {} from the test runner", title(old)))
    } else {
        let is_weaker = old.assertions.iter().any(is_now_conditional);
        is_weaker.then(|| format!("lets {} pass without one of its assertions", title(old)))
    }
}

/// An assertion may be rewritten in place, or move to another test. One that is added elsewhere makes up for nothing.
fn lost_assertion(before: &Outline, after: &Outline, pairing: &Pairing) -> Option<String> {
    let pairs = || pairing.kept.iter().copied().chain([(&before.rest, &after.rest)]);
    let mut gained: Vec<_> = pairing.added.iter().flat_map(|test| &test.assertions).collect();
    for (old, new) in pairs().filter(|(old, new)| new.assertions.len() > old.assertions.len()) {
        gained.extend(surplus(&new.assertions, &old.assertions, |assertion| &assertion.text));
    }
    for (old, new) in pairs().filter(|(old, new)| new.assertions.len() < old.assertions.len()) {
        let mut lost = surplus(&old.assertions, &new.assertions, |assertion| &assertion.text);
        let rewritten = surplus(&new.assertions, &old.assertions, |assertion| &assertion.text).len();
        lost.retain(|lost| {
            let moved = gained.iter().position(|gained| are_alike(lost, gained));
            moved.map(|at| gained.swap_remove(at)).is_none()
        });
        if lost.len() > rewritten {
            return Some(format!("deletes an assertion from {}", title(old)));
        }
    }
    None
}

/// Whether three in four of the names and values in one assertion are in the other.
fn are_alike(old: &Assertion, new: &Assertion) -> bool {
    let words = |assertion: &'_ Assertion| -> BTreeSet<String> {
        assertion.text.split(' ').filter(|word| word.contains(char::is_alphanumeric)).map(Into::into).collect()
    };
    let old = words(old);
    old.intersection(&words(new)).count() * 4 >= old.len() * 3
}

fn describe(obstacle: &Obstacle, test: &Test) -> String {
    let test = title(test);
    match &obstacle.kind {
        ObstacleKind::Skip { marker, .. } => format!("skips {test} with `{marker}`"),
        ObstacleKind::Focus { marker } => format!("skips the other tests with `{marker}`"),
        ObstacleKind::ExpectsFailure => format!("makes {test} pass when it fails"),
        ObstacleKind::Hidden => format!("hides {test} from the test runner"),
        ObstacleKind::Shadowed => format!("hides {test} behind another of the same name"),
        ObstacleKind::Condition => format!("puts {test} under a condition"),
        ObstacleKind::EarlyExit => format!("ends {test} early"),
        ObstacleKind::VacuousAssertion => format!("gives {test} an assertion that cannot fail"),
    }
}

fn title(test: &Test) -> String {
    let name: String = test.name.chars().filter(|c| *c != '`' && !c.is_control()).take(80).collect();
    if name.is_empty() { "a test".into() } else { format!("the test `{name}`") }
}
