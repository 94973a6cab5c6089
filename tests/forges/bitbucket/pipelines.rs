//! Bitbucket Pipelines, as the CI that is waited for and as the place where prmend runs.

use serde_json::json;

use super::{job_variables, scene};
use crate::doubles::bitbucket::{Step, standard_check};
use crate::forges::scene::Scene;
use crate::support::{FILE, assert_mentions, cases};

fn step(name: &'static str, result: Option<&'static str>) -> Step {
    Step { name, result, log: format!("{FILE}:3: error: {name} found a wrong value\n") }
}

/// prmend runs in that build's step `mend`.
fn enter_step(scene: &mut Scene, build: usize) {
    let own = [
        ("BITBUCKET_BUILD_NUMBER", build.to_string()),
        ("BITBUCKET_PIPELINE_UUID", format!("{{pipeline-{build}}}")),
        ("BITBUCKET_STEP_UUID", "{mend}".into()),
    ];
    job_variables(1).into_iter().chain(own).for_each(|(name, value)| scene.machine.set(name, &value));
}

fn beside_a_step(result: Option<&'static str>, blockers: &[&str]) {
    let (mut scene, bitbucket) = scene();
    let build = bitbucket.state().run_pipeline(1, &[step("test", result), step("mend", None)]);
    enter_step(&mut scene, build);
    scene.prmend(&["status", "--json"]).run().assert_blockers(blockers);
}

cases! { beside_a_step;
    it_does_not_wait_for_its_own_step: Some("SUCCESSFUL"), &[];
    it_waits_for_the_other_steps_of_its_pipeline: None, &["checks"];
    it_sees_them_fail: Some("FAILED"), &["checks"];
}

#[test]
fn the_log_of_the_failed_step_is_read_from_storage_without_the_token() {
    let (scene, bitbucket) = scene();
    bitbucket.state().run_pipeline(1, &[step("build", Some("SUCCESSFUL")), step("test", Some("FAILED"))]);
    scene.on_pull("run", &[]).exits(1);
    assert_mentions(&scene.pull().conversation[0], &["test found a wrong value"]);
    let mut downloads = bitbucket.calls("GET /storage/*");
    downloads.dedup();
    assert_eq!(downloads, [("GET /storage/1/test".into(), 200)]);
}

#[test]
fn a_stopped_build_is_no_pass() {
    let (scene, bitbucket) = scene();
    bitbucket.state().set_status(1, "lint", "SUCCESSFUL");
    bitbucket.state().set_status(1, "build", "STOPPED");
    let run = scene.on_pull("status", &[]);
    run.assert_blockers(&["checks"]);
    assert_mentions(&run.stdout, &["build failed"]);
}

fn with_checks_on_builds(is_own_pipeline: bool, builds_wanted: u64, blockers: &[&str]) {
    let (mut scene, bitbucket) = scene();
    let own = bitbucket.state().run_pipeline(1, &[step("test", Some("SUCCESSFUL")), step("mend", None)]);
    enter_step(&mut scene, if is_own_pipeline { own } else { own + 1 });
    let mut minimum = standard_check("minimum_successful_builds", "FAILED");
    minimum["requirement"] = json!({ "minimum_successful_builds": builds_wanted });
    minimum["observed"] = json!({ "successful_build_count": 0 });
    bitbucket.state().merge_checks = vec![standard_check("in_progress_builds", "FAILED"), minimum];
    scene.prmend(&["status", "--json"]).run().assert_blockers(blockers);
}

cases! { with_checks_on_builds;
    merge_checks_that_wait_only_for_its_own_build_do_not_block: true, 1, &[];
    its_own_build_counts_as_one: true, 2, &["unknown"];
    a_step_of_another_pipeline_excuses_nothing: false, 1, &["checks", "unknown"];
}
