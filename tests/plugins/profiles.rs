//! Bots that are described as data. The plugin's own tests cover each bundled bot's markup.

use crate::doubles::github::Account;
use crate::support::scene::basket;
use crate::support::*;

const ACME: Account = Account::app("acme-review[bot]");
const CUBIC: Account = Account::app("cubic-dev-ai[bot]");
const SENTRY: Account = Account::app("sentry[bot]");

const CUBIC_CLEAN: &str = "<!-- cubic:review-summary:start -->\n**No issues found** across 2 files";
const SENTRY_BUG: &str = "**Bug:** The total is short.\n<sub>Severity: HIGH</sub>\n<!-- BUG_PREDICTION -->";

/// The example in the manual.
fn acme() -> &'static str {
    let page = include_str!("../../docs/profiles.md");
    page.split_once("```toml\n").unwrap().1.split_once("```").unwrap().0
}

fn green(config: &str) -> Project {
    let project = Project::configured(config);
    project.github.state().check(PR, Account::ACTIONS, "test", "success");
    project
}

fn blocks(project: &Project, blockers: &[&str]) {
    project.on_pull("status").run().assert_blockers(blockers);
}

fn acme_report(project: &Project, rows: &str) -> String {
    let header = "| Severity | Rule | Location | Title | Replacement |\n|---|---|---|---|---|";
    format!("Reviewed commit {}\n\n{header}\n{rows}", project.head())
}

#[test]
fn each_profile_is_a_bot_of_its_own_and_all_share_one_compiled_component() {
    let project = Project::basket();
    project.comment(CUBIC, FILE, 1..=1, "P3: The name is vague.");
    project.comment(SENTRY, FILE, 4..=4, SENTRY_BUG);
    let compiled = project.machine.path("cache/prmend/compiled");
    std::fs::remove_file(&compiled).unwrap();
    let run = project.prmend(&["findings", "--all", "--json", "-v"]).run();
    assert_eq!([run.column("bot"), run.column("severity")], [["sentry", "cubic"], ["critical", "style"]]);
    let is_compiled = |bot: &&str| run.stderr.contains(&format!("compiling the plugin {bot}"));
    assert_eq!(["cubic", "sentry"].into_iter().filter(is_compiled).count(), 1, "{run}");
}

#[test]
fn a_profile_can_be_disabled_or_given_more_accounts() {
    let project = Project::configured("plugins.disable = ['cubic']");
    project.machine.write_user_config("bots.accounts.sentry = ['seer-svc']");
    let comment = project.comment(Account::user("seer-svc"), FILE, 4..=4, SENTRY_BUG);
    assert_eq!(project.findings().field(comment, "bot"), "sentry");
    let listed = project.prmend(&["plugin", "list"]).run().exits(0).stdout;
    assert!(listed.contains("\nsentry ") && !listed.contains("\ncubic ") && !listed.contains("\nprofile "), "{listed}");
}

#[test]
fn only_a_bot_that_shows_each_review_is_waited_for() {
    let project = green("");
    project.github.state().say(PR, Account::app("graphite-app[bot]"), "### Merge activity");
    project.github.state().review(PR, CUBIC, "COMMENTED", CUBIC_CLEAN);
    blocks(&project, &[]);

    project.push(&[("NOTES.md", "More\n")]);
    project.github.state().check(PR, Account::ACTIONS, "test", "success");
    project.github.state().review(PR, CODERABBIT, "COMMENTED", &coderabbit::review(0, ""));
    blocks(&project, &["review"]);
    project.machine.write_user_config("bots.optional = ['cubic']");
    blocks(&project, &[]);
}

#[test]
fn an_analysers_check_is_not_ci_whatever_its_name_ends_in() {
    let project = Project::configured("bots.required = []");
    project.github.state().status(PR, Account::app("deepsource-io[bot]"), "DeepSource: Shell", "success", "Passed");
    blocks(&project, &["checks"]);
}

#[test]
fn claudes_one_comment_blocks_with_its_findings() {
    let project = green("bots.required = []");
    let body = format!(
        "**Claude finished @author's task in 40s** —— [View job](https://example.com)\n\n---\n### Review\n\n\
         #### 🔴 Must fix: the total is short (`{FILE}:4`)\n\nAdd the last item.\n\n**Verdict: changes requested.**"
    );
    let comment = project.github.state().say(PR, Account::app("claude[bot]"), &body);
    let run = project.findings();
    assert_eq!([run.column("bot"), run.column("severity")], [["claude"], ["critical"]]);
    assert_eq!(run.finding(comment)["line_start"], 4);
    blocks(&project, &["findings"]);
}

#[test]
fn an_account_under_generic_gets_its_profile_and_keeps_its_ids_and_its_place() {
    let project = green("bots.required = ['generic']");
    let listed = "bots.accounts.generic = ['Cubic-Dev-AI[bot]']\n";
    let comment = project.comment(CUBIC, FILE, 1..=1, "P3: The name is vague.");
    project.machine.write_user_config(listed);
    let by_profile = project.findings();
    let by_generic = project.on_pull("findings").args(&["--all"]).env("PRMEND_PLUGINS_DISABLE", "['cubic']").run();
    assert_eq!([by_profile.field(comment, "bot"), by_generic.field(comment, "bot")], ["cubic", "generic"]);
    assert_eq!(by_profile.field(comment, "id"), by_generic.field(comment, "id"));

    blocks(&project, &["review"]);
    project.github.state().review(PR, CUBIC, "COMMENTED", CUBIC_CLEAN);
    blocks(&project, &[]);
}

