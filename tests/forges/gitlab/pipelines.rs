//! Which pipelines and jobs decide whether checks have passed.

use super::{MR, scene};
use crate::doubles::gitlab::{BOT, FORK_ID, Job, STRANGER, State};
use crate::support::{FILE, assert_mentions, cases, values};

fn passed() -> Job {
    Job::new("test", "success")
}

fn optional(name: &str, status: &'static str) -> Job {
    Job { allow_failure: true, ..Job::new(name, status) }
}

fn run(state: &mut State, jobs: &[Job]) {
    state.pipeline(MR, jobs);
}

fn with_child(state: &mut State, trigger: Job, job: Job) {
    let child = Some(state.child_pipeline(MR, &[job]));
    run(state, &[passed(), Job { child, ..trigger }]);
}

fn on_merged_result(state: &mut State) {
    let sha = state.merged_result(MR, false, "Merge");
    let pipeline = state.pipeline(MR, &[passed()]);
    (pipeline.sha, pipeline.reference) = (sha, format!("refs/merge-requests/{MR}/merge"));
}

fn push(state: &mut State) {
    state.origin.push("topic", "Carry on", &[(FILE, values(1..=10).as_str())]);
}

fn blocks_with(arrange: fn(&mut State), expected: &[&str]) {
    let (scene, gitlab) = scene();
    arrange(&mut gitlab.state());
    let run = scene.on_pull("status", &[]);
    let blockers = run.json()["blockers"].as_array().unwrap().clone();
    assert_eq!(Vec::from_iter(blockers.iter().map(|blocker| &blocker["detail"])), expected, "{run}");
}

const NONE_PASSED: &[&str] = &["no check has passed on this head"];

cases! { blocks_with;
    optional_jobs_do_not_block:
        |state| run(state, &[passed(), optional("lint", "failed"), optional("deploy", "manual")]), &[];
    an_allowed_failure_is_no_pass: |state| run(state, &[optional("lint", "failed")]), NONE_PASSED;
    a_cancelled_job_has_failed: |state| run(state, &[passed(), Job::new("lint", "canceled")]), &["lint failed"];
    a_manual_job_awaits_a_person:
        |state| run(state, &[passed(), Job::new("deploy", "manual"), Job::new("smoke", "created")]),
        &["deploy awaits approval"];
    a_pipeline_that_failed_without_jobs_blocks: |state| run(state, &[]), &["pipeline failed"];
    a_later_pipeline_replaces_an_earlier:
        |state| { run(state, &[Job::new("lint", "failed")]); run(state, &[passed()]) }, &[];
    a_branchs_pipeline_counts_beside_the_merge_requests:
        |state| {
            let pipeline = state.pipeline(MR, &[Job::new("test", "failed")]);
            (pipeline.source, pipeline.reference) = ("push", "topic".into());
            run(state, &[passed()]);
        },
        &["test failed"];
    a_childs_failure_blocks_though_its_trigger_passed:
        |state| with_child(state, Job::new("web", "success"), Job::new("lint", "failed")), &["web / lint failed"];
    a_child_of_an_optional_trigger_may_fail:
        |state| with_child(state, optional("web", "failed"), Job::new("lint", "failed")), &[];
    an_earlier_heads_pipeline_does_not_count: |state| { run(state, &[passed()]); push(state) }, NONE_PASSED;
    a_merged_result_counts: on_merged_result, &[];
    an_earlier_heads_merged_result_does_not: |state| { on_merged_result(state); push(state) }, NONE_PASSED;
    a_pass_in_a_fork_proves_nothing: |state| state.pipeline(MR, &[passed()]).project = FORK_ID, NONE_PASSED;
    an_outside_status_outlives_its_pipeline:
        |state| { run(state, &[passed()]); state.report_status(MR, STRANGER, "scan", "failed", "2 leaks"); run(state, &[passed()]) },
        &["scan failed"];
    a_bots_status_is_not_ci:
        |state| state.report_status(MR, BOT, "CodeRabbit", "success", "Review completed"), NONE_PASSED;
}

#[test]
fn prmend_does_not_wait_for_its_own_job() {
    let (mut scene, gitlab) = scene();
    gitlab.state().settings.pipelines_must_succeed = true;
    let pipeline = gitlab.state().pipeline(MR, &[passed(), Job::new("prmend", "running")]).clone();
    scene.on_pull("status", &[]).assert_blockers(&["checks", "unknown"]);
    scene.machine.set("CI_PIPELINE_ID", &pipeline.id.to_string());
    scene.machine.set("CI_JOB_ID", &pipeline.jobs[1].id.to_string());
    scene.on_pull("status", &[]).assert_blockers(&[]);
}

#[test]
fn a_failed_jobs_log_becomes_a_finding() {
    let (scene, gitlab) = scene();
    let log = format!(
        "section_start:1700000000:script\r\x1b[0K{FILE}:3:1: error: wrong total\nsection_end:1700000001:script\r\x1b[0K"
    );
    with_child(&mut gitlab.state(), Job::new("web", "failed"), Job { log, ..Job::new("lint", "failed") });
    let run = scene.on_pull("run", &[]).exits(1);
    assert_mentions(&run.stdout, &["wrong total", FILE]);
    assert!(!scene.pull().conversation.concat().contains("section_"), "{run}");
}

#[test]
fn a_merge_that_waits_for_prmends_own_job_is_left_queued() {
    let (mut scene, gitlab) = scene();
    gitlab.state().settings.pipelines_must_succeed = true;
    let pipeline = gitlab.state().pipeline(MR, &[passed(), Job::new("prmend", "running")]).clone();
    scene.machine.set("CI_PIPELINE_ID", &pipeline.id.to_string());
    scene.machine.set("CI_JOB_ID", &pipeline.jobs[1].id.to_string());
    scene.machine.set("PRMEND_MERGE_METHOD", "queue");
    assert_eq!(scene.on_pull("run", &["--merge"]).exits(0).json()["pulls"][0]["ending"], "queued");
}
