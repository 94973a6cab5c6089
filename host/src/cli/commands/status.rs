use prmend::Result;
use prmend::model::short_commit;
use prmend::pull::PullRequest;
use prmend::session::Setup;
use prmend::status::{self, Status};

use crate::cli::args::StatusArgs;
use crate::cli::render::{BAD, DIM, GOOD, WARN, paint};
use crate::cli::{Console, Exit};

pub fn run(args: &StatusArgs, mut setup: Setup, console: &Console) -> Result<Exit> {
    setup.flags.extend(args.threshold.layer());
    let (pull, snapshot) = PullRequest::open(setup, args.pull.pr.as_deref())?;
    let status = status::status(&pull, snapshot)?;
    if console.wants_json {
        console.print_json(&serde_json::json!({
            "ready": status.is_ready(),
            "head": status.exam.snapshot.pull.head.commit,
            "blockers": status.blockers,
            "notes": status.notes,
            "warnings": console.warnings(),
        }))?;
    } else {
        console.print(&checklist(&status))?;
    }
    Ok(Exit::done_if(status.is_ready()))
}

pub fn checklist(status: &Status) -> String {
    let pull = &status.exam.snapshot.pull;
    let verdict = if status.is_ready() { paint(GOOD, "ready to merge") } else { paint(BAD, "not ready") };
    let mut out = format!("Pull request {} at {} is {verdict}\n", pull.number, short_commit(&pull.head.commit));
    for blocker in &status.blockers {
        out += &format!("  {} {}\n", paint(WARN, &format!("{}:", blocker.kind)), blocker.detail);
        out += &format!("    {} {}\n", paint(DIM, "to clear it:"), blocker.remedy);
    }
    out + &status.notes.iter().map(|note| format!("  {} {note}\n", paint(DIM, "note:"))).collect::<String>()
}
