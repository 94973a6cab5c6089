//! Asking bots for a review: as a reviewer, and from an account that they ignore.

use crate::doubles::github::{Account, State, error};
use crate::doubles::hooks::ALWAYS;
use crate::support::bots::{COPILOT, COPILOT_INLINE};
use crate::support::coderabbit::{fence, summary};
use crate::support::scene::{basket, reviews_head};
use crate::support::{BRANCH, CODERABBIT, FILE, Invocation, PR, Project, TOKEN, assert_mentions};

const REQUEST: &str = "POST pulls/7/requested_reviewers";

fn copilot_reviews(state: &mut State) {
    state.review(PR, COPILOT, "COMMENTED", "## Pull request overview\n\nAdds a basket.");
}

/// Copilot has reviewed the first head, and reviews no push unasked.
fn reviewed_by_copilot() -> Project {
    let project = Project::unattended("").with_green_ci();
    copilot_reviews(&mut project.github.state());
    project.comment(
        COPILOT_INLINE,
        FILE,
        1..=1,
        &format!("This is wrong.\n\n{}", fence("suggestion", "value_1 = 10\n")),
    );
    project
}

fn run(project: &Project, bot: &str) -> Invocation {
    let run = project.on_pull("run").args(&["--severity", "nitpick"]);
    run.env("PRMEND_BOTS_REQUIRED", &format!("[{bot:?}]")).env("PRMEND_WAIT_QUIET", "50ms")
}

#[test]
fn copilot_is_made_a_reviewer_again_after_a_push() {
    let project = reviewed_by_copilot();
    project.github.after(REQUEST, ALWAYS, |state| {
        assert_eq!(std::mem::take(&mut state.pull(PR).reviewers), [COPILOT.login]);
        copilot_reviews(state);
    });
    run(&project, "copilot").run().ends("ready", 0);
    assert_eq!(project.basket_at(BRANCH), basket(&[(1, 10)]));
    assert_eq!(project.github.calls(REQUEST).len(), 1);
    // A mention would start its coding agent.
    assert!(project.github.state().pull(PR).conversation.iter().all(|said| !said.body.contains("@copilot")));
}

#[test]
fn copilot_is_asked_once_for_a_head_in_all_runs() {
    let project = Project::unattended("").with_green_ci();
    for _ in 0..2 {
        let impatient = run(&project, "copilot").env("PRMEND_WAIT_QUIET", "0s").env("PRMEND_WAIT_TIMEOUT", "100ms");
        impatient.run().escalates("timeout");
    }
    assert_eq!(project.github.calls(REQUEST).len(), 1);
}

#[test]
fn a_refusal_to_ask_copilot_ends_the_wait() {
    let project = reviewed_by_copilot();
    project.github.fail(REQUEST, ALWAYS, error(422, "Reviews may only be requested from collaborators."));
    let ran = run(&project, "copilot").run().escalates("cannot-ask");
    assert_mentions(&ran.detail(), &["copilot could not be asked", "from collaborators", "token of a person"]);
}

/// CodeRabbit answers a person's command and not a job's: oleksandrdubyna88/dew_flow_connect_other_ais#53.
fn as_a_job() -> Project {
    let project = Project::unattended("").with_green_ci();
    project.github.state().tokens.insert(TOKEN.into(), Account::ACTIONS);
    project.github.on_command("@coderabbitai review", |state, number| {
        if state.pull(number).conversation.last().is_some_and(|said| !said.author.is_app) {
            reviews_head(state, number, "COMMENTED", &[]);
        }
    });
    project
}

#[test]
fn a_paused_bot_that_would_ignore_our_app_is_not_waited_for_and_the_cure_works() {
    let project = as_a_job();
    project.github.state().say(PR, CODERABBIT, &summary("review paused", "> ## Reviews paused"));
    let ran = run(&project, "coderabbit").run().escalates("cannot-ask");
    assert_mentions(&ran.detail(), &["ignores `@coderabbitai review`", "github-actions[bot]", "token of a person"]);
    assert_eq!(project.requests_for_review(PR), 0);

    project.github.state().tokens.insert(TOKEN.into(), Account::MAINTAINER);
    run(&project, "coderabbit").run().ends("ready", 0);
}

#[test]
fn a_silent_bot_that_would_ignore_our_app_is_still_waited_for_with_a_warning() {
    let project = as_a_job();
    let impatient = run(&project, "coderabbit").env("PRMEND_WAIT_QUIET", "0s").env("PRMEND_WAIT_TIMEOUT", "100ms");
    assert_mentions(&impatient.run().escalates("timeout").warnings().concat(), &["from an app", "token of a person"]);
}

#[test]
fn a_stacked_pull_request_that_no_bot_will_review_says_so() {
    let project = as_a_job().with_reviews(&[&[(1, 10)]]);
    let ran = project.on_pull("fix").args(&["--deliver", "stacked"]).run().exits(0);
    assert_mentions(&ran.warnings().concat(), &["from an app", "/pull/8"]);
}
