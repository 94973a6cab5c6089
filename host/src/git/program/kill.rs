//! Kills a process with all that it started.
//!
//! Git stays in our process group, because only the terminal's own group may prompt for a passphrase.
//! So its children are found through their parents, and not through a group.

#[cfg(not(target_os = "linux"))]
use std::process::Command;

#[cfg(unix)]
pub fn with_descendants(process: u32) {
    use rustix::process::{Pid, Signal, kill_process};

    /// Time for git to remove its lock files, and for a prompt to restore the terminal.
    const CLEANING_UP: std::time::Duration = std::time::Duration::from_millis(500);

    let mut family = vec![process.cast_signed()];
    let mut send = |signal| {
        add_descendants(&mut family, &parents());
        for pid in family.iter().filter_map(|&id| Pid::from_raw(id)) {
            // It may have ended already.
            kill_process(pid, signal).ok();
        }
    };
    send(Signal::TERM);
    std::thread::sleep(CLEANING_UP);
    send(Signal::KILL);
}

#[cfg(windows)]
pub fn with_descendants(process: u32) {
    Command::new("taskkill").args(["/T", "/F", "/PID", &process.to_string()]).output().ok();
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

    #[test]
    fn descendants_are_found_in_any_order() {
        let mut family = vec![5];
        add_descendants(&mut family, &[(2, 9), (9, 5), (5, 1), (6, 1), (7, 6)]);
        assert_eq!(family, [5, 9, 2]);
    }
}
