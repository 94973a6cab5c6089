//! Runs the user's coding agent on a scratch checkout, and reads back what it changed.

mod changes;
mod presets;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

pub use presets::Invocation;

use crate::audit::Actor;
use crate::config::AgentConfig;
use crate::error::Context;
use crate::event::Events;
use crate::git::{Checkout, Head};
use crate::plugin::wit::agent::Work;
use crate::plugin::{Agent, Workspace};
use crate::process::{self, Command, End, Grants, Network, Output, Runner};
use crate::secrets::Secrets;
use crate::session::Session;
use crate::verify::Scope;
use crate::{Error, Result, files, text};

/// An argument that stands for the prompt, or for a file that holds it. With neither, it goes to standard input.
const PROMPT: &str = "{prompt}";
const PROMPT_FILE: &str = "{prompt_file}";
const OUTPUT_KEPT: usize = 2000;

/// The program that runs the agent, if one is configured.
pub fn program(config: &AgentConfig) -> Option<String> {
    Invocation::of(config).map(|invocation| invocation.program)
}

/// The agent of one round.
pub struct CodingAgent {
    invocation: Invocation,
    head: Arc<Head>,
    runner: Runner,
    has_run: AtomicBool,
    secrets: Secrets,
    events: Events,
}

impl CodingAgent {
    /// `None` if none is configured, and for a fork, whose text and files could steer it.
    pub fn for_round(session: &Session, head: &Arc<Head>, scope: &Scope) -> Result<Option<Arc<dyn Agent>>> {
        let setup = &session.setup;
        let Some(invocation) = Invocation::of(&session.config.agent) else { return Ok(None) };
        if scope.is_fork() {
            setup.events.warn("the coding agent never runs on a fork's pull request");
            return Ok(None);
        }
        setup.policy.check_program(&invocation.program)?;
        if setup.policy.withheld().is_some_and(|withheld| head.paths().iter().any(|path| withheld.matches(path))) {
            setup
                .events
                .warn("the coding agent does not run here, as it would see files that the policy keeps from models");
            return Ok(None);
        }
        Ok(Some(Arc::new(Self {
            invocation,
            head: Arc::clone(head),
            runner: Runner::new(scope.confinement(session)?, &setup.env, &setup.secrets),
            has_run: AtomicBool::new(false),
            secrets: setup.secrets.clone(),
            events: setup.events.clone(),
        })))
    }

    /// The inner error refuses the agent's changes, which is no fault.
    fn work(&self, prompt: &str, asker: &Actor) -> Result<Result<Work, String>> {
        // Not the gates' checkout: nothing that it leaves in ignored files or its home may sway them, or be read by them.
        let folder =
            tempfile::tempdir_in(process::private_temp_dir()?).could_not("make a folder for the coding agent")?;
        let checkout = Checkout::open(folder.path(), &self.head, || ())?;
        // Whoever can push to the branch could otherwise point the agent, and its key, anywhere.
        let is_own_file = |name: &str| self.invocation.is_own_file(name);
        let tree = self.head.store.tree_without(self.head.tree, &is_own_file)?;
        checkout.reset(tree, &[])?;
        let command = Command { actor: Some(asker.clone()), ..self.command(&checkout, self.secrets.scrub(prompt))? };
        self.events.stage(format!("Running the coding agent, {}", command.program));
        let output = self.runner.run(&command)?;
        let said = text::tail(&self.secrets.scrub(output.text().trim()), OUTPUT_KEPT).to_owned();
        check_end(&output, &said)?;
        Ok(changes::edits(&checkout, &self.head, &is_own_file)?.map(|edits| Work { edits, output: said }))
    }

    fn command(&self, checkout: &Checkout, prompt: String) -> Result<Command> {
        let Invocation { program, args, env, read, timeout, .. } = &self.invocation;
        let file = checkout.home.join("prompt.md");
        files::write_atomically(&file, prompt.as_bytes()).could_not("write the coding agent's prompt")?;
        let filled = args.iter().map(|arg| match arg.as_str() {
            PROMPT => prompt.clone(),
            _ => arg.replace(PROMPT_FILE, &file.to_string_lossy()),
        });
        let takes_stdin = !args.iter().any(|arg| arg == PROMPT || arg.contains(PROMPT_FILE));
        let own_file = Some(Path::new(program)).filter(|path| path.is_absolute()).map(PathBuf::from);
        let read = read.iter().chain(&checkout.git_folders).cloned().chain(own_file).collect();
        Ok(Command {
            stdin: takes_stdin.then(|| prompt.clone().into()),
            grants: Grants { network: Network::Host, env: env.clone(), read, ..Grants::default() },
            ..Command::new(program, filled, &checkout.tree, &checkout.home, *timeout)
        })
    }
}

/// What an agent leaves when it fails may be half done, so none of it is taken.
fn check_end(output: &Output, said: &str) -> Result<()> {
    let last_words = text::one_line(text::tail(said, 200), 200);
    match output.end {
        End::Exited(0) => Ok(()),
        End::TimedOut => Err(Error::outside("the coding agent timed out").hint("Raise agent.timeout.")),
        End::Exited(_) | End::Crashed | End::Killed => {
            Err(Error::outside(format!("the coding agent failed: {last_words}"))
                .hint("If it lacks its login, name the variable in agent.env or the file in agent.read."))
        }
    }
}

impl Agent for CodingAgent {
    fn run(&self, prompt: &str, asker: &Actor) -> Result<Work, String> {
        if self.has_run.swap(true, SeqCst) {
            return Err("the coding agent runs once in a round".into());
        }
        self.work(prompt, asker).unwrap_or_else(|fault| {
            self.events.fault(fault.clone());
            Err(fault.cause)
        })
    }
}
