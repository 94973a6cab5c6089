//! `fix --from` and `demo`, which need no forge.

use crate::support::git::files_under;
use crate::support::{BRANCH, FILE, Machine, Project, Run, assert_mentions};

fn fix_from(project: &Project, file: &str) -> Run {
    let requests = project.github.calls("*").len();
    let run = project.prmend(&["fix", "--json", "--from", file]).without("GH_TOKEN").run();
    assert_eq!(project.github.calls("*").len(), requests);
    run
}

#[test]
fn saved_comments_are_fixed_on_a_new_branch_from_head() {
    let project = Project::new(&[(FILE, "a\nb\nc\n")]);
    let (good, bad) = (project.suggest(1..=1, "A\n"), project.suggest(3..=3, "BROKEN\n"));
    project.clone.write(FILE, "top\na\nb\nc\n");
    project.clone.git(&["commit", "--all", "--message", "Carry on"]);

    let run = fix_from(&project, &project.save_comments()).exits(1);
    run.assert_outcomes(&[(good, "proposed"), (bad, "failed")]);
    let branch = run.text("branch");
    project.clone.assert_commit(&branch, &[(FILE, "top\nA\nb\nc\n")]);
    assert_eq!(project.clone.git(&["rev-parse", &format!("{branch}~")]), project.clone.git(&["rev-parse", BRANCH]));
    assert_eq!(project.clone.git(&["status", "--porcelain", "--branch"]), "## topic...origin/topic [ahead 1]");
}

#[test]
fn what_fetch_printed_can_be_fixed_and_a_second_run_adds_no_commit() {
    let project = Project::new(&[(FILE, "a\n")]);
    project.suggest(1..=1, "A\n");
    let file = project.machine.write("feedback.json", project.prmend(&["fetch", "7"]).run().exits(0).stdout);
    let first = fix_from(&project, &file).exits(0);
    project.clone.assert_commit(&first.text("branch"), &[(FILE, "A\n")]);

    let branches = || project.clone.git(&["for-each-ref", "refs/heads"]);
    let before = branches();
    assert_eq!(fix_from(&project, &file).exits(0).text("commit"), first.text("commit"));
    assert_eq!(branches(), before);
}

#[test]
fn a_branch_that_the_user_has_built_on_is_not_moved() {
    let project = Project::new(&[(FILE, "a\n")]);
    project.suggest(1..=1, "A\n");
    let branch = fix_from(&project, &project.save_comments()).exits(0).text("branch");
    project.clone.git(&["switch", &branch]);
    project.clone.git(&["commit", "--allow-empty", "--message", "Built on it"]);
    project.clone.git(&["switch", BRANCH]);
    fix_from(&project, &project.save_comments()).exits(0);
    assert_eq!(project.clone.git(&["show", "--no-patch", "--format=%s", &branch]), "Built on it");
}

#[test]
fn the_demo_needs_only_git_and_a_shell() {
    let mut machine = Machine::new();
    std::fs::remove_file(machine.path("home/.gitconfig")).unwrap();
    for program in ["git", "sh"] {
        std::os::unix::fs::symlink(which::which(program).unwrap(), machine.path("bin").join(program)).unwrap();
    }
    machine.set("PATH", &machine.path("bin").to_string_lossy());

    let run = machine.prmend(&["demo", "--json"]).run().exits(0);
    let outcomes = run.column("outcome");
    let count = |wanted: &[&str]| outcomes.iter().filter(|outcome| wanted.contains(&outcome.as_str())).count();
    assert!(count(&["proposed", "fixed"]) >= 2 && count(&["failed"]) == 1 && run.gate_runs() > 1, "{run}");
    assert_eq!(run.text("commit").len(), 40);
    assert_eq!(files_under(&machine.path("home")).len(), 0);

    let titles = run.column("title");
    let shown = machine.prmend(&["demo"]).run().exits(0).output();
    assert_mentions(&shown, &Vec::from_iter(titles.iter().map(String::as_str)));
}
