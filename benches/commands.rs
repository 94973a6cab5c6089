//! Every command, on a small and a large pull request on which several bots have commented.

use serde_json::json;

use crate::doubles::github::{Account, REPOSITORY};
use crate::doubles::model::{Answer, Model};
use crate::measure::*;
use crate::offline::{line, path, with_files};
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

/// Gives the id of CodeRabbit's review too.
fn scene(comments: usize, verdict: &'static str) -> (Project, u64) {
    let project = with_files(Setup { config: CONFIG.into(), ..Setup::default() }, comments).with_green_ci();
    let review = project.github.state().review(PR, CODERABBIT, verdict, &coderabbit::review(0, ""));
    for number in 0..comments {
        let ((bot, body), line) = (comment(number), line(number) as u32);
        project.comment(bot, &path(number), line..=line, &body);
    }
    (project.with_reviews(&[]), review)
}

/// `shows` is in the output of a run that did its work.
fn time(runs: usize, project: &Project, command: &str, shows: &str) -> Cost {
    let words = Vec::from_iter([PRMEND].into_iter().chain(command.split(' ')));
    let cost = median(runs, &project.machine, &project.clone.path, &words, || ());
    assert!(cost.output.contains(shows), "{command}: {}", cost.output);
    cost
}

/// `start` readies the scene, and gives the arguments. The double's own time is left out by counting only the processor's.
fn sized_row(name: &str, verdict: &'static str, shows: &str, start: impl Fn(&mut Project, u64) -> String) {
    let [small, large] = SIZES.map(|size| {
        let (mut project, review) = scene(size, verdict);
        let (command, before) = (start(&mut project, review), project.github.server.requests().len());
        let cost = time(1, &project, &command, &shows.replace("SIZE", &size.to_string()));
        let requests = project.github.server.requests().len() - before;
        format!("{:.2} s, {:.0} MiB, {requests} requests", cost.processor_time.as_secs_f64(), cost.mebibytes)
    });
    println!("| `{name}` | {small} | {large} |");
}

fn as_job(project: &mut Project, review: u64) {
    let payload = json!({"action": "submitted", "review": {"id": review}, "pull_request": {"number": PR}});
    let payload = project.machine.write("event.json", payload.to_string());
    let job = [
        ("ACTIONS", "true"),
        ("REPOSITORY", REPOSITORY),
        ("EVENT_NAME", "pull_request_review"),
        ("EVENT_PATH", &payload),
    ];
    job.iter().for_each(|(name, value)| project.machine.set(&format!("GITHUB_{name}"), value));
}

fn on_pull_requests() {
    println!("\n| Command | {} comments | {} comments |\n|---|---|---|", SIZES[0], SIZES[1]);
    for (command, shows) in [
        ("fetch", "Count order 99"),
        ("findings", "SIZE open"),
        ("status", "SIZE findings"),
        ("fix --dry-run", "+value_199 = 0"),
        ("fix", "SIZE fixed"),
        ("run", "ready to merge"),
    ] {
        sized_row(command, "COMMENTED", shows, |_, _| format!("{command} {PR}"));
    }
    // A request for changes has it try every bot's threads.
    sized_row("event", "CHANGES_REQUESTED", "SIZE fixed", |project, review| {
        as_job(project, review);
        "event".into()
    });
    sized_row("dismiss", "COMMENTED", "ismissed", |project, _| {
        format!("dismiss {} --reason Intended", project.findings().column("id")[0])
    });
    let model = Model::start(|_| Answer::json(json!({"findings": []})));
    sized_row("review", "COMMENTED", "No findings", |project, _| {
        project.machine.set("PRMEND_LLM_BASE_URL", &model.url());
        project.machine.set("PRMEND_LLM_MODEL", "scripted");
        format!("review {PR}")
    });
}

pub fn all() {
    let project = scene(SIZES[0], "COMMENTED").0;
    // These compile the plugins, and give `stats` something to count.
    time(1, &project, "plugin sync", "");
    time(1, &project, "fix 7", "fixed");
    on_pull_requests();

    println!("\n| Command | Time |\n|---|---|");
    for (command, shows) in [
        ("verify", "passed"),
        ("demo", "3 proposed"),
        ("doctor", "git"),
        ("stats", "coderabbit"),
        ("plugin list", "coderabbit"),
        ("plugin inspect llm", "workspace"),
        ("completions bash", "prmend"),
    ] {
        println!("| `{command}` | {} |", time(7, &project, command, shows));
    }
    let fresh = || drop(std::fs::remove_file(project.clone.path.join("prmend.toml")));
    println!("| `init` | {} |", median(7, &project.machine, &project.clone.path, &[PRMEND, "init"], fresh));
}
