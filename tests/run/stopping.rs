use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;

use super::{merge, reviewed};
use crate::doubles::github::{Account, WRITES};
use crate::doubles::hooks::ALWAYS;
use crate::doubles::http::Response;
use crate::support::scene::{basket, reviews_head, wished};
use crate::support::{BRANCH, CODERABBIT, FILE, Finding, PR, Project, assert_mentions, gate};

#[test]
fn a_bot_that_never_stops_complaining_is_given_two_rounds() {
    let project = Project::unattended("").with_green_ci();
    let mut lines = 1..;
    project.github.on_each_head(move |state, number| {
        reviews_head(state, number, "COMMENTED", &[(lines.next().unwrap(), 100)]);
    });
    merge(&project).run().escalates("no-progress");
    assert_eq!(project.basket_at(BRANCH), basket(&[(1, 100), (2, 100)]));
    assert!(project.needs_human() && !project.is_merged());
    assert_mentions(&project.report(), &["a person is needed", "Make value 3 be 100", "Next step"]);

    // A new process gets no new rounds, and repeats nothing.
    let writes = project.github.calls(WRITES);
    merge(&project).run().escalates("no-progress");
    assert_eq!(project.github.calls(WRITES), writes);

    project.github.state().origin.push_as("pre-commit-ci[bot]", BRANCH, "Format", &[("NOTES.md", "Tidy\n")]);
    merge(&project).run().escalates("no-progress");
    assert_eq!(project.subjects(BRANCH).len(), 4);

    project.push(&[("NOTES.md", "More\n")]);
    merge(&project).env("PRMEND_FIX_MAX_ROUNDS", "1").run().escalates("rounds");
    assert_eq!(project.subjects(BRANCH).len(), 6);
}

#[test]
fn a_finding_that_appears_a_third_time_ends_it() {
    let project = Project::unattended("").with_green_ci();
    let mut values = 10..;
    project.github.on_each_head(move |state, number| {
        let finding = Finding::titled("The first value is off.").suggesting(&wished(1, values.next().unwrap()));
        reviews_head(state, number, "COMMENTED", &[]);
        state.comment(number, CODERABBIT, FILE, 1..=1, &finding.body());
    });
    assert_mentions(&merge(&project).run().escalates("repeated").detail(), &["The first value is off"]);
    assert_eq!(project.basket_at(BRANCH), basket(&[(1, 11)]));
}

#[test]
fn a_guardrail_on_a_critical_finding_ends_it_after_the_other_fixes() {
    let project = Project::unattended("[guard]\nmax_lines = 2").with_green_ci().with_reviews(&[&[(1, 10)]]);
    project.raise(5..=5, Finding::titled("Add more.").critical().suggesting("a = 1\nb = 2\nc = 3\nd = 4\n"));
    assert_mentions(&merge(&project).run().escalates("guardrail").detail(), &["guard.max_lines"]);
    assert_eq!(project.basket_at(BRANCH), basket(&[(1, 10)]));
}

#[test]
fn a_fix_that_fails_is_reported_with_the_gates_output() {
    let config = gate("! grep -rqs BROKEN src || { echo the total is wrong; exit 1; }") + "[bots]\nrequired = []";
    let project = Project::configured(&config).with_green_ci();
    project.suggest(1..=1, "BROKEN\n");
    merge(&project).run().escalates("blocked");
    assert_mentions(&project.report(), &["Remaining (1)", "the total is wrong"]);
    assert_eq!(project.github.calls("git push"), []);
}

#[test]
fn time_runs_out_while_waiting() {
    let project = reviewed(&[]);
    project.github.state().check(PR, Account::ACTIONS, "slow", "in_progress");
    merge(&project).env("PRMEND_FIX_MAX_TIME", "100ms").run().escalates("time");
}

#[test]
fn an_error_loses_none_of_the_rounds_before_it() {
    let (project, has_pushed) = (reviewed(&[&[(1, 10)], &[(2, 20)]]), Arc::new(AtomicBool::new(false)));
    let flag = Arc::clone(&has_pushed);
    project.github.after("git push", 1, move |_| flag.store(true, SeqCst));
    let refuse_later = move |usual| if has_pushed.load(SeqCst) { Response::new(403, "") } else { usual };
    project.github.tamper("git refs for push", ALWAYS, refuse_later);
    let page = project.machine.path("report.html");
    let run = merge(&project).args(&["--report", page.to_str().unwrap()]).run().ends("error", 3);
    assert_eq!(run.pull()["rounds"][0]["commit"], project.head());
    assert_eq!(project.prmend(&["stats", "--json"]).run().json()["rounds"], 1);
    assert_mentions(&std::fs::read_to_string(page).unwrap(), &["Make value 1 be 10"]);

    let summary = project.machine.write("summary.md", "");
    assert_eq!(project.prmend(&["run", "7"]).env("GITHUB_STEP_SUMMARY", &summary).run().exits(3).stdout, "");
    assert_mentions(&std::fs::read_to_string(summary).unwrap(), &["could not push"]);
}
