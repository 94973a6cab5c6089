//! Ready means proved, and nothing blocks without cause.

mod checks;
mod dismissing;
mod fine_grained;
mod own_ci;
mod reviews;
mod rules;
mod threads;
mod unread;

use crate::doubles::github::{Account, State};
use crate::support::coderabbit::review;
use crate::support::{CODERABBIT, FILE, PR, Project, Run, values};

fn status(project: &Project) -> Run {
    project.on_pull("status").run()
}

fn ci_passes(github: &mut State) {
    github.check(PR, Account::ACTIONS, "test", "success");
}

fn coderabbit_finishes(github: &mut State) {
    github.review(PR, CODERABBIT, "COMMENTED", &review(0, ""));
}

fn author_pushes(github: &mut State) {
    github.origin.push(crate::support::BRANCH, "Carry on", &[("NOTES.md", "More\n")]);
}

/// A pull request on which CI has passed and no bot has said a word.
fn green(config: &str) -> Project {
    let setup = crate::support::Setup { config: config.into(), ..Default::default() };
    let project = Project::set_up(setup, &[(FILE, values(1..=101).as_str())]);
    ci_passes(&mut project.github.state());
    project
}

/// A pull request that is ready to merge.
fn ready(config: &str) -> Project {
    let project = green(config);
    coderabbit_finishes(&mut project.github.state());
    project
}

/// Asserts the blockers of a pull request that was ready, after a change.
#[track_caller]
fn blocks(change: fn(&mut State), blockers: &[&str]) {
    let project = ready("");
    change(&mut project.github.state());
    status(&project).assert_blockers(blockers);
}

#[test]
fn a_ready_pull_request_names_its_head_and_status_writes_nothing() {
    let project = ready("");
    let run = status(&project);
    run.assert_blockers(&[]);
    assert_eq!(run.text("head"), project.head());
    assert_eq!(project.github.calls(crate::doubles::github::WRITES), []);
}

#[test]
fn every_blocker_is_listed_with_its_remedy() {
    let project = Project::basket();
    project.suggest(1..=1, "");
    let mut github = project.github.state();
    github.pull(PR).is_draft = true;
    github.check(PR, Account::ACTIONS, "test", "failure");
    github.review(PR, Account::MAINTAINER, "CHANGES_REQUESTED", "Not yet");
    drop(github);

    let run = status(&project);
    run.assert_blockers(&["review", "checks", "findings", "changes-requested", "draft"]);
    let shown = project.prmend(&["status"]).run().exits(1).stdout;
    for blocker in run.json()["blockers"].as_array().unwrap() {
        crate::support::assert_mentions(&shown, &["detail", "remedy"].map(|key| blocker[key].as_str().unwrap()));
    }
}
