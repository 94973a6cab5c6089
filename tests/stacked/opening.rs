use jiff::{SignedDuration, Timestamp};

use super::{STACKED, ours, reviewed, stack};
use crate::doubles::github::{WRITES, error};
use crate::support::interrupt::Mishap::{BadGateway, Kill};
use crate::support::interrupt::{Story, survives};
use crate::support::scene::{basket, reviews_head};
use crate::support::{BRANCH, FILE, PR, assert_mentions, cases};

const REVIEWERS: &str = "[stacked]\nprefix = \"fixes\"\nreviewers = [\"author\", \"acme/tills\"]";

#[test]
fn one_commit_goes_to_a_new_branch_whose_pull_request_the_bot_is_asked_to_review() {
    let project = reviewed(REVIEWERS);
    let (head, thread) = (project.head(), project.threads()[0]);
    let ran = stack(&project).run().exits(0);
    ran.assert_outcomes(&[(thread, "proposed")]);
    let branch = ran.text("branch");
    assert!(regex::Regex::new(r"^fixes/topic-20\d{6}-\d{4}$").unwrap().is_match(&branch), "{branch}");
    assert_eq!([project.head(), project.remote.git(&["rev-parse", &format!("{branch}~")])], [&*head, &head]);
    project.remote.assert_commit(&branch, &[(FILE, basket(&[(1, 10)]))]);

    let pull = project.github.state().pull(STACKED).clone();
    assert_eq!([pull.branch, pull.base], [&branch, BRANCH]);
    assert_eq!(pull.reviewers, ["author", "acme/tills"]);
    assert_eq!((project.requests_for_review(STACKED), project.requests_for_review(PR)), (1, 0));
    assert_mentions(&project.replies(thread).concat(), &[&project.github.state().pull_url(STACKED)]);
    assert!(!project.is_resolved(thread));
    project.on_pull("status").run().assert_blockers(&["findings"]);

    let writes = project.github.calls(WRITES);
    stack(&project).run().exits(0).assert_outcomes(&[(thread, "proposed")]);
    assert_eq!(project.github.calls(WRITES), writes);
}

#[test]
fn a_name_that_is_taken_gets_a_suffix() {
    let project = reviewed("");
    for minutes in 0..10 {
        let time = (Timestamp::now() + SignedDuration::from_mins(minutes)).strftime("%Y%m%d-%H%M");
        project.github.state().origin.set_branch(&format!("prmend/topic-{time}"), BRANCH);
    }
    let branch = stack(&project).run().exits(0).text("branch");
    assert!(regex::Regex::new(r"^prmend/topic-\d{8}-\d{4}-[0-9a-f]{4}$").unwrap().is_match(&branch), "{branch}");
    let moved = ours(&project).into_iter().filter(|name| project.remote.git(&["rev-parse", name]) != project.head());
    assert_eq!(Vec::from_iter(moved), [branch]);
}

#[test]
fn later_fixes_are_added_to_it_on_top_of_the_authors_commits() {
    let project = reviewed("");
    let branch = stack(&project).run().exits(0).text("branch");
    project.push(&[(FILE, basket(&[(9, 90)]).as_str())]);
    reviews_head(&mut project.github.state(), PR, "COMMENTED", &[(5, 50)]);
    let ran = stack(&project).run().exits(0);
    assert_eq!(ran.column("outcome"), ["proposed"; 2]);
    assert_eq!(project.basket_at(&branch), basket(&[(1, 10), (5, 50), (9, 90)]));
    assert_eq!((ours(&project), project.github.calls("POST pulls").len()), (vec![branch], 1));
    assert_eq!(project.requests_for_review(STACKED), 2);
}

