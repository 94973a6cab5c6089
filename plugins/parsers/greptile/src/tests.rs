use prmend_sdk::testing::*;

use super::*;

const INLINE: &str = "<a href=\"#\"><img alt=\"P1\" src=\"p1.svg\"></a> <a href=\"#\"><img alt=\"security\" src=\"s.svg\"></a> \
    **Key is logged**\n\nRedact it.\n\n```suggestion\nlog(id)\n```\n\n<details><summary>Prompt To Fix With AI</summary>\n\n\
    `````markdown\n```suggestion\nlog(id)\n```\n`````\n</details>";
const SUMMARY: &str = include_str!("../fixtures/summary.md");
const TALLY: &str = "<sub>2 files reviewed, no comments</sub>";

#[test]
fn reads_inline_comments_of_each_era() {
    let finding = inline(&Greptile, INLINE);
    assert_eq!((&*finding.title, &*finding.text), ("Key is logged", "Redact it."));
    assert_eq!((finding.severity_label.as_deref(), finding.labels), (Some("p1"), vec!["security".into()]));
    assert_eq!(finding.suggestions, ["log(id)\n"]);
    for (body, label, title) in [
        ("**logic:** Off by one. See above.", Some("logic"), "Off by one."),
        ("style: Too long", Some("style"), "Too long"),
        ("**CRITICAL**: it leaks", None, "CRITICAL: it leaks"),
    ] {
        let finding = inline(&Greptile, body);
        assert_eq!((finding.severity_label.as_deref(), &*finding.title), (label, title));
    }
}

#[test]
fn reads_both_layouts_of_comments_outside_the_diff() {
    let reading = Greptile.parse(&note(SUMMARY));
    let expected = [
        "src/a.rs:3-9 [p2] Stale cache",
        "src/b.rs:7-7 [style] Rename it.",
        "run.sh:50-52 [] Quote it.",
        "b.sh [] Add a shebang.",
    ];
    assert_eq!(outline(&reading), expected);
    assert_eq!(reading.findings[0].suggestions, ["if stale {\n    clear();\n}\n"]);
    assert_eq!(reading.findings[2].suggestions, ["rm \"$file\"\n"]);
    assert_eq!(reading.unread, None);
    assert!(Greptile.parse(&note(&SUMMARY.replace("Diff (2)", "Diff (3)"))).unread.is_some());
}

#[test]
fn reads_the_plain_list() {
    let list = review(HEAD, "## Code Review by Greptile\n\n- [high] src/a.rs:L10-15: Leak\n- [low] b.rs:L3: Typo");
    assert_eq!(outline(&Greptile.parse(&list)), ["src/a.rs:10-15 [high] Leak", "b.rs:3-3 [low] Typo"]);
    assert_eq!(progress(&Greptile, &[list]), done(HEAD));
}

#[test]
fn tells_its_state() {
    let refusal = note("<!-- greptile-status -->\nToo many files changed for review. (900 found)");
    let skipped = Progress::Skipped("Too many files changed for review.".into());
    assert_eq!(progress(&Greptile, &[review(OLD, TALLY), refusal.clone()]), skipped);
    assert_eq!(progress(&Greptile, &[review(HEAD, TALLY), refusal]), done(HEAD));
    assert_eq!(progress(&Greptile, &[review(HEAD, ""), note("### Confidence Score: 5/5")]), Progress::Absent);
    assert_eq!(progress(&Greptile, &[note(SUMMARY)]), done("0a1b2c3d"));

    let state = |activity| Greptile.state(&activity).progress;
    let thread = [Comment { kind: CommentKind::Inline, ..review(HEAD, INLINE) }];
    assert_eq!(state(activity(&thread)), done(HEAD));
    assert_eq!(state(with_check(&thread, CheckState::Pending, "")), Progress::Working);
    assert_eq!(state(with_check(&[], CheckState::Passed, "3 files reviewed, 0 comments added")), done(HEAD));
    assert_eq!(state(with_check(&[], CheckState::Passed, "")), Progress::Absent);
    assert_eq!(state(with_reaction(&[], "+1", PUSHED + 1)), done(HEAD));
    assert_eq!(state(with_reaction(&[], "+1", PUSHED)), Progress::Absent);
    assert_eq!(state(with_reaction(&[note(SUMMARY)], "+1", PUSHED + 1)), done("0a1b2c3d"));
}

#[test]
fn no_body_traps_or_stalls_it() {
    survives_jumbles(&Greptile, &[INLINE, SUMMARY]);
    survives_repeats(&Greptile, "<details><summary>Additional Comments (1)</summary>\n", "---\n**`a`**\n");
    survives_repeats(&Greptile, "", "![a](b)");
}
