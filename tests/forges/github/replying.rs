//! Replies within GitHub's limits.

use crate::doubles::github::{Account, error};
use crate::doubles::hooks::ALWAYS;
use crate::support::{FILE, PR, Project, assert_mentions, cases, values};

const REPLY: &str = "mutation addPullRequestReviewThreadReply";

fn with_suggestions(count: u32) -> Project {
    let mut project = Project::new(&[(FILE, values(1..=count * 3).as_str())]);
    project.machine.set("PRMEND_FIX_MAX_FIXES", &count.to_string());
    for line in (1..=count * 3).step_by(3) {
        project.suggest(line..=line, &format!("value_{line} = 0\n"));
    }
    project
}

/// How many threads have one reply and are resolved. The others must be untouched.
#[track_caller]
fn count_answered(project: &Project) -> usize {
    let (answered, others): (Vec<_>, _) = project.threads().into_iter().partition(|&id| project.is_resolved(id));
    assert!(answered.iter().all(|&thread| project.replies(thread).len() == 1));
    assert!(others.iter().all(|&thread| project.replies(thread).is_empty()));
    answered.len()
}

#[test]
fn many_threads_are_answered_in_batches_of_ten() {
    let project = with_suggestions(12);
    project.fix().exits(0);
    assert_eq!(count_answered(&project), 12);
    assert_eq!(project.github.state().limits.batches, [10, 10, 2, 2]);
}

fn batches_are_halved_and_nothing_is_said_twice(threads: u32, limit: usize, overruns: bool) {
    let project = with_suggestions(threads);
    project.github.state().limits.mutations_per_request = limit;
    project.github.state().limits.overruns = overruns;
    project.fix().exits(0);
    assert_eq!(count_answered(&project), threads as usize);
}

cases! { batches_are_halved_and_nothing_is_said_twice;
    when_the_rest_of_a_batch_is_dropped: 10, 3, false;
    when_a_mutation_takes_effect_and_has_no_result: 8, 2, true;
}

#[test]
fn a_failure_leaves_the_earlier_batches_resolved() {
    let project = with_suggestions(12);
    let sent = std::cell::Cell::new(0);
    project.github.before(REPLY, ALWAYS, move |state| {
        if sent.replace(sent.get() + 1) > 0 {
            state.limits.mutations_per_request = 0;
        }
    });
    assert_mentions(&project.fix().exits(3).stderr, &["Resource limits"]);
    assert_eq!(count_answered(&project), 10);
}

#[test]
fn nothing_is_sent_while_retry_after_lasts() {
    let project = with_suggestions(1);
    project.github.before(REPLY, 1, |state| state.limits.begin_secondary_limit(1));
    project.fix().exits(0);
    assert_eq!(count_answered(&project), 1);
    assert_eq!(project.github.state().limits.ignored_retry_after, 0);
}

#[test]
fn a_limit_that_outlasts_the_run_ends_it_with_no_further_request() {
    let project = with_suggestions(1);
    project.github.before(REPLY, 1, |state| state.limits.begin_secondary_limit(100_000));
    assert_mentions(&project.fix().exits(3).stderr, &["rate limit lasts until"]);
    assert_eq!(project.github.state().limits.ignored_retry_after, 0);
}

#[test]
fn no_reply_goes_into_the_users_pending_review() {
    let project = with_suggestions(2);
    let draft = project.github.state().review(PR, Account::MAINTAINER, "PENDING", "");
    assert_mentions(&project.fix().exits(3).stderr, &["pending review", "Submit or discard"]);
    assert_eq!(project.github.calls(REPLY), []);
    assert_mentions(&project.report(), &[&project.head()[..7]]);

    project.github.state().pull(PR).reviews.retain(|review| review.comment.id != draft);
    project.fix().exits(0);
    assert_eq!(count_answered(&project), 2);
}

#[test]
fn a_review_that_is_begun_between_two_batches_gets_no_reply() {
    let project = with_suggestions(11);
    project.github.after(REPLY, 1, |state| _ = state.review(PR, Account::MAINTAINER, "PENDING", ""));
    project.fix().exits(3);
    assert_eq!(count_answered(&project), 10);
}

#[test]
fn anothers_pending_review_stops_nothing() {
    let project = with_suggestions(1);
    project.github.state().review(PR, Account::AUTHOR, "PENDING", "");
    project.fix().exits(0);
    assert_eq!(count_answered(&project), 1);
}

#[test]
fn a_reply_that_is_always_refused_is_tried_twice() {
    let project = with_suggestions(1);
    project.github.fail(REPLY, ALWAYS, error(502, "Bad gateway"));
    project.fix().exits(3);
    assert_eq!(project.github.calls(REPLY).len(), 2);
}
