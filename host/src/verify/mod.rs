//! Runs the project's own gates on candidate trees, and finds the fixes that break them.

mod bench;
mod failure;
mod final_tree;
mod gate;
mod grants;
mod inspect;
mod judge;
mod obstacle;
mod plan;
mod repair;
mod runs;
mod scope;
mod sift;
mod trial;

use std::sync::Arc;

use bench::{Bench, Ran};
pub use failure::Failure;
pub use gate::{Gate, Status};
pub use obstacle::{Obstacle, unchecked_for_want_of};
pub use plan::{Plan, Planned, Verifiers};
pub use runs::Passed;
pub use scope::{Scope, Unconfined};
pub use sift::sift;
pub use trial::Trial;

use crate::session::Session;
use crate::{Error, Result};

/// What to do when no gate covers a file.
pub const HOW_TO_ADD_A_GATE: &str = "List all of the project's checks in verify.commands, which replace the detected ones: \
    `prmend init --set 'verify.commands=[[\"make\", \"check\"]]'`";

pub fn no_gate() -> Error {
    Error::usage("this project has no gate that prmend knows").hint(format!("{HOW_TO_ADD_A_GATE}."))
}

/// Runs every gate on a copy of the working tree.
pub fn working_tree(session: &Session) -> Result<Vec<Gate>> {
    let (clone, head) = session.local_head()?;
    let tree = clone.copy_working_tree(&head.store)?;
    let head = Arc::new(head.with_tree(tree));
    let verifiers = Verifiers::for_head(session, &head)?;
    let plan = verifiers.plan(None)?;
    if plan.gates().next().is_none() {
        return Err(no_gate());
    }
    let scope = Scope::local(clone, Unconfined::Allowed);
    let mut bench = Bench::open(session, &head, &scope, &verifiers)?;
    bench.fetch(&plan, tree).map_err(|failed| failed.error)?;
    let Ran { mut gates, kill } = bench.run_gates(&plan, &verifiers, tree, |_, _| false)?;
    if let Some(error) = kill {
        return Err(error);
    }
    for gate in gates.iter_mut().filter(|gate| gate.status == Status::Failed && gate.is_waived) {
        gate.status = Status::Tolerated;
    }
    gates.retain(Gate::is_shown);
    Ok(gates)
}
