//! A suggestion changes its lines, and no other byte.

use std::ops::RangeInclusive;

use crate::doubles::github::Entry;
use crate::support::bots::COPILOT_INLINE;
use crate::support::coderabbit::fence;
use crate::support::{CODERABBIT, FILE, Finding, Project, cases, values};

fn applies(before: &[u8], lines: RangeInclusive<u32>, suggestion: &str, after: &[u8]) {
    let project = Project::new(&[(FILE, Entry::File(before))]);
    let comment = project.suggest(lines, suggestion);
    let run = project.fix().exits(0);
    run.assert_outcomes(&[(comment, "fixed")]);
    project.assert_pushed(&run, &[(FILE, after)]);
}

cases! { applies;
    one_line: b"a\nb\nc\n", 2..=2, "B\n", b"a\nB\nc\n";
    more_lines_than_before: b"a\nb\nc\n", 2..=2, "B1\nB2\n", b"a\nB1\nB2\nc\n";
    a_line_between_its_lines: b"a\nb\nc\n", 1..=3, "a\nb\nnew\nc\n", b"a\nb\nnew\nc\n";
    fewer_lines_than_before: b"a\nb\nc\nd\n", 2..=3, "BC\n", b"a\nBC\nd\n";
    an_empty_fence_deletes: b"a\nb\nc\nd\n", 2..=3, "", b"a\nd\n";
    a_blank_line_leaves_one: b"a\nb\nc\n", 2..=2, "\n", b"a\n\nc\n";
    a_blank_line_is_added: b"a\nb\nc\n", 2..=2, "b\n\n", b"a\nb\n\nc\n";
    one_of_two_blank_lines_goes: b"a\n\n\nb\n", 3..=3, "", b"a\n\nb\n";
    indentation_alone: b"if a:\nb\nc\n", 2..=2, "    b\n", b"if a:\n    b\nc\n";
    a_tab_for_spaces: b"all:\n  run\n", 2..=2, "\trun\n", b"all:\n\trun\n";
    trailing_spaces_alone: b"a  \nb  \n", 1..=1, "a\n", b"a\nb  \n";
    the_second_of_twins: b"a\nx = 1\nb\nx = 1\nc\n", 4..=4, "x = 2\n", b"a\nx = 1\nb\nx = 2\nc\n";
    crlf_in_the_file: b"a\r\nb\r\nc\r\n", 2..=2, "B1\nB2\n", b"a\r\nB1\r\nB2\r\nc\r\n";
    mixed_line_ends: b"a\nb\r\nc\r\nd\r\ne\n", 3..=3, "C\n", b"a\nb\r\nC\r\nd\r\ne\n";
    no_final_newline_elsewhere: b"a\nb", 1..=1, "A\n", b"A\nb";
    no_final_newline_on_the_line: b"a\nb", 2..=2, "B1\nB2\n", b"a\nB1\nB2";
    no_final_newline_with_crlf: b"a\r\nb", 2..=2, "B1\nB2\n", b"a\r\nB1\r\nB2";
    a_bom_elsewhere: b"\xEF\xBB\xBFa\nb\n", 2..=2, "B\n", b"\xEF\xBB\xBFa\nB\n";
    a_bom_on_the_line: b"\xEF\xBB\xBFa\nb\n", 1..=1, "A\n", b"\xEF\xBB\xBFA\nb\n";
    a_bom_in_the_suggestion_too: b"\xEF\xBB\xBFa\nb\n", 1..=1, "\u{feff}A\n", b"\xEF\xBB\xBFA\nb\n";
    latin_1_elsewhere: b"# caf\xE9\nb\n# \xA3\n", 2..=2, "B\n", b"# caf\xE9\nB\n# \xA3\n";
    utf_8_on_the_line: "a\né\n".as_bytes(), 2..=2, "è ✓\n", "a\nè ✓\n".as_bytes();
    nested_fences: b"'''\nusage\n'''\n", 2..=2, "```sh\nshop\n```\n", b"'''\n```sh\nshop\n```\n'''\n";
    markup_in_the_code: b"a\nb\n", 2..=2, "'</details> <!-- &amp; -->'\n", b"a\n'</details> <!-- &amp; -->'\n";
}

#[test]
fn crlf_in_the_comment_stays_out_of_the_file() {
    let project = Project::new(&[(FILE, "a\nb\nc\n")]);
    let body = Finding::titled("Split it.").suggesting("B1\nB2\n").body().replace('\n', "\r\n");
    project.comment(CODERABBIT, FILE, 2..=2, &body);
    project.assert_pushed(&project.fix().exits(0), &[(FILE, "a\nB1\nB2\nc\n")]);
}

#[test]
fn a_script_stays_executable_and_an_odd_name_is_kept() {
    let path = "src/run thé [shop].sh";
    let project = Project::new(&[(path, Entry::Executable(b"#!/bin/sh\nexit 1\n"))]);
    project.suggest_in(path, 2..=2, "exit 0\n");
    project.assert_pushed(&project.fix().exits(0), &[(path, "#!/bin/sh\nexit 0\n")]);
}

#[test]
fn git_attributes_change_no_byte() {
    let attributes = "*.py text eol=crlf ident\n";
    let project = Project::new(&[(".gitattributes", attributes), (FILE, "# $Id$\nb\n")]);
    project.suggest(2..=2, "B\n");
    project.assert_pushed(&project.fix().exits(0), &[(FILE, "# $Id$\nB\n")]);
}

