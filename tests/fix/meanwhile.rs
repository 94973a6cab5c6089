//! What people decide during a round holds.

use crate::doubles::github::{Account, State, WRITES};
use crate::support::scene::basket;
use crate::support::{BRANCH, FILE, PR, Pause, Project, assert_mentions, cases};

fn with_one_fix() -> (Project, u64) {
    let project = Project::basket();
    let comment = project.suggest(1..=1, "value_1 = 10\n");
    (project, comment)
}

fn squash(github: &mut State) {
    github.merge(PR, "squash", None);
}

fn close(github: &mut State) {
    github.pull(PR).is_open = false;
}

cases! { nothing_is_written_once_it_is_not_open;
    merged_during_the_gates: squash, "merged during the round";
    closed_during_the_gates: close, "closed during the round";
}

fn nothing_is_written_once_it_is_not_open(end_it: fn(&mut State), cause: &str) {
    let (project, _) = with_one_fix();
    let run = Pause::in_gate(&project.machine).run(project.on_pull("fix"), || end_it(&mut project.github.state()));
    assert_mentions(&run.exits(1).stderr, &["nothing was pushed", cause]);
    assert_eq!(project.github.calls(WRITES), []);
}

cases! { a_push_that_comes_too_late_is_not_called_a_fix;
    squashed_as_the_push_starts: squash, "missed the merge";
    merged_as_the_push_starts: |github| _ = github.merge(PR, "merge", None), "missed the merge";
    closed_as_the_push_starts: close, "after the pull request was closed";
}

fn a_push_that_comes_too_late_is_not_called_a_fix(end_it: fn(&mut State), cause: &str) {
    let (project, comment) = with_one_fix();
    project.github.before("git refs for push", 1, end_it);
    let run = project.fix().exits(1);
    run.assert_outcomes(&[(comment, "open")]);
    assert_mentions(&run.stderr, &[cause]);
    assert_mentions(&project.report(), &[cause]);
    assert!(project.replies(comment).is_empty() && !project.is_resolved(comment));
}

#[test]
fn a_fix_that_came_after_the_close_is_answered_once_it_is_reopened() {
    let (project, comment) = with_one_fix();
    project.github.before("git refs for push", 1, close);
    project.fix().exits(1);
    project.github.state().pull(PR).is_open = true;
    project.fix().exits(0).assert_outcomes(&[(comment, "fixed")]);
    assert!(project.is_resolved(comment));
    assert_eq!(project.github.calls("git push").len(), 1);
}

#[test]
fn a_merge_that_deletes_the_branch_as_the_push_starts_is_named() {
    let (project, _) = with_one_fix();
    project.github.before("git refs for push", 1, |github| {
        squash(github);
        github.origin.delete_branch(BRANCH);
    });
    assert_mentions(&project.fix().exits(1).stderr, &["merged during the round"]);
    assert_eq!(project.remote.branches(), ["main"]);
}

cases! { a_merge_just_after_the_push_has_the_fix;
    merged_after_the_push: "merge";
    squashed_after_the_push: "squash";
    rebased_after_the_push: "rebase";
}

fn a_merge_just_after_the_push_has_the_fix(method: &'static str) {
    let (project, comment) = with_one_fix();
    project.github.after("git push", 1, move |github| _ = github.merge(PR, method, None));
    project.fix().exits(0).assert_outcomes(&[(comment, "fixed")]);
    assert_eq!(project.basket_at("main"), basket(&[(1, 10)]));
    assert_mentions(&project.replies(comment)[0], &["Fixed in"]);
}

cases! { a_finding_that_a_person_closes_is_not_pushed;
    dismissed_during_the_gates: dismiss, "dismissed";
    resolved_during_the_gates: |project, comment| resolve(project, comment, Account::MAINTAINER), "addressed";
}

fn dismiss(project: &Project, comment: u64) {
    let id = project.findings().field(comment, "id");
    project.prmend(&["dismiss", &id, "--reason", "Meant so"]).run().exits(0);
}

fn resolve(project: &Project, comment: u64, account: Account) {
    project.github.state().thread(comment).resolved_by = Some(account);
}

fn a_finding_that_a_person_closes_is_not_pushed(close_it: fn(&Project, u64), outcome: &str) {
    let (project, unwanted) = with_one_fix();
    let wanted = project.suggest(5..=5, "value_5 = 50\n");
    let run = Pause::in_gate(&project.machine).run(project.on_pull("fix"), || close_it(&project, unwanted)).exits(0);
    run.assert_outcomes(&[(unwanted, outcome), (wanted, "fixed")]);
    project.assert_pushed(&run, &[(FILE, basket(&[(5, 50)]))]);
    assert_eq!(project.github.calls("git push").len(), 1);
}

#[test]
fn a_stranger_who_resolves_a_thread_stops_no_fix() {
    let (project, comment) = with_one_fix();
    let meanwhile = || resolve(&project, comment, Account::STRANGER);
    let run = Pause::in_gate(&project.machine).run(project.on_pull("fix"), meanwhile).exits(0);
    project.assert_pushed(&run, &[(FILE, basket(&[(1, 10)]))]);
}
