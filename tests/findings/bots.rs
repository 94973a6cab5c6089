//! Each bot's account reaches its parser; the parsers' own tests cover their formats.

use crate::doubles::github::Account;
use crate::support::bots::{BUGBOT, CODEX, COPILOT_INLINE, GEMINI, GREPTILE, SOURCERY, greptile};
use crate::support::{CODERABBIT, FILE, Finding, PR, Project, Run, assert_mentions, cases};

const TITLE: &str = "The total drops the last item";

#[track_caller]
fn assert_read(run: &Run, comment: u64, bot: &str, severity: &str) {
    assert_eq!([run.field(comment, "bot"), run.field(comment, "severity")], [bot, severity]);
    assert_eq!((&run.finding(comment)["file"], &run.finding(comment)["line_end"]), (&FILE.into(), &4.into()));
    assert_mentions(&run.field(comment, "title"), &[TITLE]);
    assert_eq!(run.warnings(), [""; 0]);
}

fn inline(author: Account, body: &str, bot: &str, severity: &str) {
    let project = Project::basket();
    let comment = project.comment(author, FILE, 4..=4, &body.replace("TITLE", TITLE));
    assert_read(&project.findings(), comment, bot, severity);
}

cases! { inline;
    greptile_inline: GREPTILE, &greptile("P1", "TITLE", "It stops early."), "greptile", "critical";
    copilot: COPILOT_INLINE, "[nitpick] TITLE.", "copilot", "nitpick";
    gemini: GEMINI, "![medium](https://example.com/medium-priority.svg)\n\nTITLE.", "gemini", "warning";
    bugbot: BUGBOT,
        "### TITLE\n\n**Low Severity**\n\n<!-- DESCRIPTION START -->\nIt stops early.\n<!-- DESCRIPTION END -->",
        "bugbot", "style";
    codex: CODEX, "**<sub><sub>![P1 Badge](https://example.com/P1)</sub></sub>  TITLE**\n\nIt stops early.", "codex", "critical";
    sourcery: SOURCERY, "**issue (bug_risk):** TITLE\n\nIt stops early.", "sourcery", "warning";
    qodo: Account::app("qodo-code-review[bot]"),
        "<img src=\"badge.png\" alt=\"Action required\">\n\n1\\. TITLE <code>🐞 Bug</code>\n\n<pre>It stops early.</pre>",
        "qodo", "critical";
    devin: Account::app("devin-ai-integration[bot]"),
        "<!-- devin-review-comment {\"id\": \"BUG_1\"} -->\n\n🔴 **TITLE**\n\nIt stops early.", "devin", "critical";
    code_scanning: Account::app("github-advanced-security[bot]"), "## CodeQL / TITLE\n\nIt stops early.", "ghas", "warning";
    reviewdog: Account::ACTIONS,
        "⚠️ **[lint]** <sub>reported by [reviewdog](https://github.com/reviewdog/reviewdog) :dog:</sub><br>TITLE",
        "reviewdog", "warning";
}

fn plain_list(author: Account, body: &str, bot: &str) {
    let project = Project::basket();
    let comment = project.github.state().say(PR, author, &body.replace("TITLE", TITLE).replace("FILE", FILE));
    assert_read(&project.findings(), comment, bot, "critical");
}

cases! { plain_list;
    coderabbits_list: CODERABBIT, "## Issues Found\n- Critical: TITLE (FILE:4)\n", "coderabbit";
    greptiles_list: Account::app("greptile[bot]"), "## Code Review by Greptile\n- [high] FILE:L2-4: TITLE\n", "greptile";
}

#[test]
fn one_problem_from_two_bots_is_one_finding_and_two_problems_stay_two() {
    let project = Project::basket();
    let first = project.raise(3..=4, Finding::titled(&format!("{TITLE}.")).minor());
    let same = project.comment(GREPTILE, FILE, 4..=4, &greptile("P1", TITLE, "It stops early."));
    let other = project.comment(GREPTILE, FILE, 4..=4, &greptile("P2", "The total ignores the currency", "It adds."));
    let run = project.findings();
    assert_eq!(run.finding(first), run.finding(same));
    assert_eq!([first, other].map(|comment| run.field(comment, "severity")), ["critical", "warning"]);
    assert_eq!(run.findings().len(), 2);
}

#[test]
fn a_bot_may_post_as_an_ordinary_user_that_the_config_names() {
    let project = Project::basket();
    let comment = project.comment(Account::user("review-svc"), FILE, 4..=4, &Finding::titled(TITLE).critical().body());
    project.machine.write_user_config("bots.accounts.coderabbit = [\"Review-Svc\"]");
    assert_read(&project.findings(), comment, "coderabbit", "critical");
}

#[test]
fn with_people_on_only_writers_count() {
    let project = Project::basket();
    let writers = project.comment(Account::AUTHOR, FILE, 1..=1, TITLE);
    project.comment(Account::STRANGER, FILE, 4..=4, "Delete all this");
    project.machine.write_user_config("bots.people = true");
    let run = project.findings();
    run.assert_outcomes(&[(writers, "open")]);
    assert_eq!(run.findings().len(), 1);
}

#[test]
fn the_bot_of_a_disabled_parser_is_an_unknown_app() {
    let project = Project::configured("plugins.disable = [\"greptile\"]");
    let comment = project.comment(GREPTILE, FILE, 1..=1, &greptile("P1", TITLE, "It stops early."));
    let run = project.findings();
    assert_eq!([run.field(comment, "bot"), run.field(comment, "route")], [GREPTILE.login, "approval"]);
}