#[test]
fn several_edits_in_one_file_keep_their_places() {
    let project = Project::new(&[(FILE, "a\nb\nc\nd\ne\nf\ng\n")]);
    project.suggest(7..=7, "G\n");
    project.suggest(1..=1, "A1\nA2\nA3\n");
    project.suggest(3..=4, "");
    project.assert_pushed(&project.fix().exits(0), &[(FILE, "A1\nA2\nA3\nb\ne\nf\nG\n")]);
}

#[test]
fn adjacent_edits_both_land() {
    let project = Project::new(&[(FILE, "a\nb\nc\nd\n")]);
    project.suggest(2..=2, "B1\nB2\n");
    project.suggest(3..=3, "C\n");
    project.assert_pushed(&project.fix().exits(0), &[(FILE, "a\nB1\nB2\nC\nd\n")]);
}

#[test]
fn of_overlapping_edits_the_higher_ranked_lands() {
    let project = Project::new(&[(FILE, "a\nb\nc\nd\n")]);
    let lower = project.suggest(1..=2, "AB\n");
    let higher = project.raise(2..=3, Finding::titled("Join these.").critical().suggesting("BC\n"));
    let run = project.fix().exits(1);
    run.assert_outcomes(&[(higher, "fixed"), (lower, "open")]);
    project.assert_pushed(&run, &[(FILE, "a\nBC\nd\n")]);

    // Its lines are no longer as it saw them.
    project.fix().exits(1).assert_left(lower);
    assert_eq!(project.head(), run.text("commit"));
}

#[test]
fn the_same_fix_from_two_bots_is_made_once_and_closes_both_threads() {
    let project = Project::new(&[(FILE, "a\nb\nc\n")]);
    let first = project.suggest(2..=2, "b\nextra\n");
    let body = format!("A line is missing.\n\n{}", fence("suggestion", "b\nextra\n"));
    let second = project.comment(COPILOT_INLINE, FILE, 2..=2, &body);
    let run = project.fix().exits(0);
    project.assert_pushed(&run, &[(FILE, "a\nb\nextra\nc\n")]);
    assert_eq!(run.finding(first), run.finding(second));
    assert!(project.is_resolved(first) && project.is_resolved(second));
}

const FUNCTION: &str = "def total(items):\n    result = 1\n    return result\n";

fn follows_the_diff(finding: Finding) {
    let project = Project::new(&[(FILE, FUNCTION)]);
    project.raise(2..=2, finding);
    project.assert_pushed(&project.fix().exits(0), &[(FILE, FUNCTION.replace('1', "0"))]);
}

fn with_true_diff() -> Finding {
    Finding::titled("Start from zero.")
        .with_diff(" def total(items):\n-    result = 1\n+    result = 0\n     return result\n")
}

cases! { follows_the_diff;
    a_diff_with_no_suggestion: with_true_diff();
    a_suggestion_that_changes_nothing: with_true_diff().suggesting("    result = 1\n");
    a_suggestion_that_repeats_the_line_before: with_true_diff().suggesting("def total(items):\n    result = 0\n");
    a_suggestion_that_repeats_the_line_after: with_true_diff().suggesting("    result = 0\n    return result\n");
}

fn is_not_fixed_while_untouched(range: &str) {
    let project = Project::basket();
    let finding =
        Finding::titled("Count from zero.").saying(&format!("Also applies to: {range}")).suggesting("value_2 = 0\n");
    let comment = project.raise(2..=2, finding);
    project.fix().exits(1).assert_left(comment);
    assert!(!project.is_resolved(comment));
}

cases! { is_not_fixed_while_untouched;
    a_further_range: "8-8";
    a_further_range_just_above: "1-1";
    a_further_range_just_below: "3-3";
}

#[test]
fn code_that_already_reads_so_is_addressed() {
    let project = Project::basket();
    let comment = project.suggest(2..=2, "value_2 = 0\n");
    project.push(&[(FILE, values(1..=9).replace("= 2", "= 0").as_str())]);
    let run = project.fix().exits(0);
    run.assert_outcomes(&[(comment, "addressed")]);
    project.assert_nothing_pushed(&run);
}

#[test]
fn the_suggested_lines_in_another_place_address_nothing() {
    let project = Project::basket();
    let comment = project.suggest(2..=2, "value_2 = 0\n");
    let copy = values(1..=3).replace("= 2", "= 0");
    project.push(&[(FILE, (values(1..=9).replace("= 2", "= 7") + &copy).as_str())]);
    project.fix().exits(1).assert_left(comment);
}

#[test]
fn a_suggestion_that_changes_nothing_remains_for_fix_status_and_run() {
    let project = Project::unattended("").with_green_ci().with_reviews(&[&[(2, 2)]]);
    project.on_pull("status").run().assert_blockers(&["findings"]);
    let comment = project.threads()[0];
    let run = project.fix().exits(1);
    run.assert_outcomes(&[(comment, "manual")]);
    assert!(run.field(comment, "reason").contains("changes nothing"), "{run}");
    project.on_pull("status").run().assert_blockers(&["findings"]);

    project.push(&[(FILE, values(1..=10).as_str())]);
    project.on_pull("status").run().assert_blockers(&["findings"]);
    project.on_pull("run").run().escalates("blocked");
}

#[test]
fn lines_that_the_author_has_added_as_suggested_are_addressed() {
    let project = Project::new(&[(FILE, "a\nb\nc\n")]);
    let comment = project.suggest(2..=2, "b\nextra\n");
    project.push(&[(FILE, "a\nb\nextra\nc\n")]);
    project.fix().exits(0).assert_outcomes(&[(comment, "addressed")]);
}
