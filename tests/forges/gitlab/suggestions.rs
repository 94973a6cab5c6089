//! A suggestion replaces the lines that its fence meant, wherever a push has put its note, or none.

use std::ops::RangeInclusive;

use super::{MR, scene};
use crate::doubles::gitlab::BOT;
use crate::doubles::http::Response;
use crate::forges::scene::Scene;
use crate::support::coderabbit::fence;
use crate::support::{BRANCH, FILE, Finding, cases, values};

fn suggest(scene: &Scene, lines: RangeInclusive<u32>, openers: &[&str]) -> u64 {
    let with_fence = |finding: Finding, opener: &&str| finding.saying(&fence(opener, "fixed = 1\n"));
    scene.forge.comment(MR, FILE, lines, &openers.iter().fold(Finding::titled("Mend it."), with_fence).body())
}

fn replaces(commented: RangeInclusive<u32>, opener: &str, replaced: RangeInclusive<u32>) {
    let (scene, _) = scene();
    let note = suggest(&scene, commented, &[opener]);
    scene.on_pull("fix", &[]).exits(0).assert_outcomes(&[(note, "fixed")]);
    let (above, below) = (values(1..=replaced.start() - 1), values(replaced.end() + 1..=9));
    assert_eq!(scene.file_on(BRANCH), format!("{above}fixed = 1\n{below}"));
}

cases! { replaces;
    a_fence_reaches_above_and_below: 5..=5, "suggestion:-2+1", 3..=6;
    a_plain_fence_on_several_lines_replaces_the_last: 3..=5, "suggestion", 5..=5;
}

fn is_left(openers: &[&str]) {
    let (scene, _) = scene();
    scene.assert_not_applied(suggest(&scene, 4..=5, openers));
}

cases! { is_left;
    fences_that_disagree_are_left: &["suggestion", "suggestion:-2+0"];
    a_fence_that_starts_above_the_file_is_left: &["suggestion:-5+0"];
    a_fence_that_ends_below_the_file_is_left: &["suggestion:-0+5"];
}

#[test]
fn a_moved_note_is_applied_where_its_lines_are_now() {
    let (scene, _) = scene();
    let note = suggest(&scene, 4..=5, &["suggestion:-1+0"]);
    scene.push(FILE, &format!("a = 0\nb = 0\n{}", values(1..=9)));
    scene.on_pull("fix", &[]).exits(0).assert_outcomes(&[(note, "fixed")]);
    assert_eq!(scene.file_on(BRANCH), format!("a = 0\nb = 0\n{}fixed = 1\n{}", values(1..=3), values(6..=9)));
}

fn keeps_a_line_added_inside_the_range(is_old_release: bool) {
    let (scene, gitlab) = scene();
    gitlab.state().settings.is_old_release = is_old_release;
    let note = suggest(&scene, 4..=5, &["suggestion:-1+0"]);
    scene.push(FILE, &format!("{}kept = 0\n{}", values(1..=4), values(5..=9)));
    scene.assert_not_applied(note);
}

cases! { keeps_a_line_added_inside_the_range;
    a_moved_suggestion_whose_old_text_differs_is_left: false;
    a_moved_suggestion_with_no_old_text_is_left: true;
}

/// It replaces lines 4 and 5, from line 5.
fn two_lines() -> String {
    Finding::titled("Mend it.").saying(&fence("suggestion:-1+0", "fixed = 1\n")).body()
}

/// The bot read the first head, and posts once the file has become `pushed`.
fn overtaken(pushed: String, fixed: Option<String>) {
    let (scene, gitlab) = scene();
    let read = scene.tip(BRANCH);
    scene.push(FILE, &pushed);
    let note = gitlab.state().comment_late(MR, BOT, &read, FILE, 5, &two_lines());
    let Some(fixed) = fixed else { return scene.assert_not_applied(note) };
    scene.on_pull("fix", &[]).exits(0);
    assert_eq!(scene.file_on(BRANCH), fixed);
}

cases! { overtaken;
    a_late_suggestion_keeps_a_line_added_inside_it: format!("{}kept = 0\n{}", values(1..=4), values(5..=9)), None;
    a_late_suggestion_does_not_reach_past_a_removed_line: values(1..=3) + &values(5..=9), None;
    a_late_suggestion_keeps_a_line_changed_inside_it: values(1..=9).replace("= 4", "= 44"), None;
    a_late_suggestion_whose_lines_only_moved_is_applied:
        values(0..=9), Some(format!("{}fixed = 1\n{}", values(0..=3), values(6..=9)));
}

#[test]
fn a_suggestion_on_a_line_that_the_last_push_wrote_is_about_that_push() {
    let (scene, _) = scene();
    scene.push(FILE, &values(1..=9).replace("= 4", "= 44").replace("= 5", "= 55"));
    scene.forge.comment(MR, FILE, 5..=5, &two_lines());
    scene.on_pull("fix", &[]).exits(0);
    assert_eq!(scene.file_on(BRANCH), format!("{}fixed = 1\n{}", values(1..=3), values(6..=9)));
}

#[test]
fn an_edit_after_a_push_does_not_confirm_the_lines_that_are_there_now() {
    let (scene, gitlab) = scene();
    let note = scene.forge.comment(MR, FILE, 5..=5, &two_lines());
    scene.push(FILE, &format!("{}kept = 0\n{}", values(1..=4), values(5..=9)));
    gitlab.state().edit(MR, note, &format!("{}\nReworded.", two_lines()));
    scene.assert_not_applied(note);
}

#[test]
fn a_comparison_that_was_cut_short_confirms_nothing() {
    let (scene, gitlab) = scene();
    scene.push("NOTES.md", "Notes\n");
    gitlab.fail("GET repository/compare", 1, Response::new(200, r#"{"diffs": [], "compare_timeout": true}"#));
    scene.assert_not_applied(scene.forge.comment(MR, FILE, 5..=5, &two_lines()));
}

#[test]
fn a_comparison_that_is_too_much_for_gitlab_holds_back_only_what_needs_it() {
    let (scene, gitlab) = scene();
    scene.push("NOTES.md", "Notes\n");
    gitlab.fail("GET repository/compare", usize::MAX, Response::new(500, "{}"));
    let (wide, narrow) = (scene.forge.comment(MR, FILE, 5..=5, &two_lines()), suggest(&scene, 8..=8, &["suggestion"]));
    scene.on_pull("fix", &[]).exits(1).assert_outcomes(&[(wide, "manual"), (narrow, "fixed")]);
}

#[test]
fn a_note_on_a_later_head_is_applied_without_its_old_text() {
    let (scene, gitlab) = scene();
    gitlab.state().settings.is_old_release = true;
    scene.push("NOTES.md", "Notes\n");
    let note = suggest(&scene, 5..=5, &["suggestion:-1+0"]);
    scene.on_pull("fix", &[]).exits(0).assert_outcomes(&[(note, "fixed")]);
    assert_eq!(scene.file_on(BRANCH), format!("{}fixed = 1\n{}", values(1..=3), values(6..=9)));
}

#[test]
fn a_suggestion_that_the_author_took_after_a_push_is_addressed() {
    let (scene, gitlab) = scene();
    let note = suggest(&scene, 5..=5, &["suggestion"]);
    scene.push(FILE, &format!("a = 0\n{}", values(1..=9)));
    gitlab.state().follow_branches();
    scene.push(FILE, &format!("a = 0\n{}fixed = 1\n{}", values(1..=4), values(6..=9)));
    scene.on_pull("findings", &["--all"]).assert_outcomes(&[(note, "addressed")]);
}