#[test]
fn our_own_is_added_to_under_the_originals_caps_and_never_stacked_on() {
    let project = reviewed("[fix]\nmax_rounds = 2");
    let branch = stack(&project).run().exits(0).text("branch");
    for (value, exit) in [(11, 0), (12, 1)] {
        reviews_head(&mut project.github.state(), STACKED, "COMMENTED", &[(1, value)]);
        project.prmend(&["fix", "8", "--deliver", "stacked"]).run().exits(exit);
    }
    assert_eq!(project.basket_at(&branch), basket(&[(1, 11)]));
    assert_eq!((ours(&project), project.github.calls("POST pulls").len()), (vec![branch], 1));
}

#[test]
fn if_opening_fails_the_branch_is_kept_and_named_and_the_next_run_opens_it() {
    let project = reviewed("[stacked]\ntitle = \"{{ count }} for {{ files | join }}\"");
    project.github.fail("POST pulls", 1, error(403, "Actions may not create pull requests"));
    let failed = stack(&project).run().exits(3);
    let [branch] = ours(&project).try_into().unwrap();
    assert_mentions(&failed.stderr, &[&branch, "may not create", "run again"]);
    assert_eq!(project.replies(project.threads()[0]), [""; 0]);

    assert_eq!(stack(&project).run().exits(0).text("branch"), branch);
    assert_eq!(project.github.calls("git push").len(), 1);
    let pull = project.github.state().pull(STACKED).clone();
    assert_eq!(pull.title, format!("1 for {FILE}"));
    assert_mentions(&pull.description, &["Make value 1 be 10"]);
}

#[test]
fn a_fix_that_fails_leaves_nothing_behind() {
    let project = crate::support::Project::basket();
    project.suggest(1..=1, "BROKEN\n");
    stack(&project).run().exits(1);
    assert_eq!((ours(&project).len(), project.github.state().pulls.len()), (0, 1));
}

#[test]
fn two_processes_open_one_pull_request() {
    let project = reviewed("");
    for started in [stack(&project).start(), stack(&project).start()] {
        started.finish().exits(0);
    }
    assert_eq!((ours(&project).len(), project.replies(project.threads()[0]).len()), (1, 1));
}

cases! { gives_a_fork_the_patch;
    a_fork_cannot_be_stacked_on: "stacked";
    a_fork_that_refuses_the_push: "push";
}

fn gives_a_fork_the_patch(delivery: &str) {
    let project = reviewed("");
    project.github.state().pull(PR).is_fork = true;
    for command in ["fix", "run"] {
        let ran = project.prmend(&[command, "7", "--deliver", delivery]).run().exits(1);
        assert!(ran.stdout.starts_with("diff --git") && ran.stdout.contains("+value_1 = 10"), "{ran}");
        assert_mentions(&ran.stderr, &["fork"]);
    }
    assert_eq!((ours(&project).len(), project.basket_at(BRANCH)), (0, basket(&[])));
}

const OPENING: Story = Story {
    begin: || reviewed(REVIEWERS),
    command: stack,
    exit: 0,
    writes: &[
        "git push",
        "POST pulls",
        "POST pulls/8/requested_reviewers",
        "POST issues/8/comments",
        "mutation addPullRequestReviewThreadReply",
        "POST issues/7/comments",
    ],
};

cases! { survives;
    killed_after_each_write: OPENING, Kill;
    answered_502_at_each_write: OPENING, BadGateway;
}

#[test]
fn a_jobs_commit_on_the_original_hides_none_of_its_rounds() {
    let project = reviewed("[fix]\nmax_rounds = 2");
    project.fix().exits(0);
    project.github.state().origin.push_as("tidy[bot]", BRANCH, "Format", &[("NOTES.md", "Tidy\n")]);
    reviews_head(&mut project.github.state(), PR, "COMMENTED", &[(3, 30)]);
    stack(&project).run().exits(0);
    reviews_head(&mut project.github.state(), STACKED, "COMMENTED", &[(3, 31)]);
    let run = project.prmend(&["fix", "8", "--deliver", "stacked"]).run().exits(1);
    assert_mentions(&run.stdout, &["fix.max_rounds is spent"]);
}
