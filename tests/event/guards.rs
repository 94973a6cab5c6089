use super::{job, review};
use crate::doubles::github::{Account, Annotation, State, WRITES};
use crate::support::{FILE, PR, Project, assert_mentions, cases};

cases! { declines;
    a_closed_pull_request: |state| state.pull(PR).is_open = false, "not open";
    a_merged_pull_request: |state| _ = state.merge(PR, "squash", None), "not open";
    a_draft: |state| state.pull(PR).is_draft = true, "draft";
    a_fork: |state| state.pull(PR).is_fork = true, "fork";
    a_label_that_a_person_set: |state| state.pull(PR).labels.push("needs-human".into()), "labelled needs-human";
    a_persons_review: |state| state.pull(PR).reviews[0].comment.author = Account::MAINTAINER, "not a known bot";
    a_user_named_as_a_bot: |state| state.pull(PR).reviews[0].comment.author = Account::user("coderabbitai-bot"), "not a known bot";
    a_review_that_is_gone: |state| state.pull(PR).reviews.clear(), "no such review";
    a_review_that_leaves_nothing: leaves_nothing, "no finding remains";
    a_failed_check_that_is_none_of_the_reviews_business: |state| {
        leaves_nothing(state);
        let annotation = Annotation { path: FILE.into(), line: 1, message: "Wrong".into() };
        state.check(PR, Account::ACTIONS, "test", "failure").annotations.push(annotation);
    }, "no finding remains";
}

fn leaves_nothing(state: &mut State) {
    state.pull(PR).threads.clear();
    state.pull(PR).reviews[0].comment.body = crate::support::coderabbit::review(0, "");
}

fn declines(change: fn(&mut State), why: &str) {
    let project = Project::unattended("");
    let review = review(&project, &[(1, 10)]);
    change(&mut project.github.state());
    assert_mentions(&job(&project, review).run().ends("declined", 0).detail(), &[why]);
    assert_eq!(project.github.calls(WRITES), []);
}

#[test]
fn settings_can_narrow_it_or_switch_it_off() {
    let project = Project::unattended("[event]\nchanges_requested_only = true");
    let review = review(&project, &[(1, 10)]);
    assert_mentions(&job(&project, review).run().ends("declined", 0).detail(), &["does not request changes"]);
    project.github.state().pull(PR).reviews[0].verdict = "CHANGES_REQUESTED";
    let off = job(&project, review).env("PRMEND_ENABLED", "false").run().ends("declined", 0);
    assert_mentions(&off.detail(), &["enabled = false"]);
    job(&project, review).run().ends("fixed", 0);
}

#[test]
fn another_event_is_declined_with_no_request() {
    let project = Project::unattended("");
    let pushed = job(&project, 1).env("GITHUB_EVENT_NAME", "push").run().ends("declined", 0);
    assert_mentions(&pushed.detail(), &["the event is push"]);
    let edit = project.machine.write("edit.json", r#"{"action": "edited", "review": {"id": 1}}"#);
    assert_mentions(&job(&project, 1).env("GITHUB_EVENT_PATH", &edit).run().ends("declined", 0).detail(), &["edited"]);
    assert_eq!(project.github.calls("*"), []);
}

#[test]
fn a_missing_or_broken_event_is_a_usage_error() {
    let project = Project::unattended("");
    let broken = project.machine.write("broken.json", "{");
    assert_mentions(&job(&project, 1).without("GITHUB_EVENT_PATH").run().exits(2).stderr, &["no CI event"]);
    assert_mentions(&job(&project, 1).env("GITHUB_EVENT_PATH", &broken).run().exits(2).stderr, &["broken.json"]);
}
