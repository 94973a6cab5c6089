//! A gate's result.

use crate::model::{Diagnostic, named};
use crate::plugin::wit::verifier_types::{StepKind, TestResults};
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
    /// Its tests by name, if it ran to its end and named them. They are read only if it failed or is waived.
    pub tests: Option<TestResults>,
    /// Its verifier knows how to make it name its tests.
    pub can_name_tests: bool,
    /// `verify.allow_failing` names it.
    pub is_waived: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Status {
    Passed,
    Failed,
    /// It fails on the untouched head too, and that is allowed.
    Tolerated,
    /// It did not test the tree that would be committed: it changed a tracked file or was killed, or a part is missing.
    Void,
}
named!(Status { Passed = "passed", Failed = "failed", Tolerated = "tolerated", Void = "void" });

impl Gate {
    /// A result with no details.
    pub fn new(name: &str, kind: StepKind, status: Status) -> Self {
        Self {
            name: name.into(),
            kind,
            status,
            diagnostics: Vec::new(),
            output: String::new(),
            remark: None,
            tests: None,
            can_name_tests: false,
            is_waived: false,
        }
    }

    /// A prepare step is no gate, so it is worth showing only when it stops the gates.
    pub fn is_shown(&self) -> bool {
        self.kind != StepKind::Prepare || matches!(self.status, Status::Failed | Status::Void)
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
