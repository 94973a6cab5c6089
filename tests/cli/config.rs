//! Where settings come from, and who may set which.

use crate::doubles::github::Account;
use crate::support::{FILE, Finding, Invocation, Machine, Project, Setup, assert_lacks, assert_mentions, cases, gate};

/// The default threshold, which a finding of this severity just passes, and one that it does not.
const LOW: &str = "[fix]\nseverity = \"warning\"\n";
const HIGH: &str = "[fix]\nseverity = \"critical\"\n";

/// Whether the settings in force keep such a finding from blocking.
#[track_caller]
fn is_high(project: &Project, adjust: impl FnOnce(Invocation) -> Invocation) -> bool {
    project.raise(1..=1, Finding::titled("Think about rounding"));
    !adjust(project.on_pull("status")).run().exits(1).blockers().contains("findings")
}

#[test]
fn each_layer_overrides_the_one_before() {
    let project = Project::configured("");
    assert!(!is_high(&project, |run| run));
    project.machine.write_user_config(HIGH);
    assert!(is_high(&project, |run| run));
    project.github.state().origin.push("main", "Configure", &[("prmend.toml", LOW)]);
    assert!(!is_high(&project, |run| run));
    let named = project.machine.write("named.toml", HIGH);
    assert!(is_high(&project, |run| run.args(&["--config", &named])));
    assert!(!is_high(&project, |run| run.args(&["--config", &named]).env("PRMEND_FIX_SEVERITY", "warning")));

    let fix = project.on_pull("fix").args(&["--severity", "critical"]).env("PRMEND_FIX_SEVERITY", "warning");
    assert_eq!(fix.run().exits(0).column("outcome"), ["skipped"]);
}

#[test]
fn layers_merge_key_by_key() {
    let project = Project::configured("[fix]\nmax_fixes = 5\n");
    project.machine.write_user_config(HIGH);
    assert!(is_high(&project, |run| run));
}

fn the_working_copys_file(author: Account, ci: &str, is_used: bool) {
    let project = Project::basket_with(Setup { author, ..Setup::default() });
    project.clone.write("prmend.toml", HIGH);
    assert_eq!(is_high(&project, |run| run.env("CI", ci)), is_used);
    let said = project.prmend(&["findings", "7"]).env("CI", ci).run().output();
    assert_eq!(said.contains("default branch"), !is_used, "{said}");
}

cases! { the_working_copys_file;
    is_ignored_on_anothers_pull_request: Account::AUTHOR, "", false;
    is_used_on_ones_own: Account::MAINTAINER, "", true;
    is_ignored_in_ci_even_on_ones_own: Account::MAINTAINER, "true", false;
}

#[test]
fn a_pull_request_cannot_loosen_its_own_gates() {
    let project = Project::new(&[(FILE, "a\n"), ("prmend.toml", &gate("true"))]);
    let comment = project.suggest(1..=1, "BROKEN\n");
    project.fix().exits(1).assert_outcomes(&[(comment, "failed")]);
}

fn is_not_for_the_repository(setting: &str, key: &str) {
    let project = Project::configured(setting);
    assert_mentions(&project.on_pull("findings").run().exits(2).stderr, &[key, "prmend.toml"]);

    project.github.state().origin.push("main", "Take it back", &[("prmend.toml", "")]);
    project.clone.write("tools/more.toml", setting);
    let run = project.on_pull("findings").args(&["--config", "tools/more.toml"]).run().exits(2);
    assert_mentions(&run.stderr, &[key, "more.toml"]);
}

cases! { is_not_for_the_repository;
    the_api_url: "forge.api_url = \"http://127.0.0.1:1\"", "forge.api_url";
    trusted_accounts: "[forge]\ntrusted_accounts = [\"stranger\"]", "forge.trusted_accounts";
    peoples_comments: "bots = { people = true }", "bots.people";
    a_bots_accounts: "[bots.accounts]\ncoderabbit = [\"stranger\"]", "bots.accounts";
    confinement: "verify.confine = false", "verify.confine";
    the_gates_network: "verify.network = true", "verify.network";
    the_gates_variables: "verify.env = [\"GH_TOKEN\"]", "verify.env";
    the_models_address: "llm.base_url = \"http://127.0.0.1:1\"", "llm.base_url";
    the_agents_command: "agent.command = [\"true\"]", "agent.command";
    a_looser_guard: "guard.categories = []", "guard.categories";
    a_variable: "verify.commands = [[\"echo\", \"${GH_TOKEN}\"]]", "verify.commands";
}

