//! `--from` takes feedback as people save it, and finds what the forge itself gives.

use serde_json::{Value, json};

use crate::doubles::github::Account;
use crate::support::coderabbit::review;
use crate::support::{CODERABBIT, FILE, Finding, Machine, PR, Project, Run, cases, values};

/// 31 threads, so two pages of them, and a finding in a review body.
fn reviewed() -> Project {
    let project = Project::new(&[(FILE, values(1..=31).as_str())]);
    let section = Finding::titled("Say what the shop sells").outside_diff("README.md", 1..=1);
    project.github.state().review(PR, CODERABBIT, "COMMENTED", &review(31, &section));
    let threads: Vec<_> = (1..=31).map(|line| project.suggest(line..=line, &format!("é_{line} = 0\n"))).collect();
    project.github.state().reply(PR, threads[0], Account::AUTHOR, "Will do");
    project
}

/// What a finding is, whichever way it was read, by id.
fn essence(run: &Run, wanted: Part) -> Vec<Value> {
    let fields = ["id", "bot", "file", "line_start", "line_end", "severity", "title", "suggestion", "outcome"];
    let mut findings = run.findings();
    findings.retain(|finding| wanted == Part::All || (finding["file"] == FILE) == (wanted == Part::Threads));
    findings.sort_by_key(|finding| finding["id"].to_string());
    findings.iter().map(|finding| fields.iter().map(|field| finding[field].clone()).collect()).collect()
}

#[derive(Clone, Copy, PartialEq)]
enum Part {
    Threads,
    Reviews,
    All,
}

fn holds(part: Part, save: fn(&Project) -> Vec<String>) {
    let (project, offline) = (reviewed(), Machine::new());
    let files: Vec<_> = (0..).zip(save(&project)).map(|(n, text)| offline.write(&format!("{n}.json"), text)).collect();
    let findings = offline.prmend(&["findings", "--all", "--json", "--from"]);
    let run = findings.args(&Vec::from_iter(files.iter().map(String::as_str))).run().exits(0);
    assert_eq!(essence(&run, Part::All), essence(&project.findings(), part));
    assert_ne!(run.findings().len(), 0);
}

fn pages(project: &Project, list: &str) -> Vec<String> {
    project.github.pages(list).iter().map(Value::to_string).collect()
}

fn fetched(project: &Project) -> String {
    project.prmend(&["fetch", "7"]).run().exits(0).stdout
}

fn query(project: &Project, selection: &str) -> Value {
    let pull = format!("pullRequest(number: {PR}) {{ {selection} }}");
    project.github.graphql(&format!("{{ repository(owner: \"acme\", name: \"shop\") {{ {pull} }} }}"))
}

fn review_threads(project: &Project) -> Value {
    let comments = "comments(first: 10) { nodes { databaseId body author { login } diffHunk originalCommit { oid } } }";
    query(project, &format!("reviewThreads(first: 100) {{ nodes {{ id isResolved path line startLine {comments} }} }}"))
}

const INLINE: &str = "pulls/7/comments";

cases! { holds;
    gh_api_paginate: Part::Threads, |project| vec![pages(project, INLINE).concat()];
    gh_api_slurp: Part::Threads, |project| vec![format!("[{}]", pages(project, INLINE).join(","))];
    gh_api_page_by_page: Part::Threads, |project| pages(project, INLINE);
    gh_api_of_reviews: Part::Reviews, |project| pages(project, "pulls/7/reviews");
    a_graphql_reply: Part::Threads, |project| vec![review_threads(project).to_string()];
    prmend_fetch: Part::All, |project| vec![fetched(project)];
    several_lists: Part::All, |project| [pages(project, "pulls/7/reviews"), pages(project, INLINE), vec!["[]".into()]].concat();
    files_that_overlap: Part::All, |project| {
        vec![fetched(project), pages(project, INLINE).concat(), review_threads(project).to_string()]
    };
    a_file_saved_on_windows: Part::All, |project| vec![format!("\u{feff}\r\n{}\r\n", fetched(project).replace('\n', "\r\n"))];
}

#[test]
fn gh_pr_view_gives_apps_by_their_bare_names() {
    let (project, offline) = (reviewed(), Machine::new());
    let reply =
        query(&project, "reviews(first: 100) { nodes { id author { login } body state submittedAt commit { oid } } }");
    let view = json!({ "comments": [], "reviews": reply["data"]["repository"]["pullRequest"]["reviews"]["nodes"] });
    let run =
        offline.prmend(&["findings", "--json", "--from", &offline.write("view.json", view.to_string())]).run().exits(0);
    assert_eq!([run.column("bot"), run.column("title")], [["coderabbit"], ["Say what the shop sells"]]);
}

#[test]
fn a_dash_reads_stdin() {
    let project = reviewed();
    let run = Machine::new().prmend(&["findings", "--all", "--json", "--from", "-"]).stdin(fetched(&project)).run();
    assert_eq!(essence(&run.exits(0), Part::All), essence(&project.findings(), Part::All));
}

#[test]
fn a_threads_state_is_kept_by_the_files_that_have_it() {
    let project = Project::basket();
    let comment = project.suggest(1..=1, "");
    project.github.state().thread(comment).resolved_by = Some(Account::AUTHOR);
    for saved in [fetched(&project), review_threads(&project).to_string()] {
        let findings =
            project.machine.prmend(&["findings", "--all", "--json", "--from", &project.save_comments(), "-"]);
        findings.stdin(saved).run().exits(0).assert_outcomes(&[(comment, "addressed")]);
    }
}

#[test]
fn thread_state_with_no_comments_beside_it_is_warned_of() {
    let thread = json!({"isResolved": false, "path": FILE, "comments": {"nodes": [{"databaseId": 1}]}});
    let offline = Machine::new();
    let file = offline.write("threads.json", json!({"reviewThreads": {"nodes": [thread]}}).to_string());
    let run = offline.prmend(&["findings", "--json", "--from", &file]).run().exits(0);
    crate::support::assert_mentions(&run.warnings().concat(), &["1 thread", "`body`"]);
}

#[test]
fn a_reply_whose_last_page_is_missing_is_warned_of() {
    let (project, offline) = (reviewed(), Machine::new());
    let page = |name: &str, goes_on: bool| {
        let mut reply = review_threads(&project);
        reply["data"]["repository"]["pullRequest"]["reviewThreads"]["pageInfo"] = json!({"hasNextPage": goes_on});
        offline.write(name, reply.to_string())
    };
    let warnings = |files: &[&str]| offline.prmend(&["findings", "--json", "--from"]).args(files).run().warnings();
    let (first, last) = (page("first.json", true), page("last.json", false));
    crate::support::assert_mentions(&warnings(&[&first]).concat(), &["more pages", "prmend fetch"]);
    assert_eq!(warnings(&[&last, &first]), [""; 0]);
}
