//! Confinement on Linux. We start ourselves twice more, as helpers:
//!
//! ```text
//! prmend ─► supervisor ─► jailer ─► the command
//! ```
//!
//! The `supervisor` stays outside the sandbox: it makes the namespaces, forwards ports and kills what is left. The
//! `jailer` builds the private `root`, gives up its rights (`rules`, `syscalls`) and starts the command. Each stops its
//! child when its parent hangs up, which a parent also does by dying.

mod helper;
mod jailer;
mod ports;
mod programs;
mod root;
mod rules;
mod supervisor;
mod syscalls;
mod view;

use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::Duration;

use serde::{Deserialize, Serialize};

pub use helper::become_helper_if_asked;

use super::command::Launch;
use super::runner::Reach;
use super::variables::Ours;
use super::watch::Tree;
use super::{Command, Confinement, Runner, os};
use crate::environment::Environment;
use crate::error::Context;
use crate::secrets::Secrets;
use crate::{Error, Result};
use helper::{Helper, Role};
use view::View;

/// Picks the fallback, with no more of Landlock than Linux 6.7 has. For tests and diagnosis.
const FORCE_LANDLOCK: &str = "PRMEND_FORCE_LANDLOCK";

const PRIVATE_TEMP: &str = "/tmp";

/// All that the helpers are told.
#[derive(Serialize, Deserialize)]
struct Plan {
    launch: Launch,
    confinement: Confinement,
    old_landlock: bool,
    view: View,
    /// The command's TMPDIR or, for a private root, the folder that it is built on.
    temp: PathBuf,
    network: bool,
    ports: Vec<u16>,
}

pub struct Sandbox {
    confinement: Confinement,
    old_landlock: bool,
    /// What every command sees. Finding it reads many folders, so it is done once.
    common: LazyLock<View, Box<dyn FnOnce() -> View + Send>>,
}

impl Sandbox {
    pub fn new(confinement: Confinement, ours: &Ours) -> Self {
        let (path, home) = (ours.path(), ours.home().map(PathBuf::from));
        let common = move || match confinement {
            Confinement::Off => View::default(),
            _ => View::of_system().reading(programs::needed_by(path, home.as_deref())),
        };
        Self { confinement, old_landlock: forces_landlock(&ours.0), common: LazyLock::new(Box::new(common)) }
    }

    /// False in a program that embeds this library and does not call [`become_helper_if_asked`].
    pub fn can_supervise(&self) -> bool {
        helper::is_available()
    }

    pub fn temp_as_seen<'a>(&self, temp: &'a Path) -> &'a Path {
        if self.confinement == Confinement::PrivateRoot { PRIVATE_TEMP.as_ref() } else { temp }
    }

    /// Whether every command can read this.
    pub fn shows(&self, path: &Path) -> bool {
        self.common.shows(path)
    }

    pub fn start(&self, launch: Launch, reach: &Reach) -> Result<Box<dyn Tree>> {
        // It is often a link into /run.
        let resolver = reach.network.then(|| "/etc/resolv.conf".into());
        let plan = Plan {
            launch,
            confinement: self.confinement,
            old_landlock: self.old_landlock,
            view: self.common.clone().writing(&reach.write).reading(reach.read.iter().cloned().chain(resolver)),
            temp: reach.temp.into(),
            network: reach.network,
            ports: reach.ports.into(),
        };
        Ok(Box::new(Helper::start(Role::Supervisor, &plan)?))
    }
}

fn forces_landlock(env: &Environment) -> bool {
    env.get(FORCE_LANDLOCK).is_some_and(|value| value != "0")
}

/// Runs a shell in each mode, since a machine can allow the first steps of one and refuse a later one.
pub fn probe(env: &Environment) -> Result<Confinement> {
    let temp = tempfile::tempdir_in(os::private_temp_dir()?).could_not("create a temporary folder")?;
    let command = Command::new("/bin/sh", ["-c", ":"], temp.path(), temp.path(), Duration::from_mins(1));
    let switch: Environment = env.iter().filter(|(name, _)| *name == FORCE_LANDLOCK).collect();
    let modes = [(Confinement::PrivateRoot, "a private root"), (Confinement::Landlock, "Landlock")];
    let mut reasons = Vec::new();
    for (mode, name) in modes.into_iter().skip(forces_landlock(env).into()) {
        match Runner::new(mode, &switch, &Secrets::default()).run(&command) {
            Ok(output) if output.succeeded() => return Ok(mode),
            Ok(output) => reasons.push(format!("with {name}, a shell failed: {}", output.text().trim())),
            Err(error) => reasons.push(format!("with {name}, {}", error.cause)),
        }
    }
    Err(Error::outside(format!("commands cannot be confined here ({})", reasons.join("; "))))
}
