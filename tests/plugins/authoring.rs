use std::fs;
use std::process::Command;

use super::{authors_machine, repository};
use crate::support::*;

fn starts_with_a_passing_test(kind: &str) {
    let machine = authors_machine();
    machine.prmend(&["plugin", "new", &format!("our-{kind}"), "--kind", kind]).run().exits(0);
    let run = machine.prmend(&["plugin", "test"]).in_folder(&machine.path(&format!("home/our-{kind}"))).run().exits(0);
    assert_mentions(&run.stdout, &["1 passed, 0 failed"]);
    assert_lacks(&run.stderr, &["warning"]);
}

cases! { starts_with_a_passing_test;
    a_new_mapper: "mapper";
    a_new_fixer: "fixer";
    a_new_verifier: "verifier";
    a_new_reviewer: "reviewer";
}

#[test]
fn building_renews_a_copy_of_an_older_sdk() {
    let machine = authors_machine();
    machine.prmend(&["plugin", "new", "our-older-mapper", "--kind", "mapper"]).run().exits(0);
    let folder = machine.path("home/our-older-mapper");
    fs::write(folder.join("prmend-sdk/wit/mapper.wit"), "package prmend:plugin@0.1.0;\n").unwrap();
    let test = || machine.prmend(&["plugin", "test"]).in_folder(&folder).run().exits(0).stderr;
    assert_mentions(&test(), &["Renewed prmend-sdk", "prmend-sdk.old-"]);
    assert_lacks(&test(), &["Renewed"]);
}

/// Runs the tutorial's own commands, on a pull request that its bot has commented on.
#[test]
fn the_tutorial_works_as_written() {
    let (project, machine) = (Project::basket(), authors_machine());
    project.comment(
        crate::doubles::github::Account::app("acme[bot]"),
        FILE,
        3..=3,
        "![Low](low.svg) **Name it**\n\nIt is unclear.",
    );
    let manual = fs::read_to_string(repository().join("docs/plugins.md")).unwrap();
    let tutorial = manual.split("\n## ").find(|section| section.starts_with("A parser in five minutes")).unwrap();
    let script: String = tutorial.split("```sh\n").skip(1).map(|block| block.split("```").next().unwrap()).collect();
    project.machine.write_script("bin/prmend", &format!("exec {} \"$@\"", env!("CARGO_BIN_EXE_prmend")));

    let mut shell = Command::new("sh");
    shell
        .args(["-ec", &script])
        .current_dir(&project.clone.path)
        .env_clear()
        .envs(&machine.variables)
        .envs(&project.machine.variables);
    let output = shell.output().unwrap();
    let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success(), "{said}");
    assert_mentions(&said, &["updated fixtures/real.json", "2 passed", "Name it [acme", "Added acme"]);

    let folder = project.clone.path.join("acme");
    assert!(fs::read_to_string(folder.join("src/lib.rs")).unwrap().lines().count() < 30);
    let edit = |path: &str, from: &str, to: &str| {
        fs::write(folder.join(path), fs::read_to_string(folder.join(path)).unwrap().replace(from, to)).unwrap();
        machine.prmend(&["plugin", "test"]).in_folder(&folder).run().exits(1).stdout
    };
    assert_mentions(
        &edit("fixtures/first.json", "Off by one", "Off by two"),
        &["-          \"title\": \"Off by one\"", "+          \"title\": \"Off by two\""],
    );
    assert_mentions(
        &edit("src/lib.rs", "let mut body", "assert!(comment.id.is_empty(), \"oops\"); let mut body"),
        &["src/lib.rs:15", "oops"],
    );
}
