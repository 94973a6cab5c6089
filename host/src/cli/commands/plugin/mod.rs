//! `plugin`: for those who write plugins, and those who choose them.

mod authoring;
mod choosing;

use prmend::Result;
use prmend::session::Setup;

use crate::cli::args::PluginCommand;
use crate::cli::{Console, Exit};

pub fn run(command: PluginCommand, setup: Setup, console: &Console) -> Result<Exit> {
    match command {
        PluginCommand::New { name, kind } => authoring::new(&name, kind, &setup, console),
        PluginCommand::Build(project) => authoring::build(&project, &setup, console),
        PluginCommand::Test { project, update } => return authoring::test(&project, update, &setup, console),
        PluginCommand::Add(args) => choosing::add(&args, setup, console),
        PluginCommand::Remove { name } => choosing::remove(&name, &setup, console),
        PluginCommand::List => choosing::list(setup, console),
        PluginCommand::Inspect { plugin } => choosing::inspect(&plugin, setup, console),
        PluginCommand::Sync => choosing::sync(setup, console),
    }
    .map(|()| Exit::Done)
}
