//! Ids, order, merging and completeness.

use serde_json::json;

use crate::doubles::github::{Account, WRITES};
use crate::support::bots::COPILOT_INLINE;
use crate::support::coderabbit::{fence, review};
use crate::support::{CODERABBIT, FILE, Finding, PR, Project, assert_mentions, values};

#[test]
fn a_finding_has_the_documented_fields() {
    let project = Project::basket();
    let comment = project.raise(2..=3, Finding::titled("Count from zero.").suggesting("a\nb\n"));
    let run = project.findings();
    let expected = json!({
        "bot": "coderabbit", "file": FILE, "line_start": 2, "line_end": 3, "severity": "warning",
        "category": "logic", "title": "Count from zero.", "suggestion": "a\nb", "outcome": "open",
    });
    for (field, value) in expected.as_object().unwrap() {
        assert_eq!(run.finding(comment)[field], *value, "{field}");
    }
    assert_eq!(run.finding(comment)["sources"][0]["bot"], "coderabbit");
    let id = run.field(comment, "id");
    assert!(id.len() == 12 && hex::decode(&id).is_ok(), "{id}");
    assert_eq!(run.warnings().len(), 0);
    assert_eq!(project.github.calls(WRITES), []);
}

#[test]
fn an_id_survives_pushes_edits_and_other_comments() {
    let project = Project::basket();
    let comment = project.raise(5..=5, Finding::titled("Think about rounding"));
    let id = project.findings().field(comment, "id");
    project.push(&[(FILE, format!("top\n{}", values(1..=9)).as_str())]);
    project.raise(1..=1, Finding::titled("Name the top").critical());
    project.github.state().edit(comment, &Finding::titled("Think about rounding").saying("Half up, say.").body());
    assert_eq!(project.findings().field(comment, "id"), id);
}

#[test]
fn the_gravest_come_first_and_then_the_easiest() {
    let project = Project::basket();
    project.raise(1..=1, Finding::titled("Fourth").minor().suggesting("a\n"));
    project.raise(3..=3, Finding::titled("Third"));
    project.raise(5..=5, Finding::titled("Second").suggesting("b\n"));
    project.raise(7..=7, Finding::titled("First").critical().suggesting("c\n"));
    let titles = project.findings().column("title");
    assert_eq!(titles[..2], ["First", "Second"]);
    assert_eq!(titles.len(), 4);
}

#[test]
fn closed_findings_are_listed_only_with_all() {
    let project = Project::basket();
    project.raise(1..=1, Finding::titled("Still open"));
    let resolved = project.raise(3..=3, Finding::titled("Resolved"));
    project.github.state().thread(resolved).resolved_by = Some(Account::AUTHOR);
    let body = Finding::titled("Marked by its bot").body() + "\n\n✅ Addressed in commit 1a2b3c4";
    let marked = project.comment(CODERABBIT, FILE, 5..=5, &body);

    assert_eq!(project.on_pull("findings").run().exits(0).column("title"), ["Still open"]);
    project.findings().assert_outcomes(&[(resolved, "addressed"), (marked, "addressed")]);
}

#[test]
fn a_later_review_that_repeats_a_thread_adds_no_finding() {
    let project = Project::basket();
    let finding = Finding::titled("Think about rounding.");
    let thread = project.raise(4..=5, finding.clone());
    project.push(&[("NOTES.md", "More\n")]);
    let repeat = review(1, &finding.in_section("♻️ Duplicate comments", FILE, 4..=5));
    let repeated_in_body = project.github.state().review(PR, CODERABBIT, "COMMENTED", &repeat);
    let repeated_inline = project.raise(5..=6, Finding::titled("think about `rounding`"));

    let run = project.findings();
    assert_eq!(run.findings().len(), 1, "{run}");
    run.assert_outcomes(&[(thread, "open"), (repeated_in_body, "open"), (repeated_inline, "open")]);
}

#[test]
fn comments_with_no_words_do_not_merge_by_the_title_that_we_give_them() {
    let project = Project::basket();
    project.comment(COPILOT_INLINE, FILE, 2..=2, &fence("suggestion", "value_2 = 0\n"));
    project.comment(CODERABBIT, FILE, 2..=3, &fence("suggestion", "value_2 = 2\nvalue_3 = 0\n"));
    assert_eq!(project.findings().column("title"), ["Suggested change"; 2]);
}

