//! A file that a user saved is decoded by its byte-order mark. Bytes that do not decode are an error.

use crate::doubles::github::Entry;
use crate::support::{BRANCH, FILE, Finding, Machine, Project, assert_mentions, cases, utf_16, values};

const PRICE: &str = "value_2 = 'café — 5 € 🧾'\n";
const CRITICAL_ONLY: &str = "# Für alle\r\n[fix]\r\nseverity = 'critical'\r\n";

fn big_endian(text: &str) -> Vec<u8> {
    utf_16(text).chunks(2).flat_map(|unit| [unit[1], unit[0]]).collect()
}

fn fixes_from(save: fn(&Project) -> Vec<u8>) {
    let project = Project::basket();
    project.suggest(2..=2, PRICE);
    let saved = save(&project);
    let fix = |from: &str| project.prmend(&["fix", "--dry-run", "--json", "--from", from]);
    let file = project.machine.write("review.json", &saved);
    for run in [fix(&file).run(), fix("-").stdin(saved).run()] {
        let patch = run.exits(0).text("patch");
        assert!(patch.contains(&format!("\n+{PRICE}")), "{patch}");
    }
}

fn from_gh(project: &Project) -> String {
    std::fs::read_to_string(project.save_comments()).unwrap()
}

/// Windows PowerShell reads a program's output one byte to a character, and saves that as UTF-16.
fn fetched_in_powershell(project: &Project) -> Vec<u8> {
    let printed = project.prmend(&["fetch", "7"]).run().exits(0).stdout;
    utf_16(&printed.bytes().map(char::from).collect::<String>())
}

cases! { fixes_from;
    comments_in_utf_16: |project| utf_16(&from_gh(project));
    comments_in_big_endian_utf_16: |project| big_endian(&from_gh(project));
    comments_that_passed_through_a_code_page: fetched_in_powershell;
}

fn sets_the_severity(save: fn(&Project, &[u8])) {
    let project = Project::basket();
    let comment = project.raise(1..=1, Finding::titled("Think about rounding"));
    save(&project, &utf_16(CRITICAL_ONLY));
    project.fix().exits(0).assert_outcomes(&[(comment, "skipped")]);
}

cases! { sets_the_severity;
    the_users_settings_in_utf_16: |project, saved| drop(project.machine.write("config/prmend/config.toml", saved));
    the_repositorys_settings_in_utf_16: |project, saved| {
        project.github.state().origin.push("main", "Set it", &[("prmend.toml", Entry::File(saved))]);
    };
}

#[test]
fn a_policy_in_utf_16_is_read() {
    let machine = Machine::new();
    let policy = machine.write("policy.toml", utf_16("# Ours\r\n\r\nForbid_Merge = true\r\n"));
    let run = machine.prmend(&["stats"]).env("PRMEND_POLICY", &policy).run().exits(2);
    assert_mentions(&run.stderr, &["policy.toml, line 3", "Forbid_Merge"]);
}

#[test]
fn settings_in_utf_16_keep_their_text_when_they_are_edited() {
    let project = Project::basket();
    project.clone.write("prmend.toml", utf_16(CRITICAL_ONLY));
    project.prmend(&["init", "--set", "fix.atomic=true"]).run().exits(0);
    assert_eq!(project.clone.read("prmend.toml"), format!("\u{feff}{CRITICAL_ONLY}atomic = true\r\n"));
}

const TASK: &str = "PROJECT_TRACKING/task_001.md";
const CLAIMED: &str = "# Café\r\nStatus: InProgress_By_mender\r\nAssignee: mender\r\nBranch: topic\r\n";

fn with_task(saved: &[u8]) -> Project {
    let project = Project::basket();
    project.machine.write_user_config("[tasks]\nagent = 'mender'\n");
    project.clone.write(TASK, saved);
    project.suggest(2..=2, "value_2 = 20\n");
    project
}

#[test]
fn a_task_in_utf_16_is_worked_on_and_logged() {
    let project = with_task(&utf_16(CLAIMED));
    project.assert_pushed(&project.fix().exits(0), &[(FILE, values(1..=9).replace("= 2\n", "= 20\n"))]);
    let task = project.clone.read(TASK);
    assert!(task.starts_with(&format!("\u{feff}{CLAIMED}")) && task.ends_with("(fixed)\r\n"), "{task:?}");
}

#[test]
fn another_agents_claim_in_utf_16_stands() {
    let project = with_task(CLAIMED.as_bytes());
    let claim = utf_16("Status: InProgress_By_other\r\n");
    project.github.state().origin.push(BRANCH, "Claim it", &[(TASK, Entry::File(&claim))]);
    assert_mentions(&project.fix().exits(1).stderr, &["claimed it in the head"]);
}

#[test]
fn a_task_that_does_not_decode_is_left_as_it_is() {
    let saved = b"# Caf\xE9\nStatus: InProgress_By_mender\nAssignee: mender\nBranch: topic\n";
    let project = with_task(saved);
    assert_mentions(&project.on_pull("fix").run().exits(2).stderr, &[TASK, "not valid UTF-8"]);
    assert_eq!(std::fs::read(project.clone.path.join(TASK)).unwrap(), saved);
}

fn is_refused(arguments: &[&str], saved: &[u8], cause: &str) {
    let machine = Machine::new();
    let file = machine.write("saved.txt", saved);
    let run = machine.prmend(arguments).args(&[&file]).run().exits(2);
    assert_mentions(&run.stderr, &["saved.txt", cause]);
}

cases! { is_refused;
    comments_in_latin_1: &["findings", "--from"], b"[{\"body\": \"caf\xE9\"}]", "not valid UTF-8";
    comments_cut_in_a_character: &["findings", "--from"], b"\xFF\xFE[\0]", "not valid UTF-16LE";
    settings_in_latin_1: &["findings", "--from", "-", "--config"], b"# caf\xE9\n", "not valid UTF-8";
}
