//! What a parser does not account for blocks, until a person dismisses it or a newer review supersedes it.

use super::{author_pushes, ci_passes, coderabbit_finishes, green, ready, status};
use crate::doubles::github::{Account, State};
use crate::support::bots::{COPILOT, COPILOT_INLINE, GEMINI, GREPTILE};
use crate::support::coderabbit::review;
use crate::support::{CODERABBIT, FILE, PR, Project, assert_mentions, cases};

const DEVIN: Account = Account::app("devin-ai-integration[bot]");
const NEW_FORMAT: &str = "### Second thoughts\n\n- **Major:** the total can overflow.";

fn must_be_read(post: fn(&mut State) -> u64, words: &str) {
    let project = ready("fix.severity = \"critical\"");
    let comment = post(&mut project.github.state());
    let run = status(&project);
    run.assert_blockers(&["findings"]);
    assert_mentions(&run.stdout, &[&format!("#pullrequestreview-{comment} yourself")]);
    let title = project.findings().field(comment, "title");
    assert_mentions(&title, &["Read this comment yourself", words, &format!("#pullrequestreview-{comment}")]);
}

cases! { must_be_read;
    a_negative_verdict_with_no_finding: |github| {
        github.review(PR, COPILOT, "COMMENTED", "### 🟡 Changes recommended\n\nThe total is wrong.\n\n**Findings:** None")
    }, "Changes recommended";
    a_count_that_is_not_met: |github| {
        let review = github.review(PR, DEVIN, "COMMENTED", "**Devin Review** found 2 potential issues.");
        let thread = github.comment(PR, DEVIN, FILE, 1..=1, "🟡 **The total is wrong**");
        github.thread(thread).resolved_by = Some(Account::MAINTAINER);
        review
    }, "2 inline comments, and 1 were found";
    a_severity_in_an_unknown_section: |github| github.review(PR, CODERABBIT, "COMMENTED", &review(0, NEW_FORMAT)), "overflow";
    a_place_in_a_parser_that_reads_only_inline_comments: |github| {
        github.review(PR, GEMINI, "COMMENTED", "## Code Review\n\nOutside the diff, `src/tax.py:9` rounds twice.")
    }, "src/tax.py:9";
    a_listed_comment_that_is_not_there: |github| {
        let list = "1. <img alt=\"P1\" src=\"p.svg\"> **Overflow** <a href=\"#discussion_r999999\">▶</a>";
        github.review(PR, GREPTILE, "COMMENTED", &format!("{list}\n\n<sub>1 file reviewed, no comments</sub>"))
    }, "Overflow";
}

fn dismiss(project: &Project, comment: u64) {
    let id = project.findings().field(comment, "id");
    project.prmend(&["dismiss", &id, "--pr", "7", "--reason", "Read it"]).run().exits(0);
}

#[test]
fn a_dismissal_holds_until_an_edit_adds_more() {
    let project = ready("");
    let comment = project.github.state().say(PR, CODERABBIT, NEW_FORMAT);
    dismiss(&project, comment);
    project.github.state().edit(comment, &format!("{NEW_FORMAT}\n\nThanks for the patch."));
    status(&project).assert_blockers(&[]);
    project.github.state().edit(comment, &format!("{NEW_FORMAT}\n- **Critical:** the key is logged."));
    status(&project).assert_blockers(&["findings"]);
}

#[test]
fn only_its_own_bots_review_of_a_newer_head_supersedes_it() {
    let project = green("");
    let in_review = project.github.state().review(PR, CODERABBIT, "COMMENTED", &review(0, NEW_FORMAT));
    let in_conversation = project.github.state().say(PR, CODERABBIT, NEW_FORMAT);
    coderabbit_finishes(&mut project.github.state());
    status(&project).assert_blockers(&["findings"]);

    [author_pushes, ci_passes].iter().for_each(|step| step(&mut project.github.state()));
    project.github.state().review(PR, GEMINI, "COMMENTED", "## Code Review\n\nIt reads well.");
    project.findings().assert_outcomes(&[(in_review, "open"), (in_conversation, "open")]);

    coderabbit_finishes(&mut project.github.state());
    status(&project).assert_blockers(&[]);
    project.findings().assert_outcomes(&[(in_review, "addressed"), (in_conversation, "addressed")]);
}

#[test]
fn checks_that_start_late_do_not_make_a_comment_on_the_head_an_old_one() {
    let project = Project::basket();
    project.github.state().say(PR, CODERABBIT, NEW_FORMAT);
    [coderabbit_finishes, ci_passes].iter().for_each(|step| step(&mut project.github.state()));
    status(&project).assert_blockers(&["findings"]);
}

#[test]
fn a_count_is_met_by_comments_in_another_part_of_the_review() {
    let project = ready("");
    let mut github = project.github.state();
    github.review(PR, GREPTILE, "COMMENTED", "<sub>1 file reviewed, 1 comment</sub>");
    github.review(PR, GREPTILE, "COMMENTED", "");
    let thread = github.comment(PR, GREPTILE, FILE, 1..=1, "**logic:** The total is wrong.");
    github.thread(thread).resolved_by = Some(Account::MAINTAINER);
    drop(github);
    status(&project).assert_blockers(&[]);
}

#[test]
fn fix_leaves_it_to_a_person() {
    let project = ready(&crate::support::gate("true"));
    let comment = project.github.state().say(PR, CODERABBIT, NEW_FORMAT);
    project.fix().exits(1).assert_outcomes(&[(comment, "manual")]);
}

#[test]
fn a_list_of_inline_comments_rates_them_and_is_no_finding_itself() {
    let project = ready("");
    let mut github = project.github.state();
    let overview = github.review(PR, COPILOT, "COMMENTED", "");
    let thread = github.comment(PR, COPILOT_INLINE, FILE, 1..=1, "The total is wrong.");
    let item = format!("- <img src=\"h.png\" alt=\"High severity\"> [Mend the total](#discussion_r{thread}) · New");
    github.edit(overview, &format!("### 🟡 Changes recommended\n\n**1 open finding**\n\n{item}"));
    drop(github);
    let run = project.findings();
    assert_eq!(run.column("severity"), ["critical"]);
    assert_eq!(run.field(thread, "severity"), "critical");
}
