//! Has each required bot reviewed this head?

use super::{author_pushes, ci_passes, coderabbit_finishes, green, ready, status};
use crate::doubles::github::{Account, State};
use crate::support::bots::{BUGBOT, CODEX, COPILOT, GEMINI, GREPTILE, SOURCERY};
use crate::support::coderabbit::{review, summary};
use crate::support::{CODERABBIT, PR, Project, assert_mentions, cases};

#[test]
fn nothing_has_started() {
    status(&Project::basket()).assert_blockers(&["review", "checks"]);
}

#[test]
fn a_repository_can_say_that_it_has_no_bots_and_no_ci() {
    status(&Project::configured("bots.required = []\nchecks.required = false\n")).assert_blockers(&[]);
}

fn is_no_review(signal: fn(&mut State), detail: &str) {
    let project = green("");
    signal(&mut project.github.state());
    let run = status(&project);
    run.assert_blockers(&["review"]);
    assert_mentions(&run.stdout, &[detail]);
}

fn notice_behind_a_green_status(github: &mut State, notice: &str, text: &str) {
    github.say(PR, CODERABBIT, &summary(notice, text));
    github.status(PR, CODERABBIT, "CodeRabbit", "success", "Review completed");
}

const GEMINI_CEASED: &str = "> [!CAUTION]\n> This edition of Gemini Code Assist has been sunset.";
const COPILOT_CLEAN: &str = "## Pull request overview\n\nCopilot reviewed 1 out of 1 changed files in this pull request and generated no comments.";

cases! { is_no_review;
    silence: |_| (), "bot";
    in_progress: |github| _ = github.say(PR, CODERABBIT, &summary("review in progress", "> Currently processing new changes.")),
        "coderabbit";
    rate_limited: |github| {
        notice_behind_a_green_status(github, "rate limited", "> ## Rate limit exceeded\n> Please wait **90 minutes and 5 seconds**.");
    }, "limit";
    skipped: |github| notice_behind_a_green_status(github, "skip review", "> ## Review skipped\n>\n> Too many files."), "skip";
    paused: |github| notice_behind_a_green_status(github, "review paused", "> ## Reviews paused"), "paused";
    failed: |github| notice_behind_a_green_status(github, "failure", "> ## Review failed\n>\n> It could not post."), "fail";
    a_green_status_that_reads_rate_limited:
        |github| github.status(PR, CODERABBIT, "CodeRabbit", "success", "Review rate limited"), "limit";
    a_message_in_no_known_form: |github| _ = github.say(PR, CODERABBIT, "We are trying something new."), "coderabbit";
    an_empty_review: |github| _ = github.review(PR, CODERABBIT, "COMMENTED", ""), "coderabbit";
    a_review_of_an_older_commit: |github| {
        coderabbit_finishes(github);
        author_pushes(github);
        ci_passes(github);
    }, "coderabbit";
    a_look_alikes_review: |github| _ = github.review(PR, Account::user("coderabbitai"), "COMMENTED", &review(0, "")), "bot";
    a_status_in_the_bots_name_from_someone_else:
        |github| github.status(PR, Account::AUTHOR, "CodeRabbit", "success", "Review completed"), "bot";
    copilots_quota_notice_as_a_review: |github| {
        let notice = "Copilot was unable to review this pull request because the user has reached their quota limit.";
        github.review(PR, COPILOT, "COMMENTED", notice);
    }, "copilot";
    sourcerys_quota_notice_as_a_review: |github| {
        github.review(PR, SOURCERY, "COMMENTED", "Sorry @author, you have reached your weekly rate limit.");
    }, "sourcery";
    geminis_quota_notice: |github| _ = github.say(PR, GEMINI, "> [!WARNING]\n> You have reached your daily quota limit."), "gemini";
    a_thumbs_up_from_before_the_push: |github| {
        github.react(PR, CODEX, "+1");
        author_pushes(github);
        ci_passes(github);
    }, "codex";
    a_review_while_its_check_still_runs: |github| {
        coderabbit_finishes(github);
        github.status(PR, CODERABBIT, "CodeRabbit", "pending", "Review in progress");
    }, "coderabbit is still reviewing";
    a_requested_reviewer_that_has_yet_to_appear: |github| {
        coderabbit_finishes(github);
        github.pull(PR).reviewers.push("Copilot".into());
    }, "copilot is still reviewing";
    a_reviewer_that_is_requested_again: |github| {
        github.review(PR, COPILOT, "COMMENTED", COPILOT_CLEAN);
        github.pull(PR).reviewers.push("Copilot".into());
    }, "copilot is still reviewing";
    eyes_on_the_comment_that_asked: |github| {
        coderabbit_finishes(github);
        let request = github.say(PR, Account::AUTHOR, "@codex review");
        github.react_to(PR, request, CODEX, "eyes");
    }, "codex is still reviewing";
    a_thumbs_up_on_a_request_from_before_the_push: |github| {
        let request = github.say(PR, Account::AUTHOR, "@codex review");
        author_pushes(github);
        ci_passes(github);
        github.react_to(PR, request, CODEX, "+1");
    }, "bot";
    a_thumbs_up_on_a_comment_that_asked_for_something_else: |github| {
        let request = github.say(PR, Account::AUTHOR, "@codex explain this");
        github.react_to(PR, request, CODEX, "+1");
    }, "bot";
    a_bot_that_has_ceased: |github| _ = github.say(PR, GEMINI, GEMINI_CEASED), "no bot";
    one_of_two_bots: |github| {
        coderabbit_finishes(github);
        github.react(PR, GREPTILE, "eyes");
    }, "greptile";
}

