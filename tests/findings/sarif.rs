//! Tools' reports through `--from`. The shapes are those that ruff, ESLint's SARIF formatter and Semgrep write.

use std::time::{Duration, SystemTime};

use serde_json::{Value, json};

use crate::support::scene::basket;
use crate::support::{FILE, Machine, Project, Run, assert_mentions, utf_16, values};

fn log(run: Value) -> String {
    json!({"version": "2.1.0", "runs": [run]}).to_string()
}

fn lint(results: &[Value]) -> String {
    log(json!({"tool": {"driver": {"name": "Acme Lint"}}, "results": results}))
}

/// A result that replaces the number on a line of the basket.
fn result(uri: &str, line: u32, number: &str) -> Value {
    let region = json!({"startLine": line, "endLine": line, "startColumn": 11, "endColumn": 12});
    let replacement = json!({"deletedRegion": region, "insertedContent": {"text": number}});
    json!({
        "ruleId": "L1", "level": "error", "message": {"text": "The number is too low"},
        "locations": [{"physicalLocation": {"artifactLocation": {"uri": uri}, "region": region}}],
        "fixes": [{"artifactChanges": [{"artifactLocation": {"uri": uri}, "replacements": [replacement]}]}],
    })
}

fn fix(project: &Project, report: &str) -> Run {
    project.prmend(&["fix", "--json", "--from", report]).run()
}

#[test]
fn fixes_are_applied_wherever_the_tool_saw_the_files() {
    for root in ["", "./", "file://CLONE/", "file:///home/runner/work/my%20shop/", "file:///C:/shop/"] {
        let project = Project::basket();
        let uri = root.replace("CLONE", project.clone.path.to_str().unwrap()) + FILE;
        let report =
            project.machine.write("lint.sarif", utf_16(&lint(&[result(&uri, 2, "20"), result(&uri, 3, "30")])));
        let run = fix(&project, &report).exits(0);
        assert_eq!([run.column("bot"), run.column("route")], [["acme-lint"; 2], ["suggestion"; 2]], "{root}");
        project.clone.assert_commit(&run.text("commit"), &[(FILE, basket(&[(2, 20), (3, 30)]))]);
    }
}

#[track_caller]
fn assert_not_placed(project: &Project, report: &str, why: &str) {
    let run = fix(project, report).exits(1);
    assert_eq!(run.json()["commit"], Value::Null);
    assert_mentions(&run.warnings().join("\n"), &[FILE, why]);
}

#[test]
fn no_fix_is_placed_in_a_file_that_the_tool_saw_otherwise() {
    let project = Project::basket();
    let mut quoting = result(FILE, 2, "20");
    quoting["locations"][0]["physicalLocation"]["region"]["snippet"] = json!({"text": "value_1 = 1"});
    assert_not_placed(&project, &project.machine.write("quoting.sarif", lint(&[quoting])), "quotes other code");

    let report = project.machine.write("lint.sarif", lint(&[result(FILE, 2, "20")]));
    project.clone.write(FILE, values(0..=9));
    assert_not_placed(&project, &report, "not committed");

    let in_an_hour = SystemTime::now() + Duration::from_secs(3600);
    let date = format!("@{} +0000", in_an_hour.duration_since(SystemTime::UNIX_EPOCH).unwrap().as_secs());
    let mut commit = crate::support::git::command(&project.clone.path);
    commit.args(["-c", "user.name=Test", "-c", "user.email=test@example.com", "commit", "-qam", "Add a line"]);
    assert!(commit.env("GIT_COMMITTER_DATE", date).status().unwrap().success());
    assert_not_placed(&project, &report, "a later commit changed it");
}

#[test]
fn a_report_that_names_its_commit_is_followed_to_the_head() {
    let project = Project::basket();
    let run = json!({"versionControlProvenance": [{"revisionId": project.head()}], "results": [result(FILE, 2, "20")]});
    let report = project.machine.write("lint.sarif", log(run));
    project.clone.write(FILE, values(0..=9));
    project.clone.git(&["commit", "-qam", "Add a line"]);
    let run = fix(&project, &report).exits(0);
    project.clone.assert_commit(&run.text("commit"), &[(FILE, values(0..=0) + &basket(&[(2, 20)]))]);
}

fn list(text: String) -> Run {
    Machine::new().prmend(&["findings", "--all", "--json", "--from", "-"]).stdin(text).run()
}

#[test]
fn rules_give_what_results_leave_out() {
    let rule = json!({
        "id": "R1", "helpUri": "https://example.com/R1", "defaultConfiguration": {"level": "error"},
        "messageStrings": {"main": {"text": "{0} is read from the request"}}, "properties": {"tags": ["security"]},
    });
    let place = json!([{"physicalLocation": {"artifactLocation": {"index": 0}, "region": {"startLine": 4}}}]);
    let run = list(log(json!({
        "tool": {"driver": {"name": "scan", "rules": [rule]}},
        "artifacts": [{"location": {"uri": "a%20b.py", "uriBaseId": "SRC"}}],
        "originalUriBaseIds": {"SRC": {"uri": "src/", "uriBaseId": "ROOT"}, "ROOT": {}},
        "results": [
            {"ruleIndex": 0, "message": {"id": "main", "arguments": ["name"]}, "locations": place},
            {"level": "note", "message": {"text": "Known"}, "suppressions": [{"kind": "inSource"}]},
            {"kind": "pass", "message": {"text": "Fine"}},
        ],
    })));
    assert_eq!(run.column("outcome"), ["open", "addressed"]);
    let fields = ["title", "file", "line_end", "severity", "category", "url"].map(|key| run.findings()[0][key].clone());
    let expected =
        json!(["name is read from the request", "src/a b.py", 4, "critical", "security", "https://example.com/R1"]);
    assert_eq!(json!(fields), expected);
}

#[test]
fn a_failed_run_or_another_version_is_no_clean_report() {
    let failed = log(json!({"invocations": [{"executionSuccessful": false}], "results": []}));
    assert_mentions(&list(failed).exits(3).stderr, &["failed, so findings may be missing"]);
    assert_mentions(&list(lint(&[]).replace("2.1.0", "1.0.0")).exits(2).stderr, &["SARIF 2.1.0"]);
    assert_eq!(list(lint(&[])).exits(0).findings().len(), 0);
}

#[test]
fn saved_annotations_are_findings() {
    let annotation =
        json!({"path": "a.c", "start_line": 3, "annotation_level": "notice", "message": "It may overflow"});
    let run = list(json!([annotation]).to_string()).exits(0);
    assert_eq!([run.column("title"), run.column("severity")], [["It may overflow"], ["style"]]);
}
