//! `event`: one guarded round for a bot's review.

mod app;
mod attempts;
mod guards;
mod own_replies;

use serde_json::json;

use crate::doubles::github::REPOSITORY;
use crate::support::interrupt::Mishap::{BadGateway, Kill};
use crate::support::interrupt::{Story, survives};
use crate::support::scene::{Wish, basket, reviews_head};
use crate::support::{BRANCH, CODERABBIT, FILE, Finding, Invocation, PR, Project, assert_mentions, cases};

/// The job that the submission of this review starts.
fn job(project: &Project, review: u64) -> Invocation {
    let payload = json!({ "action": "submitted", "review": { "id": review }, "pull_request": { "number": PR } });
    (project.prmend(&["event", "--json"]))
        .env("GITHUB_ACTIONS", "true")
        .env("GITHUB_REPOSITORY", REPOSITORY)
        .env("GITHUB_EVENT_NAME", "pull_request_review")
        .env("GITHUB_EVENT_PATH", &project.machine.write("event.json", payload.to_string()))
}

fn review(project: &Project, wishes: &[Wish]) -> u64 {
    reviews_head(&mut project.github.state(), PR, "COMMENTED", wishes)
}

#[test]
fn a_review_gets_one_round_with_no_wait_and_a_summary() {
    let project = Project::unattended("");
    let (review, summary) = (review(&project, &[(1, 10)]), project.machine.write("summary.md", ""));
    job(&project, review).env("GITHUB_STEP_SUMMARY", &summary).run().ends("fixed", 0);
    assert_eq!(project.basket_at(BRANCH), basket(&[(1, 10)]));
    assert!(project.is_resolved(project.threads()[0]));
    assert_mentions(&std::fs::read_to_string(summary).unwrap(), &["Make value 1 be 10", "fixed"]);
}

#[test]
fn an_event_may_be_saved_with_a_byte_order_mark() {
    let project = Project::unattended("");
    let job = job(&project, review(&project, &[(1, 10)]));
    let payload = std::fs::read_to_string(project.machine.path("event.json")).unwrap();
    project.machine.write("event.json", format!("\u{feff}{payload}\r\n"));
    job.run().ends("fixed", 0);
}

#[test]
fn an_event_may_be_saved_as_utf_16() {
    let project = Project::unattended("");
    let job = job(&project, review(&project, &[(1, 10)]));
    let payload = std::fs::read_to_string(project.machine.path("event.json")).unwrap();
    project.machine.write("event.json", crate::support::utf_16(&payload));
    job.run().ends("fixed", 0);
}

#[test]
fn a_request_for_changes_has_every_thread_tried() {
    for (verdict, ending, wishes) in [("COMMENTED", "declined", &[][..]), ("CHANGES_REQUESTED", "fixed", &[(2, 20)])] {
        let project = Project::unattended("");
        let review = reviews_head(&mut project.github.state(), PR, verdict, &[]);
        project.comment(
            CODERABBIT,
            FILE,
            2..=2,
            &Finding::titled("Round it.").minor().suggesting("value_2 = 20\n").body(),
        );
        job(&project, review).run().ends(ending, 0);
        assert_eq!(project.basket_at(BRANCH), basket(wishes));
    }
}

const ONE_ROUND: Story = Story {
    begin: || {
        let project = Project::unattended("");
        review(&project, &[(1, 10)]);
        project
    },
    command: |project| {
        let review = project.github.state().pull(PR).reviews[0].comment.id;
        job(project, review)
    },
    exit: 0,
    writes: &[
        "POST issues/7/comments",
        "git push",
        "mutation addPullRequestReviewThreadReply",
        "mutation resolveReviewThread",
        "PATCH issues/comments",
    ],
};

cases! { survives;
    killed_after_each_write: ONE_ROUND, Kill;
    answered_502_at_each_write: ONE_ROUND, BadGateway;
}
