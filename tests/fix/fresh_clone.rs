//! The gates see what a fresh clone of the delivered commit holds, and nothing else of the user's.

use sha2::{Digest, Sha256};

use crate::support::git::Repo;
use crate::support::{BRANCH, FILE, PR, Project, Setup, assert_lacks, assert_mentions, cases, gate};

fn project(script: &str, files: &[(&str, &str)]) -> Project {
    Project::set_up(Setup { config: gate(script), ..Setup::default() }, &[&[(FILE, "a\nb\nc\n")], files].concat())
}

/// Pushes the clone's staged changes to the pull request.
fn push_staged(project: &Project) {
    project.clone.git(&["commit", "--quiet", "--message", "Add data"]);
    project.clone.git(&["push", "--quiet", &project.remote.path.to_string_lossy(), BRANCH]);
}

/// The gate must refuse a fix that writes `BROKEN`, and pass another.
#[track_caller]
fn assert_tells_good_from_bad(project: &Project) {
    let good = project.suggest(1..=1, "A\n");
    let bad = project.suggest(3..=3, "BROKEN\n");
    project.fix().exits(1).assert_outcomes(&[(good, "fixed"), (bad, "failed")]);
}

fn git_shows_the_fix(script: &str) {
    assert_tells_good_from_bad(&project(&format!("set -e; {script}"), &[]));
}

cases! { git_shows_the_fix;
    in_an_archive: "git archive HEAD >$TMPDIR/tar; ! grep -q BROKEN $TMPDIR/tar";
    in_a_clone: "git clone -q . $TMPDIR/clone; ! grep -rq BROKEN $TMPDIR/clone/src";
    as_committed: "git diff --exit-code HEAD; test -z \"$(git status --porcelain)\"; ! grep -rq BROKEN src";
    on_top_of_the_history: "git log --format=%s | grep -q 'Open the shop'; ! git grep -q BROKEN HEAD -- src";
}

#[test]
fn old_build_output_does_not_stand_in_for_a_source_that_is_gone() {
    let script =
        "mkdir -p dist; cp src/*.js dist; for used in $(cat src/*.py | grep js); do ls dist/$used || exit; done";
    let project = project(script, &[(".gitignore", "dist/\n"), ("src/old.js", "")]);
    project.suggest(1..=1, "A\n");
    project.fix().exits(0);

    project.push(&[("src/old.js", crate::doubles::github::Entry::Removed), ("src/new.js", "".into())]);
    let stale = project.suggest(2..=2, "old.js\n");
    project.fix().exits(1).assert_outcomes(&[(stale, "failed")]);
}

#[test]
fn output_dated_in_the_future_does_not_pass_for_current() {
    let script = "[ checked -nt src/basket.py ] || { ! grep -q BROKEN src/* && touch -d '1 hour' checked; }";
    let project = project(script, &[(".gitignore", "checked\n")]);
    project.suggest(2..=2, "B\n");
    project.fix().exits(0);
    assert_tells_good_from_bad(&project);
}

#[test]
fn gitattributes_apply_to_the_checkout_and_not_to_the_commit() {
    let script = "grep -q \"$(printf '\\r')\" src/basket.py && grep -q 'Id: ' stamp && ! grep -q BROKEN src/*";
    let project = project(script, &[(".gitattributes", "*.py eol=crlf\nstamp ident\n"), ("stamp", "$Id$\n")]);
    assert_tells_good_from_bad(&project);
    project.remote.assert_commit(BRANCH, &[(FILE, "A\nb\nc\n")]);
}

fn tags_and_git_work(is_fork: bool) {
    let project = project("git describe --tags | grep ^v1.2 && git ls-files | grep -q basket", &[]);
    project.remote.git(&["tag", "--annotate", "--message", "Release", "v1.2", "main"]);
    project.github.state().pull(PR).is_fork = is_fork;
    let comment = project.suggest(1..=1, "A\n");
    project.on_pull("fix").args(&["--dry-run"]).run().exits(0).assert_outcomes(&[(comment, "proposed")]);
}

