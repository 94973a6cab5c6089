//! Waits for a git process, and kills it with all that it started when its time is up.
//!
//! Git stays in our process group, because only the terminal's own group may prompt for a passphrase.
//! So its children are found through their parents, and not through a group.

use std::io::{self, Read, Write};
use std::process::{Child, Command, ExitStatus, Output, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::{Duration, Instant};

/// How long to wait for the end of stderr once git has exited. An SSH master connection keeps it open.
const LAST_MESSAGES: Duration = Duration::from_millis(500);

/// Gives `None` if the command took longer than `limit`.
pub fn run(command: &mut Command, input: Vec<u8>, limit: Duration) -> io::Result<Option<Output>> {
    let started = Instant::now();
    let time_left = || limit.saturating_sub(started.elapsed());
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    if let Some(mut stdin) = child.stdin.take().filter(|_| !input.is_empty()) {
        // If git stops reading, its exit status tells why.
        thread::spawn(move || stdin.write_all(&input));
    }
    let stdout = Stream::read(child.stdout.take());
    let stderr = Stream::read(child.stderr.take());

    let (stdout, is_whole) = stdout.collect(time_left());
    let Some(status) = wait(&mut child, time_left())?.filter(|_| is_whole) else {
        kill(&mut child)?;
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

#[cfg(unix)]
fn kill(child: &mut Child) -> io::Result<()> {
    use rustix::process::{Pid, Signal, kill_process};

    /// Time for git to remove its lock files, and for a prompt to restore the terminal.
    const CLEANING_UP: Duration = Duration::from_millis(500);

    if child.try_wait()?.is_some() {
        return Ok(());
    }
    let mut family = vec![child.id().cast_signed()];
    for signal in [Signal::TERM, Signal::KILL] {
        add_descendants(&mut family, &parents());
        for pid in family.iter().filter_map(|&id| Pid::from_raw(id)) {
            // It may have ended already.
            kill_process(pid, signal).ok();
        }
        if signal == Signal::TERM {
            thread::sleep(CLEANING_UP);
        }
    }
    child.wait().map(drop)
}

#[cfg(windows)]
fn kill(child: &mut Child) -> io::Result<()> {
    if child.try_wait()?.is_none() {
        Command::new("taskkill").args(["/T", "/F", "/PID", &child.id().to_string()]).output().ok();
        child.kill().ok();
    }
    child.wait().map(drop)
}

/// `parents` pairs each process with its parent.
#[cfg(unix)]
fn add_descendants(family: &mut Vec<i32>, parents: &[(i32, i32)]) {
    while let Some((id, _)) = parents.iter().find(|(id, parent)| family.contains(parent) && !family.contains(id)) {
        family.push(*id);
    }
}

#[cfg(target_os = "linux")]
fn parents() -> Vec<(i32, i32)> {
    let read = |entry: std::fs::DirEntry| {
        let id = entry.file_name().to_str()?.parse().ok()?;
        let status = std::fs::read(entry.path().join("status")).ok()?;
        let status = String::from_utf8_lossy(&status);
        let parent = status.lines().find_map(|line| line.strip_prefix("PPid:"))?;
        Some((id, parent.trim().parse().ok()?))
    };
    std::fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(read).collect()
}

#[cfg(all(unix, not(target_os = "linux")))]
fn parents() -> Vec<(i32, i32)> {
    let Ok(listing) = Command::new("ps").args(["-A", "-o", "pid=", "-o", "ppid="]).output() else {
        return Vec::new();
    };
    let read = |line: &str| {
        let mut numbers = line.split_whitespace();
        Some((numbers.next()?.parse().ok()?, numbers.next()?.parse().ok()?))
    };
    String::from_utf8_lossy(&listing.stdout).lines().filter_map(read).collect()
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

    #[test]
    fn descendants_are_found_in_any_order() {
        let mut family = vec![5];
        add_descendants(&mut family, &[(2, 9), (9, 5), (5, 1), (6, 1), (7, 6)]);
        assert_eq!(family, [5, 9, 2]);
    }
}
