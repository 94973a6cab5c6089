//! Self-managed servers: older versions, and those behind a proxy.

use serde_json::json;

use super::{MR, scene};
use crate::doubles::gitlab::{Job, STRANGER, State, error};
use crate::doubles::hooks::ALWAYS;
use crate::doubles::http::{Response, Server};
use crate::doubles::model::{Answer, Model};
use crate::models::with_model;
use crate::support::{BRANCH, FILE, assert_mentions, cases, values};

#[test]
fn links_under_another_name_are_read_from_the_api_itself() {
    let (scene, gitlab) = scene();
    let elsewhere = Server::start(|_| Response::json(200, &json!([])));
    gitlab.state().settings.external_url = Some(elsewhere.url.clone());
    for _ in 0..100 {
        gitlab.state().say(MR, STRANGER, "Hello");
    }
    let on_second_page = scene.suggest(2..=2, "value_2 = 20\n");
    scene.on_pull("findings", &[]).exits(0).assert_outcomes(&[(on_second_page, "open")]);
    assert!(elsewhere.requests().is_empty());
}

#[test]
fn a_review_is_posted_inline_where_large_pages_of_diffs_fail() {
    let (scene, gitlab) = scene();
    gitlab.state().settings.version = Some((17, 0));
    let names: Vec<_> = (0..30).map(|number| format!("docs/{number}.md")).collect();
    let files: Vec<_> = names.iter().map(|name| (name.as_str(), "Notes\n")).collect();
    gitlab.state().origin.push(BRANCH, "Add notes", &files);
    let model = Model::start(|_| {
        Answer::json(json!({"findings": [{
            "file": FILE, "line_start": 2, "line_end": 2, "code": "value_2 = 2",
            "title": "This is too low", "explanation": "Raise it.", "severity": "critical", "category": "logic",
        }]}))
    });
    with_model(scene.prmend(&["review", "1", "--post"]), &model).run().exits(0);
    assert_eq!(Vec::from_iter(scene.pull().threads.iter().map(|thread| thread.line)), [2]);
    assert_eq!(Vec::from_iter(gitlab.calls("GET */diffs").iter().map(|(_, status)| *status)), [200, 200]);
}

fn fail_in_a_child(state: &mut State) {
    let child = Some(state.child_pipeline(MR, &[Job::new("lint", "failed")]));
    state.pipeline(MR, &[Job::new("test", "success"), Job { child, ..Job::new("web", "success") }]);
}

fn sees_a_childs_failure(version: (u8, u8), trigger_jobs: &[u16], bridges: &[u16]) {
    let (scene, gitlab) = scene();
    gitlab.state().settings.version = Some(version);
    fail_in_a_child(&mut gitlab.state());
    assert_mentions(&scene.on_pull("status", &[]).exits(1).stdout, &["web / lint failed"]);
    let statuses = |routes| Vec::from_iter(gitlab.calls(routes).into_iter().map(|(_, status)| status));
    assert_eq!(statuses("GET */trigger_jobs"), trigger_jobs);
    assert_eq!(statuses("GET */bridges"), bridges);
}

cases! { sees_a_childs_failure;
    a_new_server_is_not_asked_for_bridges: (19, 2), &[200, 200], &[];
    an_older_one_is_asked_for_trigger_jobs_once: (19, 1), &[404], &[200, 200];
}

fn hidden_trigger_jobs_are_an_error(routes: &str, refusal: Response) {
    let (scene, gitlab) = scene();
    fail_in_a_child(&mut gitlab.state());
    let status = refusal.status.to_string();
    gitlab.fail(routes, ALWAYS, refusal);
    assert_mentions(&scene.on_pull("status", &[]).exits(3).output(), &[&status]);
}

cases! { hidden_trigger_jobs_are_an_error;
    a_refusal_does_not_select_bridges: "GET */trigger_jobs", error(403, "Forbidden");
    a_server_with_neither_route_is_not_ready: "GET */{trigger_jobs,bridges}", error(404, "Not Found");
}

#[test]
fn a_server_without_a_merge_status_gets_fixes_and_is_never_ready() {
    let (scene, gitlab) = scene();
    gitlab.state().settings.version = Some((15, 5));
    scene.suggest(2..=2, "value_2 = 20\n");
    let run = scene.prmend(&["run", "1"]).env("PRMEND_CHECKS_REQUIRED", "false").run().exits(1);
    assert_mentions(&run.output(), &["older than 15.6"]);
    assert!(!run.output().contains("Waiting for mergeability"), "{run}");
    assert_eq!(scene.file_on(BRANCH), values(1..=9).replace("= 2", "= 20"));
}
