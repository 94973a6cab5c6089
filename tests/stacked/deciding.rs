//! The author takes the fixes, or refuses them.

use super::{STACKED, ours, reviewed, stack};
use crate::support::scene::{basket, reviews_head};
use crate::support::{BRANCH, PR, assert_mentions, cases};

cases! { resolves_once_taken;
    taken_by_a_merge_commit: "merge";
    taken_by_squashing: "squash";
    taken_by_rebasing: "rebase";
}

fn resolves_once_taken(method: &str) {
    let project = reviewed("[fix]\ndeliver = \"stacked\"");
    let (run, first) = (|| project.on_pull("run").args(&["--merge"]).run(), project.threads()[0]);
    assert_mentions(&run().ends("waiting", 1).detail(), &["waiting for the author", "/pull/8"]);
    project.push(&[("NOTES.md", "More\n")]);
    reviews_head(&mut project.github.state(), PR, "COMMENTED", &[(5, 50)]);
    run().ends("waiting", 1);
    assert!(!project.is_resolved(first) && !project.needs_human() && !project.is_merged());

    project.github.state().merge(STACKED, method, None);
    reviews_head(&mut project.github.state(), PR, "COMMENTED", &[]);
    run().ends("merged", 0);
    assert!(project.threads().into_iter().all(|thread| project.is_resolved(thread)));
    assert_mentions(&project.replies(first)[1], &["Fixed in"]);
    assert_eq!((project.basket_at("main"), ours(&project)), (basket(&[(1, 10), (5, 50)]), vec![]));
}

#[test]
fn fixes_that_were_refused_are_not_offered_again() {
    let project = reviewed("");
    stack(&project).run().exits(0);
    project.github.state().pull(STACKED).is_open = false;
    let thread = project.threads()[0];
    let ran = stack(&project).run().exits(1);
    assert_mentions(&ran.field(thread, "reason"), &["not taken"]);
    assert!(!project.is_resolved(thread));
    assert_eq!((project.github.calls("POST pulls").len(), project.basket_at(BRANCH)), (1, basket(&[])));
}

#[test]
fn all_leaves_our_own_pull_request_to_the_author() {
    let project = reviewed("[fix]\ndeliver = \"stacked\"");
    stack(&project).run().exits(0);
    reviews_head(&mut project.github.state(), STACKED, "COMMENTED", &[]);
    let ran = project.prmend(&["run", "--all", "--merge", "--json"]).run().exits(1);
    assert_eq!([0, 1].map(|index| ran.json()["pulls"][index]["ending"].clone()), ["waiting", "declined"], "{ran}");
    assert_eq!(project.github.calls("PUT *"), []);
}