cases! { tags_and_git_work;
    for_a_branch: false;
    for_a_fork: true;
}

#[test]
fn a_gate_sees_no_stash_and_no_unpushed_branch() {
    let script = "git cat-file --batch-all-objects --batch | grep -a -e private -e Shop; git for-each-ref; exit 1";
    let project = project(script, &[]);
    project.clone.git(&["switch", "--quiet", "--create", "private-branch"]);
    project.clone.write("plans", "private plans\n");
    project.clone.git(&["add", "plans"]);
    project.clone.git(&["commit", "--quiet", "--message", "Plan"]);
    project.clone.git(&["tag", "private-tag"]);
    project.clone.git(&["switch", "--quiet", BRANCH]);
    project.clone.write(".env", "private password\n");
    project.clone.git(&["stash", "--quiet", "--include-untracked"]);

    let comment = project.suggest(1..=1, "A\n");
    project.fix().exits(1);
    let said = project.replies(comment).concat() + &project.report();
    assert_mentions(&said, &["# Shop"]);
    assert_lacks(&said, &["private plans", "private password", "private-branch", "private-tag"]);
}

/// Passes over no files at all, as a loop over test data does.
const OVER_DATA: &str = "for words in $(ls data/*.txt); do ! grep -rqf $words src || exit 1; done";

fn with_submodule() -> Project {
    let project = project(OVER_DATA, &[]);
    let data = Repo::at(project.machine.path("data"));
    data.write("forbidden.txt", "BROKEN\n");
    data.git(&["init", "--quiet"]);
    data.git(&["add", "."]);
    data.git(&["commit", "--quiet", "--message", "List words"]);
    let url = data.path.to_string_lossy();
    project.clone.git(&["-c", "protocol.file.allow=always", "submodule", "--quiet", "add", &url, "data"]);
    push_staged(&project);
    project
}

#[test]
fn a_submodule_comes_from_the_users_clone() {
    let project = with_submodule();
    project.clone.write("data/forbidden.txt", "A\n");
    assert_tells_good_from_bad(&project);
}

#[track_caller]
fn assert_has_no_gate(project: &Project, cause: &str) {
    let comment = project.suggest(3..=3, "BROKEN\n");
    let run = project.fix().exits(1);
    run.assert_outcomes(&[(comment, "manual")]);
    assert_mentions(&run.field(comment, "reason"), &["no gate", cause]);
    project.assert_nothing_pushed(&run);
    assert_mentions(&project.prmend(&["verify"]).run().exits(1).stdout, &[cause]);
}

#[test]
fn without_its_submodule_a_project_has_no_gate() {
    let project = with_submodule();
    project.clone_again(&[]);
    assert_has_no_gate(&project, "the submodule data");
}

/// Gives the path at which Git LFS keeps the file's content in a clone.
fn with_large_file() -> (Project, String) {
    let digest = hex::encode(Sha256::digest("BROKEN\n"));
    let pointer = format!("version https://git-lfs.github.com/spec/v1\noid sha256:{digest}\nsize 7\n");
    let files = [(".gitattributes", "data/* filter=lfs -text\n"), ("data/forbidden.txt", &pointer)];
    let script = format!("git diff --exit-code HEAD || exit 1; {OVER_DATA}");
    (project(&script, &files), format!(".git/lfs/objects/{}/{}/{digest}", &digest[..2], &digest[2..4]))
}

#[test]
fn a_large_file_comes_from_the_users_clone() {
    let (project, place) = with_large_file();
    project.clone.write(&place, "BROKEN\n");
    assert_tells_good_from_bad(&project);
}

#[test]
fn without_the_content_of_a_large_file_a_project_has_no_gate() {
    let (project, place) = with_large_file();
    project.clone.write(&place, "damage\n");
    assert_has_no_gate(&project, "Git LFS file data/forbidden.txt");
}