fn is_a_review(signal: fn(&mut State)) {
    let project = green("");
    signal(&mut project.github.state());
    status(&project).assert_blockers(&[]);
}

cases! { is_a_review;
    a_review_after_the_rate_limit_lifted: |github| {
        github.say(PR, CODERABBIT, &summary("rate limited", "> ## Rate limit exceeded\n> Please wait **1 seconds**."));
        coderabbit_finishes(github);
    };
    a_review_of_each_commit: |github| {
        coderabbit_finishes(github);
        author_pushes(github);
        ci_passes(github);
        coderabbit_finishes(github);
    };
    a_review_and_then_an_empty_one: |github| {
        coderabbit_finishes(github);
        github.review(PR, CODERABBIT, "COMMENTED", "");
    };
    copilots_clean_review: |github| _ = github.review(PR, COPILOT, "COMMENTED", COPILOT_CLEAN);
    geminis_review: |github| _ = github.review(PR, GEMINI, "COMMENTED", "## Code Review\n\nThe basket reads well.");
    a_thumbs_up_on_the_comment_that_asked: |github| {
        let request = github.say(PR, Account::AUTHOR, "Once more, please: @Codex  review");
        github.react_to(PR, request, CODEX, "+1");
    };
    a_review_beside_a_bot_that_has_ceased: |github| {
        coderabbit_finishes(github);
        github.say(PR, GEMINI, GEMINI_CEASED);
    };
    a_review_while_a_person_is_requested: |github| {
        coderabbit_finishes(github);
        github.pull(PR).reviewers.push("coderabbitai".into());
    };
    bugbots_check: |github| _ = github.check(PR, BUGBOT, "Cursor Bugbot", "success");
    a_thumbs_up_from_after_the_push: |github| _ = github.react(PR, CODEX, "+1");
}

#[test]
fn a_required_bot_that_has_not_appeared_blocks() {
    let run = status(&ready("bots.required = [\"coderabbit\", \"copilot\"]"));
    run.assert_blockers(&["review"]);
    assert_mentions(&run.stdout, &["copilot"]);
}

#[test]
fn a_mistyped_required_bot_is_an_error() {
    assert_mentions(&status(&ready("bots.required = [\"coderabit\"]")).exits(2).stderr, &["coderabit", "coderabbit"]);
}

#[test]
fn an_optional_bot_that_is_still_working_is_noted_and_does_not_block() {
    let project = ready("bots.optional = [\"bugbot\"]");
    project.github.state().check(PR, BUGBOT, "Cursor Bugbot", "in_progress");
    status(&project).assert_blockers(&[]);
    assert_mentions(&project.prmend(&["status", "7"]).run().exits(0).output(), &["bugbot"]);
}

#[test]
fn an_optional_bot_alone_does_not_make_an_unreviewed_head_ready() {
    let project = green("bots.optional = [\"bugbot\"]");
    project.github.state().check(PR, BUGBOT, "Cursor Bugbot", "in_progress");
    status(&project).assert_blockers(&["review"]);
}

#[test]
fn our_own_push_needs_a_new_review_and_new_checks() {
    let project = ready(&crate::support::gate("true"));
    project.suggest(1..=1, "value_1 = 0\n");
    project.fix().exits(0);
    status(&project).assert_blockers(&["review", "checks"]);
    [ci_passes, coderabbit_finishes].iter().for_each(|step| step(&mut project.github.state()));
    status(&project).assert_blockers(&[]);
}
