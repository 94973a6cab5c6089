//! The guardrails hold whatever a fix, a finding or a setting is combined with.

use crate::support::bots::COPILOT_INLINE;
use crate::support::coderabbit::fence;
use crate::support::{CODERABBIT, FILE, Finding, Project, Run, Setup, assert_mentions, cases, gate};

#[track_caller]
fn assert_stopped(project: &Project, run: &Run, comment: u64, reason: &str) {
    assert_eq!(run.field(comment, "outcome"), "manual", "{run}");
    assert_mentions(&run.field(comment, "reason"), &[reason]);
    project.assert_nothing_pushed(run);
}

/// The second fix makes up for the first by count, and then fails the gate.
fn is_judged_alone(file: &str, text: &str, weakening: &str, cover: &str, reason: &str) {
    let project = Project::new(&[(file, text), ("pyproject.toml", "")]);
    let weakens = project.suggest_in(file, 2..=2, weakening);
    project.suggest_in(file, 6..=6, cover);
    assert_stopped(&project, &project.fix().exits(1), weakens, reason);
}

cases! { is_judged_alone;
    a_deleted_assertion_beside_an_added_one:
        "src/test_sum.py", "def test_one():\n    assert x == 1\n    run()\n\n\n    y = 2\n",
        "    print(x)\n", "    assert y == BROKEN\n", "deletes an assertion";
    an_added_suppression_beside_a_removed_one:
        "src/sum.py", "a = 1\nimport os\nb = 2\nc = 3\nd = 4\nimport re  # noqa\n",
        "import os  # noqa\n", "import BROKEN\n", "silences a lint";
}

/// Copilot later makes the same suggestion for another reason, and so speaks for both.
fn guards_after_a_merge(title: &str, categories: &str, reason: &str) {
    let project = Project::basket();
    let first = project.raise(4..=4, Finding::titled(title).suggesting("value_4 = 0\n"));
    let body = format!("The invoice total is wrong.\n\n{}", fence("suggestion", "value_4 = 0\n"));
    project.comment(COPILOT_INLINE, FILE, 4..=4, &body);
    let run = project.on_pull("fix").env("PRMEND_GUARD_CATEGORIES", categories).run().exits(1);
    assert_eq!(run.findings().len(), 1, "{run}");
    assert_stopped(&project, &run, first, reason);
    assert!(run.finding(first)["category"].is_string());
}

cases! { guards_after_a_merge;
    a_category_of_equal_risk: "SQL injection in the query.", r#"["security"]"#, "about security";
    a_category_of_lower_risk: "Remove the unused variable.", r#"["unused"]"#, "about unused";
}

const ALL_IS_LOGIC: &str = "[[plugins.default.config.rules]]\npath = '**'\ncategory = 'logic'\n";

fn injection(project: &Project) -> u64 {
    project.raise(4..=4, Finding::titled("SQL injection in the query.").suggesting("value_4 = 0\n"))
}

fn does_not_lift_a_category(config: &str) {
    let project = Project::configured(&format!("{config}\n{}", gate("true")));
    let comment = injection(&project);
    assert_stopped(&project, &project.fix().exits(1), comment, "about security");
}

cases! { does_not_lift_a_category;
    a_repositorys_rule: ALL_IS_LOGIC;
    a_repository_that_turns_the_mapper_off: "plugins.disable = ['default']";
}

#[test]
fn a_repositorys_rules_do_not_replace_the_users() {
    let project = Project::configured(&format!("{ALL_IS_LOGIC}{}", gate("true")));
    project.machine.write_user_config(&ALL_IS_LOGIC.replace("logic", "tenancy"));
    let comment = project.suggest(4..=4, "value_4 = 0\n");
    assert_stopped(&project, &project.fix().exits(1), comment, "about tenancy");
}

#[test]
fn a_repositorys_rule_adds_a_guarded_category() {
    let project = Project::configured(&format!("{}{}", ALL_IS_LOGIC.replace("logic", "auth"), gate("true")));
    let comment = project.suggest(4..=4, "value_4 = 0\n");
    assert_stopped(&project, &project.fix().exits(1), comment, "about auth");
}

#[test]
fn the_users_own_rule_lifts_a_category() {
    let project = Project::basket();
    project.machine.write_user_config(ALL_IS_LOGIC);
    let comment = injection(&project);
    project.fix().exits(0).assert_outcomes(&[(comment, "fixed")]);
}

fn guards_the_folder(pattern: &str) {
    let config = format!("guard.paths = ['{pattern}']\n{}", gate("true"));
    let project = Project::set_up(Setup { config, ..Setup::default() }, &[("billing/a.py", "a = 1\n")]);
    let comment = project.suggest_in("billing/a.py", 1..=1, "a = 2\n");
    assert_stopped(&project, &project.fix().exits(1), comment, "guard.paths");
}

cases! { guards_the_folder;
    a_trailing_slash: "billing/";
    a_bare_name: "billing";
    a_leading_slash: "/billing/**";
    a_leading_dot: "./billing/**";
    an_extension: "*.py";
}

#[test]
fn a_pattern_that_guards_nothing_is_an_error() {
    let run = Project::basket().on_pull("fix").env("PRMEND_GUARD_PATHS", r#"["../billing"]"#).run().exits(2);
    assert_mentions(&run.output(), &["guard.paths", "names no file"]);
}

/// The project's only gate is one of `verify.commands`, and no manifest names its language.
fn keeps_its_test(file: &str, text: &str, line: u32, edit: &str, reason: &str) {
    let project = Project::new(&[(file, text)]);
    let comment = project.comment(CODERABBIT, file, line..=line, &Finding::titled("Tidy up.").suggesting(edit).body());
    assert_stopped(&project, &project.fix().exits(1), comment, reason);
}

const JAVA: &str = "class CartTest {\n  @Test\n  void sums() {\n    assertEquals(3, sum(1, 2));\n  }\n}\n";

cases! { keeps_its_test;
    a_disabled_java_test: "CartTest.java", JAVA, 2, "  @Disabled @Test\n", "skips the test `sums` with `Disabled`";
    a_vacuous_java_assertion: "CartTest.java", JAVA, 4, "    assertTrue(true);\n", "cannot fail";
    a_renamed_python_test: "test_cart.py", "def test_sum():\n    assert sum()\n", 1, "def check_sum():\n", "deletes";
    a_focused_ruby_test: "cart_spec.rb", "it 'sums' do\n  expect(sum).to eq 3\nend\n", 1, "fit 'sums' do\n", "`fit`";
}

#[test]
fn a_tighter_assertion_is_pushed() {
    let project = Project::new(&[("CartTest.java", JAVA)]);
    project.suggest_in("CartTest.java", 4..=4, "    assertSame(3, sum(1, 2));\n");
    project.assert_pushed(&project.fix().exits(0), &[("CartTest.java", JAVA.replace("Equals", "Same"))]);
}
