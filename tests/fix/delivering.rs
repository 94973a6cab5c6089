//! One commit on the examined head, and nothing of anyone else's disturbed.

use crate::doubles::github::{Account, State, WRITES};
use crate::doubles::hooks::ALWAYS;
use crate::doubles::http::Response;
use crate::support::{BRANCH, FILE, Finding, PR, Project, TOKEN, assert_lacks, assert_mentions, cases};

fn with_one_fix() -> (Project, u64) {
    let project = Project::new(&[(FILE, "a\nb\n")]);
    let comment = project.suggest(2..=2, "B\n");
    (project, comment)
}

fn author_adds_a_line(github: &mut State) {
    let text = String::from_utf8(github.origin.file(BRANCH, FILE).unwrap()).unwrap();
    github.origin.push(BRANCH, "Carry on", &[(FILE, format!("top\n{text}").as_str())]);
}

#[test]
fn one_commit_by_the_user_lists_what_was_fixed_and_not_what_was_left() {
    let project = Project::new(&[(FILE, "a\nb\n"), ("src/till.py", "c\n"), ("src/shelf.py", "d\n")]);
    let examined = project.head();
    let fixed = [
        project.raise(1..=1, Finding::titled("Use a capital").suggesting("A\n")),
        project.suggest_in("src/till.py", 1..=1, "C\n"),
    ];
    let left = project.raise(2..=2, Finding::titled("Think about rounding"));
    let run = project.fix().exits(1);

    project.assert_pushed(&run, &[(FILE, "A\nb\n"), ("src/till.py", "C\n")]);
    let show = |format: &str| project.remote.git(&["show", "--no-patch", &format!("--format={format}"), BRANCH]);
    assert_eq!(show("%P %an %ae"), format!("{examined} maintainer maintainer@example.com"));
    assert_mentions(&show("%B"), &["Use a capital"]);
    assert_lacks(&show("%B"), &["Think about rounding", "basket.py:2"]);
    let is_in_trailers = |comment| show("%(trailers:only)").contains(&run.field(comment, "id"));
    assert_eq!([fixed[0], fixed[1], left].map(is_in_trailers), [true, true, false]);
    assert_eq!(project.remote.branches(), ["main", BRANCH]);
}

fn redoes_the_round_when_the_head_moves(moment: &str) {
    let (project, comment) = with_one_fix();
    project.github.before(moment, 1, author_adds_a_line);
    let run = project.fix().exits(0);
    project.assert_pushed(&run, &[(FILE, "top\na\nB\n")]);
    assert_eq!(project.remote.git(&["log", "--format=%an", "main..topic"]), "maintainer\nauthor\nauthor");
    assert_eq!(project.replies(comment).len(), 1);
}

cases! { redoes_the_round_when_the_head_moves;
    just_before_the_push: "git refs for push";
    in_the_middle_of_the_push: "git push";
}

#[test]
fn a_head_that_keeps_moving_is_given_up_after_one_more_try() {
    let (project, comment) = with_one_fix();
    project.github.before("git refs for push", ALWAYS, author_adds_a_line);
    assert_mentions(&project.fix().exits(3).stderr, &["moved"]);
    assert_eq!(project.remote.git(&["show", &format!("{BRANCH}:{FILE}")]), "top\ntop\na\nb");
    assert!(project.replies(comment).is_empty() && !project.is_resolved(comment));
}

#[test]
fn a_commit_that_the_author_takes_back_is_not_pushed_again() {
    let (project, _) = with_one_fix();
    let kept = project.head();
    project.push(&[("NOTES.md", "Pushed by mistake\n")]);
    project.github.before("git refs for push", 1, |github| github.origin.set_branch(BRANCH, "topic~"));
    project.assert_pushed(&project.fix().exits(0), &[(FILE, "a\nB\n")]);
    assert_eq!(project.remote.git(&["rev-parse", "topic~"]), kept);
}

#[test]
fn a_deleted_branch_is_not_recreated() {
    let (project, comment) = with_one_fix();
    project.github.before("git refs for push", 1, |github| github.origin.delete_branch(BRANCH));
    project.fix().exits(3);
    assert_eq!(project.remote.branches(), ["main"]);
    assert!(!project.is_resolved(comment));
}

#[test]
fn a_closed_pull_request_is_left_alone() {
    let (project, _) = with_one_fix();
    project.github.state().pull(PR).is_open = false;
    assert_mentions(&project.fix().exits(2).stderr, &["not open"]);
    assert_eq!(project.github.calls(WRITES), []);
}

#[test]
fn a_refused_push_claims_no_fix() {
    let (project, comment) = with_one_fix();
    project.github.state().tokens.insert(TOKEN.into(), Account::STRANGER);
    assert_mentions(&project.fix().exits(3).stderr, &["push", "denied"]);
    assert!(project.replies(comment).is_empty() && !project.is_resolved(comment));
}

