//! Only the project's own CI is a check that has passed.

use super::{blocks, ready, status};
use crate::doubles::github::{Account, State};
use crate::support::bots::COPILOT;
use crate::support::{CODERABBIT, PR, assert_lacks, assert_mentions, cases};

const COPILOTS_RUN: &str = "dynamic/agents/copilot-pull-request-reviewer";
const COPILOTS_OLDER_RUN: &str = "dynamic/copilot-pull-request-reviewer/copilot-pull-request-reviewer";
const DEFAULT_SCAN: &str = "dynamic/github-code-scanning/codeql";
const APP: Account = Account::app("lantern[bot]");

/// A pull request that was ready has no check but those that `change` adds.
#[track_caller]
fn alone(change: fn(&mut State), is_ci: bool) {
    let project = ready("bots.optional = [\"copilot\"]");
    project.github.state().check_runs.clear();
    change(&mut project.github.state());
    status(&project).assert_blockers(if is_ci { &[] } else { &["checks"] });
}

fn app_passes(github: &mut State) {
    github.check(PR, APP, "Lantern tests", "success");
}

cases! { alone;
    the_projects_job: |github| github.job(PR, "push", "test", "success"), true;
    copilots_job: |github| github.dynamic_job(PR, COPILOTS_RUN, "copilot-pull-request-reviewer", "success"), false;
    a_job_of_copilots_older_run: |github| github.dynamic_job(PR, COPILOTS_OLDER_RUN, "Prepare", "success"), false;
    githubs_default_scan: |github| github.dynamic_job(PR, DEFAULT_SCAN, "Analyze (python)", "success"), false;
    githubs_scan_results: |github| {
        github.check(PR, Account::app("github-advanced-security[bot]"), "CodeQL", "success");
    }, false;
    a_job_that_a_review_started: |github| github.job(PR, "pull_request_review", "mend", "success"), false;
    a_job_that_is_a_review: |github| github.job(PR, "pull_request", "model-review", "success"), false;
    a_job_that_builds_a_preview: |github| github.job(PR, "pull_request", "Build preview", "success"), true;
    a_job_beside_a_review_by_actions: |github| {
        github.job(PR, "pull_request", "test", "success");
        github.review(PR, Account::ACTIONS, "COMMENTED", "");
    }, true;
    another_check_of_a_known_bot: |github| _ = github.check(PR, CODERABBIT, "Pre-merge", "success"), false;
    an_app_that_says_nothing: app_passes, true;
    an_app_that_tells_of_its_build: |github| {
        app_passes(github);
        github.say(PR, APP, "The preview is built.");
    }, true;
    an_app_that_has_reviewed: |github| {
        app_passes(github);
        github.review(PR, APP, "APPROVED", "");
    }, false;
    a_status_of_an_app_that_has_reviewed: |github| {
        github.status(PR, APP, "Lantern tests", "success", "Done");
        github.review(PR, APP, "APPROVED", "");
    }, false;
    an_app_whose_check_is_not_named_as_ci: |github| _ = github.check(PR, APP, "Lantern", "success"), false;
    a_sign_off: |github| _ = github.check(PR, Account::app("dco[bot]"), "DCO", "success"), false;
    a_known_builder_whose_comment_says_review: |github| {
        github.status(PR, Account::app("vercel[bot]"), "Vercel", "success", "Done");
        github.say(PR, Account::app("vercel[bot]"), "| Project | Deployment | Review |");
    }, true;
    a_job_that_tests_a_service_for_reviews: |github| github.job(PR, "push", "test (reviews)", "success"), true;
    a_job_of_a_workflow_that_is_a_review: |github| {
        github.job(PR, "pull_request", "model", "success");
        github.workflow_runs.last_mut().unwrap().name = "Code Review".into();
    }, false;
}

cases! { blocks;
    a_failed_default_scan: |github| github.dynamic_job(PR, DEFAULT_SCAN, "Analyze", "failure"), &["checks"];
    a_failed_job_of_a_review: |github| github.job(PR, "pull_request_review", "mend", "failure"), &[];
    a_running_job_of_a_review_comment: |github| github.job(PR, "pull_request_review_comment", "mend", "queued"), &[];
    a_required_job_of_a_review: |github| {
        github.job(PR, "pull_request_review", "approvals", "failure");
        github.ruleset.checks = vec!["approvals".into()];
    }, &["checks"];
}

#[test]
fn naming_a_check_says_that_it_is_ci() {
    let project = ready("checks.required = [\"review-service\"]");
    project.github.state().check_runs.clear();
    project.github.state().job(PR, "push", "review-service", "success");
    status(&project).assert_blockers(&[]);
}

/// A run that Copilot's review starts is held or fails, with no jobs: apache/arrow#50486.
#[test]
fn a_run_that_is_held_after_a_review_is_only_noted() {
    for (progress, words) in [("action_required", "On review awaits approval"), ("failure", "On review failed")] {
        let project = ready("");
        project.github.state().workflow(PR, "On review", progress);
        project.github.state().workflow_runs[0].event = "pull_request_review";
        let run = status(&project);
        run.assert_blockers(&[]);
        assert_mentions(&run.json()["notes"].to_string(), &[words]);
    }
}

#[test]
fn copilots_run_tells_how_far_copilot_is() {
    let project = ready("");
    project.github.state().dynamic_job(PR, COPILOTS_RUN, "copilot-pull-request-reviewer", "in_progress");
    let run = status(&project);
    run.assert_blockers(&["review"]);
    assert_mentions(&run.stdout, &["copilot is still reviewing"]);

    project.github.state().workflow_runs.clear();
    project.github.state().dynamic_job(PR, COPILOTS_RUN, "copilot-pull-request-reviewer", "success");
    project.github.state().review(PR, COPILOT, "COMMENTED", "## Pull request overview\n\nIt adds a basket.");
    status(&project).assert_blockers(&[]);
}

#[test]
fn an_optional_copilot_whose_quota_is_spent_is_in_nobodys_way() {
    let project = ready("bots.optional = [\"copilot\"]");
    project.github.state().dynamic_job(PR, COPILOTS_RUN, "copilot-pull-request-reviewer", "failure");
    status(&project).assert_blockers(&[]);
}

#[test]
fn a_projects_job_cannot_pass_for_copilots() {
    let project = ready("");
    project.github.state().job(PR, "pull_request", "copilot-pull-request-reviewer", "in_progress");
    let run = status(&project);
    run.assert_blockers(&["checks"]);
    assert_lacks(&run.stdout, &["still reviewing"]);
}

#[test]
fn a_job_whose_workflow_is_hidden_counts_only_by_its_name() {
    use crate::doubles::hooks::ALWAYS;
    let project = ready("");
    project.github.state().check_runs.clear();
    project.github.state().dynamic_job(PR, DEFAULT_SCAN, "Analyze (python)", "success");
    let refusal = crate::doubles::github::error(403, "Resource not accessible by integration");
    project.github.fail("GET actions/runs", ALWAYS, refusal);
    let run = status(&project);
    run.assert_blockers(&["checks"]);
    assert_lacks(&run.stdout, &["required = false"]);

    project.github.state().job(PR, "push", "test", "success");
    status(&project).assert_blockers(&[]);
}
