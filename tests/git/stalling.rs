//! Git has a deadline.

use std::fs;
use std::process::Command;
use std::time::{Duration, Instant};

use rustix::process::{Signal, kill_process};

use super::with_one_fix;
use crate::support::{Project, assert_mentions};

fn is_running(process: &str) -> bool {
    let listing = Command::new("ps").args(["-o", "stat=", "-p", process]).output().unwrap();
    String::from_utf8_lossy(&listing.stdout).trim().chars().next().is_some_and(|state| state != 'Z')
}

/// Its fetch stalls in a stand-in for ssh, which connects to nothing. That and its child ignore SIGTERM.
fn stalling() -> Project {
    let project = with_one_fix();
    project.push(&[("NOTES.md", "More\n")]);
    let list = project.machine.path("stalled").display().to_string();
    let script = format!("trap '' TERM\nsleep 600 &\necho $$ $! > '{list}.new'\nmv '{list}.new' '{list}'\nwait");
    project.machine.write_script("bin/ssh", &script);
    project.clone.git(&["config", "ssh.variant", "simple"]);
    project.clone.git(&["remote", "set-url", "origin", "git@127.0.0.1:acme/shop.git"]);
    project
}

#[track_caller]
fn eventually(holds: impl Fn() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < Duration::from_mins(4));
        std::thread::sleep(Duration::from_millis(20));
    }
}

#[track_caller]
fn assert_all_end(project: &Project) {
    let stalled = fs::read_to_string(project.machine.path("stalled")).unwrap();
    eventually(|| Vec::from_iter(stalled.split_whitespace().map(is_running)) == [false, false]);
}

#[test]
fn a_stalled_fetch_is_ended_with_all_that_it_started() {
    let project = stalling();
    let run = project.on_pull("fix").env("PRMEND_FIX_MAX_TIME", "1s").run().exits(3);
    assert_mentions(&run.stderr, &["git fetch timed out", "fix.max_time"]);
    assert_all_end(&project);

    project.clone_again(&[]);
    project.fix().exits(0);
}

#[test]
fn a_signal_to_prmend_alone_ends_a_stalled_fetch() {
    let project = stalling();
    let started = project.on_pull("fix").start();
    eventually(|| project.machine.path("stalled").exists());
    kill_process(started.id(), Signal::TERM).unwrap();
    assert_eq!(started.code(), Some(130));
    assert_all_end(&project);
}
