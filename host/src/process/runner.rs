//! Turns a [`Command`] into a running program.

use std::path::{Path, PathBuf};

use super::command::Launch;
use super::denial::{self, Withheld};
use super::home::{Home, Readable};
use super::sandbox::Sandbox;
use super::variables::{Ours, Variables, keep_granted_secrets};
use super::{Command, Confinement, Denial, Network, Output, os, unconfined, watch};
use crate::audit::{self, Effect};
use crate::environment::Environment;
use crate::error::Context;
use crate::secrets::Secrets;
use crate::{Error, Result};

pub struct Runner {
    confinement: Confinement,
    ours: Ours,
    secrets: Secrets,
    sandbox: Sandbox,
}

/// What one command may reach, beside the system and the toolchains.
#[cfg_attr(not(target_os = "linux"), expect(dead_code, reason = "only the sandbox reads it"))]
pub(super) struct Reach<'a> {
    pub read: Vec<PathBuf>,
    /// Files that stay hidden even in a folder that is readable.
    pub hidden: Vec<PathBuf>,
    pub write: [&'a Path; 2],
    /// An empty folder that lasts as long as the command.
    pub temp: &'a Path,
    pub network: Network,
    pub ports: &'a [u16],
}

impl Runner {
    pub fn new(confinement: Confinement, env: &Environment, secrets: &Secrets) -> Self {
        let ours = Ours(env.clone());
        Self { confinement, sandbox: Sandbox::new(confinement, &ours), ours, secrets: secrets.clone() }
    }

    /// Runs a command to its end. An error means that it never ran, or that [`super::kill_children`] stopped it.
    pub fn run(&self, command: &Command) -> Result<Output> {
        if self.confinement == Confinement::Off && command.grants.network == Network::Downloads {
            return Err(Error::outside("an unconfined command cannot be kept from this machine's services"));
        }
        keep_granted_secrets(&command.grants.env, &self.ours.0, &self.secrets);
        let (Command { program, args, grants, .. }, confinement) = (command, format!("{:?}", self.confinement));
        // An argument of several lines is a prompt or a script, of which the log keeps only a digest.
        let brief = |arg: &String| {
            if arg.contains('\n') { format!("sha256:{}", crate::digest::sha256(arg.as_bytes())) } else { arg.clone() }
        };
        audit::record(command.actor.as_ref(), || Effect::Command {
            program,
            args: args.iter().map(brief).collect(),
            confinement: &confinement,
            network: grants.network != Network::None,
        })?;
        let granted = self.granted(command)?;
        let home = Home::prepare(&command.home, &granted)?;
        let checkout =
            os::real_path(&command.checkout).could_not(format_args!("open {}", command.checkout.display()))?;
        let dir = folder_within(&checkout, &command.dir)?;
        let temp = tempfile::tempdir_in(os::private_temp_dir()?).could_not("create a temporary folder")?;

        let env = self.ours.variables_for(command, &home.path, self.sandbox.temp_as_seen(temp.path()));
        let program = find(&command.program, &env, &dir)?;
        let launch =
            Launch { program, args: command.args.clone(), dir, env, stdin: command.stdin.clone().unwrap_or_default() };
        let reach = Reach {
            read: self.readable(command, granted),
            hidden: self.secrets.forge_files(),
            write: [&checkout, &home.path],
            temp: temp.path(),
            network: command.grants.network,
            ports: &command.grants.ports,
        };
        let start = || {
            if self.confinement == Confinement::Off && !self.sandbox.can_supervise() {
                return unconfined::start(&launch);
            }
            self.sandbox.start(launch, &reach)
        };
        watch::watch(start, command.timeout, &self.secrets)
    }

    /// The grant whose lack is the likely cause of a failure. It is a guess, for a hint.
    pub fn likely_denial(&self, command: &Command, output: &Output) -> Option<Denial> {
        if output.succeeded() {
            return None;
        }
        let given = self.ours.variables_for(command, &command.home, Path::new(""));
        let mut reachable = self.readable(command, self.granted(command).ok()?);
        reachable.extend([command.checkout.clone(), command.home.clone()]);
        // No grant opens these, so there is nothing to advise.
        reachable.extend(self.secrets.forge_files());
        let is_withheld = |path: &Path| {
            // A tool that looks under HOME means the user's file.
            let in_real_home = path.strip_prefix(&command.home).ok().zip(self.ours.home());
            let path = in_real_home.map_or_else(|| path.into(), |(rest, real)| real.join(rest));
            path.exists() && !reachable.iter().any(|folder| path.starts_with(folder)) && !self.sandbox.shows(&path)
        };
        let may_be_granted = |value: &str| !self.secrets.has_forge_token(value);
        let withheld = Withheld {
            confinement: self.confinement,
            network: command.grants.network == Network::None,
            refused: output.refused,
            set_by_step: &|name| command.env.iter().any(|(set, _)| set == name),
            variable: &|name| self.ours.0.get(name).is_some_and(may_be_granted) && !given.contains_key(name),
            path: &is_withheld,
        };
        denial::likely(&output.text(), &withheld)
    }

    fn granted(&self, command: &Command) -> Result<Vec<Readable>> {
        command.grants.read.iter().map(|grant| Readable::of_grant(grant, self.ours.home())).collect()
    }

    fn readable(&self, command: &Command, granted: Vec<Readable>) -> Vec<PathBuf> {
        granted.into_iter().map(|grant| grant.path).chain(self.ours.named_paths(command.grants.network)).collect()
    }
}

fn folder_within(checkout: &Path, dir: &Path) -> Result<PathBuf> {
    let found = os::real_path(&checkout.join(dir)).ok().filter(|path| path.starts_with(checkout) && path.is_dir());
    found.ok_or_else(|| Error::outside(format!("cannot run in `{}`: it is no folder of the checkout", dir.display())))
}

fn find(program: &str, env: &Variables, dir: &Path) -> Result<PathBuf> {
    which::which_in(program, env.get("PATH"), dir).map_err(|_| not_found(program))
}

pub fn not_found(program: &str) -> Error {
    let (state, hint) = match program {
        _ if program.contains(' ') => ("", r#"Give each word of a command apart, as in ["make", "check"]"#),
        _ if program.contains('/') => {
            (", or is not executable", "Check its path and its mode, and that it is committed")
        }
        _ => ("", "Install it, or add its folder to PATH"),
    };
    Error::outside(format!("`{program}` was not found{state}")).hint(hint)
}

#[cfg(all(test, unix))]
mod tests;
