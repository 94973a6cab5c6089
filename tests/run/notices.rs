use super::{merge, reviewed};
use crate::doubles::github::error;
use crate::doubles::hooks::ALWAYS;
use crate::doubles::http::{Response, Server};
use crate::support::{Finding, Invocation, PR, Project, assert_lacks, assert_mentions};

const SECRET_PATH: &str = "/services/made-up-path";

struct Webhook(Server);

impl Webhook {
    fn answering(status: u16) -> Self {
        Self(Server::start(move |_| Response::new(status, "")))
    }

    fn merge(&self, project: &Project) -> Invocation {
        merge(project).env("PRMEND_NOTIFY_WEBHOOK_URL", &format!("{}{SECRET_PATH}", self.0.url))
    }

    fn texts(&self) -> Vec<String> {
        self.0.requests().iter().map(|request| request.json()["text"].as_str().unwrap().into()).collect()
    }
}

fn with_a_fix_and_a_nitpick() -> Project {
    let project = reviewed(&[&[(1, 10)]]);
    project.raise(5..=5, Finding::titled("Rename it.").minor());
    project
}

#[test]
fn a_fix_a_skip_and_a_merge_are_told_and_others_text_stays_text() {
    let (project, webhook) = (with_a_fix_and_a_nitpick(), Webhook::answering(200));
    project.github.state().pull(PR).title = "Hello <!channel>".into();
    webhook.merge(&project).run().ends("merged", 0);
    let [fix, skip, merged] = webhook.texts().try_into().unwrap();
    assert_mentions(&fix, &["pushed 1 verified fix", &project.github.state().pull_url(PR)]);
    assert_mentions(&skip, &["left 1 finding", "basket.py:5"]);
    assert_mentions(&merged, &["merged", "Hello &lt;"]);
    assert_lacks(&merged, &["<", ">"]);
    assert!(webhook.0.requests().iter().all(|request| request.header("authorization").is_none()));
}

#[test]
fn each_kind_can_be_switched_off() {
    let (project, webhook) = (with_a_fix_and_a_nitpick(), Webhook::answering(200));
    project.machine.write_user_config("[notify]\non_fix = false\non_skip = false\non_error = false\non_merge = false");
    project.github.state().pull(PR).is_draft = true;
    webhook.merge(&project).run().escalates("blocked");
    project.github.state().pull(PR).is_draft = false;
    webhook.merge(&project).run().ends("merged", 0);
    assert_eq!(webhook.texts(), [""; 0]);
}

#[test]
fn an_escalation_is_told_once_and_an_error_is_told() {
    let (project, webhook) = (reviewed(&[]), Webhook::answering(200));
    project.github.state().pull(PR).is_draft = true;
    (0..2).for_each(|_| _ = webhook.merge(&project).run().escalates("blocked"));
    project.suggest(1..=1, "value_1 = 10\n");
    project.github.fail("git refs for push", ALWAYS, error(403, "Forbidden"));
    webhook.merge(&project).run().ends("error", 3);
    let [escalation, failure] = webhook.texts().try_into().unwrap();
    assert_mentions(&escalation, &["a person is needed"]);
    assert_mentions(&failure, &["could not push"]);
}

#[test]
fn a_webhook_that_fails_is_a_warning_that_hides_its_url() {
    let ran = Webhook::answering(500).merge(&reviewed(&[])).args(&["-v"]).run().ends("merged", 0);
    assert_mentions(&ran.warnings().concat(), &["notify.webhook_url", "500"]);
    assert_lacks(&ran.output(), &[SECRET_PATH]);
}

#[test]
fn the_repository_cannot_name_a_webhook() {
    let webhook = Webhook::answering(200);
    let project = Project::unattended(&format!("[notify]\nwebhook_url = \"{}\"", webhook.0.url));
    assert_mentions(&merge(&project).run().exits(2).stderr, &["notify.webhook_url"]);
    assert_eq!(webhook.texts(), [""; 0]);
}
