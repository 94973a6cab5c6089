//! A token that may not read check runs sees Actions' jobs, the statuses, and GitHub's merge state.

use super::{ready, status};
use crate::doubles::github::{Account, State, error};
use crate::doubles::hooks::ALWAYS;
use crate::support::{PR, Project, assert_lacks, assert_mentions, cases};

const APP: Account = Account::app("builder[bot]");

/// Reviewed, with no checks yet.
fn reviewed(config: &str) -> Project {
    let project = ready(config);
    project.github.state().check_runs.clear();
    project.github.state().hides_check_runs = true;
    project
}

#[track_caller]
fn beside_a_passed_job(change: fn(&mut State), blockers: &[&str]) {
    let project = reviewed("");
    project.github.state().job(PR, "pull_request", "test", "success");
    change(&mut project.github.state());
    status(&project).assert_blockers(blockers);
}

fn app_must_pass(github: &mut State, progress: &'static str) {
    github.ruleset.checks = vec!["build".into()];
    github.check(PR, APP, "build", progress);
}

cases! { beside_a_passed_job;
    nothing_else: |_| {}, &[];
    a_failed_job: |github| github.job(PR, "push", "lint", "failure"), &["checks"];
    a_running_job: |github| github.job(PR, "push", "lint", "in_progress"), &["checks"];
    a_failed_status: |github| github.status(PR, APP, "build", "failure", ""), &["checks"];
    a_required_job: |github| github.ruleset.checks = vec!["test".into()], &[];
    a_hidden_check_that_passed: |github| _ = github.check(PR, APP, "build", "success"), &[];
    a_hidden_check_that_failed: |github| _ = github.check(PR, APP, "build", "failure"), &["checks"];
    a_hidden_check_that_runs: |github| _ = github.check(PR, APP, "build", "in_progress"), &["checks"];
    a_hidden_required_check_that_passed: |github| app_must_pass(github, "success"), &[];
    a_hidden_required_check_that_failed: |github| app_must_pass(github, "failure"), &["checks"];
    a_merge_state_that_is_not_known_yet: |github| github.pull(PR).is_computing = true, &["unknown"];
    a_restriction_that_covers_the_merge_state: |github| {
        github.check(PR, APP, "build", "failure");
        github.ruleset.restricts_updates = true;
        github.may_bypass = true;
    }, &["unknown"];
}

#[test]
fn a_clean_merge_state_alone_is_no_pass() {
    let project = reviewed("");
    app_must_pass(&mut project.github.state(), "success");
    let run = status(&project);
    run.assert_blockers(&["checks"]);
    assert_mentions(&run.stdout, &["a token that may read checks"]);
    assert_lacks(&run.stdout, &["checks.required = false"]);
}

#[test]
fn a_hidden_check_is_ci_if_both_the_config_and_the_branch_require_it() {
    let project = reviewed("checks.required = [\"build\"]");
    project.github.state().check(PR, APP, "build", "success");
    status(&project).assert_blockers(&["checks"]);
    app_must_pass(&mut project.github.state(), "success");
    status(&project).assert_blockers(&[]);
    app_must_pass(&mut project.github.state(), "failure");
    status(&project).assert_blockers(&["checks"]);
}

#[test]
fn a_token_that_may_not_read_workflow_runs_either_is_told_what_it_lacks() {
    let project = reviewed("checks.required = false");
    project.github.fail("GET actions/runs", ALWAYS, error(403, "Resource not accessible by personal access token"));
    assert_mentions(&project.prmend(&["status"]).run().exits(3).stderr, &["actions/runs", "Give the token"]);
}

#[test]
fn doctor_says_what_the_token_cannot_see() {
    assert_mentions(&reviewed("").prmend(&["doctor"]).run().stdout, &["but not apps' checks"]);
}
