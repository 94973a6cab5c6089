use super::{job, review};
use crate::doubles::github::error;
use crate::support::scene::basket;
use crate::support::{BRANCH, PR, Project, assert_mentions};

#[test]
fn two_attempts_on_a_head_and_then_a_person_whose_push_starts_afresh() {
    let project = Project::unattended("");
    let first = review(&project, &[]);
    let thread = project.suggest(1..=1, "BROKEN\n");
    job(&project, first).run().ends("unfinished", 1);
    assert!(!project.needs_human());
    job(&project, first).run().escalates("attempts");
    assert!(project.needs_human());
    assert_mentions(&job(&project, first).run().ends("declined", 0).detail(), &["needs-human"]);
    assert_eq!(project.replies(thread).len(), 1);

    project.push(&[("NOTES.md", "More\n")]);
    job(&project, review(&project, &[(5, 50)])).run().ends("unfinished", 1);
    assert_eq!((project.needs_human(), project.basket_at(BRANCH)), (false, basket(&[(5, 50)])));
}

#[test]
fn an_attempt_counts_though_it_never_finishes() {
    let project = Project::unattended("");
    let review = review(&project, &[(1, 10)]);
    project.github.fail("git refs for push", 2, error(500, "Broken"));
    (0..2).for_each(|_| _ = job(&project, review).run().exits(3));
    job(&project, review).run().escalates("attempts");
    assert_eq!(project.github.calls("git push"), []);
}

#[test]
fn our_own_pushes_count_toward_the_rounds() {
    let project = Project::unattended("[fix]\nmax_rounds = 2");
    for line in [1, 3] {
        job(&project, review(&project, &[(line, 100)])).run().ends("fixed", 0);
    }
    job(&project, review(&project, &[(5, 100)])).run().escalates("rounds");
    assert_eq!(project.basket_at(BRANCH), basket(&[(1, 100), (3, 100)]));
}

#[test]
fn a_push_does_not_clear_a_label_that_a_person_set() {
    let project = Project::unattended("");
    project.github.state().pull(PR).labels.push("needs-human".into());
    project.on_pull("run").env("PRMEND_WAIT_TIMEOUT", "1ms").run().escalates("timeout");
    project.push(&[("NOTES.md", "More\n")]);
    job(&project, review(&project, &[(1, 10)])).run().ends("declined", 0);
    assert!(project.needs_human());
}

#[test]
fn fixes_that_wait_for_the_author_use_no_attempt() {
    let project = Project::unattended("[fix]\ndeliver = \"stacked\"");
    let review = review(&project, &[(1, 10)]);
    job(&project, review).run().ends("waiting", 1);
    for _ in 0..2 {
        assert_mentions(&job(&project, review).run().ends("declined", 0).detail(), &["offered"]);
    }
    assert!(!project.needs_human());
}
