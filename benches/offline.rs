//! Work on saved comments.

use serde_json::{Value, json};

use crate::doubles::http::{Response, Server};
use crate::measure::*;
use crate::support::git::Repo;
use crate::support::*;

const LINES_A_FILE: usize = 100;

/// About 1 kB, with a suggestion for a line of its own. Only every other line gets one.
pub fn body(number: usize) -> String {
    let prose = format!("The total of order {number} is rounded before the items are summed, so `total()` drifts. ");
    let finding = Finding::titled(&format!("Round total {number} once.")).saying(&prose.repeat(5));
    finding.suggesting(&format!("value_{} = 0\n", line(number))).body()
}

pub fn path(number: usize) -> String {
    format!("src/m{}.py", number / LINES_A_FILE)
}

pub fn line(number: usize) -> usize {
    number % LINES_A_FILE * 2 + 1
}

/// A pull request that adds the files for this many comments.
pub fn with_files(setup: Setup, comments: usize) -> Project {
    let files = Vec::from_iter((0..comments).step_by(LINES_A_FILE).map(path));
    let text = values(1..=2 * LINES_A_FILE as u32);
    Project::set_up(setup, &Vec::from_iter(files.iter().map(|file| (file.as_str(), text.as_str()))))
}

fn comments(count: usize, commit: &str) -> String {
    let comment = |number: usize| {
        json!({
            "id": number + 1, "user": {"login": CODERABBIT.login, "type": "Bot"}, "body": body(number), "side": "RIGHT",
            "path": path(number), "line": line(number), "original_line": line(number),
            "commit_id": commit, "original_commit_id": commit,
        })
    };
    (0..count).map(comment).collect::<Value>().to_string()
}

/// A repository with this many files, and a gate that does nothing. Gives its head too.
fn repository(machine: &Machine, files: usize) -> (Repo, String) {
    let repo = Repo::at(machine.path("shop"));
    repo.write("prmend.toml", "[fix]\nmax_fixes = 100000\n[verify]\ncommands = [['true']]\n");
    (0..files).for_each(|file| {
        repo.write(&format!("src/m{file}.py"), format!("{}# {file}\n", values(1..=2 * LINES_A_FILE as u32)))
    });
    for arguments in [&["init", "-q"][..], &["add", "."], &["commit", "-qm", "Open the shop"]] {
        repo.git(arguments);
    }
    let head = repo.git(&["rev-parse", "HEAD"]).trim().into();
    (repo, head)
}

fn count(cost: &Cost, outcome: &str) -> usize {
    let findings = serde_json::from_str::<Value>(&cost.output).unwrap()["findings"].take();
    findings.as_array().unwrap().iter().filter(|finding| finding["outcome"] == outcome).count()
}

fn findings(machine: &Machine, size: usize, runs: usize, prepare: impl FnMut()) -> Cost {
    let file = machine.write("review.json", comments(size, &"a".repeat(40)));
    let cost = median(runs, machine, &machine.path("home"), &[PRMEND, "findings", "--json", "--from", &file], prepare);
    assert_eq!(count(&cost, "open"), size);
    cost
}

pub fn start() {
    let machine = Machine::new();
    let node = median(31, &machine, &machine.path("home"), &["node", "-e", "0"], || ());
    row("`findings --from`, 20 comments, warm", &findings(&machine, 20, 31, || ()), "`node -e 0`", &node);

    let compiled = machine.path("cache/prmend/compiled");
    let cold = findings(&machine, 20, 5, || std::fs::remove_dir_all(&compiled).unwrap());
    lone_row(
        "The same with an empty cache",
        format!("{cold}; {} plugins compiled", std::fs::read_dir(compiled).unwrap().count()),
    );
}

pub fn list() {
    let machine = Machine::new();
    let [small, large] = [1000, 10_000].map(|size| findings(&machine, size, 7, || ()));
    let echo = "console.log(JSON.stringify(JSON.parse(fs.readFileSync('../review.json', 'utf8'))))";
    let node = median(7, &machine, &machine.path("home"), &["node", "-e", echo], || ());
    row("Listing 10,000 comments of 1 kB", &large, "Node, only reading and printing them", &node);
    growth(&small, &large);
}

pub fn apply() {
    let [small, large] = [1000, 10_000].map(|size| {
        let machine = Machine::new();
        let (repo, head) = repository(&machine, size / LINES_A_FILE);
        let saved = comments(size, &head);
        let file = machine.write("review.json", &saved);
        let forget = || drop(std::fs::remove_dir_all(repo.path.join(".git/refs/heads/prmend")));
        let ours = median(5, &machine, &repo.path, &[PRMEND, "fix", "--json", "--from", &file], forget);
        assert_eq!(count(&ours, "proposed"), size);

        let forge = Server::start(move |request| {
            Response::new(200, if request.url.path().contains("/pulls/") { &saved } else { "[]" })
        });
        let words = [&peer("peers/bin/python"), &driver(), "apply", &forge.url];
        let theirs = median(3, &machine, &repo.path, &words, || drop(repo.git(&["checkout", "-q", "."])));
        assert_eq!(theirs.output.trim(), size.to_string());
        row(&format!("Applying {size} suggestions"), &ours, "review-bot-automator 2.0.2", &theirs);
        ours
    });
    growth(&small, &large);
}

pub fn second_round() {
    let machine = Machine::new();
    let (repo, head) = repository(&machine, 20_000);
    let round = |size| {
        let file = machine.write("review.json", comments(size, &head));
        median(1, &machine, &repo.path, &[PRMEND, "fix", "--json", "--from", &file], || ())
    };
    let written = || -> Vec<_> {
        let files =
            walkdir::WalkDir::new(machine.path("cache/prmend/checkouts")).sort_by_file_name().into_iter().flatten();
        files
            .filter(|file| file.path().extension().is_some_and(|ending| ending == "py"))
            .map(|file| file.metadata().unwrap().modified().unwrap())
            .collect()
    };
    let (first, before) = (round(10), written());
    let (second, after) = (round(20), written());
    assert_eq!((before.len(), count(&second, "proposed")), (20_000, 20));
    let rewritten = before.iter().zip(&after).filter(|(before, after)| before != after).count();
    row(&format!("A second round in 20,000 files, which rewrites {rewritten}"), &second, "the first", &first);
}
