//! The head is no longer the commit that was commented on.

use crate::doubles::github::Entry;
use crate::support::{BRANCH, FILE, Project, cases};

const BEFORE: &str = "def first():\n    return 1\n\ndef second():\n    return 1\n";

/// A comment on the second `return 1`.
fn commented() -> (Project, u64) {
    let project = Project::new(&[(FILE, BEFORE)]);
    let comment = project.suggest(5..=5, "    return 2\n");
    (project, comment)
}

fn later_commit(project: &Project, text: &str) {
    project.push(&[(FILE, text)]);
}

fn force_push(project: &Project, text: &str) {
    let mut github = project.github.state();
    let old = github.origin.resolve(BRANCH).unwrap();
    github.origin.set_branch(BRANCH, "main");
    github.origin.push(BRANCH, "Add the basket again", &[(FILE, text)]);
    github.pull(crate::support::PR);
    github.origin.forget(&old);
    assert_eq!(github.origin.resolve(&old), None);
    drop(github);
    project.clone_again(&[]);
}

fn shallow_clone(project: &Project, text: &str) {
    project.push(&[(FILE, text)]);
    project.clone_again(&["--depth=1"]);
}

/// `head` has `{}` for the value that the comment is about.
fn follows(change: fn(&Project, &str), head: &str) {
    let (project, _) = commented();
    change(&project, &head.replace("{}", "1"));
    project.assert_pushed(&project.fix().exits(0), &[(FILE, head.replace("{}", "2"))]);
}

/// The twin now has the commented line's number.
const PUSHED_DOWN: &str = "import os\nimport sys\n\ndef first():\n    return 1\n\ndef second():\n    return {}\n";

cases! { follows;
    lines_added_above: later_commit, PUSHED_DOWN;
    lines_removed_above: later_commit, "def second():\n    return {}\n";
    lines_added_below: later_commit, "def first():\n    return 1\n\ndef second():\n    return {}\n\ndef third():\n    pass\n";
    a_commit_lost_to_a_force_push: force_push, PUSHED_DOWN;
    a_commit_beyond_a_shallow_clone: shallow_clone, PUSHED_DOWN;
}

fn leaves(change: fn(&Project, &str), head: &str) {
    let (project, comment) = commented();
    change(&project, head);
    let run = project.fix().exits(1);
    run.assert_left(comment);
    project.assert_nothing_pushed(&run);
    assert!(!project.is_resolved(comment));
}

const REWRITTEN: &str = "def first():\n    return 1\n\ndef second():\n    return compute()\n";

cases! { leaves;
    a_rewritten_line: later_commit, REWRITTEN;
    a_line_rewritten_by_a_force_push: force_push, REWRITTEN;
    a_removed_line_whose_twin_stays: later_commit, "def first():\n    return 1\n";
    a_line_removed_by_a_force_push_whose_twin_stays: force_push, "def first():\n    return 1\n";
    a_lost_commit_whose_hunk_now_occurs_twice: force_push, &format!("# one\n{BEFORE}# two\n{BEFORE}");
}

#[test]
fn a_renamed_file_is_edited_under_its_new_name() {
    let (project, _) = commented();
    project.push(&[(FILE, Entry::Removed), ("src/cart.py", BEFORE.into())]);
    let after = "def first():\n    return 1\n\ndef second():\n    return 2\n";
    project.assert_pushed(&project.fix().exits(0), &[("src/cart.py", after)]);
}

#[test]
fn a_deleted_file_is_not_brought_back() {
    let (project, comment) = commented();
    project.push(&[(FILE, Entry::Removed)]);
    let run = project.fix();
    assert_ne!(run.field(comment, "outcome"), "fixed");
    project.assert_nothing_pushed(&run);
}

#[test]
fn comments_on_different_commits_land_together() {
    let (project, _) = commented();
    later_commit(&project, &format!("import os\n{BEFORE}"));
    project.suggest(3..=3, "    return 0\n");
    let after = "import os\ndef first():\n    return 0\n\ndef second():\n    return 2\n";
    project.assert_pushed(&project.fix().exits(0), &[(FILE, after)]);
}
