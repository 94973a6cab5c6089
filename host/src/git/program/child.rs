//! Waits for a git process, and kills it with all that it started when its time is up.

use std::collections::BTreeSet;
use std::io::{self, Read, Write};
use std::process::{Child, Command, ExitStatus, Output, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use super::kill;

/// How long to wait for the end of stderr once git has exited. An SSH master connection keeps it open.
const LAST_MESSAGES: Duration = Duration::from_millis(500);

/// The ids of the git processes that are running.
fn running() -> MutexGuard<'static, BTreeSet<u32>> {
    static RUNNING: Mutex<BTreeSet<u32>> = Mutex::new(BTreeSet::new());
    RUNNING.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Kills each git that is running, for a program that is about to exit. No call of git starts or returns after this.
pub fn kill_running() {
    let running = running();
    running.iter().copied().for_each(kill::with_descendants);
    // The lock stays held, so that no thread takes the kill for a failure of git.
    std::mem::forget(running);
}

/// Gives `None` if the command took longer than `limit`.
pub fn run(command: &mut Command, input: Vec<u8>, limit: Duration) -> io::Result<Option<Output>> {
    let mut child = {
        let mut running = running();
        let child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        running.insert(child.id());
        child
    };
    let output = finish(&mut child, input, limit);
    running().remove(&child.id());
    output
}

fn finish(child: &mut Child, input: Vec<u8>, limit: Duration) -> io::Result<Option<Output>> {
    let started = Instant::now();
    let time_left = || limit.saturating_sub(started.elapsed());
    if let Some(mut stdin) = child.stdin.take().filter(|_| !input.is_empty()) {
        // If git stops reading, its exit status tells why.
        thread::spawn(move || stdin.write_all(&input));
    }
    let stdout = Stream::read(child.stdout.take());
    let stderr = Stream::read(child.stderr.take());

    let (stdout, is_whole) = stdout.collect(time_left());
    let Some(status) = wait(child, time_left())?.filter(|_| is_whole) else {
        if child.try_wait()?.is_none() {
            kill::with_descendants(child.id());
            child.wait()?;
        }
        return Ok(None);
    };
    let (stderr, _) = stderr.collect(LAST_MESSAGES);
    Ok(Some(Output { status, stdout, stderr }))
}

/// A pipe that a thread of its own drains, so that git never waits for room in it.
struct Stream(Receiver<Vec<u8>>);

impl Stream {
    fn read(pipe: Option<impl Read + Send + 'static>) -> Self {
        let (sender, receiver) = mpsc::channel();
        if let Some(mut pipe) = pipe {
            thread::spawn(move || {
                let mut buffer = vec![0; 64 << 10];
                loop {
                    match pipe.read(&mut buffer) {
                        Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                        Ok(length @ 1..) if sender.send(buffer[..length].to_vec()).is_ok() => {}
                        _ => break,
                    }
                }
            });
        }
        Self(receiver)
    }

    /// What arrives within `limit`, and whether the pipe has ended.
    fn collect(self, limit: Duration) -> (Vec<u8>, bool) {
        let started = Instant::now();
        let mut bytes = Vec::new();
        while let Some(time_left) = limit.checked_sub(started.elapsed()) {
            match self.0.recv_timeout(time_left) {
                Ok(chunk) => bytes.extend(chunk),
                Err(mpsc::RecvTimeoutError::Disconnected) => return (bytes, true),
                Err(mpsc::RecvTimeoutError::Timeout) => break,
            }
        }
        (bytes, false)
    }
}

/// Git has usually closed its output by now, so the first pauses are short.
fn wait(child: &mut Child, limit: Duration) -> io::Result<Option<ExitStatus>> {
    let started = Instant::now();
    loop {
        let status = child.try_wait()?;
        if status.is_some() || started.elapsed() >= limit {
            return Ok(status);
        }
        thread::sleep((started.elapsed() / 4).clamp(Duration::from_micros(50), Duration::from_millis(25)));
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    const AMPLE: Duration = Duration::from_mins(4);

    fn shell(script: &str) -> Command {
        let mut command = Command::new("sh");
        command.args(["-c", script]);
        command
    }

    #[test]
    fn large_input_and_large_output_do_not_block_each_other() {
        let input: Vec<u8> = (0..8_000_000_u32).map(|number| (number % 251) as u8).collect();
        let output = run(&mut shell("head -c 1000000 /dev/zero >&2; cat"), input.clone(), AMPLE).unwrap().unwrap();
        assert!(output.status.success() && output.stdout == input);
        assert_eq!(output.stderr.len(), 1_000_000);
    }

    #[test]
    fn a_daemon_that_keeps_stderr_open_is_not_waited_for() {
        // The daemon lives until its folder is removed.
        let folder = tempfile::tempdir().unwrap();
        let mut command = shell(r#"echo out; echo err >&2; while [ -d "$0" ]; do sleep 1; done >/dev/null &"#);
        let output = run(command.arg(folder.path()), Vec::new(), AMPLE).unwrap().unwrap();
        assert_eq!((&output.stdout[..], &output.stderr[..]), (&b"out\n"[..], &b"err\n"[..]));
    }
}
