//! Have the checks passed on this head?

use super::{author_pushes, blocks, coderabbit_finishes, ready, status};
use crate::doubles::github::{Account, State};
use crate::support::{CODERABBIT, PR, Project, assert_mentions, cases};

const CI: Account = Account::app("builder[bot]");

fn check(github: &mut State, progress: &'static str) {
    github.check(PR, Account::ACTIONS, "lint", progress);
}

cases! { blocks;
    check_runs_and_no_commit_statuses: |github| check(github, "success"), &[];
    commit_statuses_and_no_check_runs: |github| {
        github.check_runs.clear();
        github.status(PR, CI, "build", "success", "Built");
    }, &[];
    a_skipped_check: |github| check(github, "skipped"), &[];
    a_neutral_check: |github| check(github, "neutral"), &[];
    a_queued_check: |github| check(github, "queued"), &["checks"];
    a_running_check: |github| check(github, "in_progress"), &["checks"];
    a_failed_check: |github| check(github, "failure"), &["checks"];
    a_cancelled_check: |github| check(github, "cancelled"), &["checks"];
    a_check_that_timed_out: |github| check(github, "timed_out"), &["checks"];
    a_conclusion_that_is_new_to_us: |github| check(github, "inconclusive"), &["checks"];
    a_pending_status: |github| github.status(PR, CI, "build", "pending", "Building"), &["checks"];
    a_status_in_error: |github| github.status(PR, CI, "build", "error", "No machine"), &["checks"];
    a_status_that_failed_and_then_passed: |github| {
        ["pending", "failure", "success"].into_iter().for_each(|state| github.status(PR, CI, "build", state, ""));
    }, &[];
    a_failure_on_the_second_page: |github| {
        check(github, "failure");
        (0..100).for_each(|n| _ = github.check(PR, CI, &format!("shard {n}"), "success"));
    }, &["checks"];
    a_workflow_that_awaits_approval: |github| _ = github.workflow(PR, "Release", "action_required"), &["checks"];
    a_workflow_with_no_job_yet: |github| _ = github.workflow(PR, "Release", "queued"), &["checks"];
    checks_of_an_older_commit: |github| {
        author_pushes(github);
        coderabbit_finishes(github);
    }, &["checks"];
    the_bots_own_status_and_no_ci: |github| {
        github.check_runs.clear();
        github.status(PR, CODERABBIT, "CodeRabbit", "success", "Review completed");
    }, &["checks"];
    an_absent_check_that_a_ruleset_requires: |github| github.ruleset.checks = vec!["lint".into()], &["checks"];
    an_absent_check_that_protection_requires: |github| github.protection.checks = vec!["lint".into()], &["checks"];
    a_required_check_that_passed: |github| github.ruleset.checks = vec!["test".into()], &[];
}

#[test]
fn a_check_that_the_config_requires_is_pending_until_it_appears() {
    let project = ready("checks.required = [\"lint\"]");
    let run = status(&project);
    run.assert_blockers(&["checks"]);
    assert_mentions(&run.stdout, &["lint"]);
    check(&mut project.github.state(), "success");
    status(&project).assert_blockers(&[]);
}

#[test]
fn having_no_ci_does_not_excuse_a_check_that_fails() {
    let project = ready("checks.required = false");
    check(&mut project.github.state(), "failure");
    status(&project).assert_blockers(&["checks"]);
}

#[test]
fn our_own_job_is_not_waited_for_but_its_sibling_is() {
    let project = ready("");
    let workflow = project.github.state().workflow(PR, "Mend", "in_progress");
    let start = |project: &Project, name, runner: &str| {
        project.github.state().check(PR, Account::ACTIONS, name, "in_progress").job = Some((workflow, runner.into()));
    };
    let in_job = || {
        let status =
            project.on_pull("status").env("GITHUB_ACTIONS", "true").env("GITHUB_RUN_ID", &workflow.to_string());
        status.env("GITHUB_JOB", "mend").env("RUNNER_NAME", "runner 1").run()
    };
    start(&project, "Mend the pull request", "runner 1");
    in_job().assert_blockers(&[]);

    start(&project, "Package", "runner 2");
    let run = in_job();
    run.assert_blockers(&["checks"]);
    assert_mentions(&run.stdout, &["Package"]);
    crate::support::assert_lacks(&run.stdout, &["Mend the pull request"]);
}
