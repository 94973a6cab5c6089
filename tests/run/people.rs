//! People act on the pull request while prmend does.

use super::{merge, reviewed, run};
use crate::doubles::github::{State, WRITES};
use crate::support::scene::{basket, reviews_head};
use crate::support::{BRANCH, FILE, PR, Pause, Project, assert_mentions, cases};

fn author_pushes(state: &mut State) {
    state.origin.push(BRANCH, "Carry on", &[("NOTES.md", "More\n")]);
}

#[test]
fn a_push_in_the_middle_of_a_round_is_kept() {
    let project = reviewed(&[&[(1, 10)]]);
    project.github.before("git refs for push", 1, author_pushes);
    merge(&project).run().ends("merged", 0);
    assert_eq!(project.subjects(BRANCH), ["Add the basket", "Carry on", "Fix 1 review finding"]);
    assert_eq!(project.basket_at("main"), basket(&[(1, 10)]));
    let replies = project.replies(project.threads()[0]);
    assert!(replies.len() == 1 && replies[0].contains(&project.head()), "{replies:?}");
}

#[test]
fn a_push_just_before_the_merge_is_reviewed_and_fixed_first() {
    let project = reviewed(&[&[], &[(1, 10)]]);
    project.github.before("PUT pulls/7/merge", 1, author_pushes);
    merge(&project).run().ends("merged", 0);
    assert_eq!(Vec::from_iter(project.github.calls("PUT *").into_iter().map(|call| call.1)), [409, 200]);
    assert_eq!(project.basket_at("main"), basket(&[(1, 10)]));
}

#[test]
fn a_head_that_nobody_reviewed_is_not_merged() {
    let project = Project::unattended("").with_green_ci();
    reviews_head(&mut project.github.state(), PR, "COMMENTED", &[]);
    project.github.before("PUT pulls/7/merge", 1, author_pushes);
    merge(&project).env("PRMEND_WAIT_TIMEOUT", "100ms").run().escalates("timeout");
    assert!(!project.is_merged());
}

#[test]
fn a_push_that_comes_as_prmend_gives_up_gets_its_own_chance() {
    let project = reviewed(&[]);
    project.github.state().origin.push("main", "Add one too", &[(FILE, "other\n")]);
    // The base is fetched to sum the conflict up, once the decision to stop is made.
    let mut lookups = 0..;
    project.github.before("git refs for fetch", 2, move |state| {
        if lookups.next() == Some(1) {
            state.origin.set_branch(BRANCH, "main");
            author_pushes(state);
        }
    });
    run(&project).run().ends("ready", 0);
    assert_eq!(project.github.calls("POST *"), []);
}

cases! { is_not_fixed_again;
    a_reverted_fix_is_not_made_again: |project| _ = project.push(&[(FILE, basket(&[]).as_str())]);
    a_fix_that_was_force_pushed_away_is_not_made_again:
        |project| project.github.state().origin.set_branch(BRANCH, &format!("{BRANCH}~"));
}

fn is_not_fixed_again(take_back: fn(&Project)) {
    let project = reviewed(&[&[(1, 10)]]);
    run(&project).run().ends("ready", 0);
    take_back(&project);
    reviews_head(&mut project.github.state(), PR, "COMMENTED", &[]);
    merge(&project).run().escalates("blocked");
    assert_eq!((project.basket_at(BRANCH), project.github.calls("git push").len()), (basket(&[]), 1));
    let thread = project.threads()[0];
    project.findings().assert_outcomes(&[(thread, "open")]);
    assert_mentions(&project.report(), &["taken back"]);
}

#[test]
fn a_merge_in_the_middle_of_a_round_ends_the_run_with_no_push() {
    let project = reviewed(&[&[(1, 10)]]);
    let merge_it = || _ = project.github.state().merge(PR, "squash", None);
    let ran = Pause::in_gate(&project.machine).run(run(&project), merge_it).ends("merged", 0);
    assert_mentions(&ran.warnings().concat(), &["nothing was pushed"]);
    assert_eq!(project.github.calls(WRITES), []);
}

#[test]
fn a_fix_that_misses_the_merge_fails_the_run() {
    let project = reviewed(&[&[(1, 10)]]);
    project.github.before("git refs for push", 1, |state| _ = state.merge(PR, "squash", None));
    assert_mentions(&run(&project).run().ends("error", 1).detail(), &["missed the merge"]);
    assert!(!project.is_resolved(project.threads()[0]));
}
