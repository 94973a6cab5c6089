//! Compares a file's tests before and after a change.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use crate::languages::Language;
use crate::outline::{Assertion, Obstacle, ObstacleKind, Outline, Test};
use crate::reader::Reader;

/// The tokens of a larger file may not fit in a plugin's memory.
const MAX_BYTES: usize = 2 << 20;

/// Completes "The fix …" if the change weakens the tests.
pub fn objection(language: &Language, is_test_file: bool, before: &str, after: &str) -> Option<String> {
    if before.len().max(after.len()) > MAX_BYTES {
        return is_test_file
            .then(|| format!("edits a test file of over {} MiB, which is too large to check", MAX_BYTES >> 20));
    }
    let reader = Reader::new(language);
    if !is_test_file && !reader.shows_tests(before) {
        return None;
    }
    let before = reader.outline(before, is_test_file);
    let after = reader.outline(after, is_test_file);
    let pairing = Pairing::new(&before, &after);
    let pairs = || pairing.kept.iter();

    let mut new_tests = pairing.added.iter();
    pairs()
        .find_map(|(old, new)| Some(describe(added_obstacle(old, new)?, old)))
        .or_else(|| pairing.deleted.first().map(|test| format!("deletes {}", title(test))))
        .or_else(|| new_tests.find_map(|new| Some(describe(new.obstacles.iter().find(|o| is_never_honest(o))?, new))))
        .or_else(|| pairs().find_map(|(old, new)| weakened(old, new)))
        .or_else(|| lost_assertion(&pairing))
        .or_else(|| (after.cases < before.cases).then(|| "deletes a test case".into()))
}

/// Which test became which.
struct Pairing<'t> {
    kept: Vec<(&'t Test, &'t Test)>,
    deleted: Vec<&'t Test>,
    added: Vec<&'t Test>,
}

impl<'t> Pairing<'t> {
    fn new(before: &'t Outline, after: &'t Outline) -> Self {
        let mut pairing =
            Self { kept: Vec::new(), deleted: before.tests.iter().collect(), added: after.tests.iter().collect() };
        pairing.pair_by(|test| test);
        pairing.pair_by(|test| (&test.name, &test.words));
        pairing.pair_by(|test| &test.name);
        pairing.pair_renamed();
        // In a file that gets its first tests, what surrounds them is new too.
        if before.tests.is_empty() && before.rest == Test::default() && !after.tests.is_empty() {
            pairing.added.push(&after.rest);
        } else {
            pairing.kept.push((&before.rest, &after.rest));
        }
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
    if old.has_body && !new.has_body && new.assertions.is_empty() {
        Some(format!("empties {}", title(old)))
    } else if new.suite_marks < old.suite_marks {
        Some(format!("hides {} from the test runner", title(old)))
    } else {
        has_new_condition(old, new).then(|| format!("lets {} pass without one of its assertions", title(old)))
    }
}

/// Whether an assertion has come under another condition, with no new one in its place.
fn has_new_condition(old: &Test, new: &Test) -> bool {
    let arrived = surplus(&new.assertions, &old.assertions, |assertion| assertion);
    let left = surplus(&old.assertions, &new.assertions, |assertion| assertion);
    left.iter().any(|was| {
        let count_as_sure = |all: &[&Assertion]| all.iter().filter(|other| other.conditions <= was.conditions).count();
        arrived.iter().any(|now| now.text == was.text && now.conditions > was.conditions)
            && count_as_sure(&arrived) < count_as_sure(&left)
    })
}

/// An assertion may be rewritten in place, or move to another test. One that is added elsewhere makes up for nothing.
fn lost_assertion(pairing: &Pairing) -> Option<String> {
    let pairs = || pairing.kept.iter();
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
