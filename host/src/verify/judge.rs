//! Compares a gate's result with that on the untouched head.

use std::collections::HashMap;
use std::hash::Hash;

use super::{Failure, Gate, Status};
use crate::model::Diagnostic;
use crate::plugin::wit::verifier_types::{StepKind, TestResults};
use crate::text;

#[derive(Debug, PartialEq, Eq)]
pub enum Verdict {
    Passed,
    /// It fails, and a comparison shows that the fixes make nothing worse.
    NoWorse,
    /// It fails and is waived, and says nothing about the fixes. It counts as no gate.
    Ignored,
    Failed(Box<Failure>),
}

/// `on_head` is the same gate on the untouched head, if that has been run.
pub fn judge(gate: &Gate, on_head: Option<&Gate>) -> Verdict {
    let failed = |failure| Verdict::Failed(Box::new(failure));
    let Some(on_head) = on_head else {
        let may_be_tolerated = gate.is_waived || is_comparable_lint(gate);
        return match gate.status {
            Status::Passed => Verdict::Passed,
            Status::Tolerated => Verdict::NoWorse,
            Status::Failed | Status::Void => failed(Failure::Broken { gate: gate.clone(), may_be_tolerated }),
        };
    };
    let broken = |remark: Option<String>| {
        let status = if gate.status == Status::Void { Status::Void } else { Status::Failed };
        let diagnostics = new_diagnostics(gate, on_head);
        let remark = gate.remark.clone().or(remark);
        failed(Failure::Broken { gate: Gate { status, diagnostics, remark, ..gate.clone() }, may_be_tolerated: false })
    };
    let old_tests = on_head.tests.as_ref().filter(|_| gate.is_waived && on_head.status != Status::Void);
    if let Some(regression) = old_tests.and_then(|old| regression(old, gate.tests.as_ref())) {
        return broken(Some(regression));
    }
    match (gate.status, on_head.status) {
        (Status::Passed, _) => Verdict::Passed,
        (Status::Tolerated, _) => Verdict::NoWorse,
        (_, Status::Passed | Status::Tolerated) | (Status::Void, Status::Failed) => broken(None),
        (Status::Failed, Status::Failed) if old_tests.is_some() => Verdict::NoWorse,
        (Status::Failed, Status::Failed) if gate.is_waived || is_comparable_lint(on_head) => {
            // A test's message may hold an address or a time, so it cannot be compared.
            let can_compare = gate.kind != StepKind::Test && !on_head.diagnostics.is_empty();
            if can_compare && !new_diagnostics(gate, on_head).is_empty() {
                broken(None)
            } else if is_comparable_lint(on_head) && is_comparable_lint(gate) {
                Verdict::NoWorse
            } else if gate.is_waived {
                Verdict::Ignored
            } else {
                broken(None)
            }
        }
        // What needs mending is the head, which may fail for another cause.
        _ => failed(Failure::Inherited(on_head.clone())),
    }
}

/// A lint that ran to its end, and whose complaints were understood.
fn is_comparable_lint(gate: &Gate) -> bool {
    matches!(gate.kind, StepKind::Format | StepKind::Lint)
        && gate.status == Status::Failed
        && gate.remark.is_none()
        && !gate.diagnostics.is_empty()
}

/// Lines move, so only path and message are compared.
fn new_diagnostics(gate: &Gate, on_head: &Gate) -> Vec<Diagnostic> {
    surplus(&gate.diagnostics, &on_head.diagnostics, |found| (&found.path, &found.message)).cloned().collect()
}

/// How the tests have got worse, if they have.
fn regression(old: &TestResults, new: Option<&TestResults>) -> Option<String> {
    let Some(new) = new else { return Some("with the fix, its tests stop early or cannot be told apart".into()) };
    let shown = |name: &str| text::one_line(name, 200);
    let lost: Vec<_> = surplus(&old.passed, &new.passed, |name| name).collect();
    if let Some(name) = lost.iter().find(|name| new.failed.contains(name)) {
        return Some(format!("`{}` passes without the fix", shown(name)));
    }
    if let Some(name) = surplus(&new.failed, &old.failed, |name| name).next() {
        return Some(format!("`{}` fails only with the fix", shown(name)));
    }
    lost.first().map(|name| format!("`{}` passes without the fix, and does not run with it", shown(name)))
}

/// Those of `items` that `others` lacks. A second copy of one that it has once is among them.
fn surplus<'a, T, K: Hash + Eq>(
    items: &'a [T],
    others: &'a [T],
    key: impl Fn(&'a T) -> K,
) -> impl Iterator<Item = &'a T> {
    let mut copies: HashMap<K, usize> = HashMap::new();
    for other in others {
        *copies.entry(key(other)).or_default() += 1;
    }
    items.iter().filter(move |item| match copies.get_mut(&key(item)) {
        Some(left) if *left > 0 => {
            *left -= 1;
            false
        }
        _ => true,
    })
}

#[cfg(test)]
mod tests;
