//! People's verdicts, and the forge's own conditions.

use super::{author_pushes, blocks, ci_passes, coderabbit_finishes, ready, status};
use crate::doubles::github::{Account, State};
use crate::support::coderabbit::review;
use crate::support::{CODERABBIT, FILE, PR, cases};

fn maintainer(github: &mut State, verdicts: &[&'static str]) {
    verdicts.iter().for_each(|verdict| _ = github.review(PR, Account::MAINTAINER, verdict, "Read it"));
}

fn base_changes(github: &mut State, path: &str) {
    github.origin.push("main", "Move on", &[(path, "other = 1\n")]);
}

fn question(github: &mut State) -> u64 {
    github.comment(PR, Account::MAINTAINER, FILE, 1..=1, "Why one?")
}

cases! { blocks;
    a_request_for_changes: |github| maintainer(github, &["CHANGES_REQUESTED"]), &["changes-requested"];
    a_request_and_then_a_comment: |github| maintainer(github, &["CHANGES_REQUESTED", "COMMENTED"]), &["changes-requested"];
    a_request_and_then_approval: |github| maintainer(github, &["CHANGES_REQUESTED", "APPROVED"]), &[];
    a_request_that_was_dismissed: |github| maintainer(github, &["DISMISSED"]), &[];
    a_request_on_an_older_commit: |github| {
        maintainer(github, &["CHANGES_REQUESTED"]);
        [author_pushes, ci_passes, coderabbit_finishes].iter().for_each(|step| step(github));
    }, &["changes-requested"];
    a_bots_request: |github| _ = github.review(PR, CODERABBIT, "CHANGES_REQUESTED", &review(0, "")), &["changes-requested"];
    a_missing_approval: |github| github.ruleset.approvals = 1, &["approvals"];
    a_given_approval: |github| {
        github.ruleset.approvals = 1;
        maintainer(github, &["APPROVED"]);
    }, &[];
    an_open_thread_that_no_rule_minds: |github| _ = question(github), &[];
    an_open_thread_under_a_ruleset: |github| {
        github.ruleset.resolved_threads = true;
        question(github);
    }, &["threads"];
    an_open_thread_under_protection: |github| {
        github.protection.resolved_threads = true;
        question(github);
    }, &["threads"];
    a_resolved_thread_under_a_ruleset: |github| {
        github.ruleset.resolved_threads = true;
        let thread = question(github);
        github.thread(thread).resolved_by = Some(Account::AUTHOR);
    }, &[];
    a_draft: |github| github.pull(PR).is_draft = true, &["draft"];
    a_base_that_moved_on: |github| base_changes(github, "src/till.py"), &[];
    a_base_that_must_be_caught_up_with: |github| {
        github.ruleset.up_to_date = true;
        base_changes(github, "src/till.py");
    }, &["behind"];
    a_conflict: |github| base_changes(github, FILE), &["conflict"];
    mergeability_that_is_being_computed: |github| github.pull(PR).is_computing = true, &["unknown"];
}

#[test]
fn a_closed_pull_request_is_not_ready() {
    let project = ready("");
    project.github.state().pull(PR).is_open = false;
    assert_eq!(status(&project).exits(1).json()["ready"], false);
}

#[test]
fn a_rule_that_we_cannot_see_still_blocks() {
    let project = ready("");
    project.github.state().ruleset.checks = vec!["lint".into()];
    let refusal = crate::doubles::github::error(403, "Upgrade to enable this feature");
    project.github.fail("GET rules/*", crate::doubles::hooks::ALWAYS, refusal);
    status(&project).assert_blockers(&["unknown"]);
}

#[test]
fn an_approval_that_a_force_push_moved_is_no_review_of_the_new_head() {
    const REVIEWER: Account = Account::app("lantern[bot]");
    let project = super::green("");
    project.machine.write_user_config("[bots]\naccounts.generic = [\"lantern[bot]\"]");
    project.github.state().review(PR, REVIEWER, "APPROVED", "");
    status(&project).assert_blockers(&[]);

    let mut github = project.github.state();
    github.origin.set_branch("rewritten", "main");
    let rewritten = github.origin.push("rewritten", "Add another basket", &[(FILE, "other = 1\n")]);
    github.force_push(PR, &rewritten);
    ci_passes(&mut github);
    drop(github);
    status(&project).assert_blockers(&["review"]);

    project.github.state().review(PR, REVIEWER, "APPROVED", "");
    status(&project).assert_blockers(&[]);
}
