//! An unusual clone works, or gets a message that names the cause and the next step.

use super::with_one_fix;
use crate::doubles::github::Entry;
use crate::support::scene::basket;
use crate::support::{FILE, PR, Project, assert_lacks, assert_mentions, cases, gate, values};

fn use_extension(project: &Project, name: &str) {
    project.clone.git(&["config", "core.repositoryformatversion", "1"]);
    project.clone.git(&["config", &format!("extensions.{name}"), "origin"]);
}

fn with_sha256(project: &Project) {
    std::fs::remove_dir_all(project.clone.path.join(".git")).unwrap();
    let clone = &project.clone;
    clone.git(&["init", "--quiet", "--template=", "--object-format=sha256"]);
    clone.write(FILE, values(1..=9));
    clone.git(&["add", "--all"]);
    clone.git(&["commit", "--quiet", "--message", "Start again"]);
}

cases! { each_command_that_needs_the_clone_names_the_cause;
    a_sha256_repository: with_sha256, &["is a SHA-256 repository", "prmend findings --from"];
    an_unknown_extension: |project| use_extension(project, "timeTravel"), &["extensions.timetravel", "fresh clone"];
}

fn each_command_that_needs_the_clone_names_the_cause(make_unusual: fn(&Project), message: &[&str]) {
    let project = with_one_fix();
    let saved = project.save_comments();
    make_unusual(&project);
    std::fs::remove_file(project.clone.path.join("prmend.toml")).unwrap();
    for command in [&["verify"][..], &["fix", "--from", &saved], &["init"], &["findings", "7"]] {
        let run = project.prmend(command).run().exits(2);
        assert_mentions(&run.stderr, message);
        assert_lacks(&run.stderr, &["class=", "libgit2"]);
    }
    let doctor = project.prmend(&["doctor"]).run();
    assert!(!doctor.succeeded(), "{doctor}");
    assert_mentions(&doctor.output(), message);
    assert_eq!(project.prmend(&["findings", "--json", "--from", &saved]).run().exits(0).findings().len(), 1);
}

#[test]
fn a_url_needs_no_readable_clone() {
    let project = with_one_fix();
    let url = format!("{}/acme/shop/pull/{PR}", project.github.server.url);
    use_extension(&project, "timeTravel");
    let local = project.prmend(&["fix", &url, "--deliver", "local"]).run().exits(2);
    assert_mentions(&local.stderr, &["extensions.timetravel"]);
    let run = project.prmend(&["fix", &url, "--json"]).run().exits(0);
    project.assert_pushed(&run, &[(FILE, basket(&[(1, 10)]))]);
}

#[test]
fn the_old_mark_of_a_partial_clone_stops_nothing() {
    let project = with_one_fix();
    use_extension(&project, "partialClone");
    project.prmend(&["verify"]).run().exits(0);
    project.assert_pushed(&project.fix().exits(0), &[(FILE, basket(&[(1, 10)]))]);
}

#[test]
fn a_sparse_partial_clone_fixes_a_pull_request_and_says_what_local_work_needs() {
    let project = with_one_fix();
    let saved = project.save_comments();
    project.clone_again(&["--filter=blob:none", "--sparse"]);
    let local_commands = [&["verify"][..], &["fix", "--dry-run", "--from", &saved]];
    for command in local_commands {
        assert_mentions(&project.prmend(command).run().exits(2).stderr, &["partial clone", "sparse-checkout disable"]);
    }
    project.assert_pushed(&project.fix().exits(0), &[(FILE, basket(&[(1, 10)]))]);

    project.clone.git(&["remote", "set-url", "origin", &format!("file://{}", project.remote.path.display())]);
    project.clone.git(&["sparse-checkout", "disable"]);
    for command in local_commands {
        project.prmend(command).run().exits(0);
    }
}

#[test]
fn settings_that_a_partial_clone_has_not_downloaded_are_not_taken_for_absent() {
    let project = with_one_fix();
    project.github.state().origin.push("main", "Fail everything", &[("prmend.toml", gate("false").as_str())]);
    project.push(&[("prmend.toml", Entry::Removed)]);
    project.clone_again(&["--filter=blob:none"]);
    // In CI, the settings come from the default branch.
    let verify = || project.prmend(&["verify"]).env("CI", "true").run();
    // Without a token, the remote refuses git.
    assert_mentions(&verify().exits(3).stderr, &["prmend.toml", "partial clone"]);

    project.clone.git(&["remote", "set-url", "origin", &format!("file://{}", project.remote.path.display())]);
    verify().exits(1);
}
