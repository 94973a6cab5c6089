//! Puts the pull request of the fixtures back on the GitHub double.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::doubles::github::{Account, Comment, Review, State, Thread};
use crate::support::{BRANCH, CODERABBIT, PR, Project, git};

pub const STACKED: u64 = PR + 1;

fn path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/formats/v1").join(name)
}

pub fn fixture(name: &str) -> String {
    fs::read_to_string(path(name)).unwrap()
}

pub fn restored() -> Project {
    let project = Project::unattended("");
    let history = File::open(path("history.txt")).unwrap();
    let mut import = git::command(&project.remote.path);
    assert!(import.args(["fast-import", "--force", "--quiet"]).stdin(history).status().unwrap().success());
    project.clone_again(&[]);
    let stack = project.remote.branches().into_iter().find(|name| name.starts_with("prmend/")).unwrap();

    let mut state = project.github.state();
    let saved: Value = serde_json::from_str(&fixture("feedback.json")).unwrap();
    for comment in saved["feedback"].as_array().unwrap() {
        add(&mut state, comment);
    }
    let pull = state.pull(PR);
    for comment in pull.threads.iter().flat_map(|thread| &thread.comments) {
        // An inline comment belongs to the review that was made just before it.
        let review = pull.reviews.iter_mut().rfind(|review| review.comment.id < comment.id).unwrap();
        review.inline.push(comment.id);
    }
    state.open_pull(STACKED, Account::MAINTAINER, &stack, BRANCH);
    state.say(STACKED, Account::MAINTAINER, &fixture("request.txt"));
    // Reactions use up ids, so that no new comment gets one of the fixtures'.
    for _ in 0..30 {
        state.react(STACKED, Account::AUTHOR, "eyes");
    }
    drop(state);
    project
}

fn add(state: &mut State, saved: &Value) {
    let text = |pointer: &str| saved.pointer(pointer).and_then(Value::as_str).unwrap_or_default().to_owned();
    let author = if text("/author/kind") == "app" { CODERABBIT } else { Account::MAINTAINER };
    let (created_at, updated_at) = (state.clock, state.clock);
    let comment = Comment {
        id: text("/id").parse().unwrap(),
        author,
        body: text("/body"),
        created_at,
        updated_at,
        reactions: Vec::new(),
    };
    let commit = text("/commit");
    match text("/kind").as_str() {
        "inline" => {
            let [start, end] = serde_json::from_value(saved["anchor"]["original"].clone()).unwrap();
            state.pull(PR).threads.push(Thread {
                path: text("/anchor/path"),
                lines: start..=end,
                commit,
                hunk: text("/anchor/hunk"),
                resolved_by: (saved["thread"]["resolved"] == true).then_some(Account::MAINTAINER),
                comments: vec![comment],
            });
        }
        "reply" => state.thread(text("/parent").parse().unwrap()).comments.push(comment),
        "review" => state.pull(PR).reviews.push(Review { comment, verdict: "COMMENTED", commit, inline: Vec::new() }),
        _ => state.pull(PR).conversation.push(comment),
    }
}
