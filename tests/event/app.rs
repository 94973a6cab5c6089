//! Signing in as a GitHub App.

use std::process::Command;
use std::sync::LazyLock;

use base64::prelude::{BASE64_STANDARD, Engine};
use jiff::SignedDuration;

use super::{job, review};
use crate::doubles::github::{Account, App, error};
use crate::support::scene::basket;
use crate::support::{BRANCH, Invocation, Machine, PR, Project, assert_lacks, assert_mentions, cases};

const MENDER: Account = Account::app("mender[bot]");

/// A throw-away key.
struct Key {
    /// The form that GitHub hands out.
    pkcs1: String,
    pkcs8: String,
    public: Vec<u8>,
}

static KEY: LazyLock<Key> = LazyLock::new(|| {
    let machine = Machine::new();
    let keygen = |arguments: &[&str]| {
        let output = Command::new("ssh-keygen").args(arguments).arg("-f").arg(machine.path("key")).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        (String::from_utf8(output.stdout).unwrap(), std::fs::read_to_string(machine.path("key")).unwrap())
    };
    keygen(&["-q", "-t", "rsa", "-b", "2048", "-N", "", "-m", "PEM"]);
    let (public, pkcs1) = keygen(&["-e", "-m", "PEM"]);
    let public = BASE64_STANDARD.decode(String::from_iter(public.lines().filter(|line| !line.starts_with('-'))));
    Key { pkcs1, pkcs8: keygen(&["-p", "-N", "", "-m", "PKCS8"]).1, public: public.unwrap() }
});

/// The job has the app's id and key, and a token that no longer works.
fn installed() -> (Project, Invocation) {
    let project = Project::unattended("");
    let job = job(&project, review(&project, &[(1, 10)]));
    let mut state = project.github.state();
    state.tokens.clear();
    state.writers.push(MENDER);
    state.app = Some(App {
        id: 1234,
        account: MENDER,
        public_key: KEY.public.clone(),
        is_installed: true,
        token_lifetime: SignedDuration::from_hours(1),
        issued: Vec::new(),
    });
    drop(state);
    (project, job.env("PRMEND_FORGE_APP_ID", "1234").env("PRMEND_FORGE_APP_KEY", &KEY.pkcs1))
}

fn issued(project: &Project) -> Vec<String> {
    project.github.state().app.as_ref().unwrap().issued.clone()
}

cases! { signs_in;
    with_the_key_as_text: |_| KEY.pkcs1.clone();
    with_the_key_on_one_line: |_| KEY.pkcs1.replace('\n', "\\n");
    with_a_file_in_utf_16: |machine| machine.write("app.pem", crate::support::utf_16(&KEY.pkcs8));
    with_a_file_saved_on_windows: |machine| machine.write("app.pem", format!("\u{feff}{}", KEY.pkcs8.replace('\n', "\r\n")));
}

fn signs_in(setting: fn(&Machine) -> String) {
    let (project, job) = installed();
    job.env("PRMEND_FORGE_APP_KEY", &setting(&project.machine)).run().ends("fixed", 0);
    assert_eq!(project.basket_at(BRANCH), basket(&[(1, 10)]));
    assert_eq!(project.github.state().pull(PR).conversation[0].author, MENDER);
    let mut requests = project.github.server.requests();
    requests.retain(|request| request.url.path().ends_with("access_tokens"));
    assert_eq!(
        Vec::from_iter(requests.iter().map(|request| request.json()["repositories"].to_string())),
        [r#"["shop"]"#]
    );
}

#[test]
fn a_token_near_its_end_is_renewed_for_the_api_and_for_git() {
    let (project, job) = installed();
    project.machine.write_user_config("[forge]\napp_id = 1234");
    project.github.state().app.as_mut().unwrap().token_lifetime = SignedDuration::from_mins(5);
    // The attempt is recorded just before the round, and every token until then is over.
    project.github.after("POST issues/7/comments", 1, |state| state.tokens.clear());
    project.github.after("git push", 1, |state| state.tokens.clear());
    job.without("PRMEND_FORGE_APP_ID").run().ends("fixed", 0);
    assert!(project.is_resolved(project.threads()[0]));
}

#[test]
fn neither_key_nor_token_is_shown() {
    let (project, job) = installed();
    let (line, token) = (KEY.pkcs1.lines().nth(3).unwrap(), "made-up-token-0-of-the-app");
    project.github.fail("POST issues/7/comments", 2, error(422, &format!("{line} {token}")));
    let ran = job.args(&["-v"]).run().exits(3);
    assert_eq!(issued(&project), [token]);
    assert_mentions(&ran.stderr, &["[redacted] [redacted]"]);
    assert_lacks(&ran.output(), &[line, token]);
}

#[test]
fn a_refusal_names_its_cause() {
    let (project, job) = installed();
    project.github.state().app.as_mut().unwrap().is_installed = false;
    assert_mentions(&job.run().exits(3).stderr, &["not installed on acme/shop"]);
    let (_project, job) = installed();
    assert_mentions(&job.env("PRMEND_FORGE_APP_ID", "99").run().exits(3).stderr, &["401", "forge.app_id", "clock"]);
}

#[test]
fn a_bad_key_is_refused_and_not_repeated() {
    let line = KEY.pkcs1.lines().nth(1).unwrap();
    let cut_short = KEY.pkcs1.replace(KEY.pkcs1.lines().nth(5).unwrap(), "");
    for (setting, cause) in [("", "only one is set"), (line, "neither PEM text nor a file"), (&cut_short, "no RSA key")]
    {
        let (project, job) = installed();
        let ran = job.env("PRMEND_FORGE_APP_KEY", setting).run().exits(2);
        assert_mentions(&ran.stderr, &[cause]);
        assert_lacks(&ran.output(), &[line]);
        assert_eq!(project.github.calls("*"), []);
    }
}
