//! Every command, on a small and a large pull request on which several bots have commented.

use std::time::Duration;

use serde_json::json;

use crate::doubles::github::{Account, REPOSITORY};
use crate::doubles::model::{Answer, Model};
use crate::forge::replay;
use crate::measure::*;
use crate::offline::{LINES_A_FILE, line, path};
use crate::support::coderabbit::fence;
use crate::support::*;

const SIZES: [usize; 2] = [100, 1000];
const CONFIG: &str = "[bots]\nrequired = ['coderabbit']\n[wait]\npoll = '20ms'\n[fix]\nmax_fixes = 1000\n\
                      [verify]\ncommands = [['true']]\n";

/// From one sentence to twenty, in four bots' formats.
fn comment(number: usize) -> (Account, String) {
    let title = format!("Count order {number} once");
    let text =
        "When `retry` is set, the [queue](https://example.com/q) runs this **twice**. ".repeat(1 + number * 7 % 20);
    let code = format!("value_{} = 0\n", line(number));
    let explained = format!("{text}\n\n{}", fence("suggestion", &code));
    match number % 4 {
        0 => (CODERABBIT, Finding::titled(&title).saying(&text).suggesting(&code).body()),
        1 => (bots::GREPTILE, bots::greptile("P1", &title, &explained)),
        2 => (bots::GEMINI, format!("![high](high.svg)\n\n{title}. {explained}")),
        _ => (bots::COPILOT_INLINE, format!("{title}. {explained}")),
    }
}

/// Gives the id of CodeRabbit's request for changes too.
fn scene(comments: usize) -> (Project, u64) {
    let files = Vec::from_iter((0..comments).step_by(LINES_A_FILE).map(path));
    let text = values(1..=2 * LINES_A_FILE as u32);
    let files = Vec::from_iter(files.iter().map(|file| (file.as_str(), text.as_str())));
    let project = Project::set_up(Setup { config: CONFIG.into(), ..Setup::default() }, &files).with_green_ci();
    let review = project.github.state().review(PR, CODERABBIT, "CHANGES_REQUESTED", &coderabbit::review(0, ""));
    for number in 0..comments {
        let ((bot, body), line) = (comment(number), line(number) as u32);
        project.comment(bot, &path(number), line..=line, &body);
    }
    (project, review)
}

/// `shows` is in the output of a run that did its work.
fn time(runs: usize, project: &Project, command: &str, shows: &str) -> Cost {
    let words = Vec::from_iter([PRMEND].into_iter().chain(command.split(' ')));
    let cost = median(runs, &project.machine, &project.clone.path, &words, || ());
    assert!(cost.output.contains(shows), "{command}: {}", cost.output);
    cost
}

fn sized_row(command: &str, cost: impl FnMut(usize) -> Cost) {
    let [small, large] = SIZES.map(cost);
    println!("| `{command}` | {small} | {large} |");
}

fn reading() {
    for (command, shows) in [("fetch", "Count order 99"), ("findings", "00 open"), ("status", "00 findings")] {
        sized_row(command, |size| {
            let mut project = scene(size).0;
            let _forge = replay(&mut project, Duration::ZERO);
            time(7, &project, &format!("{command} 7"), shows)
        });
    }
}

fn writing() {
    sized_row("fix --dry-run", |size| time(3, &scene(size).0, "fix 7 --dry-run", "+value_199 = 0"));
    sized_row("fix", |size| time(1, &scene(size).0, "fix 7", &format!("{size} fixed")));
    sized_row("run", |size| time(1, &scene(size).0.with_reviews(&[]), "run 7 --json", "\"ending\""));
    sized_row("event", |size| {
        let (mut project, review) = scene(size);
        let payload = json!({"action": "submitted", "review": {"id": review}, "pull_request": {"number": PR}});
        let payload = project.machine.write("event.json", payload.to_string());
        for (name, value) in [
            ("ACTIONS", "true"),
            ("REPOSITORY", REPOSITORY),
            ("EVENT_NAME", "pull_request_review"),
            ("EVENT_PATH", &payload),
        ] {
            project.machine.set(&format!("GITHUB_{name}"), value);
        }
        time(1, &project, "event --json", "\"ending\":\"fixed\"")
    });
    sized_row("review", |size| {
        let (mut project, model) = (scene(size).0, Model::start(|_| Answer::json(json!({"findings": []}))));
        project.machine.set("PRMEND_LLM_BASE_URL", &model.url());
        project.machine.set("PRMEND_LLM_MODEL", "scripted");
        time(1, &project, "review 7", "No findings")
    });
    sized_row("dismiss", |size| {
        let project = scene(size).0;
        let id = project.findings().column("id").remove(0);
        time(1, &project, &format!("dismiss {id} --reason Intended"), "ismissed")
    });
}

pub fn all() {
    println!("\n| Command | {} comments | {} comments |\n|---|---|---|", SIZES[0], SIZES[1]);
    let project = scene(SIZES[0]).0;
    // Compiles the plugins, and gives `stats` something to count.
    time(1, &project, "plugin sync", "");
    time(1, &project, "fix 7", "fixed");
    reading();
    writing();
    for (command, shows) in [
        ("verify", "passed"),
        ("demo", "fixed"),
        ("doctor", "git"),
        ("stats", "coderabbit"),
        ("plugin list", "coderabbit"),
        ("plugin inspect llm", "workspace"),
        ("completions bash", "prmend"),
    ] {
        println!("| `{command}` | {} | |", time(7, &project, command, shows));
    }
}
