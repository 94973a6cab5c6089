use prmend::session::{Session, Setup};
use prmend::verify::{self, Status};
use prmend::{Result, text};

use crate::cli::render::{self, BAD, GOOD, paint};
use crate::cli::{Console, Exit, json};

pub fn run(setup: Setup, console: &Console) -> Result<Exit> {
    let gates = verify::working_tree(&Session::local(setup)?)?;
    let failed: Vec<_> = gates.iter().filter(|gate| matches!(gate.status, Status::Failed | Status::Void)).collect();
    if console.wants_json {
        let (passed, warnings) = (failed.is_empty(), console.warnings());
        console
            .print_json(&serde_json::json!({ "passed": passed, "gates": json::gates(&gates), "warnings": warnings }))?;
    } else {
        let mut out = String::new();
        for gate in &failed {
            let remark = gate.remark.as_ref().map_or(String::new(), |remark| format!(": {remark}"));
            let heading = text::one_line(&format!("{}{remark}", gate.name), 1000);
            out += &format!("{} {heading}\n{}", paint(BAD, "failed"), render::output(&gate.output));
        }
        let passed = gates.iter().filter(|gate| gate.status == Status::Passed).count();
        let tally = format!("{passed} of {} passed", text::count(gates.len(), "gate"));
        console.print(&format!("{out}{}\n", paint(if failed.is_empty() { GOOD } else { BAD }, &tally)))?;
    }
    Ok(Exit::done_if(failed.is_empty()))
}
