//! What to run, and what came of it.

use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone)]
pub struct Command {
    /// With a `/` it is relative to `dir`, else found on PATH.
    pub program: String,
    pub args: Vec<String>,
    /// Writable.
    pub checkout: PathBuf,
    /// The folder to run in, relative to `checkout`.
    pub dir: PathBuf,
    /// The private HOME: writable, kept between runs, and created if missing.
    pub home: PathBuf,
    /// Set as given, over everything else.
    pub env: Vec<(String, String)>,
    pub stdin: Option<Vec<u8>>,
    pub timeout: Duration,
    pub grants: Grants,
    /// The plugin that asked for it, for the audit log.
    pub actor: Option<crate::audit::Actor>,
}

impl Command {
    pub fn new(
        program: impl Into<String>,
        args: impl IntoIterator<Item = impl Into<String>>,
        checkout: impl Into<PathBuf>,
        home: impl Into<PathBuf>,
        timeout: Duration,
    ) -> Self {
        Self {
            program: program.into(),
            args: args.into_iter().map(Into::into).collect(),
            checkout: checkout.into(),
            dir: PathBuf::new(),
            home: home.into(),
            env: Vec::new(),
            stdin: None,
            timeout,
            grants: Grants::default(),
            actor: None,
        }
    }
}

/// What a command may reach beyond its checkout, its HOME and the toolchains.
#[derive(Debug, Clone, Default)]
pub struct Grants {
    pub network: Network,
    /// Variables passed through from ours. Those that might be secrets are treated as such.
    pub env: Vec<String>,
    /// Absolute, or under `~/`: the user's real home. Those also appear at the same place in the private HOME.
    pub read: Vec<PathBuf>,
    /// TCP ports on the host's loopback.
    pub ports: Vec<u16>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Network {
    #[default]
    None,
    /// Other machines only, through a proxy of ours. The command gets none of the user's proxy variables.
    Downloads,
    /// All that the user can reach, loopback included.
    Host,
}

/// The kinds of connection that confinement may have refused a command. `false` means that it surely refused none.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Refused {
    /// To another machine, or to a resolver.
    pub remote: bool,
    /// To a port on loopback.
    pub local: bool,
}

impl Refused {
    pub(super) const NOTHING: Self = Self { remote: false, local: false };
    #[cfg(any(target_os = "linux", test))]
    pub(super) const UNKNOWN: Self = Self { remote: true, local: true };
}

/// Both streams are redacted, and lose their middle if they are very long.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Output {
    pub end: End,
    pub stdout: String,
    pub stderr: String,
    pub refused: Refused,
}

impl Output {
    pub fn succeeded(&self) -> bool {
        self.end == End::Exited(0)
    }

    pub fn is_cut(&self) -> bool {
        [&self.stdout, &self.stderr].iter().any(|stream| stream.contains(super::capture::CUT))
    }

    /// Stdout, then stderr on a line of its own.
    pub fn text(&self) -> String {
        let on_new_line = self.stdout.is_empty() || self.stdout.ends_with('\n') || self.stderr.is_empty();
        [self.stdout.as_str(), self.stderr.as_str()].join(if on_new_line { "" } else { "\n" })
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum End {
    Exited(i32),
    /// A signal that a program brings on itself, such as SIGSEGV.
    Crashed,
    /// A signal that comes from outside, as when memory runs out.
    Killed,
    TimedOut,
}

impl End {
    pub(super) fn of(code: Option<i32>, signal: Option<i32>) -> Self {
        /// SIGHUP, SIGINT, SIGKILL and SIGTERM, which have these numbers on every Unix.
        const FROM_OUTSIDE: [i32; 4] = [1, 2, 9, 15];
        match (code, signal) {
            (Some(code), _) => Self::Exited(code),
            (None, Some(signal)) if FROM_OUTSIDE.contains(&signal) => Self::Killed,
            (None, _) => Self::Crashed,
        }
    }
}

/// A command with every decision made: all that starting it takes.
#[derive(Serialize, Deserialize)]
pub(super) struct Launch {
    pub program: PathBuf,
    pub args: Vec<String>,
    pub dir: PathBuf,
    pub env: super::variables::Variables,
    pub stdin: Vec<u8>,
}

impl Launch {
    /// Starts the program, once `adjust` has had its say, and feeds it its input.
    pub fn spawn(&self, adjust: impl FnOnce(&mut std::process::Command)) -> std::io::Result<std::process::Child> {
        let mut process = std::process::Command::new(&self.program);
        process.args(&self.args).current_dir(&self.dir).env_clear().envs(&self.env);
        adjust(process.stdin(std::process::Stdio::piped()));
        let mut child = process.spawn()?;
        if let Some(mut pipe) = child.stdin.take() {
            let input = self.stdin.clone();
            // A program is free to exit without reading it.
            std::thread::spawn(move || std::io::Write::write_all(&mut pipe, &input).ok());
        }
        Ok(child)
    }
}