#[test]
fn a_link_from_outside_does_not_make_a_file_in_the_checkout_trusted() {
    let project = Project::new(&[("more.toml", "bots.people = true\n")]);
    std::os::unix::fs::symlink(project.clone.path.join("more.toml"), project.machine.path("link.toml")).unwrap();
    assert_mentions(
        &project.on_pull("findings").args(&["--config", "../link.toml"]).run().exits(2).stderr,
        &["bots.people"],
    );
}

#[test]
fn the_users_own_file_may_name_the_forge_and_use_variables() {
    let project = Project::basket();
    project.machine.write_user_config("forge.api_url = \"${SHOP_API}\"\nfix.severity = \"critical\"\n");
    let api = project.github.state().api_url();
    assert!(is_high(&project, |run| run.without("PRMEND_FORGE_API_URL").env("SHOP_API", &api)));
}

fn reads_the_same(saved: &str) {
    assert!(is_high(&Project::configured(saved), |run| run));
}

cases! { reads_the_same;
    with_crlf: &HIGH.replace('\n', "\r\n");
    with_a_bom: &format!("\u{feff}{HIGH}");
    with_no_final_newline: HIGH.trim_end();
    with_a_value_in_capitals: &HIGH.replace("critical", "Critical");
}

fn is_refused(config: &str, parts: &[&str]) {
    let said = Project::configured(config).on_pull("findings").run().exits(2).stderr;
    assert_mentions(&said, &["prmend.toml"]);
    assert_mentions(&said, parts);
}

cases! { is_refused;
    a_mistyped_key: "[fix]\nmax_fixs = 3\n", &["max_fixs", "max_fixes"];
    a_mistyped_table: "[verfy]\nlint = false\n", &["verfy", "verify"];
    an_unknown_value: "[fix]\nseverity = \"huge\"\n", &["fix.severity", "huge", "warning"];
    a_value_of_the_wrong_type: "[fix]\nmax_fixes = \"many\"\n", &["fix.max_fixes"];
    a_duration_with_no_unit: "[verify]\ntimeout = \"90\"\n", &["verify.timeout", "90s"];
    a_duration_as_a_number: "[verify]\ntimeout = 90\n", &["verify.timeout", "90s"];
    a_plugins_value_of_the_wrong_type: "[plugins.llm]\ngrant = \"llm\"\n", &["plugins.llm.grant"];
    a_file_over_the_limit: &"# more\n".repeat(200_000), &["limit of 1 MiB"];
    broken_toml: "[fix]\n\nseverity = \n", &["3"];
}

#[test]
fn a_mistake_in_the_policy_is_named_with_its_line() {
    let machine = Machine::new();
    let policy = machine.write("policy.toml", "\u{feff}# Ours\r\n\r\nForbid_Merge = true\r\n");
    let said = machine.prmend(&["stats"]).env("PRMEND_POLICY", &policy).run().exits(2).stderr;
    assert_mentions(&said, &["policy.toml, line 3", "unknown field"]);
}

#[test]
fn a_mistyped_variable_is_named() {
    let run = Project::basket().on_pull("findings").env("PRMEND_FIX_SEVERTY", "style").run().exits(2);
    assert_mentions(&run.stderr, &["PRMEND_FIX_SEVERTY", "severity"]);
}

#[test]
fn a_repository_can_switch_it_off() {
    let project = Project::configured(&format!("enabled = false\n{}", gate("true")));
    project.suggest(1..=1, "value_1 = 0\n");
    let said = project.prmend(&["fix", "7"]).run().output();
    assert_mentions(&said, &["enabled"]);
    assert_lacks(&said, &["value_1"]);
    assert_eq!(project.github.calls(crate::doubles::github::WRITES), []);
}
