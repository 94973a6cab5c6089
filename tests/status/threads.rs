//! Do findings remain?

use super::{blocks, ci_passes, coderabbit_finishes, green, ready, status};
use crate::doubles::github::{Account, State};
use crate::support::bots::COPILOT;
use crate::support::coderabbit::review;
use crate::support::{BRANCH, CODERABBIT, FILE, Finding, PR, cases, gate, values};

fn finding() -> Finding {
    Finding::titled("Think about rounding")
}

fn thread(github: &mut State, line: u32) -> u64 {
    github.comment(PR, CODERABBIT, FILE, line..=line, &finding().body())
}

fn resolved_threads(github: &mut State, count: u32) {
    for line in 1..=count {
        let id = thread(github, line);
        github.thread(id).resolved_by = Some(Account::AUTHOR);
    }
}

fn in_a_review_body(github: &mut State) {
    github.review(PR, CODERABBIT, "COMMENTED", &review(0, &finding().outside_diff(FILE, 4..=4)));
}

/// The author changes a line, and CI and the bot finish with that head.
fn rewrite(github: &mut State, line: u32) {
    let text = values(1..=101).replace(&format!("= {line}\n"), "= round(0.5)\n");
    github.origin.push(BRANCH, "Round it", &[(FILE, text.as_str())]);
    ci_passes(github);
    coderabbit_finishes(github);
}

cases! { blocks;
    an_open_thread: |github| _ = thread(github, 1), &["findings"];
    a_nitpick: |github| _ = github.comment(PR, CODERABBIT, FILE, 1..=1, &finding().minor().body()), &[];
    an_outdated_thread_that_nobody_resolved: |github| {
        thread(github, 4);
        rewrite(github, 4);
    }, &["findings"];
    a_finding_only_in_a_review_body: in_a_review_body, &["findings"];
    a_body_finding_whose_lines_changed_and_that_was_not_repeated: |github| {
        in_a_review_body(github);
        rewrite(github, 4);
    }, &[];
    a_body_finding_whose_lines_did_not_change: |github| {
        in_a_review_body(github);
        rewrite(github, 50);
    }, &["findings"];
    a_body_finding_whose_lines_changed_but_that_was_repeated: |github| {
        in_a_review_body(github);
        rewrite(github, 4);
        in_a_review_body(github);
    }, &["findings"];
    a_resolved_thread_that_a_later_review_raises_again: |github| {
        resolved_threads(github, 1);
        rewrite(github, 50);
        thread(github, 1);
    }, &["findings"];
    copilots_suppressed_list: |github| {
        let list = format!("<summary>Comments suppressed due to low confidence (1)</summary>\n\n**{FILE}:4**\n* It drops an item.");
        let body = format!("Copilot reviewed 1 out of 1 changed files and generated no new comments.\n\n<details>\n{list}\n</details>");
        github.review(PR, COPILOT, "COMMENTED", &body);
    }, &["findings"];
    a_hundred_resolved_threads_and_an_open_one: |github| {
        resolved_threads(github, 100);
        thread(github, 101);
    }, &["findings"];
    a_hundred_and_one_resolved_threads: |github| resolved_threads(github, 101), &[];
    a_thread_that_an_author_with_no_write_access_resolved: |github| {
        github.pull(PR).author = Account::STRANGER;
        let id = thread(github, 1);
        github.thread(id).resolved_by = Some(Account::STRANGER);
    }, &["findings"];
}

#[test]
fn a_finding_that_arrives_between_two_runs_is_seen() {
    let project = ready("");
    status(&project).assert_blockers(&[]);
    thread(&mut project.github.state(), 1);
    status(&project).assert_blockers(&["findings"]);
}

/// The bot's review, its thread and its green status land at once.
fn review_lands(github: &mut State) {
    github.review(PR, CODERABBIT, "COMMENTED", &review(1, ""));
    thread(github, 1);
    github.status(PR, CODERABBIT, "CodeRabbit", "success", "Review completed");
}

fn a_review_that_lands_after(route: &str) {
    let project = green("");
    project.github.after(route, 1, review_lands);
    status(&project).exits(1);
    status(&project).assert_blockers(&["findings"]);
}

cases! { a_review_that_lands_after;
    the_pull_request_was_read: "GET pulls/7";
    the_feedback_was_read: "query";
    checks_were_read: "GET commits/*/check-runs";
}

#[test]
fn a_review_that_lands_as_its_status_is_about_to_be_read_is_not_missed() {
    let project = green("");
    project.github.before("GET commits/*/status*", 1, review_lands);
    status(&project).exits(1);
}

#[test]
fn a_fix_that_is_only_proposed_still_remains() {
    let project = ready(&gate("true"));
    project.suggest(1..=1, "value_1 = 0\n");
    project.on_pull("fix").args(&["--deliver", "local"]).run().exits(0);
    status(&project).assert_blockers(&["findings"]);
}

#[test]
fn a_fix_that_was_force_pushed_away_remains_again() {
    let project = ready(&gate("true"));
    project.suggest(1..=1, "value_1 = 0\n");
    project.fix().exits(0);
    project.github.state().origin.set_branch(BRANCH, "topic~");
    status(&project).assert_blockers(&["findings"]);
}

#[test]
fn a_review_body_that_repeats_what_we_fixed_reopens_it() {
    let project = ready(&gate("true"));
    project.raise(1..=1, finding().suggesting("value_1 = 0\n"));
    project.fix().exits(0);
    ci_passes(&mut project.github.state());
    let repeat = review(0, &finding().in_section("♻️ Duplicate comments", FILE, 1..=1));
    project.github.state().review(PR, CODERABBIT, "COMMENTED", &repeat);
    status(&project).assert_blockers(&["findings"]);
}
