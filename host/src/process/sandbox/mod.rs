//! Confinement on Linux. We start ourselves twice more, as helpers:
//!
//! ```text
//! prmend ─► supervisor ─► jailer ─► the command
//! ```
//!
//! The `supervisor` stays outside the sandbox: it makes the namespaces, forwards ports, runs the `proxy` and kills
//! what is left. The `jailer` builds the private `root`, gives up its rights (`rules`, `syscalls`) and starts the
//! command. Each stops its child when its parent hangs up, which a parent also does by dying.

mod conda;
mod helper;
mod jailer;
mod ports;
mod programs;
mod proxy;
mod refusals;
mod root;
mod rules;
mod supervisor;
mod syscalls;
mod view;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::Duration;

use serde::{Deserialize, Serialize};

pub use helper::become_helper_if_asked;

use super::command::Launch;
use super::runner::Reach;
use super::variables::Ours;
use super::watch::Tree;
use super::{Command, Confinement, Network, Runner, os};
use crate::environment::Environment;
use crate::error::Context;
use crate::secrets::Secrets;
use crate::{Error, Result};
use helper::{Helper, Role};
use proxy::Upstreams;
use view::{Access, View};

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
    network: Network,
    ports: Vec<u16>,
    /// For the supervisor alone, as they hold passwords.
    upstreams: Upstreams,
}

impl Plan {
    fn has_host_network(&self) -> bool {
        self.network == Network::Host
    }
}

/// What every command sees.
#[derive(Default)]
struct Common {
    view: View,
    /// The private files of the conda environments that the view or a grant may show.
    conda_files: BTreeSet<PathBuf>,
}

impl Common {
    fn find(path: Vec<PathBuf>, home: Option<&Path>) -> Self {
        let view = View::of_system().reading(programs::needed_by(path, home));
        let places = view.with(Access::Read).map(|place| (place.to_owned(), view::search_depth(place)));
        let registered = conda::registered(home).into_iter().map(|environment| (environment, 0));
        let conda_files = places.chain(registered).flat_map(|(place, depth)| conda::private_files(&place, depth));
        Self { conda_files: conda_files.collect(), view }
    }
}

pub struct Sandbox {
    confinement: Confinement,
    old_landlock: bool,
    env: Environment,
    /// Finding it reads many folders, so it is done once.
    common: LazyLock<Common, Box<dyn FnOnce() -> Common + Send>>,
}

impl Sandbox {
    pub fn new(confinement: Confinement, ours: &Ours) -> Self {
        let (path, home) = (ours.path(), ours.home().map(PathBuf::from));
        let common = move || match confinement {
            Confinement::Off => Common::default(),
            _ => Common::find(path, home.as_deref()),
        };
        Self {
            confinement,
            old_landlock: forces_landlock(&ours.0),
            env: ours.0.clone(),
            common: LazyLock::new(Box::new(common)),
        }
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
        self.common.view.shows(path)
    }

    pub fn start(&self, launch: Launch, reach: &Reach) -> Result<Box<dyn Tree>> {
        let upstreams = match reach.network {
            Network::Downloads => Upstreams::of(&self.env)?,
            Network::None | Network::Host => Upstreams::default(),
        };
        let plan = Plan {
            launch,
            confinement: self.confinement,
            old_landlock: self.old_landlock,
            view: self.view_for(reach),
            temp: reach.temp.into(),
            network: reach.network,
            ports: reach.ports.into(),
            upstreams,
        };
        Ok(Box::new(Helper::start(Role::Supervisor, &plan)?))
    }

    fn view_for(&self, reach: &Reach) -> View {
        // It is often a link into /run.
        let resolver = (reach.network == Network::Host).then(|| "/etc/resolv.conf".into());
        let view = self.common.view.clone().writing(&reach.write).reading(reach.read.iter().cloned().chain(resolver));

        let mut private = self.common.conda_files.clone();
        private.extend(reach.read.iter().flat_map(|place| conda::private_files(place, view::search_depth(place))));
        // A grant that names such a file itself is meant.
        let is_private = |path: PathBuf| private.iter().any(|file| path.starts_with(file));
        let meant = reach.read.iter().filter(|grant| grant.canonicalize().is_ok_and(is_private));
        view.hiding(&private).reading(meant.cloned()).hiding(&reach.hidden)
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
