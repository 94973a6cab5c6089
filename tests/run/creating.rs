use super::reviewed;
use crate::doubles::github::WRITES;
use crate::support::{Invocation, Project, assert_mentions};

/// The user has two commits on a branch that the forge has not seen.
pub(super) fn with_new_branch() -> Project {
    let project = reviewed(&[]);
    project.clone.git(&["switch", "--quiet", "--create", "till", "origin/main"]);
    for (content, message) in [("open\n", "Add the till\n\nIt takes coins."), ("shut\n", "Shut it")] {
        project.clone.write("till.txt", content);
        project.clone.git(&["add", "till.txt"]);
        project.clone.git(&["commit", "--quiet", "--message", message]);
    }
    project
}

pub(super) fn create(project: &Project) -> Invocation {
    project.prmend(&["run", "--create", "--json"])
}

#[test]
fn it_pushes_the_branch_and_opens_one_pull_request() {
    let project = with_new_branch();
    let before = project.clone.fingerprint();
    assert_eq!(create(&project).run().ends("ready", 0).pull()["number"], 8);
    let pull = project.github.state().pull(8).clone();
    assert_eq!([pull.title, pull.description, pull.base], ["Add the till", "It takes coins.", "main"]);
    assert_eq!(pull.head, project.clone.git(&["rev-parse", "HEAD"]));
    assert_eq!(project.clone.fingerprint(), before);

    project.clone.git(&["commit", "--quiet", "--allow-empty", "--message", "Once more"]);
    create(&project).args(&["--merge"]).run().ends("merged", 0);
    assert_eq!((project.subjects("till").len(), project.github.calls("POST pulls").len()), (3, 1));
}

#[test]
fn it_never_overwrites_the_remote() {
    let project = with_new_branch();
    project.github.state().origin.set_branch("till", "topic");
    assert_mentions(&create(&project).run().exits(2).stderr, &["git pull"]);
    project.clone.git(&["switch", "--quiet", "main"]);
    assert_mentions(&create(&project).run().exits(2).stderr, &["other than main"]);
    assert_eq!(project.github.calls(WRITES), []);
}

#[test]
fn a_branch_with_nothing_new_is_not_pushed() {
    let project = reviewed(&[]);
    project.clone.git(&["switch", "--quiet", "--create", "empty", "origin/main"]);
    assert_mentions(&create(&project).run().exits(2).stderr, &["no commit that main lacks"]);
    assert_eq!(project.github.calls(WRITES), []);
}

#[test]
fn nothing_is_pushed_for_a_run_that_the_configuration_rules_out() {
    let project = with_new_branch();
    create(&project).env("PRMEND_ENABLED", "false").run().ends("declined", 0);
    let policy = project.machine.write("policy.toml", "forbid_merge = true");
    let merge = || create(&project).args(&["--merge"]);
    assert_mentions(&merge().env("PRMEND_POLICY", &policy).run().exits(2).stderr, &["forbids merging"]);
    project.clone.write("prmend.toml", "");
    assert_mentions(&merge().run().exits(2).stderr, &["bots.required"]);
    assert_eq!(project.github.calls(WRITES), []);
}
