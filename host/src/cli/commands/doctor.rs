use prmend::session::Setup;
use prmend::{Result, doctor, text};
use serde_json::json;

use crate::cli::render::{BAD, DIM, GOOD, paint};
use crate::cli::{Console, Exit};

pub fn run(setup: &Setup, console: &Console) -> Result<Exit> {
    // A fault is a result here, and is shown once, as that.
    let checkups = doctor::examine(&Setup { events: setup.events.without_faults(), ..setup.clone() });
    let (mut out, mut checks) = (String::new(), Vec::new());
    for doctor::Checkup { name, result } in &checkups {
        let (mark, detail, fix) = match result {
            Ok(found) => (paint(GOOD, "ok    "), found, None),
            Err(error) => (paint(BAD, "failed"), &error.cause, error.hint.as_ref()),
        };
        out += &format!("{mark} {name:<14} {}\n", text::one_line(detail, 2000));
        out.extend(fix.map(|fix| format!("{:21} {} {}\n", "", paint(DIM, "to fix it:"), text::one_line(fix, 2000))));
        checks.push(json!({"name": name, "ok": result.is_ok(), "detail": detail, "fix": fix}));
    }
    console.print_either(&json!({"checks": checks}), &out)?;
    Ok(Exit::done_if(checkups.iter().all(|checkup| checkup.result.is_ok())))
}
