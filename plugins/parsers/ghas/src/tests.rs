use prmend_sdk::Progress;
use prmend_sdk::testing::*;

use super::*;

const ALERT: &str =
    "## CodeQL / Log injection\n\nThis entry depends on input.\n\n[Show more details](https://example.com/7)";

#[test]
fn reads_an_alert_with_or_without_its_tool() {
    for body in [ALERT, &ALERT.replace("CodeQL / ", "")] {
        let finding = inline(&CodeScanning, body);
        assert_eq!((&*finding.title, &*finding.text), ("Log injection", "This entry depends on input."));
    }
    assert_eq!(inline(&CodeScanning, ALERT).labels, ["code scanning", "codeql"]);
}

#[test]
fn only_an_alert_shows_a_scan() {
    assert_eq!(progress(&CodeScanning, &[Comment { kind: CommentKind::Inline, ..review(OLD, ALERT) }]), done(OLD));
    assert_eq!(progress(&CodeScanning, &[review(HEAD, "Code scanning is set up.")]), Progress::Absent);
}

#[test]
fn no_body_traps_or_stalls_it() {
    survives_jumbles(&CodeScanning, &[ALERT]);
    survives_repeats(&CodeScanning, "## ", "a / ");
}
