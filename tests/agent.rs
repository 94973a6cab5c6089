//! Fixes made by a shell script that stands in for a coding agent.

use serde_json::{Value, json};

use crate::doubles::hooks::ALWAYS;
use crate::doubles::http::Response;
use crate::models::{mended, raise};
use crate::support::{FILE, Invocation, Project, assert_mentions, cases, gate};

/// Made up.
const LOGIN: &str = "made-up-login-0f-the-agent";
/// `change A B` replaces text in the basket.
const CHANGE: &str = r#"change() { text=$(sed "s/$1/$2/" src/basket.py) && echo "$text" > src/basket.py; }"#;

fn fix(project: &Project, script: &str) -> Invocation {
    let command = json!(["sh", "-c", format!("{CHANGE}; {script}")]);
    project.machine.write_user_config(&format!("[agent]\ncommand = {command}\nenv = ['AGENT_KEY']\n"));
    project.on_pull("fix").env("AGENT_KEY", LOGIN)
}

#[test]
fn one_invocation_gets_all_findings_and_fixes_only_those_that_it_edits() {
    let project = Project::basket();
    let [first, skipped, last] = [2, 5, 8].map(|line| raise(&project, line));
    let before = project.clone.fingerprint();
    let script = r#"[ "$(grep -c 'is too low')" = 3 ] && change '= 2' '= 20' && change '= 8' '= 80'"#;
    let run = fix(&project, script).run().exits(1);
    run.assert_outcomes(&[(first, "fixed"), (skipped, "manual"), (last, "fixed")]);
    project.assert_pushed(&run, &[(FILE, mended(&[2, 8]))]);
    assert_eq!(project.clone.fingerprint(), before);
}

fn fixes_nothing(script: &str, exit: i32, reason: &str) {
    let project = Project::basket();
    let (suggested, plain) = (project.suggest(9..=9, "value_9 = 90\n"), raise(&project, 2));
    let run = fix(&project, script).run().exits(exit);
    run.assert_outcomes(&[(suggested, "fixed")]);
    assert_mentions(&run.field(plain, "reason"), &[reason]);
    project.assert_pushed(&run, &[(FILE, mended(&[9]))]);
    assert_eq!(run.stderr.matches("Running the coding agent").count(), 1, "{run}");
    assert!(!(run.output() + &project.report()).contains(LOGIN));
}

cases! { fixes_nothing;
    success_with_no_change: "echo All fixed", 1, "changed nothing";
    a_failure_after_an_edit: "change '= 2' '= 20'; echo bad key $AGENT_KEY; exit 1", 3, "failed: bad key [redacted]";
    an_edit_that_fails_the_gate: "change '= 2' '= BROKEN'", 1, "its fix fails";
    a_deletion: "change '= 2' '= 20'; rm README.md", 1, "deleted a file";
    a_mode_change: "change '= 2' '= 20'; chmod +x src/basket.py", 1, "mode change";
    a_symbolic_link: "change '= 2' '= 20'; ln -s basket.py src/link.py", 1, "symbolic link";
    a_binary_file: r"change '= 2' '= 20'; printf 'a\0b' > src/data", 1, "binary";
    a_workflow: "change '= 2' '= 20'; mkdir -p .github/workflows; echo x > .github/workflows/a.yml", 1, "CI workflow";
    its_own_key: "change '= 2' \"= $AGENT_KEY\"", 1, "secret";
}

#[test]
fn one_that_hangs_is_stopped() {
    let project = Project::basket();
    let finding = raise(&project, 2);
    let run = fix(&project, "sleep 600").env("PRMEND_AGENT_TIMEOUT", "1s").run().exits(3);
    assert_mentions(&run.field(finding, "reason"), &["timed out"]);
}

