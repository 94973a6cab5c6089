//! The variables that gates get, and which of them are secrets.

use crate::support::scene::basket;
use crate::support::{FILE, PR, Project, assert_lacks, assert_mentions, cases, gate, values};

const SECRET: &str = "made-up-7f3a9c-login";

#[test]
fn a_repository_sets_plain_variables_for_forks_too() {
    for is_fork in [false, true] {
        let config = gate(r#"[ "$NODE_ENV $API_KEY" = "production just-for-tests" ]"#)
            + "set = { NODE_ENV = 'production', API_KEY = 'just-for-tests' }";
        let project = Project::configured(&config);
        project.github.state().pull(PR).is_fork = is_fork;
        let comment = project.suggest(2..=2, "value_2 = 'production just-for-tests'\n");
        project.on_pull("fix").args(&["--deliver", "local"]).run().assert_outcomes(&[(comment, "proposed")]);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_secret_that_the_user_sets_is_hidden_and_kept_from_forks() {
    for (is_fork, seen) in [(false, "got production and [redacted]."), (true, "got production and .")] {
        let project = Project::configured(&gate(&format!(r#"echo "got $MODE and $LOGIN."; ! grep -q 20 {FILE}"#)));
        project.machine.write_user_config("verify.set = { MODE = 'production', LOGIN = '${SHOP_LOGIN}' }");
        project.github.state().pull(PR).is_fork = is_fork;
        let comment = project.suggest(2..=2, "value_2 = 20\n");
        let run = project.on_pull("fix").args(&["--dry-run"]).env("SHOP_LOGIN", SECRET).run().exits(1);
        assert_mentions(&run.field(comment, "reason"), &[seen]);
    }
}

fn may_not_be_set(variables: &str, cause: &str) {
    let project = Project::configured(&format!("verify.set = {variables}"));
    assert_mentions(&project.fix().exits(2).stderr, &["verify.set", cause]);
}

cases! { may_not_be_set;
    the_path: "{ PATH = '.' }", "may not be set";
    a_name_with_its_value: "{ 'A=b' = '' }", "not the name of a variable";
    a_number: "{ JOBS = 4 }", "expected a string";
}

#[test]
fn a_granted_setting_is_no_secret() {
    let project = Project::configured(&gate(r#"[ "$NODE_ENV" = production ]"#));
    project.suggest(2..=2, "value_2 = 'production'\n");
    let run = project.on_pull("fix").env("NODE_ENV", "production").env("PRMEND_VERIFY_ENV", "['NODE_ENV']").run();
    project.assert_pushed(&run.exits(0), &[(FILE, values(1..=9).replace("= 2", "= 'production'"))]);
}

fn a_granted_secret_stops_only_the_fix_that_holds_it(setting: &str) {
    let project = Project::basket();
    let leaking = project.suggest(2..=2, &format!("value_2 = '{SECRET}'\n"));
    let good = project.suggest(8..=8, "value_8 = 80\n");
    let run = project.on_pull("fix").env("SHOP_LOGIN", SECRET).env(setting, "['SHOP_LOGIN']").run().exits(1);
    run.assert_outcomes(&[(leaking, "manual"), (good, "fixed")]);
    assert_mentions(&run.field(leaking, "reason"), &["secret"]);
    project.assert_pushed(&run, &[(FILE, basket(&[(8, 80)]))]);
    assert_lacks(&(run.output() + &project.report()), &[SECRET]);
}

cases! { a_granted_secret_stops_only_the_fix_that_holds_it;
    a_secret_of_the_gates: "PRMEND_VERIFY_ENV";
    a_secret_of_the_fetch_step: "PRMEND_VERIFY_FETCH_ENV";
}

#[test]
fn a_literal_value_is_no_secret_because_another_variable_has_it_too() {
    let project = Project::basket();
    project.machine.write_user_config("verify.set = { QUEUE = 'database' }");
    let comment = project.suggest(2..=2, "value_2 = 'database'\n");
    project.on_pull("fix").env("SESSION_DRIVER", "database").run().assert_outcomes(&[(comment, "fixed")]);
}
