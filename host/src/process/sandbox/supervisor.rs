//! The outer helper. It outlives the command and, if we are killed, us.

use std::{fs, io, thread};

use rustix::process::{self, Pid, Signal, WaitOptions};
use rustix::thread::{CapabilitySet, UnshareFlags};

use super::Plan;
use super::helper::{Helper, Parent, Role};
use super::ports::Listeners;
use super::proxy::Proxy;
use crate::error::Context;
use crate::process::{Confinement, End, Network, Refused};
use crate::{Error, Result};

pub fn run(mut plan: Plan, parent: Parent) -> Result<(End, Refused)> {
    // A session of its own keeps the user's terminal from the command, and Ctrl-C from us.
    process::setsid().could_not("leave the terminal")?;
    process::set_child_subreaper(Some(process::getpid())).could_not("adopt orphans")?;
    let closed = close_inherited_on_exec();
    if plan.confinement != Confinement::Off {
        closed.could_not("close inherited files")?;
    }
    let upstreams = std::mem::take(&mut plan.upstreams);
    let (jailer, proxy) = match plan.confinement {
        Confinement::PrivateRoot => start_in_namespaces(plan)?,
        Confinement::Landlock | Confinement::Off => start_jailer(plan)?,
    };
    if let Some(proxy) = proxy {
        proxy.serve(upstreams);
    }
    let pid = jailer.pid();
    parent.on_hang_up(move || kill_with_group(pid));
    let end = jailer.report();
    kill_descendants();
    end
}

/// A command that may download is pointed at a proxy on the calling thread's network, which is yet to be served.
fn start_jailer(mut plan: Plan) -> Result<(Helper, Option<Proxy>)> {
    let mut open_proxy = || -> io::Result<Proxy> {
        let proxy = Proxy::open()?;
        plan.launch.env.extend(proxy.variables()?);
        plan.ports.push(proxy.port()?);
        Ok(proxy)
    };
    let proxy = match plan.network {
        Network::Downloads => Some(open_proxy().could_not("open a proxy for downloads")?),
        Network::None | Network::Host => None,
    };
    Ok((Helper::start(Role::Jailer, &plan)?, proxy))
}

fn start_in_namespaces(plan: Plan) -> Result<(Helper, Option<Proxy>)> {
    enter_user_namespace().could_not("make a user namespace")?;
    // The other namespaces belong to a thread, so the rest of this process stays on the host's network.
    let isolate = || {
        let network = if plan.has_host_network() { UnshareFlags::empty() } else { UnshareFlags::NEWNET };
        unshare(UnshareFlags::NEWNS | UnshareFlags::NEWPID | UnshareFlags::NEWIPC | network)
            .could_not("make namespaces")?;
        let listeners = (!plan.has_host_network()).then(|| Listeners::open(&plan.ports)).transpose();
        let listeners = listeners.could_not("set up a private loopback")?;
        bequeath_right_to_mount().could_not("pass on the right to mount")?;
        Ok((start_jailer(plan)?, listeners))
    };
    let isolated = thread::scope(|scope| scope.spawn(isolate).join());
    let (started, listeners) = isolated.unwrap_or_else(|_| Err(Error::outside("the sandbox's helper crashed")))?;
    listeners.into_iter().for_each(Listeners::forward);
    Ok(started)
}

/// We keep our own ids inside, so that files look the same.
fn enter_user_namespace() -> io::Result<()> {
    let (user, group) = (process::geteuid().as_raw(), process::getegid().as_raw());
    unshare(UnshareFlags::NEWUSER)?;
    fs::write("/proc/self/setgroups", "deny")?;
    fs::write("/proc/self/uid_map", format!("{user} {user} 1"))?;
    fs::write("/proc/self/gid_map", format!("{group} {group} 1"))
}

/// Only an ambient capability survives the start of a program by a user who is not root.
fn bequeath_right_to_mount() -> rustix::io::Result<()> {
    let mut sets = rustix::thread::capabilities(None)?;
    sets.inheritable = CapabilitySet::SYS_ADMIN;
    rustix::thread::set_capabilities(None, sets)?;
    rustix::thread::configure_capability_in_ambient_set(CapabilitySet::SYS_ADMIN, true)
}

#[allow(unsafe_code)]
fn unshare(namespaces: UnshareFlags) -> rustix::io::Result<()> {
    // SAFETY: only `UnshareFlags::FILES` can break Rust's ownership of descriptors, and no caller passes it.
    unsafe { rustix::thread::unshare_unsafe(namespaces) }
}

/// Whoever started prmend may have left it files or sockets, which no path rule would cover.
#[allow(unsafe_code)]
fn close_inherited_on_exec() -> io::Result<()> {
    // SAFETY: it takes no pointer, and with this flag it closes nothing in this process.
    let result = unsafe { libc::syscall(libc::SYS_close_range, 3, libc::c_uint::MAX, libc::CLOSE_RANGE_CLOEXEC) };
    if result == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}

/// Orphans become our children, so killing children until none is left reaches every daemon.
fn kill_descendants() {
    while let Ok(reaped) = process::wait(WaitOptions::NOHANG) {
        if reaped.is_none() {
            children().into_iter().for_each(kill_with_group);
            process::wait(WaitOptions::empty()).ok();
        }
    }
}

fn kill_with_group(pid: Pid) {
    process::kill_process_group(pid, Signal::KILL).ok();
    process::kill_process(pid, Signal::KILL).ok();
}

fn children() -> Vec<Pid> {
    let child = |entry: fs::DirEntry| {
        let pid = Pid::from_raw(entry.file_name().to_str()?.parse().ok()?)?;
        (parent_in(&fs::read(entry.path().join("stat")).ok()?)? == std::process::id()).then_some(pid)
    };
    fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(child).collect()
}

/// Reads `PID (NAME) STATE PARENT …`, where the process chooses the name.
fn parent_in(stat: &[u8]) -> Option<u32> {
    String::from_utf8_lossy(stat).rsplit_once(") ")?.1.split(' ').nth(1)?.parse().ok()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_process_cannot_hide_its_parent_with_its_name() {
        assert_eq!(super::parent_in(b"9 (\xff) S 1 ) S 42 9 9 0"), Some(42));
    }
}
