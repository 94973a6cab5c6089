//! A bot that keeps its findings in one comment, which it edits, and in its check's annotations.

use std::path::PathBuf;
use std::sync::LazyLock;

use serde_json::json;

use crate::doubles::github::{Account, Annotation, REPOSITORY, WRITES};
use crate::support::scene::basket;
use crate::support::{BRANCH, FILE, PR, Project, Run, assert_mentions, values};

static COMPONENT: LazyLock<PathBuf> = LazyLock::new(|| super::build("tests/plugins/tablebot"));
const TABLEBOT: Account = Account::app("tablebot[bot]");

fn project() -> Project {
    let project = Project::basket().with_green_ci();
    project.machine.write_user_config(&format!("plugins.tablebot.path = {:?}", COMPONENT.to_str().unwrap()));
    project
}

/// The comment for the present head. Each row is a value that is too low, and the line that it is on.
fn table(project: &Project, rows: &[(u32, u32)]) -> String {
    let row = |(value, line): &(u32, u32)| {
        format!("low-{value}|{FILE}:{line}|Value {value} is too low|value_{value} = {value}0\n")
    };
    format!("Reviewed {}\n{}", &project.head()[..7], rows.iter().map(row).collect::<String>())
}

fn post(project: &Project, rows: &[(u32, u32)]) -> u64 {
    let body = table(project, rows);
    project.github.state().say(PR, TABLEBOT, &body)
}

fn edit(project: &Project, comment: u64, rows: &[(u32, u32)]) {
    let body = table(project, rows);
    project.github.state().edit(comment, &body);
}

fn push_a_line_above(project: &Project) {
    project.push(&[(FILE, values(0..=9).as_str())]);
}

fn dismiss(project: &Project, id: &str) {
    project.prmend(&["dismiss", id, "--pr", &PR.to_string(), "--reason", "It is meant"]).run().exits(0);
}

#[test]
fn a_row_is_applied_to_the_lines_of_the_commit_that_it_names() {
    let project = project();
    let comment = post(&project, &[(2, 2)]);
    push_a_line_above(&project);
    let run = project.fix().exits(0);
    project.assert_pushed(&run, &[(FILE, values(0..=0) + &basket(&[(2, 20)]))]);
    project.findings().assert_outcomes(&[(comment, "fixed")]);

    edit(&project, comment, &[]);
    project.findings().assert_outcomes(&[(comment, "fixed")]);
    project.on_pull("status").run().assert_blockers(&[]);
}

#[test]
fn a_row_that_is_still_listed_after_its_fix_is_not_fixed() {
    let project = project();
    let comment = post(&project, &[(2, 2)]);
    project.fix().exits(0);
    edit(&project, comment, &[(2, 2)]);
    project.findings().assert_left(comment);
    project.on_pull("status").run().assert_blockers(&["findings"]);
}

#[test]
fn a_dismissal_outlives_a_push_that_moves_the_row() {
    let project = project();
    let comment = post(&project, &[(2, 2)]);
    dismiss(&project, &project.findings().field(comment, "id"));
    push_a_line_above(&project);
    edit(&project, comment, &[(5, 6), (2, 3)]);
    let run = project.findings();
    assert_eq!(run.column("title"), ["Value 5 is too low", "Value 2 is too low"]);
    assert_eq!(run.column("outcome"), ["open", "dismissed"]);
}

#[test]
fn a_row_that_its_bot_removes_ends_as_addressed() {
    let project = project();
    let comment = post(&project, &[(2, 2)]);
    let id = project.on_pull("fix").env("PRMEND_GUARD_MAX_LINES", "1").run().exits(1).field(comment, "id");
    project.push(&[(FILE, basket(&[(2, 99)]).as_str())]);
    edit(&project, comment, &[]);
    let run = project.findings();
    let fields = ["id", "title", "file", "outcome", "reason"].map(|field| run.field(comment, field));
    assert_eq!(fields, [&id, "Value 2 is too low", FILE, "addressed", "its bot no longer lists it"]);

    edit(&project, comment, &[(2, 2)]);
    project.findings().assert_left(comment);
}

/// The job that an edit of this comment starts.
fn on_edit(project: &Project, comment: u64, issue: serde_json::Value) -> Run {
    let payload = json!({ "action": "edited", "comment": { "id": comment }, "issue": issue });
    (project.prmend(&["event", "--json"]))
        .env("GITHUB_ACTIONS", "true")
        .env("GITHUB_REPOSITORY", REPOSITORY)
        .env("GITHUB_EVENT_NAME", "issue_comment")
        .env("GITHUB_EVENT_PATH", &project.machine.write("event.json", payload.to_string()))
        .run()
}

#[test]
fn an_edit_starts_a_round_only_if_the_comment_holds_a_finding() {
    let project = project();
    let pull = json!({ "number": PR, "pull_request": {} });
    let comment = post(&project, &[(2, 2)]);
    let chatter = project.github.state().say(PR, TABLEBOT, "Thanks for using Tablebot");
    let persons = project.github.state().say(PR, Account::STRANGER, "Reviewed it");
    for (comment, issue, why) in [
        (chatter, &pull, "holds no finding"),
        (persons, &pull, "not a known bot"),
        (comment, &json!({ "number": PR }), "not on a pull request"),
    ] {
        assert_mentions(&on_edit(&project, comment, issue.clone()).ends("declined", 0).detail(), &[why]);
    }
    assert_eq!(project.github.calls(WRITES), []);
    on_edit(&project, comment, pull).ends("fixed", 0);
    assert_eq!(project.basket_at(BRANCH), basket(&[(2, 20)]));
}

#[test]
fn its_red_check_blocks_though_its_review_is_clean() {
    let project = project();
    post(&project, &[]);
    project.github.state().check(PR, TABLEBOT, "Tablebot", "success");
    project.on_pull("status").run().assert_blockers(&[]);
    project.github.state().check(PR, TABLEBOT, "Tablebot", "failure");
    project.on_pull("status").run().assert_blockers(&["checks"]);
    project.on_pull("status").env("PRMEND_BOTS_IGNORE", r#"["tablebot[bot]"]"#).run().assert_blockers(&[]);
}

#[test]
fn an_annotation_is_a_finding_whose_dismissal_outlives_a_push() {
    let project = project();
    let annotate = |line| {
        let annotation = Annotation { path: FILE.into(), line, message: "The total may overflow".into() };
        project.github.state().check(PR, TABLEBOT, "Tablebot", "neutral").annotations.push(annotation);
    };
    annotate(4);
    let found = project.findings().findings().remove(0);
    let fields = ["bot", "title", "severity", "line_start", "outcome"].map(|field| found[field].clone());
    assert_eq!(json!(fields), json!(["tablebot", "The total may overflow", "critical", 4, "open"]));

    dismiss(&project, found["id"].as_str().unwrap());
    push_a_line_above(&project);
    annotate(5);
    assert_eq!(project.findings().column("outcome"), ["dismissed"]);
}
