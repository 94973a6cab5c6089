use std::io::IsTerminal;

use prmend::config::{Delivery, Layer};
use prmend::fix::{self, Fixed};
use prmend::model::{Named, Outcome, short_commit};
use prmend::pull::PullRequest;
use prmend::round::Mode;
use prmend::session::{Session, Setup};
use prmend::verify::Unconfined;
use prmend::{Error, Result, text};
use serde::Serialize;

use crate::cli::args::FixArgs;
use crate::cli::{Console, Exit, json, render};

#[derive(Serialize)]
struct Report<'a> {
    #[serde(flatten)]
    findings: json::Findings<'a>,
    commit: Option<String>,
    branch: Option<&'a str>,
    gate_runs: u32,
    gates: Vec<json::GateJson<'a>>,
    usage: serde_json::Value,
    #[serde(skip_serializing_if = "Option::is_none")]
    patch: Option<String>,
}

pub fn run(args: &FixArgs, mut setup: Setup, console: &Console) -> Result<Exit> {
    setup.flags.extend(args.round.layers());
    let options = args.round.options();
    if args.source.from.is_empty() {
        let (pull, snapshot) = PullRequest::open(setup, args.source.pull.pr.as_deref())?;
        return run_if_enabled(&pull.session, options.mode, console, || fix::fix_pull(&pull, snapshot, &[], &options));
    }
    if let Some(deliver) = args.round.deliver.filter(|deliver| *deliver != Delivery::Local) {
        return Err(Error::usage(format!("--deliver {deliver} needs a pull request, and --from has none"))
            .hint("Leave out one of the two."));
    }
    setup.flags.push(local_delivery());
    let session = Session::local(setup)?;
    let comments = super::read_saved(&args.source.from, &session.setup)?;
    run_if_enabled(&session, options.mode, console, || {
        fix::fix_saved(&session, &comments, &options, Unconfined::IfUserAgrees)
    })
}

pub fn local_delivery() -> Layer {
    Layer::setting("--from", "fix.deliver", Delivery::Local.name())
}

/// Runs a round and prints what it came to.
pub fn run_if_enabled(
    session: &Session,
    mode: Mode,
    console: &Console,
    round: impl FnOnce() -> Result<Fixed>,
) -> Result<Exit> {
    if !session.config.enabled {
        session.setup.events.warn("nothing was done, as the configuration says enabled = false");
    }
    let fixed = if session.config.enabled { round()? } else { Fixed::default() };
    if console.wants_json {
        console.print_json(&Report {
            findings: json::Findings::new(&fixed.findings, console.warnings()),
            commit: fixed.delivered.as_ref().map(|delivered| delivered.commit.to_string()),
            branch: fixed.delivered.as_ref().map(|delivered| delivered.branch.as_str()),
            gate_runs: fixed.gate_runs,
            gates: json::gates(&fixed.gates),
            usage: serde_json::json!({}),
            patch: (mode != Mode::Deliver).then(|| String::from_utf8_lossy(&fixed.patch).into()),
        })?;
    } else if session.config.enabled {
        show(session, &fixed, mode, console)?;
    }
    Ok(Exit::done_if(fixed.is_complete()))
}

fn show(session: &Session, fixed: &Fixed, mode: Mode, console: &Console) -> Result<()> {
    let mut summary = format!("\n{}{}", render::findings(&fixed.findings), render::tally(&fixed.findings));
    summary += &format!(". {}.\n", text::count(fixed.gate_runs as usize, "gate run"));
    if let Some(delivered) = &fixed.delivered {
        let (commit, branch) = (delivered.commit.to_string(), text::one_line(&delivered.branch, 500));
        summary += &match session.config.fix.deliver {
            Delivery::Push => format!("Pushed {} to {branch}.\n", short_commit(&commit)),
            Delivery::Local => {
                format!("Committed {} on the branch {branch}. To take it: git merge {branch}\n", short_commit(&commit))
            }
        };
    }
    if fixed.findings.iter().any(|finding| matches!(finding.outcome, Outcome::Manual | Outcome::Failed)) {
        summary += "To hand the rest to a coding agent: prmend findings --prompt\n";
    }

    let is_watched = std::io::stdout().is_terminal() || console.shows_colour();
    if is_watched && !fixed.patch.is_empty() {
        console.print(&format!("\n{}", render::patch(&fixed.patch)))?;
    } else if mode != Mode::Deliver {
        console.print_bytes(&fixed.patch)?;
    }
    // On a dry run, stdout holds nothing but the patch.
    if mode != Mode::Deliver {
        console.note(summary.trim_end());
        return Ok(());
    }
    console.print(&summary)
}
