//! A gate's result, and whose fault a failure is.

use std::collections::HashMap;

use crate::model::{Diagnostic, named};
use crate::plugin::wit::verifier_types::StepKind;
use crate::text;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Gate {
    pub name: String,
    pub kind: StepKind,
    pub status: Status,
    pub diagnostics: Vec<Diagnostic>,
    /// The end of what it printed, with secrets hidden.
    pub output: String,
    /// What its output does not say: that it timed out, or what confinement denied it.
    pub remark: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Status {
    Passed,
    Failed,
    /// It fails on the untouched head too, and that is allowed.
    Tolerated,
    /// It changed a tracked file, so it did not test the tree that would be committed.
    Void,
}
named!(Status { Passed = "passed", Failed = "failed", Tolerated = "tolerated", Void = "void" });

/// The gate that stopped a run.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Failure {
    /// Its diagnostics are only those that the head does not have.
    pub gate: Gate,
    /// The untouched head fails in the same way, so no fix is to blame.
    pub is_inherited: bool,
    /// Knowing the head could make it tolerable.
    pub may_be_tolerated: bool,
}

impl Gate {
    /// `None` if this failure is tolerated. `on_head` is the same gate on the untouched head, if known.
    pub fn judge(mut self, on_head: Option<&Self>, allow_failing: &[String]) -> Option<Failure> {
        let is_allowed = self.status == Status::Failed && allow_failing.contains(&self.name);
        let is_comparable = |gate: &Self| {
            matches!(gate.kind, StepKind::Format | StepKind::Lint)
                && gate.status == Status::Failed
                && gate.remark.is_none()
                && !gate.diagnostics.is_empty()
        };
        let may_be_tolerated = is_allowed || is_comparable(&self);
        let is_inherited = match on_head.filter(|on_head| on_head.status != Status::Passed) {
            None => false,
            Some(_) if is_allowed => return None,
            Some(on_head) if is_comparable(on_head) => {
                self.forget(&on_head.diagnostics);
                if may_be_tolerated && self.diagnostics.is_empty() {
                    return None;
                }
                false
            }
            Some(on_head) => {
                // What needs mending is the head, which may fail for another cause.
                self = on_head.clone();
                true
            }
        };
        Some(Failure { gate: self, is_inherited, may_be_tolerated })
    }

    /// Lines move, so only path and message are compared. A second copy of an old complaint is new.
    fn forget(&mut self, old: &[Diagnostic]) {
        let mut left: HashMap<_, usize> = HashMap::new();
        old.iter().for_each(|known| *left.entry((known.path.clone(), known.message.clone())).or_default() += 1);
        self.diagnostics.retain(|found| {
            let copies = left.entry((found.path.clone(), found.message.clone())).or_default();
            let is_new = *copies == 0;
            *copies = copies.saturating_sub(1);
            is_new
        });
    }

    /// One line on what went wrong.
    pub fn complaint(&self) -> String {
        let first = self.diagnostics.first().map(|Diagnostic { path, line, message }| match (path, line) {
            (Some(path), Some(line)) => format!("{path}:{line}: {message}"),
            _ => message.clone(),
        });
        let last_line = || self.output.lines().rfind(|line| !line.trim().is_empty()).map(Into::into);
        let said = first.or_else(last_line).map(|said| text::one_line(&said, 200));
        match said.into_iter().chain(self.remark.clone()).collect::<Vec<_>>().join("; ") {
            details if details.is_empty() => String::new(),
            details => format!(" ({details})"),
        }
    }
}

impl Failure {
    /// Why a fix was not delivered.
    pub fn reason(&self) -> String {
        let (name, complaint) = (&self.gate.name, self.gate.complaint());
        match (self.is_inherited, self.gate.status) {
            (false, _) => format!("its fix fails `{name}`{complaint}"),
            (true, Status::Void) => format!("`{name}` cannot verify any fix{complaint}: make it only check files"),
            (true, _) => {
                format!("`{name}` fails without the fix too{complaint}: mend that, or name it in verify.allow_failing")
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn gate(kind: StepKind, status: Status, complaints: &[(&str, u32)]) -> Gate {
        let diagnostic = |&(message, line): &(&str, u32)| Diagnostic {
            path: Some("a".into()),
            line: Some(line),
            message: message.into(),
        };
        Gate {
            name: "g".into(),
            kind,
            status,
            diagnostics: complaints.iter().map(diagnostic).collect(),
            output: String::new(),
            remark: None,
        }
    }

    #[test]
    fn a_lint_is_tolerated_only_with_no_new_complaint() {
        let lint = |complaints| gate(StepKind::Lint, Status::Failed, complaints);
        let head = lint(&[("x", 1), ("y", 2)]);
        assert_eq!(lint(&[("y", 7)]).judge(Some(&head), &[]), None);
        let twice = lint(&[("x", 1), ("x", 5)]).judge(Some(&head), &[]).unwrap();
        assert_eq!((twice.is_inherited, twice.gate.diagnostics.len()), (false, 1));
        assert!(lint(&[]).judge(Some(&head), &[]).is_some(), "output that was not understood proves nothing");
    }

    #[test]
    fn a_test_that_fails_on_the_head_blocks_unless_allowed() {
        let (failed, passed) =
            (gate(StepKind::Test, Status::Failed, &[("x", 1)]), gate(StepKind::Test, Status::Passed, &[]));
        let allowed = ["g".to_owned()];
        assert!(failed.clone().judge(Some(&failed), &[]).unwrap().is_inherited);
        assert_eq!(failed.clone().judge(Some(&failed), &allowed), None);
        assert!(!failed.clone().judge(Some(&passed), &allowed).unwrap().is_inherited);
        assert!(gate(StepKind::Test, Status::Void, &[]).judge(Some(&failed), &allowed).is_some());
    }
}
