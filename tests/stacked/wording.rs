//! Templates, and who the commit is by.

use std::process::Command;

use super::{STACKED, reviewed, stack};
use crate::doubles::github::WRITES;
use crate::support::{PR, Project, assert_lacks, assert_mentions, cases};

fn shown(project: &Project, commit: &str, format: &str) -> String {
    project.remote.git(&["log", "-1", &format!("--format={format}"), commit])
}

#[test]
fn the_defaults_say_what_was_fixed_and_keep_others_text_as_text() {
    let project = reviewed("");
    project.github.state().pull(PR).title = "Add [the](x) basket @author, closes #3".into();
    project.suggest(5..=5, "BROKEN\n");
    stack(&project).run().exits(1);
    let pull = project.github.state().pull(STACKED).clone();
    let url = project.github.state().pull_url(PR);
    assert_mentions(&pull.title, &["Review fixes for \"Add"]);
    assert_mentions(&pull.description, &[&url, "Make value 1 be 10", "1 more finding is left", ": passed"]);
    // A squash merge may copy the description into a commit, which must not record an open finding.
    assert_lacks(&pull.description, &["(failed)", "Correct lines 5"]);
    assert_lacks(&pull.description, &["[the](x)", "@author", "closes #3"]);
    assert_lacks(&pull.title, &["@author", "closes #3"]);
}

#[test]
fn templates_are_given_the_pull_request_and_the_round() {
    let project = reviewed(
        r#"[commit]
        message = "fix: {{ count }} on {{ branch }}\n\n{{ fixed[0].title }}"
        [stacked]
        title = "{{ title }} ({{ number }})"
        description = "{{ url }} {{ files | join }} {{ attempts }} {{ gates[0].status }} {{ left | length }} {{ summary }}""#,
    );
    let commit = stack(&project).run().exits(0).text("commit");
    assert!(shown(&project, &commit, "%B").starts_with("fix: 1 on topic\n\nMake value 1 be 10"));
    let pull = project.github.state().pull(STACKED).clone();
    assert_eq!(pull.title, "Add the basket (7)");
    let start = format!("{} src/basket.py 1 passed 0 ", project.github.state().pull_url(PR));
    assert!(pull.description.strip_prefix(&start).is_some_and(|summary| !summary.is_empty()), "{}", pull.description);
}

cases! { is_refused;
    an_unknown_variable: "[stacked]\ntitle = \"{{ titel }}\"", &["stacked.title", "`titel`", "`title`"];
    an_unknown_field: "[commit]\nmessage = \"{{ fixed[0].name }}\"", &["commit.message"];
    broken_syntax: "[stacked]\ndescription = \"{% if %}\"", &["stacked.description"];
    a_prefix_that_is_no_name: "[stacked]\nprefix = \"a..b\"", &["stacked.prefix"];
}

fn is_refused(config: &str, words: &[&str]) {
    let project = reviewed(config);
    assert_mentions(&stack(&project).run().exits(2).stderr, words);
    assert_eq!(project.github.calls(WRITES), []);
}

#[test]
fn the_commit_is_the_users_own_signed_and_signed_off() {
    let project = reviewed("[commit]\nsign_off = true");
    let key = project.machine.path("key").display().to_string();
    assert!(Command::new("ssh-keygen").args(["-q", "-t", "ed25519", "-N", "", "-f", &key]).status().unwrap().success());
    let settings = [
        ("user.email", "work@example.com"),
        ("gpg.format", "ssh"),
        ("user.signingKey", &key),
        ("commit.gpgSign", "yes"),
    ];
    settings.into_iter().for_each(|(name, value)| _ = project.clone.git(&["config", name, value]));
    let commit = stack(&project).run().exits(0).text("commit");

    let me = "maintainer <work@example.com>";
    let people = shown(&project, &commit, "%an <%ae>, %cn <%ce>, %(trailers:key=Signed-off-by,valueonly)");
    assert_eq!(people, [me; 3].join(", "));
    let public = std::fs::read_to_string(format!("{key}.pub")).unwrap();
    let signers = project.machine.write("signers", format!("work@example.com {public}"));
    project.remote.git(&["-c", &format!("gpg.ssh.allowedSignersFile={signers}"), "verify-commit", &commit]);
}

#[test]
fn a_commit_that_cannot_be_signed_is_not_pushed_unsigned() {
    let project = reviewed("");
    let settings = [("gpg.format", "ssh"), ("user.signingKey", "missing"), ("commit.gpgSign", "true")];
    settings.into_iter().for_each(|(name, value)| _ = project.clone.git(&["config", name, value]));
    assert_mentions(&stack(&project).run().exits(3).stderr, &["could not commit"]);
    assert_eq!(project.github.calls(WRITES), []);
}
