//! The GitHub Action's scripts, against a release on loopback.

use std::fs;
use std::process::{Command, Output};

use serde_json::json;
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

/// A release's archive, and its digest.
fn archive(machine: &Machine) -> (Vec<u8>, String) {
    machine.write_script("release/prmend", "echo installed");
    let mut tar = Command::new("tar");
    let archive = tar.args(["-czf", "-", "prmend"]).current_dir(machine.path("release")).output().unwrap().stdout;
    let digest = hex::encode(Sha256::digest(&archive));
    (archive, digest)
}

/// A server with a public release, and no API. `sums` gets the archive's true digest.
fn public_release(machine: &Machine, sums: fn(&str) -> String) -> Server {
    let (archive, digest) = archive(machine);
    let sums = sums(&digest);
    Server::start(move |request| match request.url.path().strip_prefix("/acme/prmend/releases/download/v1.2.3/") {
        Some(_) if request.header("authorization").is_some() => Response::new(400, "It needs no token"),
        Some(ARCHIVE) => Response::new(200, &*archive),
        Some("SHA256SUMS") => Response::new(200, &*sums),
        _ => Response::new(404, ""),
    })
}

fn install(version: &str, sums: fn(&str) -> String) -> Result<String, String> {
    let machine = Machine::new();
    install_from(&machine, &public_release(&machine, sums), &[("VERSION", version)])
}

/// Gives the program that was installed, or else what the step printed.
fn install_from(machine: &Machine, server: &Server, inputs: &[(&str, &str)]) -> Result<String, String> {
    let runner = [
        ("RUNNER_OS", "Linux"),
        ("RUNNER_ARCH", "X64"),
        ("GITHUB_SERVER_URL", &server.url),
        ("GITHUB_API_URL", &server.url),
        ("REPOSITORY", "acme/prmend"),
        ("VERSION", "1.2.3"),
        ("RELEASE_TOKEN", "made-up-job-token"),
    ];
    let output = script(machine, "install.sh", &[&runner[..], inputs].concat());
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

/// Such a release's files come only from the API: <https://docs.github.com/rest/releases/assets#get-a-release-asset>.
#[test]
fn a_private_release_is_read_with_the_token() {
    let machine = Machine::new();
    let (archive, digest) = archive(&machine);
    let server = Server::start(move |request| {
        let is_signed_in = request.header("authorization") == Some("Bearer made-up-reader");
        let wants_bytes = request.header("accept") == Some("application/octet-stream");
        let assets = json!({ "assets": [{ "id": 1, "name": "SHA256SUMS" }, { "id": 2, "name": ARCHIVE }] });
        match request.url.path().strip_prefix("/repos/acme/prmend/releases/").filter(|_| is_signed_in) {
            Some("tags/v1.2.3") => Response::json(200, &assets),
            Some("assets/1") if wants_bytes => Response::new(200, format!("{digest}  {ARCHIVE}\n")),
            Some("assets/2") if wants_bytes => Response::new(200, &*archive),
            _ => Response::new(404, ""),
        }
    });
    assert_mentions(&install_from(&machine, &server, &[]).unwrap_err(), &["release-token", "release-url"]);
    assert_mentions(&install_from(&machine, &server, &[("RELEASE_TOKEN", "made-up-reader")]).unwrap(), &["installed"]);
}

#[test]
fn a_release_on_another_server_is_read_with_no_token() {
    let machine = Machine::new();
    let elsewhere = public_release(&machine, |sum| format!("{sum}  {ARCHIVE}\n"));
    let folder = format!("{}/acme/prmend/releases/download/v1.2.3/", elsewhere.url);
    let own_server = Server::start(|_| Response::new(404, ""));
    assert_mentions(&install_from(&machine, &own_server, &[("RELEASE_URL", &folder)]).unwrap(), &["installed"]);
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
