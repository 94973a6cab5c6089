//! Runs `git` with hooks off, no prompt, and no settings but those handed to it.

use std::ffi::OsStr;
use std::io::{ErrorKind, Write};
use std::path::Path;
use std::process::{Command, Output, Stdio};

use crate::{Error, Result, text};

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
        Self { command, settings: Vec::new(), is_isolated: false, input: Vec::new() }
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

    /// Fails only if git cannot be run.
    pub fn output(mut self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Result<Output> {
        if self.is_isolated {
            self.command.env("GIT_CONFIG_COUNT", self.settings.len().to_string());
        }
        for (index, (key, value)) in self.settings.iter().enumerate() {
            self.command.env(format!("GIT_CONFIG_KEY_{index}"), key).env(format!("GIT_CONFIG_VALUE_{index}"), value);
        }
        let run = |command: &mut Command| {
            let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
            // If git stops reading, its exit status tells why.
            child.stdin.take().map(|mut stdin| stdin.write_all(&self.input));
            child.wait_with_output()
        };
        run(self.command.args(args)).map_err(|error| match error.kind() {
            ErrorKind::NotFound => {
                Error::outside("git was not found").hint("Install git 2.32 or later, and put it on PATH.")
            }
            _ => Error::outside(format!("could not run git: {error}")),
        })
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
    let said = Git::as_user(Path::new(".")).run("run git", ["--version"])?;
    let numbers: Vec<u32> = said.split([' ', '.']).filter_map(|word| word.parse().ok()).take(2).collect();
    if numbers >= vec![2, 32] {
        Ok(said)
    } else {
        Err(Error::outside(format!("{said} is too old")).hint("Install git 2.32 or later."))
    }
}
