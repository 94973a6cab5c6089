//! Why a set of fixes did not pass.

use super::{Gate, Status};
use crate::model::Diagnostic;
use crate::plugin::wit::verifier_types::StepKind;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Failure {
    /// The fixes break a gate.
    Broken {
        /// Its diagnostics are only those that the head does not have.
        gate: Gate,
        /// Knowing the head could make it tolerable.
        may_be_tolerated: bool,
    },
    /// The untouched head fails this gate too, so no fix is to blame.
    Inherited(Gate),
    /// The tree that the fixes and the formatters make together is against a guardrail.
    Forbidden { path: String, objection: String },
}

impl Failure {
    pub fn is_inherited(&self) -> bool {
        matches!(self, Self::Inherited(_))
    }

    pub fn may_be_tolerated(&self) -> bool {
        matches!(self, Self::Broken { may_be_tolerated: true, .. })
    }

    pub fn gate(&self) -> Option<&Gate> {
        match self {
            Self::Broken { gate, .. } | Self::Inherited(gate) => Some(gate),
            Self::Forbidden { .. } => None,
        }
    }

    /// The files that it points at.
    pub fn paths(&self) -> Vec<&str> {
        match self {
            Self::Broken { gate, .. } | Self::Inherited(gate) => {
                gate.diagnostics.iter().filter_map(|Diagnostic { path, .. }| path.as_deref()).collect()
            }
            Self::Forbidden { path, .. } => vec![path],
        }
    }

    /// Why a fix was not delivered.
    pub fn reason(&self) -> String {
        match self {
            Self::Broken { gate, .. } => format!("its fix fails `{}`{}", gate.name, gate.complaint()),
            Self::Inherited(gate) if gate.status == Status::Void => {
                format!("`{}` cannot verify any fix{}: make it only check files", gate.name, gate.complaint())
            }
            Self::Inherited(gate) => {
                format!("`{}` fails without the fix too{}: mend that{}", gate.name, gate.complaint(), waiver(gate))
            }
            Self::Forbidden { objection, .. } => {
                format!("its fix {objection}, once it is formatted and joined with the round's other fixes")
            }
        }
    }
}

/// What `verify.allow_failing` would do for a gate that fails on the head.
fn waiver(gate: &Gate) -> &'static str {
    match gate.kind {
        StepKind::Test if gate.tests.is_some() || gate.can_name_tests => {
            ", or name it in verify.allow_failing, under which each test that passes now must still pass"
        }
        StepKind::Test => ". verify.allow_failing helps only if a gate names each test as it runs",
        StepKind::Prepare => "",
        _ => ", or name it in verify.allow_failing, under which a build or test gate must still check the fix",
    }
}
