//! The command line: the only part of prmend that prints.

mod args;
mod commands;
mod console;
mod json;
mod record;
mod render;

use std::process::ExitCode;
use std::sync::Arc;

use args::{Cli, Command, Global};
use clap::Parser;
use console::Console;
use prmend::environment::Environment;
use prmend::error::ErrorKind;
use prmend::event::Events;
use prmend::files::Folders;
use prmend::git::UserClone;
use prmend::secrets::Secrets;
use prmend::session::Setup;
use prmend::{Error, Result};

/// How a run ended. Of several, the last in this order decides.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Exit {
    Done,
    NeedsPerson,
    Outside,
    Usage,
}

impl Exit {
    fn done_if(is_done: bool) -> Self {
        if is_done { Self::Done } else { Self::NeedsPerson }
    }

    fn of(error: &Error) -> Self {
        match error.kind {
            ErrorKind::Usage => Self::Usage,
            ErrorKind::Outside => Self::Outside,
            ErrorKind::Blocked => Self::NeedsPerson,
        }
    }

    fn code(self) -> u8 {
        match self {
            Self::Done => 0,
            Self::NeedsPerson => 1,
            Self::Usage => 2,
            Self::Outside => 3,
        }
    }
}

pub fn main() -> ExitCode {
    let Cli { global, command } = Cli::parse();
    let (env, secrets) = (Environment::of_process(), Secrets::default());
    let console = Arc::new(Console::new(&global, &env, &secrets));
    // Without the handler a gate's processes, which have a group of their own, would outlive Ctrl-C.
    drop(ctrlc::set_handler(|| {
        prmend::process::kill_children();
        // A signal that is sent to prmend alone, as CI sends it, does not reach git.
        prmend::git::kill_running();
        std::process::exit(130);
    }));
    let exit = setup(global, env, secrets, &console).and_then(|setup| run(command, setup, &console));
    ExitCode::from(console.finish(exit).code())
}

fn run(command: Command, setup: Setup, console: &Console) -> Result<Exit> {
    match command {
        Command::Findings(args) => commands::findings::run(&args, setup, console),
        Command::Fetch(args) => commands::fetch::run(&args, setup, console),
        Command::Fix(args) => commands::fix::run(&args, setup, console),
        Command::Run(args) => commands::run::run(&args, setup, console),
        Command::Event(args) => commands::run::event(&args, setup, console),
        Command::Review(args) => commands::review::run(&args, setup, console),
        Command::Status(args) => commands::status::run(&args, setup, console),
        Command::Dismiss(args) => commands::dismiss::run(&args, setup, console),
        Command::Init { set } => commands::init::run(&set, &setup, console),
        Command::Doctor => commands::doctor::run(&setup, console),
        Command::Stats { days } => commands::stats::run(days, &setup, console),
        Command::Plugin(command) => commands::plugin::run(command, setup, console),
        Command::Completions { shell } => commands::generate::completions(shell, console),
        Command::Generate { page } => commands::generate::page(page, console),
        Command::Verify => commands::verify::run(setup, console),
        Command::Demo => commands::demo::run(setup, console),
    }
}

fn setup(global: Global, env: Environment, secrets: Secrets, console: &Arc<Console>) -> Result<Setup> {
    let given = global.folder.unwrap_or_else(|| ".".into());
    let folder = std::path::absolute(&given).ok().filter(|folder| folder.is_dir());
    let folder =
        folder.ok_or_else(|| Error::usage(format!("{} is not a folder", given.display())).hint("Check -C."))?;
    let policy = prmend::policy::Policy::load(&env)?;
    prmend::audit::open(policy.audit_logs(), &secrets)?;
    let (listener, asker) = (Arc::clone(console), Arc::clone(console));
    Ok(Setup {
        clone: UserClone::around(&folder)?,
        folder,
        config_file: global.config,
        trial_plugins: global.plugin,
        flags: Vec::new(),
        policy,
        env,
        folders: Folders::of_user()?,
        secrets,
        events: Events::to(move |event| listener.on(event)),
        ask: console
            .can_ask()
            .then(|| Arc::new(move |question: &str, answers: &[&'static str]| asker.ask(question, answers)) as _),
    })
}
