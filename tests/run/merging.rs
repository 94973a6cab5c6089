use super::{merge, reviewed, run};
use crate::doubles::github::{Account, WRITES, error};
use crate::doubles::hooks::ALWAYS;
use crate::support::scene::basket;
use crate::support::{BRANCH, Finding, PR, Project, assert_lacks, assert_mentions, cases};

#[test]
fn two_rounds_lead_to_a_merge() {
    let project = reviewed(&[&[(1, 10), (5, 50)], &[(9, 90)]]);
    let before = project.clone.fingerprint();
    let ran = merge(&project).run().ends("merged", 0);
    assert_eq!(ran.pull()["rounds"][1]["commit"], project.head(), "{ran}");
    assert_eq!(project.subjects(BRANCH), ["Add the basket", "Fix 2 review findings", "Fix 1 review finding"]);
    assert_eq!(project.subjects("main"), ["Add the basket (#7)"]);
    assert_eq!(project.basket_at("main"), basket(&[(1, 10), (5, 50), (9, 90)]));
    assert!(project.threads().into_iter().all(|id| project.is_resolved(id) && project.replies(id).len() == 1));
    assert_mentions(&project.report(), &["Round 1", "Round 2"]);
    assert_eq!(project.clone.fingerprint(), before);

    let writes = project.github.calls(WRITES);
    merge(&project).run().ends("merged", 0);
    assert_eq!(project.github.calls(WRITES), writes);
}

#[test]
fn without_the_flag_it_stops_at_ready_and_sums_up_for_the_job() {
    let project = reviewed(&[&[(1, 10)]]);
    let summary = project.machine.write("summary.md", "Earlier\n");
    let ran = project.prmend(&["run"]).env("GITHUB_STEP_SUMMARY", &summary).run().exits(0);
    assert!(!project.is_merged());
    let summary = std::fs::read_to_string(summary).unwrap();
    assert_mentions(&summary, &["Earlier\n## prmend", "Make value 1 be 10", "Pull request 7: ready to merge"]);
    assert_lacks(&(summary + &ran.stdout), &["\u{1b}"]);
}

#[test]
fn merging_needs_the_bots_to_be_named() {
    let project = Project::basket().with_green_ci().with_reviews(&[]);
    assert_mentions(&merge(&project).run().exits(2).stderr, &["bots.required"]);
    assert_eq!(project.github.calls(WRITES), []);
    merge(&project).env("PRMEND_BOTS_REQUIRED", "[]").run().ends("merged", 0);
}

cases! { merges_by;
    squashing: "squash", &["Add the basket [7]"];
    a_merge_commit: "merge", &["Add the basket [7]"];
    rebasing: "rebase", &["Add the basket"];
}

fn merges_by(method: &str, subjects: &[&str]) {
    let config = format!("[merge]\nmethod = \"{method}\"\ntitle = \"{{{{ title }}}} [{{{{ number }}}}]\"");
    let project = Project::unattended(&config).with_green_ci().with_reviews(&[]);
    merge(&project).run().ends("merged", 0);
    assert_eq!(project.github.state().pull(PR).merged.as_ref().unwrap().method, method);
    assert_eq!(project.subjects("main"), subjects);
}

#[test]
fn the_bottom_of_a_stack_is_merged_and_none_above_it() {
    let project = reviewed(&[]);
    project.github.state().origin.set_branch("trunk", "main");
    project.github.state().pull(PR).stack_base = Some("trunk");
    assert_mentions(&merge(&project).run().escalates("merge").detail(), &["in a stack", "merge those first"]);
    assert_eq!(project.github.calls("PUT *"), []);

    project.github.state().pull(PR).stack_base = Some("main");
    merge(&project).run().ends("merged", 0);
    assert_eq!(project.github.state().pull(PR).merged.as_ref().unwrap().method, "squash");
}

#[test]
fn a_stacks_merge_is_pinned_to_the_head() {
    let project = reviewed(&[]);
    project.github.state().pull(PR).stack_base = Some("main");
    project.github.before("PUT pulls/7/merge-async", 1, |state| {
        state.origin.push(BRANCH, "Slip in", &[("NOTES.md", "Late\n")]);
    });
    assert_mentions(&merge(&project).run().ends("merged", 0).output(), &["Head branch was modified"]);
    assert_eq!(project.github.calls("PUT *").len(), 2);
}

