//! What weakening Cargo's gates looks like.

use prmend_sdk::gates::{Rules, changed_part, path};
use prmend_sdk::{Change, Inspection};

use crate::workspaces::parse;

const RULES: Rules = Rules {
    lock_files: &["Cargo.lock"],
    gate_files: &[
        "clippy.toml",
        ".clippy.toml",
        "rustfmt.toml",
        ".rustfmt.toml",
        "rust-toolchain",
        "rust-toolchain.toml",
        ".cargo/config",
        ".cargo/config.toml",
        ".config/nextest.toml",
    ],
    sources: &["rs"],
    suppressions: &["[allow(", ",allow(", "[expect(", ",expect(", "rustfmt::skip", "not(clippy)"],
    skips: &["[ignore", ",ignore)", ",ignore=", "[should_panic", "cfg(any())", "cfg(false)", "```ignore", "```no_run"],
    tests: &["#[test]", "::test]", "::test(", "#[rstest", "#[test_case"],
    assertions: &["assert!", "assert_", "prop_assert"],
    ..Rules::NONE
};

const GATE_PARTS: [&str; 12] = [
    "/lints",
    "/workspace/lints",
    "/workspace/members",
    "/workspace/exclude",
    "/package/autotests",
    "/lib/test",
    "/lib/doctest",
    "/lib/harness",
    "/test",
    "/profile/test",
    "/profile/dev/debug-assertions",
    "/profile/dev/overflow-checks",
];

pub fn inspect(change: &Change) -> Inspection {
    let name = path::name(&change.path);
    let is_test = name.ends_with(".rs")
        && (path::is_under(&change.path, &["tests"]) || name == "tests.rs" || name.ends_with("_tests.rs"));
    let objection = if name == "Cargo.toml" {
        changed_part(&parse(&change.before), &parse(&change.after), GATE_PARTS)
    } else {
        RULES.objection(change, is_test).or_else(|| inline_tests(change)).or_else(|| test_module(change))
    };
    Inspection { is_test, objection }
}

/// Any source file may hold tests, but an `assert!` above them is the program's own.
fn inline_tests(change: &Change) -> Option<String> {
    let from_tests = |text: &'_ str| {
        let starts = ["#[cfg(test)]"].iter().chain(RULES.tests).filter_map(|marker| text.find(marker));
        starts.min().map_or(String::new(), |at| text[at..].into())
    };
    let tests =
        Change { path: change.path.clone(), before: from_tests(&change.before), after: from_tests(&change.after) };
    let assertions = Rules { sources: RULES.sources, assertions: RULES.assertions, ..Rules::NONE };
    Rules { assertions: &[], ..RULES }.objection(change, true).or_else(|| assertions.objection(&tests, true))
}

/// Without its declaration, a file of tests is never compiled.
fn test_module(change: &Change) -> Option<String> {
    let count = |text: &str| {
        text.lines().filter(|line| line.trim().trim_start_matches("#[cfg(test)] ") == "mod tests;").count()
    };
    (change.path.ends_with(".rs") && count(&change.after) < count(&change.before))
        .then(|| "deletes a module of tests".into())
}
