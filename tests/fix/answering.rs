//! Replies, resolved threads and the report, each made once.

use crate::doubles::github::{Account, WRITES, error};
use crate::support::coderabbit::summary;
use crate::support::{BRANCH, CODERABBIT, FILE, Finding, PR, Project, TOKEN, assert_mentions, cases, values};

struct Threads {
    fixed: u64,
    failed: u64,
    manual: u64,
    skipped: u64,
}

fn with_each_outcome() -> (Project, Threads) {
    let project = Project::basket();
    let threads = Threads {
        fixed: project.raise(1..=1, Finding::titled("Count from zero").suggesting("value_1 = 0\n")),
        failed: project.raise(3..=3, Finding::titled("Break the build").suggesting("BROKEN\n")),
        manual: project.raise(5..=5, Finding::titled("Think about rounding")),
        skipped: project.raise(7..=7, Finding::titled("Prefer a longer name").minor().suggesting("seven = 7\n")),
    };
    (project, threads)
}

#[track_caller]
fn assert_answered_once(project: &Project, threads: &Threads) {
    let all = [threads.fixed, threads.failed, threads.manual, threads.skipped];
    assert_eq!(all.map(|thread| project.replies(thread).len()), [1, 1, 0, 0]);
    assert_eq!(all.map(|thread| project.is_resolved(thread)), [true, false, false, false]);
    assert_mentions(&project.replies(threads.fixed)[0], &[&project.head()[..7]]);
    assert_mentions(&project.report(), &[&project.head()[..7]]);
    project.remote.assert_commit(BRANCH, &[(FILE, values(1..=9).replace("= 1", "= 0"))]);
    assert_eq!(project.remote.git(&["rev-list", "--count", "main..topic"]), "2");
}

#[test]
fn threads_are_answered_after_the_push_and_the_report_tells_all() {
    let (project, threads) = with_each_outcome();
    let run = project.fix().exits(1);
    let Threads { fixed, failed, manual, skipped } = threads;
    run.assert_outcomes(&[(fixed, "fixed"), (failed, "failed"), (manual, "manual"), (skipped, "skipped")]);
    assert_answered_once(&project, &threads);
    assert_eq!(project.github.calls(WRITES)[0].0, "git push");
    let titles = ["Count from zero", "Break the build", "Think about rounding", "Prefer a longer name"];
    assert_mentions(&project.report(), &titles);
    assert_mentions(&project.report(), &["grep"]);
}

fn a_second_run_doubles_nothing(between: fn(&Project)) {
    let (project, threads) = with_each_outcome();
    project.fix().exits(1);
    between(&project);
    assert_eq!(project.fix().exits(1).json()["commit"], serde_json::Value::Null);
    assert_answered_once(&project, &threads);
    project.findings().assert_outcomes(&[(threads.fixed, "fixed")]);
}

cases! { a_second_run_doubles_nothing;
    on_the_same_machine: |_| ();
    from_a_new_clone: |project| project.clone_again(&[]);
}

#[test]
fn a_fix_that_adds_a_line_is_not_made_again_when_its_thread_is_reopened() {
    let project = Project::new(&[(FILE, "a\nb\n")]);
    let comment = project.suggest(1..=1, "a\nextra\n");
    let first = project.fix().exits(0);
    project.github.state().thread(comment).resolved_by = None;
    project.fix();
    project.assert_pushed(&first, &[(FILE, "a\nextra\nb\n")]);
}

fn a_rerun_finishes_the_job(route: &str, takes_effect: bool) {
    let (project, threads) = with_each_outcome();
    if takes_effect {
        project.github.tamper(route, 1, |_| error(502, "Bad gateway"));
    } else {
        project.github.fail(route, 1, error(502, "Bad gateway"));
    }
    project.fix();
    project.fix().exits(1);
    assert!(project.github.calls(route).iter().any(|(_, status)| *status == 502));
    assert_answered_once(&project, &threads);
}

const REPLY: &str = "mutation addPullRequestReviewThreadReply";

cases! { a_rerun_finishes_the_job;
    a_reply_that_fails: REPLY, false;
    a_reply_whose_answer_is_lost: REPLY, true;
    resolving_that_fails: "mutation resolveReviewThread", false;
    resolving_whose_answer_is_lost: "mutation resolveReviewThread", true;
    a_report_that_fails: "POST issues/7/comments", false;
    a_report_whose_answer_is_lost: "POST issues/7/comments", true;
}

#[test]
fn the_report_is_edited_in_place_and_keeps_every_round() {
    let project = Project::basket();
    let round = |line: u32, title| {
        project.raise(line..=line, Finding::titled(title).suggesting(&format!("value_{line} = 0\n")));
        project.fix().exits(0).text("commit")
    };
    let (first, second) = (round(1, "Count from zero"), round(5, "Reset the fifth"));
    assert_mentions(&project.report(), &[&first[..7], "Count from zero", &second[..7], "Reset the fifth"]);
    assert_eq!(project.github.calls("POST issues/7/comments").len(), 1);
}

#[test]
fn an_app_knows_its_own_comments() {
    let (project, threads) = with_each_outcome();
    project.github.state().tokens.insert(TOKEN.into(), Account::ACTIONS);
    project.fix().exits(1);
    project.fix().exits(1);
    assert_eq!([threads.fixed, threads.failed].map(|thread| project.replies(thread).len()), [1, 1]);
    assert_eq!(project.github.state().pull(PR).conversation.len(), 1);
    assert_eq!(project.findings().warnings(), [""; 0]);
}

#[test]
fn with_no_finding_nothing_is_written() {
    let project = Project::basket();
    assert_eq!(project.fix().exits(0).gate_runs(), 0);
    assert_eq!(project.github.calls(WRITES), []);
}

#[test]
fn the_report_names_an_optional_bot_that_is_still_working() {
    let project = Project::new(&[(FILE, "a\n")]);
    let body = format!("Use a capital.\n\n{}", crate::support::coderabbit::fence("suggestion", "A\n"));
    project.comment(crate::support::bots::COPILOT_INLINE, FILE, 1..=1, &body);
    project.github.state().say(PR, CODERABBIT, &summary("review in progress", "> Currently processing new changes."));
    project.on_pull("fix").env("PRMEND_BOTS_OPTIONAL", "[\"coderabbit\"]").run().exits(0);
    assert_mentions(&project.report(), &["coderabbit"]);
}

#[test]
fn a_report_too_long_for_the_forge_is_shortened_with_a_note_and_its_state_survives() {
    let project = Project::new(&[(FILE, values(1..=600).as_str())]);
    let fixed = project.suggest(1..=1, "value_1 = 0\n");
    for line in 2..=600 {
        project.raise(line..=line, Finding::titled(&format!("Line {line} {}", "goes on and on, ".repeat(12))));
    }
    project.fix().exits(1);
    let report = project.report();
    assert_mentions(&report, &["more, which `prmend findings --all` lists"]);
    project.findings().assert_outcomes(&[(fixed, "fixed")]);
}

#[test]
fn a_gates_flood_of_output_still_fits_in_a_reply() {
    let project =
        Project::configured(&crate::support::gate("! grep -rq BROKEN src || { yes ééé | head -c 300000; exit 1; }"));
    let comment = project.suggest(1..=1, "BROKEN\n");
    project.fix().exits(1).assert_outcomes(&[(comment, "failed")]);
    assert_eq!(project.replies(comment).len(), 1);
}
