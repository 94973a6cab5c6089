//! A merge that cannot be pinned to a head.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::scene;
use crate::doubles::bitbucket::error;
use crate::doubles::hooks::ALWAYS;
use crate::doubles::http::Response;
use crate::forges::scene::Scene;
use crate::support::{BRANCH, FILE, Invocation, assert_mentions, values};

const MERGE: &str = "POST pullrequests/1/merge";

fn merge(scene: &Scene) -> Invocation {
    scene.prmend(&["run", "1", "--merge"]).env("PRMEND_CHECKS_REQUIRED", "false")
}

#[test]
fn needs_the_users_own_setting_before_any_work() {
    let (mut scene, bitbucket) = scene();
    scene.machine.variables.remove("PRMEND_FORGE_ALLOW_UNPINNED_MERGE");
    scene.suggest(2..=2, "value_2 = 20\n");
    scene.clone.git(&["switch", "--quiet", "--create", "unopened"]);
    for run in [merge(&scene).run(), scene.prmend(&["run", "--create", "--merge"]).run()] {
        assert_mentions(&run.exits(2).stderr, &["cannot pin a merge", "without --merge"]);
    }
    scene.clone.write("own.toml", "forge.allow_unpinned_merge = true");
    assert_mentions(&merge(&scene).args(&["--config", "own.toml"]).run().exits(2).stderr, &["own.toml"]);
    assert_eq!(bitbucket.calls("{POST *,PUT *,git *}"), []);
}

#[test]
fn a_push_that_the_pull_request_has_yet_to_show_is_not_merged() {
    let (scene, bitbucket) = scene();
    let main = scene.tip("main");
    bitbucket.state().lags = true;
    scene.push(FILE, "BROKEN\n");
    assert_mentions(&merge(&scene).run().exits(1).stderr, &["has moved"]);
    assert_eq!((bitbucket.calls(MERGE), scene.tip("main")), (vec![], main));
}

#[test]
fn a_push_in_the_last_moment_is_reported() {
    let (scene, bitbucket) = scene();
    bitbucket.before(MERGE, 1, |state| drop(state.origin.push(BRANCH, "Slip in", &[(FILE, "unchecked\n")])));
    let run = merge(&scene).run().exits(3);
    assert_mentions(&run.stderr, &[&format!("merged {}, which was pushed after", &scene.tip(BRANCH)[..12])]);
}

#[test]
fn a_push_that_overtakes_a_queued_merge_is_reported() {
    let (scene, bitbucket) = scene();
    let [is_sent, is_queued] = [(); 2].map(|()| Arc::new(AtomicBool::new(false)));
    let sending = Arc::clone(&is_sent);
    bitbucket.before(MERGE, 1, move |_| sending.store(true, Ordering::SeqCst));
    bitbucket.fail(MERGE, 1, Response::new(202, ""));
    // The first look after the request finds it still open, so prmend takes it for queued.
    bitbucket.after("GET pullrequests/1", ALWAYS, move |state| {
        if is_sent.load(Ordering::SeqCst) && !is_queued.swap(true, Ordering::SeqCst) {
            state.origin.push(BRANCH, "Slip in", &[(FILE, "unchecked\n")]);
            state.merge(1, "squash");
        }
    });
    let run = merge(&scene).run().exits(3);
    assert_mentions(&run.stderr, &[&format!("merged {}, which was pushed after", scene.tip(BRANCH))]);
}

#[test]
fn a_merge_in_the_background_is_waited_for() {
    let (scene, bitbucket) = scene();
    bitbucket.state().merges_in_background = true;
    merge(&scene).env("PRMEND_MERGE_METHOD", "merge").run().exits(0);
    assert_eq!(bitbucket.calls(MERGE), [(MERGE.into(), 202)]);
    assert_eq!(bitbucket.state().pull(1).merged_by.as_deref(), Some("merge_commit"));
    assert_eq!(scene.file_on("main"), values(1..=9));
}

#[test]
fn a_merge_that_fails_in_the_background_is_not_taken_for_done() {
    let (scene, bitbucket) = scene();
    bitbucket.state().merges_in_background = true;
    bitbucket.after(MERGE, ALWAYS, |state| state.unmet_merge_check = Some("It needs 2 approvals"));
    assert_mentions(&merge(&scene).run().exits(1).stderr, &["It needs 2 approvals"]);
    assert_eq!(bitbucket.state().pull(1).state, "OPEN");
}

#[test]
fn after_a_timeout_it_merges_again_only_if_that_did_not() {
    let (scene, bitbucket) = scene();
    bitbucket.fail(MERGE, 1, error(555, "Timed out"));
    bitbucket.tamper(MERGE, 1, |_| error(555, "Timed out"));
    merge(&scene).run().exits(0);
    assert_eq!(bitbucket.calls(MERGE), [(MERGE.into(), 555), (MERGE.into(), 555)]);
    assert_eq!(bitbucket.state().pull(1).merged_by.as_deref(), Some("squash"));
}
