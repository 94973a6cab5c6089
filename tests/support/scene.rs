//! Pull requests on which a bot and CI answer each push, for commands that wait.

use serde_json::Value;

use super::coderabbit::review;
use super::{CODERABBIT, FILE, Finding, PR, Project, Run, Setup};
use crate::doubles::github::{Account, State};

/// Only what a test shortens again ever runs out.
const SHORT_WAITS: &str = "[wait]\npoll = \"20ms\"\ntimeout = \"4m\"\n";

/// A line of [`FILE`], and the value that it should have.
pub type Wish = (u32, u32);

impl Project {
    /// [`Self::basket`], with CodeRabbit required and quick polls. `config` adds other tables.
    pub fn unattended(config: &str) -> Self {
        Self::configured(&format!(
            "{}[bots]\nrequired = [\"coderabbit\"]\n{SHORT_WAITS}{config}",
            Setup::default().config
        ))
    }

    pub fn with_green_ci(self) -> Self {
        self.github.on_each_head(|state, number| _ = state.check(number, Account::ACTIONS, "test", "success"));
        self
    }

    /// CodeRabbit gives each head of the pull request the next of these reviews, and then has no more to say.
    pub fn with_reviews(self, reviews: &[&[Wish]]) -> Self {
        let mut reviews = Vec::from_iter(reviews.iter().map(|wishes| wishes.to_vec())).into_iter();
        self.github.on_each_head(move |state, number| {
            let wishes = if number == PR { reviews.next().unwrap_or_default() } else { Vec::new() };
            reviews_head(state, number, "COMMENTED", &wishes);
        });
        self
    }

    /// The subjects of a branch's own commits, oldest first.
    pub fn subjects(&self, branch: &str) -> Vec<String> {
        let log = self.remote.git(&["log", "--first-parent", "--reverse", "--format=%s", branch]);
        log.lines().skip(1).map(Into::into).collect()
    }

    /// [`FILE`] at a revision.
    pub fn basket_at(&self, revision: &str) -> String {
        String::from_utf8(self.github.state().origin.file(revision, FILE).unwrap()).unwrap()
    }

    /// The ids of the pull request's threads.
    pub fn threads(&self) -> Vec<u64> {
        self.github.state().pull(PR).threads.iter().map(|thread| thread.id()).collect()
    }

    pub fn needs_human(&self) -> bool {
        self.github.state().pull(PR).labels.contains(&"needs-human".into())
    }

    pub fn is_merged(&self) -> bool {
        self.github.state().pull(PR).merged.is_some()
    }

    /// How often CodeRabbit has been asked to review a pull request.
    pub fn requests_for_review(&self, number: u64) -> usize {
        let conversation = self.github.state().pull(number).conversation.clone();
        conversation.iter().filter(|comment| comment.body.starts_with("@coderabbitai review")).count()
    }
}

/// CodeRabbit finishes a review, with a suggestion for each wish. Gives the review's id.
pub fn reviews_head(state: &mut State, number: u64, verdict: &'static str, wishes: &[Wish]) -> u64 {
    let id = state.review(number, CODERABBIT, verdict, &review(wishes.len(), ""));
    for &(line, value) in wishes {
        let finding = Finding::titled(&format!("Make value {line} be {value}."));
        state.comment(number, CODERABBIT, FILE, line..=line, &finding.suggesting(&wished(line, value)).body());
    }
    id
}

pub fn wished(line: u32, value: u32) -> String {
    format!("value_{line} = {value}\n")
}

/// The basket once these wishes have come true.
pub fn basket(wishes: &[Wish]) -> String {
    let value = |line| wishes.iter().rfind(|wish| wish.0 == line).map_or(line, |wish| wish.1);
    (1..=9).map(|line| wished(line, value(line))).collect()
}

impl Run {
    /// What `run` or `event` says of its one pull request.
    #[track_caller]
    pub fn pull(&self) -> Value {
        let pulls = self.json()["pulls"].take();
        assert_eq!(pulls.as_array().map(Vec::len), Some(1), "{self}");
        pulls[0].clone()
    }

    #[track_caller]
    pub fn ends(self, ending: &str, code: i32) -> Self {
        assert_eq!(self.pull()["ending"], ending, "{self}");
        self.exits(code)
    }

    #[track_caller]
    pub fn escalates(self, reason: &str) -> Self {
        assert_eq!(self.pull()["reason"], reason, "{self}");
        self.ends("escalated", 1)
    }

    #[track_caller]
    pub fn detail(&self) -> String {
        self.pull()["detail"].as_str().unwrap().into()
    }
}