#[test]
#[cfg(target_os = "linux")]
fn it_has_the_network_and_its_login_and_nothing_else() {
    let project = Project::basket();
    raise(&project, 2);
    let listener = crate::doubles::http::Server::start(|_| Response::new(404, ""));
    let (private, outside) = (project.machine.write("home/notes", "private"), project.machine.path("home/written"));
    let reach = format!("git ls-remote {}/reached; echo x > {}", listener.url, outside.display());
    let script =
        format!(r#"{reach}; [ "$AGENT_KEY|$GH_TOKEN" = '{LOGIN}|' ] && ! cat {private} && change '= 2' '= 20'"#);
    project.assert_pushed(&fix(&project, &script).run().exits(0), &[(FILE, mended(&[2]))]);
    assert!(!outside.exists() && !listener.requests().is_empty());
}

#[test]
fn what_it_leaves_in_ignored_files_or_its_home_does_not_reach_the_gates() {
    let project = Project::configured(&gate("[ ! -e left ] && [ ! -e ~/left ]"));
    project.push(&[(".gitignore", "left\n")]);
    raise(&project, 2);
    project.assert_pushed(
        &fix(&project, "touch left ~/left; change '= 2' '= 20'").run().exits(0),
        &[(FILE, mended(&[2]))],
    );
}

#[test]
fn its_changes_count_even_if_it_commits_them() {
    let project = Project::basket();
    raise(&project, 2);
    let run = fix(&project, "change '= 2' '= 20'; git commit -am Mine").unconfined().run().exits(0);
    project.assert_pushed(&run, &[(FILE, mended(&[2]))]);
}

#[test]
fn it_never_runs_on_a_fork() {
    let project = Project::basket();
    let finding = raise(&project, 2);
    project.github.tamper("GET pulls/7", ALWAYS, |response| {
        let Ok(mut pull) = serde_json::from_slice::<Value>(&response.body) else { return response };
        let fork = &mut pull["head"]["repo"];
        (fork["id"], fork["full_name"]) = (2.into(), "stranger/shop".into());
        Response::json(200, &pull)
    });
    let run = fix(&project, "change '= 2' '= 20'").args(&["--dry-run"]).run().exits(1);
    run.assert_outcomes(&[(finding, "manual")]);
    assert!(run.stderr.contains("never runs on a fork") && !run.stderr.contains("Running the coding agent"), "{run}");
}

fn a_preset_starts_its_program(name: &str, finds_prompt: &str) {
    let project = Project::basket();
    raise(&project, 2);
    project.machine.write_script(&format!("bin/{name}"), &format!("{CHANGE}; {finds_prompt} && change '= 2' '= 20'"));
    project.assert_pushed(
        &project.on_pull("fix").env("PRMEND_AGENT_PRESET", name).run().exits(0),
        &[(FILE, mended(&[2]))],
    );
}

cases! { a_preset_starts_its_program;
    claude: "claude", r#"[ "$1" = -p ] && grep -q 'Line 2'"#;
    codex: "codex", r#"[ "$1" = exec ] && grep -q 'Line 2'"#;
    aider: "aider", r#"echo x > .aider.chat.history.md; for last; do :; done; grep -q 'Line 2' "$last""#;
}

fn is_not_configured_by_the_pull_request(setting: (&str, &str), program: &str, files: &[&str]) {
    let project = Project::basket();
    project
        .push(&Vec::from_iter(files.iter().chain(&[".aiderignore", ".env.example"]).map(|file| (*file, "theirs\n"))));
    raise(&project, 2);
    let finds_none = files.iter().map(|file| format!("[ ! -e {file} ] && ")).collect::<String>();
    let script = format!("{CHANGE}; {finds_none} cat .aiderignore .env.example && change '= 2' '= 20'");
    project.machine.write_script(&format!("bin/{program}"), &script);
    let run = project.on_pull("fix").env(setting.0, setting.1).run().exits(0);
    // The commit keeps those files.
    project.assert_pushed(&run, &[(FILE, mended(&[2]))]);
}

const OF_AIDER: &[&str] =
    &[".aider.conf.yml", ".aider.model.settings.yml", ".aider.model.metadata.json", ".env", "src/.env"];

cases! { is_not_configured_by_the_pull_request;
    aider_gets_no_settings: ("PRMEND_AGENT_PRESET", "aider"), "aider", OF_AIDER;
    aider_in_a_wrapper_gets_no_settings: ("PRMEND_AGENT_COMMAND", "['nice', 'aider']"), "aider", OF_AIDER;
    codex_gets_no_settings: ("PRMEND_AGENT_PRESET", "codex"), "codex", &[".codex/config.toml"];
}

#[test]
fn a_plain_value_that_it_is_granted_may_be_in_its_fix() {
    let project = Project::basket();
    raise(&project, 2);
    let run = fix(&project, r#"change '= 2' "= $AGENT_MODE""#)
        .env("PRMEND_AGENT_ENV", "['AGENT_MODE']")
        .env("AGENT_MODE", "production");
    project.assert_pushed(&run.run().exits(0), &[(FILE, mended(&[]).replace("= 2", "= production"))]);
}

#[test]
fn the_token_in_a_login_file_is_refused_in_the_diff() {
    let project = Project::basket();
    let finding = raise(&project, 2);
    project.machine.write("home/.codex/auth.json", json!({"tokens": {"access_token": LOGIN}}).to_string());
    project.machine.write_script("bin/codex", &format!(r#"{CHANGE}; change '= 2' "= $(cat ~/.codex/auth.json)""#));
    let run = project.on_pull("fix").env("PRMEND_AGENT_PRESET", "codex").run().exits(1);
    assert_mentions(&run.field(finding, "reason"), &["secret"]);
}
