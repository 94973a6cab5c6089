//! Stop it anywhere, and run it again.

use std::time::{Duration, Instant};

use rustix::process::{Signal, kill_process_group};

use super::{creating, merge, reviewed, run, updating};
use crate::support::coderabbit::summary;
use crate::support::interrupt::Mishap::{BadGateway, Kill};
use crate::support::interrupt::{Story, survives};
use crate::support::scene::reviews_head;
use crate::support::{CODERABBIT, Finding, PR, Project, cases, gate};

const TO_A_MERGE: Story = Story {
    begin: || {
        let project = reviewed(&[&[(1, 10)]]);
        updating::falls_behind(&project);
        project.github.state().ruleset.resolved_threads = true;
        project
    },
    command: merge,
    exit: 0,
    writes: &[
        "git push",
        "mutation addPullRequestReviewThreadReply",
        "mutation resolveReviewThread",
        "POST issues/7/comments",
        "git push",
        "PUT pulls/7/merge",
    ],
};

const TO_READY: Story = Story {
    begin: || {
        let project = reviewed(&[&[(1, 10)]]);
        project.github.state().ruleset.resolved_threads = true;
        project
    },
    command: run,
    writes: TO_A_MERGE.writes.split_at(4).0,
    ..TO_A_MERGE
};

const TO_A_PERSON: Story = Story {
    begin: || {
        let project = Project::unattended("").with_green_ci();
        let notice = project.github.state().say(PR, CODERABBIT, &summary("review paused", "> ## Reviews paused"));
        project.github.on_command("@coderabbitai review", move |state, number| {
            state.edit(notice, "## Walkthrough");
            reviews_head(state, number, "COMMENTED", &[]);
            state.comment(number, CODERABBIT, crate::support::FILE, 1..=1, &Finding::titled("Rethink it.").body());
        });
        project
    },
    command: merge,
    exit: 1,
    writes: &["POST issues/7/comments", "POST issues/7/comments", "PATCH issues/comments", "POST issues/7/labels"],
};

const CREATING: Story =
    Story { begin: creating::with_new_branch, command: creating::create, exit: 0, writes: &["git push", "POST pulls"] };

cases! { survives;
    killed_on_the_way_to_a_merge: TO_A_MERGE, Kill;
    answered_502_on_the_way_to_a_merge: TO_A_MERGE, BadGateway;
    killed_before_the_threads_that_block_are_resolved: TO_READY, Kill;
    killed_on_the_way_to_a_person: TO_A_PERSON, Kill;
    answered_502_on_the_way_to_a_person: TO_A_PERSON, BadGateway;
    killed_while_creating: CREATING, Kill;
    answered_502_while_creating: CREATING, BadGateway;
}

#[test]
fn ctrl_c_during_a_gate_leaves_no_process_and_no_commit() {
    let project = Project::configured(&(gate("exec sleep 600") + "[bots]\nrequired = []")).with_green_ci();
    project.suggest(1..=1, "value_1 = 10\n");
    // Whatever prmend starts has this machine's folder in its environment.
    let folder = project.machine.path("").display().to_string();
    let processes = || {
        let listing = std::process::Command::new("ps").args(["axeww", "-o", "command"]).output().unwrap();
        Vec::from_iter(
            String::from_utf8_lossy(&listing.stdout).lines().filter(|line| line.contains(&folder)).map(String::from),
        )
    };
    let wait_until = |holds: fn(&[String]) -> bool| {
        let start = Instant::now();
        while !holds(&processes()) {
            assert!(start.elapsed() < Duration::from_mins(4), "{:#?}", processes());
            std::thread::sleep(Duration::from_millis(50));
        }
    };
    let started = run(&project).unconfined().start();
    wait_until(|all| all.iter().any(|command| command.starts_with("sleep 600")));
    kill_process_group(started.id(), Signal::INT).unwrap();
    assert_eq!(started.code(), Some(130));
    wait_until(<[String]>::is_empty);
    assert_eq!(project.github.calls(crate::doubles::github::WRITES), []);
}
