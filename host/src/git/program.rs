//! Runs `git` with hooks off, a time limit, no prompt for a password, and no settings but those handed to it.

mod child;
mod kill;

use std::ffi::{OsStr, OsString};
use std::io::ErrorKind;
use std::path::Path;
use std::process::{Command, Output};
use std::time::Duration;

pub use child::kill_running;

use crate::{Error, Result, text};

/// The limit where `fix.max_time` does not apply.
const DEFAULT_LIMIT: Duration = Duration::from_hours(1);

/// The limit for a command that takes little time in a repository of any size. A passphrase may have to be typed.
const BRIEF_LIMIT: Duration = Duration::from_mins(5);

/// Variables by which a hook or an alias that started us would point git at another repository.
const REPOSITORY_VARIABLES: [&str; 8] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_NAMESPACE",
    "GIT_PREFIX",
];

const ALWAYS: [(&str, &str); 5] = [
    ("core.hooksPath", "/dev/null"),
    ("core.fsmonitor", "false"),
    ("core.splitIndex", "false"),
    ("gc.auto", "0"),
    ("maintenance.auto", "false"),
];

pub type Setting = (String, String);

pub struct Git {
    command: Command,
    settings: Vec<Setting>,
    is_isolated: bool,
    input: Vec<u8>,
    limit: Duration,
    /// The next step if it runs out of time.
    stall_hint: &'static str,
}

impl Git {
    /// With the user's own settings, in `folder`.
    pub fn as_user(folder: &Path) -> Self {
        let mut command = Command::new("git");
        for name in REPOSITORY_VARIABLES {
            command.env_remove(name);
        }
        command.current_dir(folder).env("GIT_TERMINAL_PROMPT", "0").env("GIT_OPTIONAL_LOCKS", "0").env("LC_ALL", "C");
        for (key, value) in ALWAYS {
            command.arg("-c").arg(format!("{key}={value}"));
        }
        Self {
            command,
            settings: Vec::new(),
            is_isolated: false,
            input: Vec::new(),
            limit: DEFAULT_LIMIT,
            stall_hint: "Check that `git status` answers in the clone and that the cache's disk does, then run again.",
        }
    }

    /// In one of our own repositories, with no setting of the user's unless it is passed on.
    pub fn isolated(git_dir: &Path, folder: &Path) -> Self {
        Self { is_isolated: true, ..Self::as_user(folder) }
            .env("GIT_DIR", git_dir)
            .env("GIT_CONFIG_GLOBAL", "/dev/null")
            .env("GIT_CONFIG_NOSYSTEM", "1")
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    /// They travel in variables, since anyone on the machine can read arguments.
    pub fn settings(mut self, settings: impl IntoIterator<Item = Setting>) -> Self {
        self.settings.extend(settings);
        self
    }

    pub fn input(self, input: impl Into<Vec<u8>>) -> Self {
        Self { input: input.into(), ..self }
    }

    /// Git is killed once it has run for this long.
    pub fn within(self, limit: Duration) -> Self {
        Self { limit, ..self }
    }

    /// Lowers the limit, for a command whose work does not grow with the repository.
    pub fn brief(self) -> Self {
        Self { limit: self.limit.min(BRIEF_LIMIT), ..self }
    }

    /// Says what the user can do if git runs out of time.
    pub fn if_stalled(self, stall_hint: &'static str) -> Self {
        Self { stall_hint, ..self }
    }

    /// Fails only if git cannot be run, or runs out of time.
    pub fn output(mut self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Result<Output> {
        if self.is_isolated {
            self.command.env("GIT_CONFIG_COUNT", self.settings.len().to_string());
        }
        for (index, (key, value)) in self.settings.iter().enumerate() {
            self.command.env(format!("GIT_CONFIG_KEY_{index}"), key).env(format!("GIT_CONFIG_VALUE_{index}"), value);
        }
        let args: Vec<OsString> = args.into_iter().map(|arg| arg.as_ref().into()).collect();
        match child::run(self.command.args(&args), self.input, self.limit) {
            Ok(Some(output)) => Ok(output),
            Ok(None) => {
                let name = args.first().map(|name| name.to_string_lossy()).unwrap_or_default();
                let seconds = self.limit.as_secs_f64().round();
                Err(Error::outside(format!("git {name} timed out after {seconds} s, and was stopped"))
                    .hint(self.stall_hint))
            }
            Err(error) if error.kind() == ErrorKind::NotFound => {
                Err(Error::outside("git was not found").hint("Install git 2.32 or later, and put it on PATH."))
            }
            Err(error) => Err(Error::outside(format!("could not run git: {error}"))),
        }
    }

    /// What git prints, less its last line end. `action` completes "could not …".
    pub fn run(self, action: &str, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Result<String> {
        let output = self.output(args)?;
        if !output.status.success() {
            return Err(failure(action, &output));
        }
        Ok(String::from_utf8_lossy(&output.stdout).trim_end_matches('\n').into())
    }
}

pub fn failure(action: &str, output: &Output) -> Error {
    let said = String::from_utf8_lossy(&output.stderr);
    Error::outside(format!("could not {action}: {}", text::one_line(text::tail(&said, 1000), 1000)))
}

/// Fails if git is missing, or too old to take its settings from variables.
pub fn version() -> Result<String> {
    let said = Git::as_user(Path::new(".")).brief().run("run git", ["--version"])?;
    let numbers: Vec<u32> = said.split([' ', '.']).filter_map(|word| word.parse().ok()).take(2).collect();
    if numbers >= vec![2, 32] {
        Ok(said)
    } else {
        Err(Error::outside(format!("{said} is too old")).hint("Install git 2.32 or later."))
    }
}