#[test]
fn a_push_whose_answer_is_lost_is_not_made_twice() {
    let (project, comment) = with_one_fix();
    project.github.tamper("git push", 1, |_| Response::new(502, "Bad gateway"));
    project.fix();
    project.fix().exits(0);
    project.remote.assert_commit(BRANCH, &[(FILE, "a\nB\n")]);
    assert_eq!(project.github.calls("git push").len(), 1);
    assert!(project.replies(comment).len() == 1 && project.is_resolved(comment));
}

fn leaves_a_dirty_working_tree_as_it_was(delivery: &[&str]) {
    let (project, _) = with_one_fix();
    project.clone.write("README.md", "Stashed\n");
    project.clone.git(&["stash"]);
    project.clone.write(FILE, "staged\nBROKEN\n");
    project.clone.git(&["add", FILE]);
    project.clone.write(FILE, "not staged\r\nBROKEN");
    project.clone.write("src/untracked.py", "BROKEN\n");
    let before = project.clone.fingerprint();

    let run = project.on_pull("fix").args(delivery).run().exits(0);
    if let Some(added) = project.clone.branches().iter().find(|branch| *branch != BRANCH) {
        assert_eq!(*added, run.text("branch"));
        project.clone.assert_commit(added, &[(FILE, "a\nB\n")]);
        project.clone.git(&["update-ref", "-d", &format!("refs/heads/{added}")]);
    }
    assert_eq!(project.clone.fingerprint(), before);
}

cases! { leaves_a_dirty_working_tree_as_it_was;
    a_push: &[];
    a_local_branch: &["--deliver", "local"];
    a_dry_run: &["--dry-run"];
}

#[test]
fn the_pull_requests_head_is_fixed_whatever_is_checked_out() {
    let (project, _) = with_one_fix();
    project.clone_again(&["--single-branch", "--branch", "main"]);
    project.clone.git(&["commit", "--allow-empty", "--message", "Not for pushing"]);
    let examined = project.head();
    project.assert_pushed(&project.fix().exits(0), &[(FILE, "a\nB\n")]);
    assert_eq!(project.remote.git(&["rev-parse", "topic~"]), examined);
}

#[test]
fn the_clones_hooks_do_not_run() {
    let (project, _) = with_one_fix();
    let sign = project.machine.path("a-hook-ran");
    for hook in ["pre-commit", "commit-msg", "pre-push", "post-checkout", "reference-transaction"] {
        project.machine.write_script(&format!("shop/.git/hooks/{hook}"), &format!("touch {}", sign.display()));
    }
    project.assert_pushed(&project.fix().exits(0), &[(FILE, "a\nB\n")]);
    assert!(!sign.exists());
}

#[test]
fn local_delivery_proposes_and_closes_nothing() {
    let (project, comment) = with_one_fix();
    let run = project.on_pull("fix").args(&["--deliver", "local"]).run().exits(0);
    run.assert_outcomes(&[(comment, "proposed")]);
    assert_eq!(project.clone.git(&["rev-parse", &run.text("branch")]), run.text("commit"));
    assert_eq!(project.github.calls("git push"), []);
    assert!(!project.is_resolved(comment));
}

#[test]
fn a_dry_run_prints_a_patch_that_git_applies_and_writes_nothing() {
    let latin_1 = crate::doubles::github::Entry::File(b"# caf\xE9\r\nb\r\nc");
    let project = Project::new(&[(FILE, latin_1), ("src/my till.py", "d\ne\nf\n".into())]);
    project.suggest(3..=3, "C\n");
    project.suggest_in("src/my till.py", 1..=1, "D\n");
    project.suggest_in("src/my till.py", 3..=3, "BROKEN\n");
    let before = project.clone.fingerprint();
    let run = project.prmend(&["fix", "7", "--dry-run"]).run().exits(1);
    assert_eq!(project.github.calls(WRITES), []);
    assert_eq!(project.clone.fingerprint(), before);

    project.clone.git(&["apply", &project.machine.write("fix.patch", &run.stdout_bytes)]);
    project.clone.git(&["commit", "--all", "--message", "Apply"]);
    project.clone.assert_commit("HEAD", &[(FILE, &b"# caf\xE9\r\nb\r\nC"[..]), ("src/my till.py", b"D\ne\nf\n")]);
}

#[test]
fn no_verify_only_previews() {
    let project = Project::basket();
    project.suggest(1..=1, "BROKEN\n");
    assert_mentions(&project.prmend(&["fix", "7", "--no-verify"]).run().exits(2).stderr, &["--dry-run"]);
    assert_mentions(&project.prmend(&["fix", "7", "--no-verify", "--dry-run"]).run().exits(0).stdout, &["\n+BROKEN\n"]);
    assert_eq!(project.github.calls(WRITES), []);
}
