use std::path::Path;

use crate::support::*;

#[test]
fn the_generated_pages_are_current() {
    for (page, file) in [("commands", "commands.md"), ("settings", "settings.md"), ("schema", "prmend.schema.json")] {
        let stored = std::fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("../docs").join(file)).unwrap();
        assert!(
            Machine::new().prmend(&["generate", page]).run().exits(0).stdout == stored,
            "docs/{file} is stale: run ./x docs"
        );
    }
}

#[test]
fn every_setting_says_what_it_means() {
    let page = Machine::new().prmend(&["generate", "settings"]).run().stdout;
    let bare: Vec<_> = page.lines().filter(|row| row.ends_with("|  |") || row.contains("|  One of")).collect();
    assert_eq!(bare, [""; 0]);
    assert!(page.contains("| `verify.confine` † | `true` |"));
}

#[test]
fn completions_know_the_flags() {
    assert!(Machine::new().prmend(&["completions", "bash"]).run().exits(0).stdout.contains("--dry-run"));
}
