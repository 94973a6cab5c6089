//! How many requests a reading takes, and that it is whole all the same.

use crate::doubles::github::Account;
use crate::support::{CODERABBIT, FILE, Finding, PR, Project, assert_mentions, cases};

fn status_takes(threads: usize, requests: usize) {
    let project = Project::basket();
    for n in 0..threads {
        project.raise(1..=1, Finding::titled(&format!("Think about case {n}")));
    }
    assert_mentions(&project.on_pull("status").run().exits(1).stdout, &[&format!("{threads} findings")]);
    let calls = project.github.calls("*");
    assert_eq!(calls.len(), requests, "{calls:#?}");
}

// Beside the feedback: the pull request, the settings, three for checks and three for the base's rules.
cases! { status_takes;
    status_reads_a_hundred_threads_in_one_query: 100, 8 + 1;
    status_reads_a_thousand_threads_in_six: 1000, 8 + 6;
}

#[test]
fn every_list_is_read_to_its_end() {
    let project = Project::basket();
    let thread = project.comment(CODERABBIT, FILE, 1..=1, "Opening");
    for _ in 0..101 {
        let mut github = project.github.state();
        github.reply(PR, thread, Account::AUTHOR, "Why?");
        github.say(PR, Account::STRANGER, "Any news?");
    }
    let fetched = project.on_pull("fetch").run().exits(0).json();
    let count = |kind| fetched["feedback"].as_array().unwrap().iter().filter(|it| it["kind"] == kind).count();
    assert_eq!(["inline", "reply", "review", "conversation"].map(count), [1, 101, 102, 101]);
}
