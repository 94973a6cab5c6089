//! Each reply of prmend's app is a submitted review, whose job displaces the one that waits in its concurrency group.
//! See <https://docs.github.com/actions/concepts/workflows-and-actions/concurrency>.

use super::{job, review};
use crate::doubles::github::Account;
use crate::support::scene::basket;
use crate::support::{BRANCH, PR, Project, TOKEN};

const APP: Account = Account::app("mender[bot]");

/// A first job has fixed one finding and failed at another. Gives the review that holds its last reply.
fn after_a_round() -> (Project, u64) {
    let project = Project::unattended("");
    project.github.state().tokens.insert(TOKEN.into(), APP);
    project.github.state().writers.push(APP);
    let first = review(&project, &[(1, 10)]);
    project.suggest(3..=3, "BROKEN\n");
    job(&project, first).run().ends("unfinished", 1);
    let reply = project.github.state().pull(PR).reviews.last().unwrap().comment.clone();
    assert_eq!(reply.author, APP);
    (project, reply.id)
}

#[test]
fn the_job_of_our_own_reply_does_the_work_of_the_one_that_it_displaced() {
    let (project, reply) = after_a_round();
    review(&project, &[(6, 60)]);
    job(&project, reply).run();
    assert_eq!(project.basket_at(BRANCH), basket(&[(1, 10), (6, 60)]));
}

#[test]
fn our_own_reply_spends_no_attempt_on_what_was_tried() {
    let (project, reply) = after_a_round();
    job(&project, reply).run().ends("declined", 0);
}
