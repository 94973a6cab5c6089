use prmend::session::Setup;
use prmend::{Result, feedback, pull};

use crate::cli::args::PullArg;
use crate::cli::{Console, Exit};

pub fn run(args: &PullArg, setup: Setup, console: &Console) -> Result<Exit> {
    let (forge, number) = pull::connect(&setup, args.pr.as_deref())?;
    console.print_ascii_json(&feedback::to_saved(&forge.snapshot(number)?))?;
    Ok(Exit::Done)
}
