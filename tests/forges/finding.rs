//! Finding the pull request, and signing in.

use super::scene::Scene;
use crate::support::{BRANCH, Invocation};

#[track_caller]
fn assert_lists(findings: Invocation, comment: u64) {
    findings.run().exits(0).assert_outcomes(&[(comment, "open")]);
}

/// Opens a later pull request that a careless search would take.
fn open_another(scene: &Scene) {
    scene.author.git(&["push", "--quiet", "origin", &format!("{BRANCH}:refs/heads/{BRANCH}-too")]);
    scene.forge.open_pull(&format!("{BRANCH}-too"), "main");
}

pub fn is_found_by_number_url_and_branch(scene: Scene) {
    let comment = scene.suggest(2..=2, "value_2 = 20\n");
    open_another(&scene);
    assert_lists(scene.prmend(&["findings", "--json", &scene.number.to_string()]), comment);
    assert_lists(scene.machine.prmend(&["findings", "--json", &scene.pull().url]), comment);
    assert_lists(scene.prmend(&["findings", "--json"]), comment);

    scene.clone.git(&["switch", "--quiet", "--create", "other-name", "--track", &format!("origin/{BRANCH}")]);
    assert_lists(scene.prmend(&["findings", "--json"]), comment);

    scene.clone.git(&["switch", "--quiet", "--create", "unrelated"]);
    assert_lists(scene.prmend(&["findings", "--json", BRANCH]), comment);
    let run = scene.prmend(&["findings"]).run().exits(3);
    assert!(run.stderr.contains("no open pull request from unrelated"), "{run}");
}

pub fn is_found_by_the_ci_jobs_variables(mut scene: Scene) {
    let comment = scene.suggest(2..=2, "value_2 = 20\n");
    open_another(&scene);
    scene.clone.git(&["switch", "--quiet", "--detach"]);
    for (name, _) in scene.forge.settings() {
        scene.machine.variables.remove(name);
    }
    for (name, value) in scene.forge.job_variables(scene.number) {
        scene.machine.set(name, &value);
    }
    assert_lists(scene.prmend(&["findings", "--json"]), comment);
}
