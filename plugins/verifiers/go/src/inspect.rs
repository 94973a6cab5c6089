//! What weakening Go's gates looks like.

use prmend_sdk::gates::Rules;
use prmend_sdk::{Change, Inspection};

use crate::constraint::expression;

const RULES: Rules = Rules {
    lock_files: &["go.sum", "go.work.sum", "vendor/modules.txt"],
    gate_files: &["go.work", ".golangci.*", "staticcheck.conf", "revive.toml"],
    sources: &["go"],
    suppressions: &["//nolint", "//lint:ignore", "//lint:file-ignore", "#nosec", "//revive:disable"],
    skips: &[".skip(", ".skipf(", ".skipnow(", "func testmain("],
    tests: &["func test", "func fuzz", "func example", "t.run("],
    assertions: &["t.error", "t.fatal", "t.fail", "assert.", "require."],
    ..Rules::NONE
};

pub fn inspect(change: &Change) -> Inspection {
    let is_test = change.path.ends_with("_test.go");
    // Go finds tests by the letter case of their names, which the markers ignore.
    let tests = |text: &str| text.lines().filter(|line| line.starts_with("func Test")).count();
    let objection = RULES.objection(change, is_test).or_else(|| {
        if is_test && tests(&change.after) < tests(&change.before) {
            return Some("deletes a test".into());
        }
        let constraint = expression(&change.after).filter(|_| change.path.ends_with(".go"))?;
        (Some(constraint) != expression(&change.before)).then(|| "hides a file from the gates with `//go:build`".into())
    });
    Inspection { is_test, objection }
}
