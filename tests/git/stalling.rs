//! Git has a deadline.

use std::fs;
use std::process::Command;

use super::with_one_fix;
use crate::support::assert_mentions;

fn is_running(process: &str) -> bool {
    let listing = Command::new("ps").args(["-o", "stat=", "-p", process]).output().unwrap();
    String::from_utf8_lossy(&listing.stdout).trim().chars().next().is_some_and(|state| state != 'Z')
}

#[test]
fn a_stalled_fetch_is_ended_with_all_that_it_started() {
    let project = with_one_fix();
    project.push(&[("NOTES.md", "More\n")]);
    // It stands in for ssh and connects to nothing. It and its child ignore a polite request to end.
    let started = project.machine.path("started");
    let script = format!("trap '' TERM\nsleep 600 &\necho $$ $! > '{}'\nwait", started.display());
    project.machine.write_script("bin/ssh", &script);
    project.clone.git(&["config", "ssh.variant", "simple"]);
    project.clone.git(&["remote", "set-url", "origin", "git@127.0.0.1:acme/shop.git"]);

    let run = project.on_pull("fix").env("PRMEND_FIX_MAX_TIME", "1s").run().exits(3);
    assert_mentions(&run.stderr, &["git fetch timed out", "fix.max_time"]);
    let started = fs::read_to_string(started).unwrap();
    assert_eq!(Vec::from_iter(started.split_whitespace().map(is_running)), [false, false]);

    project.clone_again(&[]);
    project.fix().exits(0);
}
