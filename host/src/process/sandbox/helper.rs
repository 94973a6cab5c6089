//! Both ends of the line to a helper: a socket on its stdin, which carries a plan down and a report up.

use std::io::{self, BufRead, BufReader, Write};
use std::net::Shutdown;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};

use super::{Plan, jailer, supervisor};
use crate::error::Context;
use crate::process::watch::{Tree, has_exited, wait_until};
use crate::process::{End, Refused};
use crate::{Error, Result};

/// How long a supervisor gets to clean up.
const PATIENCE: Duration = Duration::from_secs(10);

/// This path still works after an upgrade has replaced the file.
const OURSELVES: &str = "/proc/self/exe";

static IS_AVAILABLE: AtomicBool = AtomicBool::new(false);

/// How the command ended, or the cause and the hint of why it never ran.
type Report = Result<(End, Refused), (String, Option<String>)>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Supervisor,
    Jailer,
}

impl Role {
    fn flag(self) -> &'static str {
        match self {
            Self::Supervisor => "--internal-supervisor",
            Self::Jailer => "--internal-jailer",
        }
    }
}

/// The first line of `main`. In a process that was started as a helper, it does that job and exits.
pub fn become_helper_if_asked() {
    IS_AVAILABLE.store(true, Ordering::Relaxed);
    let flag = std::env::args_os().nth(1).unwrap_or_default();
    if let Some(role) = [Role::Supervisor, Role::Jailer].into_iter().find(|role| flag == role.flag()) {
        std::process::exit(if serve(role).is_ok() { 0 } else { 2 });
    }
}

pub fn is_available() -> bool {
    IS_AVAILABLE.load(Ordering::Relaxed) && Path::new(OURSELVES).exists()
}

fn serve(role: Role) -> io::Result<()> {
    let line = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    let plan: Plan = serde_json::from_str(&receive(&line)?)?;
    let parent = Parent(line.try_clone()?);
    let end = match role {
        Role::Supervisor => supervisor::run(plan, parent),
        Role::Jailer => jailer::run(&plan, parent),
    };
    let report: Report = end.map_err(|error| (error.cause, error.hint));
    send(&line, &report)
}

fn send(mut line: &UnixStream, message: &impl serde::Serialize) -> io::Result<()> {
    line.write_all((serde_json::to_string(message)? + "\n").as_bytes())
}

fn receive(line: &UnixStream) -> io::Result<String> {
    let mut message = String::new();
    BufReader::new(line).read_line(&mut message).map(|_| message)
}

/// A helper's view of the process that started it.
pub struct Parent(UnixStream);

impl Parent {
    pub fn on_hang_up(self, action: impl FnOnce() + Send + 'static) {
        std::thread::spawn(move || {
            receive(&self.0).ok();
            action();
        });
    }
}

pub struct Helper {
    process: Child,
    line: UnixStream,
}

impl Helper {
    pub fn start(role: Role, plan: &Plan) -> Result<Self> {
        if !is_available() {
            return Err(Error::outside("the sandbox has no helper: /proc is missing, or this program is not prmend"));
        }
        Self::spawn(role, plan).could_not("start the sandbox's helper")
    }

    fn spawn(role: Role, plan: &Plan) -> io::Result<Self> {
        let (line, far_end) = UnixStream::pair()?;
        let output = if role == Role::Supervisor { Stdio::piped } else { Stdio::inherit };
        let process = Command::new(OURSELVES)
            .arg(role.flag())
            .env_clear()
            .stdin(OwnedFd::from(far_end))
            .stdout(output())
            .stderr(output())
            .spawn()?;
        send(&line, plan)?;
        Ok(Self { process, line })
    }

    pub fn pid(&self) -> Pid {
        Pid::from_child(&self.process)
    }

    /// Waits for the helper's report. One that gives none was killed.
    pub fn report(&self) -> Result<(End, Refused)> {
        let report = receive(&self.line).ok().and_then(|text| serde_json::from_str::<Report>(&text).ok());
        report
            .unwrap_or(Ok((End::Killed, Refused::UNKNOWN)))
            .map_err(|(cause, hint)| Error { hint, ..Error::outside(cause) })
    }
}

impl Tree for Helper {
    fn root(&mut self) -> &mut Child {
        &mut self.process
    }

    fn fell(mut self: Box<Self>) -> Result<(End, Refused)> {
        self.line.shutdown(Shutdown::Write).ok();
        // Without a private root, the command may have stopped its supervisor.
        wait_until(PATIENCE, || has_exited(&mut self.process) || kill_process(self.pid(), Signal::CONT).is_err());
        self.process.kill().and_then(|()| self.process.wait()).could_not("stop the sandbox's helper")?;
        self.report()
    }
}