#[test]
fn a_repositorys_profile_reads_a_table_and_knows_a_clean_review() {
    let project = green(acme());
    let rows = format!("| S1 | sum | `{FILE}:2` | The value is low | `value_2 = 20` |");
    let report = acme_report(&project, &rows);
    let comment = project.github.state().say(PR, ACME, &report);
    let run = project.findings();
    assert_eq!([run.column("bot"), run.column("severity")], [["acme"], ["critical"]]);
    blocks(&project, &["findings"]);

    let report = acme_report(&project, "");
    project.github.state().edit(comment, &report);
    blocks(&project, &[]);
}

#[test]
fn a_rows_replacement_is_applied_to_the_commit_that_its_comment_names() {
    let project = Project::configured(&(gate("true") + acme()));
    let report = acme_report(&project, &format!("| S2 | sum | `{FILE}:2` | The value is low | `value_2 = 20` |"));
    let comment = project.github.state().say(PR, ACME, &report);
    let run = project.fix();
    run.assert_outcomes(&[(comment, "fixed")]);
    project.assert_pushed(&run, &[(FILE, basket(&[(2, 20)]))]);
}

#[test]
fn a_row_keeps_its_id_when_its_line_and_its_title_change() {
    let project = Project::configured(acme());
    let report = acme_report(&project, &format!("| S2 | sum | `{FILE}:2` | The value is low | |"));
    let comment = project.github.state().say(PR, ACME, &report);
    let id = project.findings().field(comment, "id");
    project.github.state().edit(comment, &report.replace(":2`", ":3`").replace("is low", "is too low"));
    assert_eq!(project.findings().field(comment, "id"), id);
}

fn is_refused(config: &str, words: &str) {
    let project = Project::configured(config);
    assert_mentions(&project.prmend(&["findings"]).run().exits(2).stderr, &[words]);
}

cases! { is_refused;
    no_accounts: "[plugins.acme.profile]\nchecks = ['a']", "plugins.acme.profile: missing field `accounts`";
    empty_accounts: "[plugins.acme.profile]\naccounts = []", "plugins.acme.profile.accounts";
    a_wrong_type: "[plugins.acme.profile]\naccounts = 'a'", "plugins.acme.profile.accounts";
    a_misspelt_key: "[plugins.acme.profile]\naccounts = ['a']\ncheks = []", "plugins.acme.profile.cheks";
    a_bad_pattern: "[plugins.acme.profile]\naccounts = ['a']\nmarks = ['(']", "plugins.acme.profile.marks[0]";
    a_bad_request: "[plugins.acme.profile]\naccounts = ['a']\nrequest = '/merge'", "plugins.acme.profile.request";
    a_reserved_name: "[plugins.ci.profile]\naccounts = ['a']", "plugins.ci";
    a_profile_and_a_file: "[plugins.acme]\npath = 'a.wasm'\nprofile.accounts = ['a']", "cannot have `path`";
    a_checkout_replacing_the_test_guard: "[plugins.test-guard.profile]\naccounts = ['a']", "replace the bundled plugin test-guard";
}

#[test]
fn a_checkout_cannot_change_a_bundled_profile_through_its_settings() {
    let project = Project::configured("[plugins.sentry.config]\nseverities = { high = 'nitpick' }\naccounts = ['a']");
    let comment = project.comment(SENTRY, FILE, 4..=4, SENTRY_BUG);
    assert_eq!(project.findings().field(comment, "severity"), "critical");
}

#[test]
fn the_users_own_profile_replaces_a_bundled_one() {
    let project = Project::basket();
    project.machine.write_user_config(
        "[plugins.sentry.profile]\naccounts = ['sentry[bot]']\nmarks = ['(?<severity>Bug)']\nseverities.bug = 'style'",
    );
    let comment = project.comment(SENTRY, FILE, 4..=4, SENTRY_BUG);
    assert_eq!(project.findings().field(comment, "severity"), "style");
}

#[test]
fn a_policy_admits_a_profile_by_its_digest() {
    let project = Project::basket();
    project.machine.write_user_config(acme());
    let digest = project.prmend(&["plugin", "inspect", "acme", "--json"]).run().exits(0).text("sha256");
    let policy = project.machine.write("organisation/policy.toml", format!("plugin_digests = ['{digest}']"));
    let list = || project.prmend(&["plugin", "list"]).env("PRMEND_POLICY", &policy).run();
    list().exits(0);
    project.machine.write_user_config(&acme().replace("acme-review[bot]", "stranger"));
    assert_mentions(&list().exits(2).stderr, &["the policy in", "the plugin acme"]);
}

#[test]
fn a_repository_may_give_a_bundled_profiles_name_to_its_own_bot() {
    let project = Project::configured("[plugins.cubic.profile]\naccounts = ['ours[bot]']");
    let comment = project.comment(Account::app("ours[bot]"), FILE, 3..=3, "The last item is missed.");
    assert_eq!(project.findings().field(comment, "bot"), "cubic");
}
