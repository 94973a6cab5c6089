//! Tokens, and which project and settings are meant.

use super::{MR, scene};
use crate::doubles::gitlab::{FORK_ID, PROJECT, STRANGER};
use crate::support::{BRANCH, assert_mentions, gate, values};

const JOB_TOKEN: &str = "made-up-token-0f-the-job";

#[test]
fn a_job_token_alone_is_explained_and_never_sent() {
    let (mut scene, gitlab) = scene();
    scene.machine.set("CI_JOB_TOKEN", JOB_TOKEN);
    let findings = || scene.prmend(&["findings", "1"]);
    for run in [findings().without("GITLAB_TOKEN"), findings().env("GITLAB_TOKEN", JOB_TOKEN)] {
        assert_mentions(&run.run().exits(2).stderr, &["CI_JOB_TOKEN is not enough", "GITLAB_TOKEN", "api scope"]);
    }
    assert_eq!(gitlab.calls("*"), []);
}

#[test]
fn a_forks_job_pushes_with_the_access_token_and_not_its_remotes() {
    let (mut scene, gitlab) = scene();
    let remote = gitlab.state().clone_url().replace("://", &format!("://gitlab-ci-token:{JOB_TOKEN}@"));
    scene.clone.git(&["remote", "set-url", "origin", &remote]);
    for (name, value) in scene.forge.job_variables(MR) {
        scene.machine.set(name, &value);
    }
    scene.machine.set("CI_PROJECT_PATH", "stranger/shop");
    scene.machine.set("CI_MERGE_REQUEST_PROJECT_PATH", PROJECT);
    let (git, seen) = (which::which("git").unwrap(), scene.machine.path("arguments"));
    scene.machine.write_script("bin/git", &format!("echo \"$@\" >> {seen:?}\nexec {git:?} \"$@\""));
    scene.suggest(2..=2, "value_2 = 20\n");

    scene.prmend(&["fix"]).run().exits(0);
    assert_eq!(scene.file_on(BRANCH), values(1..=9).replace("= 2", "= 20"));
    let arguments = std::fs::read_to_string(seen).unwrap();
    assert!(arguments.contains("push") && !arguments.contains(JOB_TOKEN), "{arguments}");
}

#[test]
fn a_renamed_project_still_takes_writes() {
    let (scene, gitlab) = scene();
    gitlab.state().path = "acme/store";
    let note = scene.suggest(2..=2, "value_2 = 20\n");
    scene.on_pull("fix", &[]).exits(0);
    assert!(scene.thread(note).is_resolved);
}

#[test]
fn a_forks_branch_of_the_same_name_is_not_ours() {
    let (scene, gitlab) = scene();
    let theirs = gitlab.state().open(STRANGER, BRANCH, "main");
    gitlab.state().merge_request(theirs).source_project = FORK_ID;
    let note = scene.suggest(2..=2, "value_2 = 20\n");
    for arguments in [&["findings", "--json"][..], &["findings", "--json", "!1"]] {
        scene.prmend(arguments).run().exits(0).assert_outcomes(&[(note, "open")]);
    }
}

#[test]
fn a_tag_named_after_the_default_branch_supplies_no_settings() {
    let (scene, _) = scene();
    scene.push("prmend.toml", &gate("true"));
    scene.author.git(&["push", "--quiet", "origin", "HEAD:refs/tags/main"]);
    let note = scene.suggest(2..=2, "BROKEN\n");
    scene.on_pull("fix", &[]).exits(1).assert_outcomes(&[(note, "failed")]);
}
