//! Waits for a started command, and sees that nothing of it is left.

use std::process::Child;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{PoisonError, RwLock};
use std::time::{Duration, Instant};

use super::capture::Capture;
use super::{End, Output, Refused};
use crate::secrets::Secrets;
use crate::{Error, Result};

/// How long output may still arrive once everything was killed.
const LAST_OUTPUT: Duration = Duration::from_secs(2);

static INTERRUPTED: AtomicBool = AtomicBool::new(false);

/// Each running command holds a read lock, so the write lock means that none is left.
static RUNNING: RwLock<()> = RwLock::new(());

/// A started command and all that it starts.
pub trait Tree {
    /// Exits when the command does, and carries its output.
    fn root(&mut self) -> &mut Child;

    /// Kills whatever still runs, and says how the command ended.
    fn fell(self: Box<Self>) -> Result<(End, Refused)>;
}

/// Kills every running command with its descendants, and refuses new ones. For the Ctrl-C handler.
pub fn kill_children() {
    INTERRUPTED.store(true, Ordering::SeqCst);
    drop(RUNNING.write());
}

pub fn watch(start: impl FnOnce() -> Result<Box<dyn Tree>>, timeout: Duration, secrets: &Secrets) -> Result<Output> {
    let _running = RUNNING.read().unwrap_or_else(PoisonError::into_inner);
    refuse_if_interrupted()?;
    let mut tree = start()?;
    let root = tree.root();
    let (stdout, stderr) = (Capture::start(root.stdout.take()), Capture::start(root.stderr.take()));
    let in_time = wait_until(timeout, || has_exited(root) || INTERRUPTED.load(Ordering::SeqCst));
    let (end, refused) = tree.fell()?;
    // An interrupted gate has not failed, so nobody may blame a fix for it.
    refuse_if_interrupted()?;
    let deadline = Instant::now() + LAST_OUTPUT;
    Ok(Output {
        end: if in_time { end } else { End::TimedOut },
        stdout: stdout.finish(deadline, secrets),
        stderr: stderr.finish(deadline, secrets),
        refused,
    })
}

fn refuse_if_interrupted() -> Result<()> {
    if INTERRUPTED.load(Ordering::SeqCst) { Err(Error::outside("interrupted")) } else { Ok(()) }
}

pub fn has_exited(child: &mut Child) -> bool {
    !matches!(child.try_wait(), Ok(None))
}

/// Whether `is_done` came true in time. It is asked often at first, so a short command costs little extra.
pub fn wait_until(timeout: Duration, mut is_done: impl FnMut() -> bool) -> bool {
    let start = Instant::now();
    while !is_done() {
        if start.elapsed() >= timeout {
            return false;
        }
        std::thread::sleep((start.elapsed() / 16).clamp(Duration::from_millis(1), Duration::from_millis(25)));
    }
    true
}