#[test]
fn a_branch_that_restricts_updates_is_merged_only_by_right_and_past_no_other_rule() {
    let project = reviewed(&[]);
    let attempt = || merge(&project).env("PRMEND_WAIT_QUIET", "50ms").run();
    project.github.state().ruleset.restricts_updates = true;
    assert_mentions(&attempt().escalates("blocked").stdout, &["restricts updates to other accounts"]);

    project.github.state().may_bypass = true;
    project.github.state().ruleset.up_to_date = true;
    assert_mentions(&attempt().escalates("blocked").stdout, &["hides whether its other rules"]);
    project.github.state().ruleset.up_to_date = false;
    project.github.state().protection.up_to_date = true;
    attempt().escalates("blocked");

    project.github.state().protection.up_to_date = false;
    attempt().ends("merged", 0);
}

#[test]
fn a_token_that_may_read_neither_check_runs_nor_issues_sees_it_through() {
    let project = Project::unattended("").with_reviews(&[&[(1, 10)]]);
    project.github.state().hides_check_runs = true;
    project.github.fail("GET issues/7/reactions", ALWAYS, error(403, "Resource not accessible by integration"));
    project.github.on_each_head(|state, number| state.job(number, "pull_request", "test", "success"));
    merge(&project).run().ends("merged", 0);
    assert_eq!(project.basket_at("main"), basket(&[(1, 10)]));
    assert_eq!(project.github.calls("{*/check-runs,*/reactions}").len(), 2, "each refusal is asked for once");
}

#[test]
fn nitpicks_are_left_unless_the_threshold_takes_them() {
    for (flags, wishes) in [(&[][..], &[][..]), (&["--severity", "nitpick"], &[(2, 20)])] {
        let project = reviewed(&[]);
        project.raise(2..=2, Finding::titled("Round it.").minor().suggesting("value_2 = 20\n"));
        merge(&project).args(flags).run().ends("merged", 0);
        assert_eq!(project.basket_at("main"), basket(wishes));
    }
}

#[test]
fn a_refused_merge_is_handed_over_with_its_cause() {
    let project = reviewed(&[]);
    project.github.fail("PUT pulls/7/merge", ALWAYS, error(405, "Squash merges are not allowed"));
    assert_mentions(&merge(&project).run().escalates("merge").detail(), &["Squash merges are not allowed"]);
    assert_eq!(project.github.calls("PUT *").len(), 3);
}

#[test]
fn a_missing_approval_is_left_to_a_person_whose_label_goes_once_it_is_ready() {
    let project = reviewed(&[]);
    project.github.state().ruleset.approvals = 1;
    assert_eq!(merge(&project).run().escalates("blocked").pull()["blockers"][0]["kind"], "approvals");
    assert!(project.needs_human() && !project.is_merged());
    project.github.state().review(PR, Account::MAINTAINER, "APPROVED", "");
    merge(&project).run().ends("merged", 0);
    assert!(!project.needs_human());
}

#[test]
fn a_rule_that_is_added_during_the_run_is_heeded() {
    let project = reviewed(&[]);
    project.github.after("GET rules/branches/main", 1, |state| state.ruleset.checks.push("audit".into()));
    let ran = run(&project).env("PRMEND_WAIT_TIMEOUT", "100ms").run().escalates("timeout");
    assert_mentions(&ran.stdout, &["audit is required"]);
}

#[test]
fn a_dry_run_prints_its_patch_and_writes_nothing() {
    let project = reviewed(&[&[(1, 10)]]);
    let ran = project.prmend(&["run", "--merge", "--dry-run"]).run().exits(1);
    assert!(ran.stdout.starts_with("diff --git") && ran.stdout.contains("+value_1 = 10"), "{ran}");
    let ready = reviewed(&[]);
    merge(&ready).args(&["--dry-run"]).run().ends("dry-run", 0);
    assert_eq!([project.github.calls(WRITES), ready.github.calls(WRITES)].concat(), []);
}

#[test]
fn a_closed_or_switched_off_pull_request_is_left_alone() {
    let project = reviewed(&[&[(1, 10)]]);
    merge(&project).env("PRMEND_ENABLED", "false").run().ends("declined", 0);
    project.github.state().pull(PR).is_open = false;
    merge(&project).run().ends("closed", 1);
    assert_eq!(project.github.calls(WRITES), []);
}
