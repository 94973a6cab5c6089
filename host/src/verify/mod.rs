//! Runs the project's own gates on candidate trees, and finds the fixes that break them.

mod bench;
mod gate;
mod grants;
mod inspect;
mod plan;
mod repair;
mod scope;
mod sift;
mod trial;

use std::sync::Arc;

pub use bench::Bench;
pub use gate::{Failure, Gate, Status};
pub use plan::{Plan, Verifiers};
pub use scope::{Scope, Unconfined};
pub use sift::sift;
pub use trial::{Passed, Trial};

use crate::session::Session;
use crate::{Error, Result};

/// What to do when no gate covers a file.
pub const HOW_TO_ADD_A_GATE: &str = r#"Add one, as with `prmend init --set 'verify.commands=[["make", "check"]]'`"#;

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
    let bench = Bench::open(session, &head, &scope)?;
    bench.fetch(&plan, tree)?;
    let mut gates = bench.run_all(&plan, &verifiers, tree)?;
    let is_allowed =
        |gate: &Gate| gate.status == Status::Failed && session.config.verify.allow_failing.contains(&gate.name);
    gates.iter_mut().filter(|gate| is_allowed(gate)).for_each(|gate| gate.status = Status::Tolerated);
    Ok(gates)
}
