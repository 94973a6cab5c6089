//! A commit that a person has amended is theirs, though it has prmend's trailers.

use super::{reviewed, run};
use crate::support::git::Repo;
use crate::support::scene::basket;
use crate::support::{BRANCH, FILE, Project, cases};

/// prmend has pushed the one round that it may, and has escalated, as the bot wants more.
fn escalated() -> Project {
    let mut project = reviewed(&[&[(1, 10)], &[(5, 50)]]);
    project.machine.set("PRMEND_FIX_MAX_ROUNDS", "1");
    run(&project).run().escalates("rounds");
    project.clone_again(&[]);
    project
}

fn amend(clone: &Repo, committer: &str) {
    clone.git(&["-c", &format!("user.name={committer}"), "commit", "--all", "--amend", "--no-edit"]);
}

/// Gives how `run --all` ends after the clone's branch is force-pushed.
fn ending_after_push(project: &Project) -> String {
    project.clone.git(&["push", "--quiet", "--force", &project.remote.path.to_string_lossy(), BRANCH]);
    project.prmend(&["run", "--all", "--json"]).run().pull()["ending"].as_str().unwrap().into()
}

cases! { gives_fresh_rounds_and_takes_the_label_off;
    amended_in_the_fixed_file: |clone| clone.write(FILE, basket(&[(1, 10), (9, 90)]));
    amended_in_another_file: |clone| clone.write("README.md", "# A shop\n");
    amended_in_a_files_mode: |clone| {
        clone.git(&["config", "core.fileMode", "false"]);
        clone.git(&["update-index", "--chmod=+x", FILE]);
    };
}

fn gives_fresh_rounds_and_takes_the_label_off(edit: fn(&Repo)) {
    let project = escalated();
    edit(&project.clone);
    amend(&project.clone, "author");
    assert_eq!(ending_after_push(&project), "ready");
    assert!(project.basket_at(BRANCH).contains("value_5 = 50\n") && !project.needs_human());
}

#[test]
fn a_job_that_amends_gives_no_fresh_rounds() {
    let project = escalated();
    project.clone.write("README.md", "# A shop\n");
    amend(&project.clone, "tidy[bot]");
    assert_eq!(ending_after_push(&project), "declined");
}

#[test]
fn a_commit_that_is_made_again_with_the_same_change_is_still_ours() {
    let project = escalated();
    amend(&project.clone, "author");
    assert_eq!(ending_after_push(&project), "declined");
}
