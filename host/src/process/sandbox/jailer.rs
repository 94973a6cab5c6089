//! The inner helper: it confines itself, then starts the command. In a private root it is process 1.

use std::io::{self, ErrorKind};
use std::os::unix::process::CommandExt;

use rustix::process::{self, DumpableBehavior, Pid, Signal, WaitOptions};
use rustix::thread::{CapabilitySet, CapabilitySets};

use super::helper::Parent;
use super::{Plan, refusals, root, rules, syscalls};
use crate::error::Context;
use crate::process::{Confinement, End, Refused};
use crate::{Error, Result};

pub fn run(plan: &Plan, parent: Parent) -> Result<(End, Refused)> {
    if plan.confinement == Confinement::PrivateRoot {
        root::enter(&plan.view, &plan.temp)?;
    }
    if plan.confinement != Confinement::Off {
        drop_privileges().could_not("drop privileges")?;
        rules::apply(plan)?;
        syscalls::restrict(plan)?;
    }
    // In a group of its own, a script's `kill 0` spares us.
    let started = plan.launch.spawn(|command| _ = command.process_group(0));
    let command = Pid::from_child(&started.map_err(|error| not_started(plan, &error))?);
    parent.on_hang_up(move || _ = process::kill_process_group(command, Signal::KILL));
    loop {
        // As process 1 we inherit orphans, and must reap those too.
        let ended =
            rustix::io::retry_on_intr(|| process::wait(WaitOptions::empty())).could_not("wait for a command")?;
        if let Some((_, status)) = ended.filter(|(pid, _)| *pid == command) {
            return Ok((End::of(status.exit_status(), status.terminating_signal()), refusals::so_far(plan)));
        }
    }
}

/// With capabilities, root could read any process's environment. Undumpable, we cannot be made to forge a report.
fn drop_privileges() -> rustix::io::Result<()> {
    let none = CapabilitySet::empty();
    rustix::thread::set_no_new_privs(true)?;
    rustix::thread::set_capabilities(None, CapabilitySets { effective: none, permitted: none, inheritable: none })?;
    process::set_dumpable_behavior(DumpableBehavior::NotDumpable)
}

fn not_started(plan: &Plan, cause: &io::Error) -> Error {
    let error = Error::outside(format!("could not start {}: {cause}", plan.launch.program.display()));
    let is_unreadable = matches!(cause.kind(), ErrorKind::NotFound | ErrorKind::PermissionDenied);
    if is_unreadable && plan.confinement != Confinement::Off {
        return error
            .hint("If it or its interpreter lies outside PATH, add that folder to PATH or to a `read` setting");
    }
    error
}
