//! Starts a command directly, for where there is no helper to supervise it.

use std::process::{Child, Stdio};

use super::command::Launch;
use super::os::Group;
use super::watch::Tree;
use super::{End, Refused};
use crate::Result;
use crate::error::Context;

struct Unconfined {
    child: Child,
    group: Group,
}

pub fn start(launch: &Launch) -> Result<Box<dyn Tree>> {
    let group = Group::new().could_not("make a process group")?;
    let child = launch.spawn(|process| group.admit(process.stdout(Stdio::piped()).stderr(Stdio::piped())));
    Ok(Box::new(Unconfined { child: child.could_not(format_args!("start {}", launch.program.display()))?, group }))
}

impl Tree for Unconfined {
    fn root(&mut self) -> &mut Child {
        &mut self.child
    }

    fn fell(self: Box<Self>) -> Result<(End, Refused)> {
        let Self { mut child, group } = *self;
        group.kill(&mut child);
        let status = child.kill().and_then(|()| child.wait()).could_not("stop a command")?;
        Ok((End::of(status.code(), super::os::signal_of(status)), Refused::NOTHING))
    }
}
