//! Which pull request is meant, on which server.

use crate::doubles::github::{Account, Layout};
use crate::support::{BRANCH, FILE, Invocation, PR, Project, Setup, assert_mentions, cases};

fn findings(project: &Project) -> Invocation {
    project.prmend(&["findings", "--json"])
}

fn url(project: &Project) -> String {
    project.github.state().pull_url(PR)
}

/// As Actions checks out: on no branch, and with the server named by its own variables.
fn in_actions(project: &Project) -> Invocation {
    project.clone.git(&["switch", "--detach"]);
    let api = project.github.state().api_url();
    (findings(project).without("PRMEND_FORGE_API_URL").env("GITHUB_ACTIONS", "true"))
        .env("GITHUB_REPOSITORY", "acme/shop")
        .env("GITHUB_API_URL", &api)
        .env("GITHUB_SERVER_URL", &project.github.server.url)
}

fn in_event(project: &Project, event: &str) -> Invocation {
    in_actions(project).env("GITHUB_EVENT_PATH", &project.machine.write("event.json", event))
}

fn finds_it(invoke: fn(&Project) -> Invocation) {
    let project = Project::basket();
    let comment = project.suggest(1..=1, "");
    let mut github = project.github.state();
    github.origin.set_branch("other", BRANCH);
    github.open_pull(8, Account::AUTHOR, "other", "main");
    drop(github);
    invoke(&project).run().exits(0).assert_outcomes(&[(comment, "open")]);
}

cases! { finds_it;
    by_number: |project| findings(project).args(&["7"]);
    by_url_with_no_clone: |project| project.machine.prmend(&["findings", "--json", &url(project)]);
    by_the_url_of_a_comment: |project| findings(project).args(&[&format!("{}/files#r1", url(project))]);
    by_the_current_branch: findings;
    by_the_branch_that_the_current_one_tracks: |project| {
        project.clone.git(&["branch", "--move", "mine"]);
        findings(project)
    };
    from_a_folder_of_the_clone: |project| findings(project).in_folder(&project.clone.path.join("src"));
    from_the_folder_that_is_named: |project| project.machine.prmend(&["-C", "../shop", "findings", "--json"]);
    by_a_jobs_ref: |project| in_actions(project).env("GITHUB_REF", "refs/pull/7/merge");
    by_a_review_event: |project| in_event(project, r#"{"pull_request": {"number": 7}}"#);
    by_a_comment_event: |project| in_event(project, r#"{"issue": {"number": 7, "pull_request": {}}}"#);
}

#[test]
fn a_branch_with_no_pull_request_is_named() {
    let project = Project::basket();
    project.clone.git(&["switch", "--create", "unopened"]);
    assert_mentions(&findings(&project).run().exits(3).stderr, &["unopened", "number"]);
}

#[test]
fn a_round_works_on_enterprise_server() {
    let project = Project::set_up(Setup { layout: Layout::Enterprise, ..Setup::default() }, &[(FILE, "a\n")]);
    let comment = project.suggest(1..=1, "A\n");
    project.assert_pushed(&project.prmend(&["fix", "--json", &url(&project)]).run().exits(0), &[(FILE, "A\n")]);
    assert!(project.is_resolved(comment));
}
