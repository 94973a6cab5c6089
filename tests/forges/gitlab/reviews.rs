//! What counts as a review, and as an answer to one.

use super::{MR, scene};
use crate::doubles::gitlab::{BOT, MAINTAINER, REPORTER, STRANGER};
use crate::forges::driver::Check;
use crate::forges::scene::Scene;
use crate::support::{BRANCH, FILE, Finding, bots, coderabbit, values};

/// Makes the bot's account this parser's, and requires its review.
pub fn require(scene: &mut Scene, parser: &str) {
    scene.machine.write_user_config(&format!("[bots]\naccounts = {{ {parser} = [{BOT:?}] }}\n"));
    scene.machine.set("PRMEND_BOTS_REQUIRED", &format!("[{parser:?}]"));
}

#[track_caller]
fn assert_blockers(scene: &Scene, kinds: &[&str]) {
    scene.forge.set_check(MR, "test", Check::Passed);
    scene.on_pull("status", &[]).assert_blockers(kinds);
}

#[test]
fn a_summary_that_names_no_commit_proves_only_the_first_head() {
    let (mut scene, _) = scene();
    require(&mut scene, "gemini");
    assert_blockers(&scene, &["review"]);
    scene.forge.say(MR, "## Code Review\n\nAll is well.");
    assert_blockers(&scene, &[]);

    scene.push(FILE, &values(1..=10));
    assert_blockers(&scene, &["review"]);
    // It may have begun before the push.
    scene.forge.say(MR, "## Code Review\n\nAll is well.");
    assert_blockers(&scene, &["review"]);
    scene.forge.say(MR, &format!("## Code Review\n\nAll is well in {}.", scene.tip(BRANCH)));
    assert_blockers(&scene, &[]);
}

#[test]
fn a_note_that_a_push_moved_is_no_review_of_the_new_head() {
    let (mut scene, gitlab) = scene();
    require(&mut scene, "greptile");
    let note = scene.forge.comment(MR, FILE, 2..=2, &bots::greptile("P1", "Wrong total", "It is off by one."));
    gitlab.state().resolve(note, MAINTAINER);
    assert_blockers(&scene, &[]);
    scene.push(FILE, &values(1..=10));
    assert_blockers(&scene, &["review"]);
}

#[test]
fn findings_in_a_summary_count_lines_in_the_commit_that_it_names() {
    let (mut scene, _) = scene();
    require(&mut scene, "coderabbit");
    scene.push(FILE, &values(0..=9));
    let finding = Finding::titled("Mend it.").with_diff("-value_4 = 4\n+value_4 = 40\n");
    let range = format!("Reviewing files that changed between {} and {}.", scene.tip("main"), scene.tip(BRANCH));
    scene.forge.say(MR, &coderabbit::review(0, &format!("{}\n\n{range}", finding.outside_diff(FILE, 5..=5))));
    assert_blockers(&scene, &["findings"]);
    scene.on_pull("fix", &[]).exits(0);
    assert_eq!(scene.file_on(BRANCH), values(0..=9).replace("= 4", "= 40"));
}

#[test]
fn a_bots_status_and_emoji_are_its_signals() {
    let (mut scene, gitlab) = scene();
    require(&mut scene, "coderabbit");
    gitlab.state().report_status(MR, STRANGER, "CodeRabbit", "success", "Review completed");
    assert_blockers(&scene, &["review"]);
    gitlab.state().report_status(MR, BOT, "CodeRabbit", "success", "Review completed");
    assert_blockers(&scene, &[]);

    require(&mut scene, "codex");
    assert_blockers(&scene, &["review"]);
    gitlab.state().award(MR, BOT, "thumbsup");
    assert_blockers(&scene, &[]);
}

#[test]
fn a_thread_is_answered_only_when_a_developer_resolves_it() {
    let (scene, gitlab) = scene();
    gitlab.state().settings.pushes_resolve_outdated_threads = true;
    let raise = |line| scene.raise(line, &Finding::titled(&format!("Mend line {line}.")));
    let [by_push, by_reporter, by_maintainer, after_push] = [2, 4, 6, 8].map(raise);
    gitlab.state().resolve(by_reporter, REPORTER);
    gitlab.state().resolve(by_maintainer, MAINTAINER);
    scene.push(FILE, &values(1..=9).replace("= 2", "= 22").replace("= 8", "= 88"));
    gitlab.state().discussion(after_push).resolved = None;
    gitlab.state().resolve(after_push, MAINTAINER);

    assert!(scene.thread(by_push).is_resolved);
    let expected = [(by_push, "open"), (by_reporter, "open"), (by_maintainer, "addressed"), (after_push, "addressed")];
    scene.on_pull("findings", &["--all"]).assert_outcomes(&expected);
}

#[test]
fn every_page_of_discussions_is_read() {
    let (scene, gitlab) = scene();
    for _ in 0..205 {
        gitlab.state().say(MR, STRANGER, "Any news?");
    }
    let note = scene.suggest(2..=2, "value_2 = 20\n");
    scene.on_pull("findings", &[]).assert_outcomes(&[(note, "open")]);
    assert_eq!(gitlab.calls("GET */discussions").len(), 3);
}
