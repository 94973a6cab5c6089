//! The one runner that starts every outside program but git, and all OS-specific code.
//!
//! [`Runner`] decides what a command may see (`variables`, `toolchains`, `home`), starts it (`sandbox` on Linux,
//! else `unconfined`) and waits for it (`watch`). `docs/confinement.md` says what each mode guarantees.

mod capture;
mod command;
mod denial;
mod home;
mod runner;
mod toolchains;
mod unconfined;
mod variables;
mod watch;

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod os;

#[cfg_attr(not(target_os = "linux"), path = "no_sandbox.rs")]
mod sandbox;

use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};

pub use command::{Command, End, Grants, Network, Output, Refused};
pub use denial::Denial;
pub use home::granted_path;
pub use os::{close_to_others, create_private_dir, private_temp_dir};
pub use runner::{Runner, not_found};
pub use sandbox::become_helper_if_asked;
pub use variables::{is_reserved_variable, keep_granted_secrets};
pub use watch::kill_children;

use crate::Result;
use crate::environment::Environment;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Confinement {
    /// Namespaces: the command sees a file system, a network and a process list of its own.
    PrivateRoot,
    /// Landlock and seccomp, for machines that forbid those namespaces.
    Landlock,
    Off,
}

impl Confinement {
    /// The strongest mode that works here, found by trying it. Never [`Self::Off`].
    pub fn best_available() -> Result<Self> {
        static BEST: std::sync::OnceLock<Result<Confinement>> = std::sync::OnceLock::new();
        BEST.get_or_init(|| sandbox::probe(&Environment::of_process())).clone()
    }
}

impl Display for Confinement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::PrivateRoot => "private root (files, network and processes are isolated)",
            Self::Landlock => "Landlock (files and network are restricted; other processes are visible)",
            Self::Off => "off (only the environment is cleared)",
        })
    }
}
