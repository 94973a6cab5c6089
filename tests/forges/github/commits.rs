//! Who commits are by, and the rules that GitHub holds a push to.

use crate::doubles::github::{Account, Entry, State, WRITES};
use crate::doubles::http::Response;
use crate::support::scene::basket;
use crate::support::{BRANCH, FILE, Project, TOKEN, assert_mentions, cases};

/// What the double derives from the login and its own host.
const JOB: &str = "github-actions[bot] <1950+github-actions[bot]@users.noreply.127.0.0.1>";

/// With the job's token and no git identity.
fn in_ci(project: Project) -> Project {
    std::fs::remove_file(project.machine.path("home/.gitconfig")).unwrap();
    project.github.state().tokens.insert(TOKEN.into(), Account::ACTIONS);
    project
}

fn shown(project: &Project, revision: &str, format: &str) -> String {
    project.remote.git(&["log", "-1", &format!("--format={format}"), revision])
}

fn is_signed(project: &Project, revision: &str) -> bool {
    project.remote.git(&["cat-file", "commit", revision]).contains("\ngpgsig ")
}

fn by_ruleset(state: &mut State) {
    state.ruleset.signatures = true;
}

#[test]
fn with_no_identity_the_commit_is_by_the_tokens_account() {
    let project = in_ci(Project::basket());
    project.suggest(1..=1, "value_1 = 10\n");
    project.on_pull("fix").env("PRMEND_COMMIT_SIGN_OFF", "true").run().exits(0);
    let people = shown(&project, BRANCH, "%an <%ae>, %cn <%ce>, %(trailers:key=Signed-off-by,valueonly)");
    assert_eq!(people, [JOB; 3].join(", "));
}

#[test]
fn an_identity_in_the_environment_comes_first() {
    let project = in_ci(Project::basket());
    project.suggest(1..=1, "value_1 = 10\n");
    project.on_pull("fix").env("GIT_AUTHOR_NAME", "Ann").env("GIT_AUTHOR_EMAIL", "ann@example.com").run().exits(0);
    assert_eq!(shown(&project, BRANCH, "%an <%ae>"), "Ann <ann@example.com>");
}

fn an_apps_commit_is_signed_by_github(require: fn(&mut State)) {
    let project = in_ci(Project::new(&[("src/run.sh", Entry::Executable(b"one\r\ntwo\r\n"))]));
    require(&mut project.github.state());
    let examined = project.head();
    let thread = project.suggest_in("src/run.sh", 1..=1, "first\n");
    let run = project.on_pull("fix").env("PRMEND_COMMIT_SIGN_OFF", "true").run().exits(0);

    project.assert_pushed(&run, &[("src/run.sh", "first\r\ntwo\r\n")]);
    assert!(is_signed(&project, BRANCH));
    assert!(project.remote.git(&["ls-tree", BRANCH, "src/run.sh"]).starts_with("100755"));
    let facts = shown(&project, BRANCH, "%P %an <%ae>, %(trailers:key=Signed-off-by,valueonly)");
    assert_eq!(facts, format!("{examined} {JOB}, {JOB}"));
    assert_mentions(&project.replies(thread)[0], &[&project.head()]);
    project.findings().assert_outcomes(&[(thread, "fixed")]);
}

cases! { an_apps_commit_is_signed_by_github;
    under_a_ruleset: by_ruleset;
    under_classic_protection: |state| state.protection.signatures = true;
}

fn needing_signatures() -> Project {
    let project = in_ci(Project::basket());
    by_ruleset(&mut project.github.state());
    project.suggest(1..=1, "value_1 = 10\n");
    project
}

#[test]
fn a_signed_commit_of_another_tree_is_not_pushed() {
    let project = needing_signatures();
    let other = project.remote.git(&["rev-parse", "main^{tree}"]);
    project.github.tamper("POST git/trees", 1, move |_| Response::json(201, &serde_json::json!({ "sha": other })));
    assert_mentions(&project.fix().exits(3).stderr, &["nothing was pushed", "other content"]);
    assert_eq!(project.github.calls("git push"), []);
}

#[test]
fn a_commit_that_the_server_does_not_sign_is_not_pushed() {
    let project = needing_signatures();
    project.github.tamper("POST git/commits", 1, |real| {
        Response::new(201, String::from_utf8_lossy(&real.body).replace("\"verified\":true", "\"verified\":false"))
    });
    assert_mentions(&project.fix().exits(3).stderr, &["main requires signed commits"]);
    assert_eq!(project.github.calls("git push"), []);
}

#[test]
fn a_push_during_the_signing_is_kept() {
    let project = needing_signatures();
    project.github.after("POST git/commits", 1, |state| _ = state.origin.push(BRANCH, "Carry on", &[("NOTES", "x\n")]));
    project.fix().exits(0);
    assert_eq!(project.subjects(BRANCH), ["Add the basket", "Carry on", "Fix 1 review finding"]);
    assert!(is_signed(&project, BRANCH));
}

#[test]
fn a_person_who_does_not_sign_is_refused_before_any_write() {
    let project = needing_signatures();
    project.github.state().tokens.insert(TOKEN.into(), Account::MAINTAINER);
    assert_mentions(&project.fix().exits(3).stderr, &["main requires signed commits", "commit.gpgSign"]);
    assert_eq!(project.github.calls(WRITES), []);
}

#[test]
fn a_dry_run_has_nothing_signed() {
    let project = needing_signatures();
    project.on_pull("fix").args(&["--dry-run"]).run().exits(0);
    assert_eq!(project.github.calls(WRITES), []);
}

#[test]
fn a_stacked_commit_is_signed() {
    let project = needing_signatures();
    let commit = project.on_pull("fix").args(&["--deliver", "stacked"]).run().exits(0).text("commit");
    assert!(is_signed(&project, &commit));
    assert_eq!(project.basket_at(&commit), basket(&[(1, 10)]));
}

fn behind(changes: &[(&str, Entry)]) -> Project {
    let project = in_ci(Project::unattended("").with_green_ci().with_reviews(&[]));
    let mut state = project.github.state();
    state.ruleset.up_to_date = true;
    state.ruleset.checks.push("test".into());
    state.origin.push("main", "Rework", changes);
    drop(state);
    project
}

#[test]
fn a_merge_of_the_base_is_signed_and_uploads_nothing_that_the_base_has() {
    let project = behind(&[
        ("README.md", Entry::Removed),
        ("bin/till", Entry::Executable(b"open")),
        ("link", Entry::Symlink(FILE)),
    ]);
    by_ruleset(&mut project.github.state());
    project.on_pull("run").run().ends("ready", 0);
    assert!(is_signed(&project, BRANCH));
    assert_eq!(project.remote.git(&["diff", "--name-only", "main", BRANCH]), FILE);
    assert_eq!(project.remote.git(&["rev-parse", "topic^2"]), project.remote.git(&["rev-parse", "main"]));
    assert_eq!(project.github.calls("POST git/blobs"), []);
}

#[test]
fn a_push_that_needs_the_workflows_permission_says_so() {
    let project = behind(&[(".github/workflows/ci.yml", "on: push\n".into())]);
    // GitHub's words, from radius-project/docs#1271.
    let refusal = "refusing to allow a GitHub App to create or update workflow `.github/workflows/ci.yml` without `workflows` permission";
    project.machine.write_script("github/acme/shop.git/hooks/pre-receive", &format!("echo '{refusal}' >&2; exit 1"));
    assert_mentions(
        &project.on_pull("run").run().ends("error", 3).detail(),
        &["Update the branch yourself", "`workflow` scope"],
    );
}
