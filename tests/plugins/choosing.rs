use std::fs;

use serde_json::json;

use super::{LINTBOT, add_rogue, lintbot_comment, rogue};
use crate::doubles::github::Entry;
use crate::doubles::http::{Response, Server};
use crate::support::*;

#[test]
fn a_plugin_can_be_tried_on_a_live_pull_request() {
    let project = Project::basket();
    let comment = lintbot_comment(&project);
    let run = project.on_pull("findings").args(&["--plugin", LINTBOT.to_str().unwrap()]).run().exits(0);
    assert_eq!((run.field(comment, "bot"), run.field(comment, "severity")), ("lintbot".into(), "critical".into()));
}

#[test]
fn a_repositorys_plugin_is_pinned_and_comes_from_the_default_branch() {
    let settings = "\u{feff}# Ours\r\n[fix]\r\nseverity = 'style' # on purpose\r\n# atomic = true\r\n";
    let (project, wasm) = (Project::configured(settings), fs::read(&*LINTBOT).unwrap());
    let comment = lintbot_comment(&project);
    project.clone.write("tools/lintbot.wasm", &wasm);
    let shown = project.prmend(&["plugin", "add", "tools/lintbot.wasm"]).run().exits(0).stdout;
    assert_mentions(&shown, &["lintbot[bot]", "prmend:plugin/log@0.2.0", "memory_mib 256"]);
    let pinned = project.clone.read("prmend.toml");
    assert!(
        pinned.starts_with(settings) && pinned.contains("path = \"tools/lintbot.wasm\"\r\nsha256 = \""),
        "{pinned}"
    );
    let route = project.findings().field(comment, "route");
    assert_eq!(route, "approval", "the working copy is not believed on another's pull request");

    let publish = |wasm: &[u8]| {
        project.github.state().origin.push(
            "main",
            "Add it",
            &[("prmend.toml", Entry::File(pinned.as_bytes())), ("tools/lintbot.wasm", Entry::File(wasm))],
        );
    };
    publish(&wasm);
    assert_eq!(project.findings().field(comment, "title"), "Off by one");

    publish(&[&wasm[..], &[0, 2, 1, b'x']].concat());
    let good = project.suggest(2..=2, "value_2 = 20\n");
    let run = project.on_pull("findings").run().exits(3);
    assert_mentions(&run.stderr, &["lintbot has changed since it was pinned"]);
    assert_eq!((run.findings().len(), run.field(good, "outcome")), (2, "open".into()));
    assert!(project.on_pull("status").run().exits(3).blockers().contains("unknown"));

    project.prmend(&["plugin", "remove", "lintbot"]).run().exits(0);
    assert_eq!(project.clone.read("prmend.toml"), settings);
}

#[test]
fn a_remote_plugin_must_be_pinned_and_works_offline_once_synced() {
    let server = Server::start(|request| match request.url.path() {
        "/latest.wasm" => Response::new(302, "").header("location", "/1.wasm"),
        _ => Response::new(200, fs::read(&*LINTBOT).unwrap()),
    });
    let (machine, url) = (Machine::new(), format!("{}/latest.wasm", server.url));
    machine.write_user_config(&format!("[plugins.lintbot]\nurl = {url:?}\n"));
    assert_mentions(&machine.prmend(&["plugin", "list"]).run().exits(2).stderr, &["needs a sha256"]);

    machine.prmend(&["plugin", "add", &url]).run().exits(0);
    fs::remove_dir_all(machine.path("cache/prmend/plugins")).unwrap();
    machine.prmend(&["plugin", "sync"]).run().exits(0);
    let requests = server.requests().len();
    assert_eq!(machine.prmend(&["plugin", "inspect", "lintbot", "--json"]).run().exits(0).text("source"), url);
    assert_eq!(server.requests().len(), requests);
}

#[test]
fn unasked_a_plugin_gets_no_more_than_the_workspace() {
    let machine = Machine::new();
    let path = rogue(&machine, "kind = 'fixer'\ncapabilities = ['workspace', 'llm']");
    let granted = || machine.prmend(&["plugin", "inspect", "rogue", "--json"]).run().exits(0).json()["granted"].clone();
    assert_mentions(&machine.prmend(&["plugin", "add", &path]).run().exits(0).stderr, &["--grant llm"]);
    assert_eq!(granted(), json!(["workspace"]));
    machine.prmend(&["plugin", "add", &path, "--grant", "llm"]).run().exits(0);
    assert_eq!(granted(), json!(["workspace", "llm"]));
}

#[test]
fn fixers_can_be_ordered_and_disabled() {
    let project = Project::basket();
    project.suggest(2..=2, "value_2 = 20\n");
    add_rogue(&project, "kind = 'fixer'\ncapabilities = ['workspace']", "read", &["workspace"]);
    let outcome = |name, value| project.on_pull("fix").args(&["--dry-run"]).env(name, value).run().column("outcome");
    assert_eq!(outcome("PRMEND_PLUGINS_FIXERS", "['rogue']"), ["declined"]);
    assert_eq!(outcome("PRMEND_PLUGINS_FIXERS", "['suggestion']"), ["proposed"]);
    assert_eq!(outcome("PRMEND_PLUGINS_DISABLE", "['rogue', 'suggestion']"), ["manual"]);
}

#[test]
fn a_bundled_plugin_can_be_replaced_or_given_settings() {
    let project = Project::basket();
    let comment = project.suggest(2..=2, "value_2 = 20\n");
    project.machine.write_user_config("[[plugins.default.config.rules]]\npath = 'src/**'\nseverity = 'nitpick'\n");
    assert_eq!(project.findings().field(comment, "severity"), "nitpick");

    project.machine.write(
        "own/plugin.toml",
        "name = 'coderabbit'\nversion = '1'\nkind = 'parser'\naccounts = ['coderabbitai[bot]']",
    );
    let build =
        project.machine.prmend(&["plugin", "build", "../own", "--json", "--component", super::ROGUE.to_str().unwrap()]);
    project.prmend(&["plugin", "add", &build.run().exits(0).text("component")]).run().exits(0);
    assert_eq!(project.findings().field(comment, "title"), "Nothing to see");
}
