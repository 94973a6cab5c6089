//! Comments name no commit. A wrong guess would edit the wrong line, or pass a head that nobody has reviewed.

use std::rc::Rc;

use jiff::SignedDuration;

use super::scene;
use crate::doubles::bitbucket::{Bitbucket, User};
use crate::forges::scene::Scene;
use crate::support::coderabbit::review;
use crate::support::{BRANCH, FILE, Finding, values};

/// The author pushes again while the bot is still reading the first head.
fn overtaken(path: &str, content: &str) -> (Scene, Rc<Bitbucket>) {
    let (scene, bitbucket) = scene();
    bitbucket.state().time_to_push = SignedDuration::from_secs(20);
    scene.push(path, content);
    (scene, bitbucket)
}

#[test]
fn a_suggestion_that_may_be_for_either_head_is_left() {
    let (scene, _) = overtaken(FILE, &format!("import tax\n{}", values(1..=9)));
    scene.assert_not_applied(scene.suggest(2..=2, "value_2 = 20\n"));
}

#[test]
fn it_is_applied_if_its_file_is_the_same_in_both() {
    let (scene, _) = overtaken("NOTES.md", "More\n");
    let comment = scene.suggest(2..=2, "value_2 = 20\n");
    scene.on_pull("fix", &[]).exits(0).assert_outcomes(&[(comment, "fixed")]);
    assert_eq!(scene.file_on(BRANCH), values(1..=9).replace("= 2\n", "= 20\n"));
}

#[test]
fn it_is_applied_if_its_file_differs_only_elsewhere() {
    let (scene, _) = overtaken(FILE, &values(1..=10).replace("= 1\n", "= 11\n"));
    let comment = scene.suggest(2..=2, "value_2 = 20\n");
    scene.on_pull("fix", &[]).exits(0).assert_outcomes(&[(comment, "fixed")]);
}

#[test]
fn it_is_applied_to_a_file_that_only_the_later_head_has() {
    let (scene, _) = overtaken("src/shelf.py", &values(1..=3));
    let body = Finding::titled("Correct it.").suggesting("value_2 = 20\n").body();
    let comment = scene.forge.comment(1, "src/shelf.py", 2..=2, &body);
    scene.on_pull("fix", &[]).exits(0).assert_outcomes(&[(comment, "fixed")]);
}

/// The bot began long after the first push, as when a draft is marked ready.
#[test]
fn a_review_that_began_late_may_be_about_the_head_just_replaced() {
    let (scene, _) = scene();
    scene.push(FILE, &values(0..=9));
    scene.assert_not_applied(scene.suggest(2..=2, "value_2 = 20\n"));
}

#[test]
fn a_review_that_pauses_may_go_on_about_the_head_just_replaced() {
    let (scene, bitbucket) = scene();
    scene.raise(7, &Finding::titled("Think about rounding"));
    bitbucket.state().time_to_push = SignedDuration::from_mins(2);
    scene.push(FILE, &values(0..=9));
    scene.assert_not_applied(scene.suggest(2..=2, "value_2 = 20\n"));
}

#[test]
fn long_after_a_push_a_suggestion_is_about_its_head() {
    let (scene, bitbucket) = scene();
    scene.push(FILE, &values(0..=9));
    let mut state = bitbucket.state();
    state.pull(1);
    state.clock += SignedDuration::from_mins(30);
    drop(state);
    scene.suggest(3..=3, "value_2 = 20\n");
    scene.on_pull("fix", &[]).exits(0);
    assert_eq!(scene.file_on(BRANCH), values(0..=9).replace("= 2\n", "= 20\n"));
}

#[test]
fn a_comment_on_an_older_diff_is_not_counted_in_the_head() {
    let (scene, bitbucket) = scene();
    let older = scene.tip(BRANCH);
    scene.push(FILE, &format!("import tax\n{}", values(1..=9)));
    let comment = scene.suggest(2..=2, "value_2 = 20\n");
    bitbucket.state().find_comment(comment).inline.as_mut().unwrap().commit = older;
    scene.assert_not_applied(comment);
}

#[test]
fn a_comment_on_a_removed_line_replaces_nothing() {
    let (scene, bitbucket) = scene();
    let comment = scene.suggest(2..=2, "value_2 = 20\n");
    bitbucket.state().find_comment(comment).inline.as_mut().unwrap().on_old_side = true;
    scene.assert_not_applied(comment);
}

#[test]
fn replies_drafts_and_deleted_comments_are_no_findings() {
    let (scene, bitbucket) = scene();
    let [kept, deleted] = ["Kept", "Deleted"].map(|title| scene.raise(2, &Finding::titled(title)));
    bitbucket.state().find_comment(deleted).is_deleted = true;
    let question = bitbucket.state().reply(1, kept, User::AUTHOR, "Why?");
    let answer = bitbucket.state().reply(1, question, User::BOT, &Finding::titled("Answer").body());
    bitbucket.state().say(1, User::MAINTAINER, "Half a thought").is_pending = true;
    assert_eq!(scene.on_pull("findings", &["--all"]).exits(0).column("title"), ["Kept"]);

    let fetched = scene.on_pull("fetch", &[]).exits(0).json();
    let parents = fetched["feedback"].as_array().unwrap().iter().map(|it| (it["id"].as_str(), it["parent"].as_str()));
    let [kept, question, answer] = [kept, question, answer].map(|id| id.to_string());
    let [kept, question, answer] = [&kept, &question, &answer].map(|id| Some(id.as_str()));
    assert_eq!(Vec::from_iter(parents), [(kept, None), (question, kept), (answer, kept)]);
}

#[track_caller]
fn assert_reviewed(scene: &Scene, is_reviewed: bool) {
    let status = scene.prmend(&["status", "1", "--json"]).env("PRMEND_CHECKS_REQUIRED", "false");
    let run = status.env("PRMEND_BOTS_REQUIRED", r#"["coderabbit"]"#).run();
    run.assert_blockers(if is_reviewed { &[] } else { &["review"] });
}

#[test]
fn a_review_counts_for_the_head_that_it_came_on_and_no_later_one() {
    let (scene, bitbucket) = scene();
    assert_reviewed(&scene, false);
    let summary = bitbucket.state().say(1, User::BOT, &review(0, "")).id;
    assert_reviewed(&scene, true);
    scene.push(FILE, &values(1..=10));
    assert_reviewed(&scene, false);
    bitbucket.state().edit(summary, &review(0, "Reworded."));
    assert_reviewed(&scene, false);
}

#[test]
fn a_review_that_a_push_overtook_counts_only_if_it_names_the_head() {
    let (scene, _) = overtaken("NOTES.md", "More\n");
    scene.forge.say(1, &review(0, ""));
    assert_reviewed(&scene, false);
    let range = format!("between {} and {}.", scene.tip("main"), scene.tip(BRANCH));
    scene.forge.say(1, &review(0, &format!("Reviewing files that changed from the base of the PR and {range}")));
    assert_reviewed(&scene, true);
}