#[test]
fn two_problems_that_one_review_opens_with_the_same_words_stay_two() {
    let project = Project::basket();
    let rounding = project.comment(COPILOT_INLINE, FILE, 2..=3, "This is a bug. It rounds down.");
    let sign = project.comment(COPILOT_INLINE, FILE, 3..=3, "This is a bug. It loses the sign.");
    let again = project.comment(COPILOT_INLINE, FILE, 3..=3, "This is a bug. It rounds down.");
    let run = project.findings();
    assert_ne!(run.finding(rounding), run.finding(sign));
    assert_eq!(run.finding(rounding), run.finding(again));
}

#[test]
fn a_merged_finding_keeps_the_further_ranges_of_every_member() {
    let project = Project::basket();
    let thorough = project.raise(2..=2, Finding::titled("Count from zero.").saying("Also applies to: 8-8"));
    project.comment(COPILOT_INLINE, FILE, 2..=2, &format!("Count from zero.\n\n{}", fence("suggestion", "v = 0\n")));
    let run = project.fix().exits(1);
    assert_eq!(run.column("outcome"), ["manual"]);
    assert_mentions(&run.field(thorough, "reason"), &["also applies to lines 8"]);
}

#[test]
fn a_finding_in_a_review_body_is_fixed_from_its_diff() {
    let project = Project::basket();
    let finding = Finding::titled("Count from zero.").with_diff(" value_3 = 3\n-value_4 = 4\n+value_4 = 0\n");
    let body =
        project.github.state().review(PR, CODERABBIT, "COMMENTED", &review(0, &finding.outside_diff(FILE, 4..=4)));
    project.assert_pushed(&project.fix().exits(0), &[(FILE, values(1..=9).replace("= 4", "= 0"))]);
    project.findings().assert_outcomes(&[(body, "fixed")]);
}

#[test]
fn every_page_of_every_list_is_read() {
    let project = Project::new(&[(FILE, values(1..=305).as_str())]);
    let threads: Vec<_> = (1..=305).map(|line| project.raise(line..=line, Finding::titled("Round it"))).collect();
    let mut github = project.github.state();
    for &thread in &threads[..304] {
        github.thread(thread).resolved_by = Some(Account::AUTHOR);
    }
    for _ in 0..100 {
        github.review(PR, Account::STRANGER, "COMMENTED", "Nice");
        github.say(PR, Account::STRANGER, "Nice");
    }
    let section = Finding::titled("In a late review").outside_diff("README.md", 1..=1);
    let in_review = github.review(PR, CODERABBIT, "COMMENTED", &review(0, &section));
    let in_conversation =
        github.say(PR, CODERABBIT, "## Issues Found\n- Critical: in a late comment (src/till.py:1)\n");
    drop(github);

    let run = project.on_pull("findings").run().exits(0);
    assert_eq!(run.findings().len(), 3);
    run.assert_outcomes(&[(threads[304], "open"), (in_review, "open"), (in_conversation, "open")]);
}

#[test]
fn a_section_shorter_than_its_count_is_warned_of_and_not_lost() {
    let project = Project::basket();
    let section =
        Finding::titled("The only one").in_section("🟠 Major comments", FILE, 1..=1).replacen("(1)", "(3)", 1);
    project.github.state().review(PR, CODERABBIT, "COMMENTED", &review(0, &section));
    let run = project.findings();
    assert_mentions(&run.warnings().concat(), &["coderabbit", "3"]);
    assert_eq!(run.column("outcome"), ["open", "open"]);
}

#[test]
fn fewer_inline_comments_than_a_review_states_are_warned_of() {
    let project = Project::basket();
    project.github.state().review(PR, CODERABBIT, "COMMENTED", &review(2, ""));
    project.raise(1..=1, Finding::titled("The only one"));
    assert_mentions(&project.findings().warnings().concat(), &["coderabbit", "2"]);
}

#[test]
fn an_inline_comment_in_no_known_form_is_still_a_finding() {
    let project = Project::basket();
    let comment = project.comment(CODERABBIT, FILE, 2..=2, "<finding-v9 weight=\"7\"/>");
    let run = project.findings();
    run.assert_outcomes(&[(comment, "open")]);
    assert_mentions(&run.warnings().concat(), &["coderabbit"]);
}

#[test]
fn the_prompt_holds_what_remains() {
    let project = Project::basket();
    project.raise(4..=4, Finding::titled("Think about rounding"));
    let resolved = project.raise(6..=6, Finding::titled("Already settled"));
    project.github.state().thread(resolved).resolved_by = Some(Account::AUTHOR);
    let prompt = project.prmend(&["findings", "7", "--prompt"]).run().exits(0).stdout;
    assert_mentions(&prompt, &[FILE, "Think about rounding", "The total comes out wrong."]);
    crate::support::assert_lacks(&prompt, &["Already settled"]);
}
