//! Each fault gives one message with the next step, and the right exit code.

use crate::doubles::github::error;
use crate::doubles::hooks::ALWAYS;
use crate::doubles::http::Response;
use crate::support::{Invocation, Machine, Project, assert_mentions, cases};

#[track_caller]
fn assert_fails(invocation: Invocation, code: i32, parts: &[&str]) {
    let run = invocation.run().exits(code);
    assert_eq!(run.stderr.lines().filter(|line| line.starts_with("error")).count(), 1, "{run}");
    assert_eq!(run.stdout, "");
    assert_mentions(&run.stderr, parts);
}

fn fails(invoke: fn(&Project) -> Invocation, code: i32, parts: &[&str]) {
    assert_fails(invoke(&Project::basket()), code, parts);
}

cases! { fails;
    a_missing_token: |project| project.prmend(&["fix", "7"]).without("GH_TOKEN"), 2, &["GH_TOKEN", "gh auth login"];
    an_empty_token: |project| project.prmend(&["fix", "7"]).env("GH_TOKEN", ""), 2, &["GH_TOKEN", "gh auth login"];
    a_wrong_token: |project| project.prmend(&["fix", "7"]).env("GH_TOKEN", "made-up-too"), 3, &["GH_TOKEN", "expired"];
    an_unknown_pull_request: |project| project.prmend(&["fix", "99"]), 3, &["99", "acme/shop", "not found"];
    no_repository: |project| project.machine.prmend(&["fix", "7"]), 2, &["clone"];
    an_unknown_severity: |project| project.prmend(&["fix", "7", "--severity", "huge"]), 2, &["huge", "nitpick"];
    a_missing_config_file: |project| project.prmend(&["fix", "7", "--config", "absent.toml"]), 2, &["absent.toml"];
    a_missing_folder: |project| project.prmend(&["-C", "absent", "fix", "7"]), 2, &["absent"];
    a_missing_saved_file: |project| project.prmend(&["findings", "--from", "absent.json"]), 2, &["absent.json"];
    pushing_with_no_pull_request:
        |project| project.prmend(&["fix", "--from", "-", "--deliver", "push"]).stdin("[]"), 2, &["--from"];
}

fn the_forge_answers(route: &str, response: Response, parts: &[&str]) {
    let project = Project::basket();
    project.github.fail(route, ALWAYS, response);
    assert_fails(project.prmend(&["status", "7"]), 3, parts);
}

fn rate_limit() -> Response {
    let in_an_hour = jiff::Timestamp::now().as_second() + 3600;
    let refusal = error(403, "API rate limit exceeded").header("x-ratelimit-remaining", "0");
    refusal.header("x-ratelimit-reset", in_an_hour.to_string())
}

cases! { the_forge_answers;
    forbidden: "*", error(403, "Resource not accessible by integration"), &["not accessible", "token"];
    forbidden_for_the_feedback: "query", error(403, "Resource not accessible by integration"), &["not accessible"];
    forbidden_for_checks: "GET {commits/*/check-runs,actions/runs}", error(403, "Resource not accessible by integration"), &["checks"];
    a_spent_rate_limit: "*", rate_limit(), &["rate limit"];
    a_page_that_is_not_json: "GET commits/*/statuses", Response::new(200, "<html>Sign in</html>"), &["/statuses"];
    json_that_is_cut_short: "GET pulls/7", Response::new(200, "{\"number\": 7, \"he"), &["pulls/7"];
    a_graphql_error_with_status_200:
        "query", Response::new(200, r#"{"errors": [{"type": "FORBIDDEN", "message": "No access"}]}"#), &["No access"];
    configuration_that_cannot_be_read: "GET contents/*", error(403, "Resource not accessible by integration"), &["prmend.toml"];
}

#[test]
fn a_read_that_fails_once_is_tried_again() {
    let project = Project::basket();
    let comment = project.suggest(1..=1, "");
    project.github.fail("GET pulls/7", 1, error(502, "Bad gateway"));
    project.github.fail("query", 1, error(429, "Slow down").header("retry-after", "1"));
    project.findings().assert_outcomes(&[(comment, "open")]);
}

fn a_saved_file_is_refused(content: &str, parts: &[&str]) {
    let machine = Machine::new();
    let file = machine.write("saved.json", content);
    assert_fails(machine.prmend(&["findings", "--from", &file]), 2, &[&["saved.json"], parts].concat());
}

cases! { a_saved_file_is_refused;
    cut_short: "[\n{\"id\": 1,\n\"body\": \"Hel", &["line 3"];
    not_json: "title:\tAdd the basket\n", &["JSON"];
    empty: "", &["empty"];
    an_error_that_gh_saved: r#"{"message": "Not Found", "status": "404"}"#, &["Not Found"];
    other_json: r#"{"name": "shop", "version": "1.0.0"}"#, &["fetch"];
    nested_without_end: &"[".repeat(100_000), &[];
}
