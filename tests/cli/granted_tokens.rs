//! No setting gives prmend's own forge token to a command.

use crate::support::{Invocation, Project, TOKEN, assert_mentions, cases};

#[track_caller]
fn assert_refused(project: &Project, fix: Invocation, setting: &str) {
    project.suggest(2..=2, "value_2 = 20\n");
    let run = fix.run().exits(2);
    assert_mentions(&run.stderr, &[setting, "own forge token"]);
    assert_eq!(project.github.calls("git push"), []);
}

fn is_refused(setting: &str, value: &str) {
    let mut project = Project::configured("");
    project.machine.set("REGISTRY_LOGIN", TOKEN);
    project.machine.set("REGISTRY_URL", &format!("https://me:{TOKEN}@127.0.0.1/"));
    project.machine.write("home/.npmrc", format!("_authToken={TOKEN}\n"));
    project.machine.write("home/.config/gh/hosts.yml", format!("127.0.0.1:\n    oauth_token: {TOKEN}\n"));
    project.machine.write_user_config(&format!("{setting} = {value}"));
    assert_refused(&project, project.on_pull("fix"), setting);
}

cases! { is_refused;
    to_gates: "verify.env", "['GH_TOKEN']";
    to_the_fetch_step: "verify.fetch_env", "['GH_TOKEN']";
    to_the_agent: "agent.env", "['GH_TOKEN']";
    under_another_name: "verify.env", "['REGISTRY_LOGIN']";
    within_a_value: "verify.fetch_env", "['REGISTRY_URL']";
    as_a_plain_variable: "verify.set", "{ LOGIN = '${GH_TOKEN}' }";
    as_a_gates_argument: "verify.commands", "[['echo', '${GH_TOKEN}']]";
    as_the_agents_argument: "agent.command", "['agent', '--login=${GH_TOKEN}']";
    in_a_file: "verify.fetch_read", "['~/.npmrc']";
    in_a_folder: "verify.read", "['~/.config']";
    in_the_agents_file: "agent.read", "['~/.config/gh/hosts.yml']";
}

#[test]
fn one_that_gh_gives_is_known_too() {
    let project = Project::basket();
    project.machine.write_script("bin/gh", &format!("echo {TOKEN}"));
    let fix = project.on_pull("fix").without("GH_TOKEN").env("LOGIN", TOKEN).env("PRMEND_VERIFY_ENV", "['LOGIN']");
    assert_refused(&project, fix, "verify.env");
}

#[test]
fn a_presets_key_may_not_be_it() {
    let project = Project::basket();
    let fix = project.on_pull("fix").env("PRMEND_AGENT_PRESET", "aider").env("OPENAI_API_KEY", TOKEN);
    assert_refused(&project, fix, "OPENAI_API_KEY");
}

#[test]
fn a_command_that_needs_no_forge_refuses_it_too() {
    let project = Project::basket();
    assert_refused(&project, project.prmend(&["verify"]).env("PRMEND_VERIFY_ENV", "['GH_TOKEN']"), "verify.env");
}

#[test]
fn another_token_may_be_granted() {
    let project = Project::configured(&crate::support::gate("printenv READ_TOKEN"));
    project.suggest(2..=2, "value_2 = 20\n");
    project
        .on_pull("fix")
        .env("READ_TOKEN", "made-up-reader")
        .env("PRMEND_VERIFY_ENV", "['READ_TOKEN']")
        .run()
        .exits(0);
}

#[test]
fn the_form_that_a_ci_checkout_leaves_is_known_too() {
    use base64::prelude::{BASE64_STANDARD, Engine};
    let project = Project::basket();
    let header = format!("AUTHORIZATION: basic {}", BASE64_STANDARD.encode(format!("x-access-token:{TOKEN}")));
    project.clone.git(&["config", "http.extraHeader", &header]);
    let verify = project.prmend(&["verify"]).env("PRMEND_VERIFY_READ", &format!("[{:?}]", project.clone.path));
    assert_refused(&project, verify, "verify.read");
}
