use prmend::pull::PullRequest;
use prmend::session::Setup;
use prmend::{Result, dismiss, round};

use crate::cli::args::DismissArgs;
use crate::cli::{Console, Exit, json, render};

pub fn run(args: &DismissArgs, setup: Setup, console: &Console) -> Result<Exit> {
    let (pull, snapshot) = PullRequest::open(setup, args.pr.as_deref())?;
    let mut findings = dismiss::dismiss(&pull, snapshot, &args.ids, &args.reason)?;
    if console.wants_json {
        round::assign_routes(&pull.session, None, &Default::default(), &mut findings)?;
        console.print_json(&json::Findings::new(&findings, console.warnings()))?;
    } else {
        console.print(&format!("{}{}\n", render::findings(&findings), render::tally(&findings)))?;
    }
    Ok(Exit::Done)
}
