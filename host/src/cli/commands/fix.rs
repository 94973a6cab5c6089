use prmend::config::{Delivery, Layer};
use prmend::fix::{self, Fixed};
use prmend::llm::{HOW_TO_ADD_A_MODEL, Usage};
use prmend::model::{Named, Outcome, short_commit};
use prmend::pull::PullRequest;
use prmend::round::Mode;
use prmend::session::{Session, Setup};
use prmend::verify::Unconfined;
use prmend::{Error, Result, text};
use serde::Serialize;

use crate::cli::args::{FixArgs, RoundArgs};
use crate::cli::{Console, Exit, json, render};

#[derive(Serialize)]
struct Report<'a> {
    #[serde(flatten)]
    round: json::Round<'a>,
    usage: Usage,
    warnings: Vec<String>,
}

pub fn run(args: &FixArgs, mut setup: Setup, console: &Console) -> Result<Exit> {
    setup.flags.extend(args.round.layers());
    let options = args.round.options();
    if args.source.from.is_empty() {
        let (pull, snapshot) = PullRequest::open(setup, args.source.pull.pr.as_deref())?;
        return run_if_enabled(&pull.session, &args.round, console, || fix::fix_pull(&pull, snapshot, &[], &options));
    }
    if let Some(deliver) = args.round.deliver.filter(|deliver| *deliver != Delivery::Local) {
        return Err(Error::usage(format!("--deliver {deliver} needs a pull request, and --from has none"))
            .hint("Leave out one of the two."));
    }
    setup.flags.push(local_delivery());
    let session = Session::local(setup)?;
    let saved = super::read_saved(&args.source.from, &session.setup)?;
    run_if_enabled(&session, &args.round, console, || {
        fix::fix_saved(&session, &saved, &options, Unconfined::IfUserAgrees)
    })
}

pub fn local_delivery() -> Layer {
    Layer::setting("--from", "fix.deliver", Delivery::Local.name())
}

/// Runs a round and prints what it came to.
pub fn run_if_enabled(
    session: &Session,
    args: &RoundArgs,
    console: &Console,
    round: impl FnOnce() -> Result<Fixed>,
) -> Result<Exit> {
    if !session.config.enabled {
        session.setup.events.warn("nothing was done, as the configuration says enabled = false");
    }
    let fixed = if session.config.enabled { round()? } else { Fixed::default() };
    crate::cli::record::record(&[&fixed], args, &session.setup);
    if let Some(refusal) = &fixed.refusal {
        session
            .setup
            .events
            .warn(format!("the fixes cannot go to the fork, so give its author this patch ({refusal})"));
    }
    if console.wants_json {
        console.print_json(&Report {
            round: json::Round::new(&fixed),
            usage: session.usage(),
            warnings: console.warnings(),
        })?;
    } else if session.config.enabled {
        show(session, &fixed, args.options().mode, console)?;
    }
    Ok(Exit::done_if(fixed.is_complete()))
}

fn show(session: &Session, fixed: &Fixed, mode: Mode, console: &Console) -> Result<()> {
    let mut summary = format!("\n{}{}", render::findings(&fixed.findings), render::tally(&fixed.findings));
    summary += &format!(". {}.\n", text::count(fixed.gate_runs as usize, "gate run"));
    summary += &render::usage(session.usage());
    if let Some(delivered) = &fixed.delivered {
        let (commit, branch) = (delivered.commit.to_string(), text::one_line(&delivered.branch, 500));
        let commit = short_commit(&commit);
        summary += &match (session.config.fix.deliver, &delivered.stack) {
            (Delivery::Local, _) => {
                format!("Committed {commit} on the branch {branch}. To take it: git merge {branch}\n")
            }
            (_, Some(url)) => format!("The fixes wait for the author in {}\n", text::one_line(url, 500)),
            (_, None) => format!("Pushed {commit} to {branch}.\n"),
        };
    }
    let left =
        fixed.findings.iter().filter(|finding| matches!(finding.outcome, Outcome::Manual | Outcome::Failed)).count();
    // The guardrails would stop a model too.
    if session.model().is_none() && left > fixed.guarded.len() {
        summary += &format!("A model could try the rest. {HOW_TO_ADD_A_MODEL}.\n");
    }
    if left > 0 {
        summary +=
            "To hand the rest to a coding agent: prmend findings --prompt, with the same pull request or --from\n";
    }

    let is_only_a_patch = mode != Mode::Deliver || fixed.refusal.is_some();
    if is_only_a_patch || console.is_watched() {
        console.print_patch(&fixed.patch)?;
    }
    // Then stdout holds nothing else, so that it can go to `git apply`.
    if is_only_a_patch {
        console.note(summary.trim_end());
        return Ok(());
    }
    console.print(&summary)
}
