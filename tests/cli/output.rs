//! A terminal gets colour and progress; a pipe and CI get plain lines.

use regex::Regex;

use crate::support::{FILE, Finding, Project, assert_lacks, assert_mentions, cases};

fn reviewed() -> Project {
    let project = Project::new(&[(FILE, "a\nb\nc\n"), ("src/till.py", "old_total = 1\n")]);
    project.raise(1..=1, Finding::titled("Think about rounding").critical());
    project.suggest_in("src/till.py", 1..=1, "new_total = 1\n");
    project.raise(3..=3, Finding::titled("Prefer a longer name").minor());
    project
}

fn has_colour(text: &str) -> bool {
    Regex::new("\u{1b}\\[[0-9;]*[1-9][0-9;]*m").unwrap().is_match(text)
}

#[test]
fn a_terminal_shows_a_coloured_diff() {
    let shown = reviewed().prmend(&["fix", "7"]).run_on_terminal().exits(1).stdout;
    let line_with = |text| shown.lines().find(|line| line.contains(text)).unwrap_or_else(|| panic!("{shown}"));
    assert!(has_colour(line_with("old_total")) && has_colour(line_with("new_total")), "{shown}");
}

#[test]
fn no_color_holds_on_a_terminal() {
    let shown = reviewed().prmend(&["fix", "7"]).env("NO_COLOR", "1").run_on_terminal().exits(1).stdout;
    assert_mentions(&shown, &["Think about rounding"]);
    assert!(!has_colour(&shown), "{shown:?}");
}

fn is_plain_even_on_a_terminal(variable: &str, value: &str) {
    let shown = reviewed().prmend(&["fix", "7"]).env(variable, value).run_on_terminal().exits(1).stdout;
    assert_mentions(&shown, &["Think about rounding"]);
    assert_lacks(&shown.replace("\r\n", "\n"), &["\u{1b}", "\r"]);
}

cases! { is_plain_even_on_a_terminal;
    in_ci: "CI", "true";
    in_github_actions: "GITHUB_ACTIONS", "true";
    in_azure_pipelines: "TF_BUILD", "True";
}

#[test]
fn a_pipe_gets_plain_data_on_stdout_and_progress_on_stderr() {
    let project = reviewed();
    let run = project.prmend(&["fix", "7"]).run().exits(1);
    assert_lacks(&run.output(), &["\u{1b}", "\r"]);
    assert_mentions(&run.stdout, &["Think about rounding", &project.head()[..7]]);
    assert_ne!(run.stderr, "");
}

#[test]
fn quiet_leaves_only_the_data() {
    let run = reviewed().on_pull("fix").args(&["-q"]).run().exits(1);
    assert_eq!((run.findings().len(), run.stderr.as_str()), (3, ""));
}

#[test]
fn findings_are_grouped_by_file() {
    let shown = reviewed().prmend(&["findings", "7", "--all"]).run().exits(0).stdout;
    let place = |text| shown.find(text).unwrap_or_else(|| panic!("{shown}"));
    assert!([FILE, "Think about rounding", "Prefer a longer name", "src/till.py"].map(place).is_sorted(), "{shown}");
}

#[test]
fn the_json_of_a_round_has_the_documented_keys() {
    let json = reviewed().fix().exits(1).json();
    for key in ["findings", "warnings", "commit", "branch", "gate_runs", "usage"] {
        assert!(json.get(key).is_some(), "no {key} in {json}");
    }
}
