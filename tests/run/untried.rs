//! `run` hands over only once it has tried every finding.

use super::run;
use crate::support::scene::basket;
use crate::support::{BRANCH, Finding, Project, cases};

/// Each round takes one finding, and the first two have fixes that fail. Gives the comment of the good one.
fn good_fix_behind_bad_ones(config: &str) -> (Project, u64) {
    let project = Project::unattended(&format!("[fix]\nmax_fixes = 1\n{config}")).with_green_ci().with_reviews(&[]);
    project.raise(1..=1, Finding::titled("Guard the first.").critical().suggesting("BROKEN = 1\n"));
    project.raise(4..=4, Finding::titled("Bound the fourth.").critical().suggesting("BROKEN = 4\n"));
    let good = project.suggest(8..=8, "value_8 = 80\n");
    (project, good)
}

#[test]
fn a_good_fix_behind_bad_ones_is_pushed() {
    let (project, good) = good_fix_behind_bad_ones("");
    run(&project).run().escalates("blocked");
    assert_eq!(project.basket_at(BRANCH), basket(&[(8, 80)]));
    assert!(project.is_resolved(good));
    let mut outcomes = project.findings().column("outcome");
    outcomes.sort();
    assert_eq!(outcomes, ["failed", "failed", "fixed"]);
}

cases! { a_good_fix_behind_bad_ones_is_offered;
    offered_on_a_local_branch: "local";
    offered_in_a_stacked_pull_request: "stacked";
}

fn a_good_fix_behind_bad_ones_is_offered(delivery: &str) {
    let (project, _) = good_fix_behind_bad_ones("");
    let ran = run(&project).args(&["--deliver", delivery]).run().ends("waiting", 1);
    assert_eq!(ran.pull()["rounds"].as_array().unwrap().len(), 3, "{ran}");
}

#[test]
fn a_round_that_can_end_no_finding_is_not_repeated() {
    let (project, _) = good_fix_behind_bad_ones("max_gate_runs = 1");
    let ran = run(&project).run().escalates("blocked");
    assert_eq!(ran.pull()["rounds"].as_array().unwrap().len(), 1, "{ran}");
}
