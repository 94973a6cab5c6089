//! The GitHub Action's scripts, against a release on loopback.

use std::fs;
use std::process::{Command, Output};

use sha2::{Digest, Sha256};

use crate::doubles::http::{Response, Server};
use crate::support::{Machine, assert_lacks, assert_mentions};

const ARCHIVE: &str = "prmend-1.2.3-x86_64-unknown-linux-gnu.tar.gz";
const ACTION: &str = include_str!("../action.yml");

fn script(machine: &Machine, name: &str, variables: &[(&str, &str)]) -> Output {
    let mut bash = Command::new("bash");
    bash.arg(format!("{}/../action/{name}", env!("CARGO_MANIFEST_DIR"))).current_dir(machine.path("home"));
    bash.env_clear().envs(&machine.variables).envs(variables.iter().copied()).env("RUNNER_TEMP", machine.path("tmp"));
    bash.env("GITHUB_OUTPUT", machine.write("output", "")).env("GITHUB_PATH", machine.write("path", ""));
    bash.output().unwrap()
}

/// Gives the step's outputs, or else what it printed. `sums` gets the archive's true digest.
fn install(version: &str, sums: fn(&str) -> String) -> Result<String, String> {
    let machine = Machine::new();
    machine.write_script("release/prmend", "echo installed");
    let mut tar = Command::new("tar");
    let archive = tar.args(["-czf", "-", "prmend"]).current_dir(machine.path("release")).output().unwrap().stdout;
    let sums = sums(&hex::encode(Sha256::digest(&archive)));
    let server =
        Server::start(move |request| match request.url.path().strip_prefix("/acme/prmend/releases/download/v1.2.3/") {
            Some(ARCHIVE) => Response::new(200, &*archive),
            Some("SHA256SUMS") => Response::new(200, &*sums),
            _ => Response::new(404, ""),
        });
    let runner = [("RUNNER_OS", "Linux"), ("RUNNER_ARCH", "X64"), ("GITHUB_SERVER_URL", &server.url)];
    let output =
        script(&machine, "install.sh", &[&runner[..], &[("REPOSITORY", "acme/prmend"), ("VERSION", version)]].concat());
    let outputs = fs::read_to_string(machine.path("output")).unwrap();
    assert_eq!(output.status.success(), !outputs.is_empty(), "{output:?}");
    let program = outputs.trim().strip_prefix("program=").ok_or_else(|| String::from_utf8(output.stdout).unwrap())?;
    Ok(fs::read_to_string(program).unwrap())
}

#[test]
fn only_an_archive_that_matches_its_sum_is_installed() {
    assert_mentions(&install("v1.2.3", |sum| format!("00  other.tar.gz\n{sum}  {ARCHIVE}\n")).unwrap(), &["installed"]);
    assert_mentions(&install("1.2.3", |sum| format!("{sum} *{ARCHIVE}\r\n")).unwrap(), &["installed"]);
    assert_mentions(&install("1.2.3", |_| format!("{:064}  {ARCHIVE}\n", 0)).unwrap_err(), &["does not match"]);
    assert_mentions(&install("1.2.3", |sum| format!("{sum}  other.tar.gz\n")).unwrap_err(), &["does not match"]);
    assert_mentions(&install("9.9.9", str::to_owned).unwrap_err(), &["could not download"]);
    assert_mentions(&install("1/../2", str::to_owned).unwrap_err(), &["not a version"]);
}

#[test]
fn inputs_become_arguments_as_they_are_and_findings_do_not_fail_an_event() {
    let machine = Machine::new();
    machine.write_script("bin/prmend", r#"printf '[%s]' "$@"; exit 1"#);
    let run = |command, merge, arguments, pull| {
        let names = ["ACTION_PROGRAM", "ACTION_COMMAND", "ACTION_MERGE", "ACTION_ARGUMENTS", "ACTION_PULL_REQUEST"];
        let output = script(
            &machine,
            "run.sh",
            &Vec::from_iter(names.into_iter().zip(["prmend", command, merge, arguments, pull])),
        );
        assert_eq!(fs::read_to_string(machine.path("output")).unwrap(), "exit-code=1\n");
        (String::from_utf8(output.stdout).unwrap(), output.status.code())
    };
    assert_eq!(run("event", "false", "", ""), ("[event]".into(), Some(0)));
    let given = run("run", "true", "--atomic\r\n\n  $(echo a) *\n", "--all");
    assert_eq!(given, ("[run][--merge][--atomic][$(echo a) *][--][--all]".into(), Some(1)));
}

#[test]
fn each_variable_of_the_action_is_a_setting() {
    let machine = Machine::new();
    let names = Vec::from_iter(ACTION.lines().filter_map(|line| line.trim().split_once(':')).map(|(name, _)| name));
    let settings = Vec::from_iter(names.into_iter().filter(|name| name.starts_with("PRMEND_")));
    assert!(settings.contains(&"PRMEND_FORGE_APP_KEY"));
    for name in settings {
        let refusal = machine.prmend(&["status", "7"]).env(name, "[]").run().exits(2).stderr;
        assert_lacks(&refusal, &["unknown key"]);
    }
}
