//! CI results, branch rules, and GitHub's verdict on merging.

use std::collections::BTreeMap;

use jiff::Timestamp;

use super::pull::Pull;
use super::{Account, Annotation, State};

/// A check run's or a workflow's progress: its conclusion or, until it has one, its status.
#[derive(Debug, Clone, Copy)]
pub struct Progress(pub &'static str);

impl Progress {
    pub(super) fn conclusion(self) -> Option<&'static str> {
        (!["queued", "in_progress", "waiting", "requested", "pending"].contains(&self.0)).then_some(self.0)
    }

    pub(super) fn status(self) -> &'static str {
        if self.conclusion().is_some() { "completed" } else { self.0 }
    }
}

#[derive(Debug, Clone)]
pub struct CheckRun {
    pub id: u64,
    pub commit: String,
    pub app: Account,
    pub name: String,
    pub progress: Progress,
    pub summary: Option<String>,
    pub annotations: Vec<Annotation>,
    /// With none, a job's log is linked to all the same.
    pub log: Option<String>,
    pub at: Timestamp,
    /// For a job of GitHub Actions, its workflow run and its runner's name.
    pub job: Option<(u64, String)>,
}

#[derive(Debug, Clone)]
pub struct Status {
    pub id: u64,
    pub commit: String,
    pub creator: Account,
    pub context: String,
    /// `pending`, `success`, `failure` or `error`.
    pub state: &'static str,
    pub description: String,
    pub at: Timestamp,
}

#[derive(Debug, Clone)]
pub struct WorkflowRun {
    pub id: u64,
    pub commit: String,
    pub name: String,
    pub event: &'static str,
    pub path: &'static str,
    pub progress: Progress,
    pub at: Timestamp,
}

/// What a ruleset or classic branch protection requires.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Rules {
    pub checks: Vec<String>,
    pub up_to_date: bool,
    pub approvals: usize,
    pub resolved_threads: bool,
    /// The pull request is then `blocked`, even for those who may bypass the rule: ibis-coordination/Harmonic#541.
    pub restricts_updates: bool,
    pub signatures: bool,
}

/// Results are for a pull request's present head. One of the same name takes an earlier one's place.
impl State {
    pub fn check(&mut self, number: u64, app: Account, name: &str, progress: &'static str) -> &mut CheckRun {
        let ((id, at), commit) = (self.next_event(), self.pull(number).head.clone());
        self.check_runs.retain(|run| (&run.commit, run.app, run.name.as_str()) != (&commit, app, name));
        let progress = Progress(progress);
        self.check_runs.push_mut(CheckRun {
            id,
            commit,
            app,
            name: name.into(),
            progress,
            summary: None,
            annotations: Vec::new(),
            log: None,
            at,
            job: None,
        })
    }

    pub fn status(&mut self, number: u64, creator: Account, context: &str, state: &'static str, description: &str) {
        let ((id, at), commit) = (self.next_event(), self.pull(number).head.clone());

        self.statuses.push(Status {
            id,
            commit,
            creator,
            context: context.into(),
            state,
            description: description.into(),
            at,
        });
    }

    pub fn workflow(&mut self, number: u64, name: &str, progress: &'static str) -> u64 {
        let ((id, at), commit) = (self.next_event(), self.pull(number).head.clone());
        self.workflow_runs
            .push_mut(WorkflowRun {
                id,
                commit,
                name: name.into(),
                event: "pull_request",
                path: ".github/workflows/ci.yml",
                progress: Progress(progress),
                at,
            })
            .id
    }

    /// A workflow run with one job, of the same name.
    pub fn job(&mut self, number: u64, event: &'static str, name: &str, progress: &'static str) {
        let workflow = self.workflow(number, name, progress);
        self.workflow_runs.last_mut().unwrap().event = event;
        self.check(number, Account::ACTIONS, name, progress).job = Some((workflow, "runner".into()));
    }

    /// GitHub's own services run in Actions, and `github-actions` reports their jobs as it does any other:
    /// Ambiguous-Interactive/unity-helpers#661, karpathy/autoresearch#503.
    pub fn dynamic_job(&mut self, number: u64, path: &'static str, name: &str, progress: &'static str) {
        self.job(number, "dynamic", name, progress);
        self.workflow_runs.last_mut().unwrap().path = path;
    }

    fn rules(&self, pull: &Pull) -> impl Iterator<Item = &Rules> {
        [&self.ruleset, &self.protection].into_iter().filter(|_| pull.base == "main")
    }

    /// GraphQL's `reviewDecision`: only writers' latest verdicts count.
    pub(super) fn review_decision(&self, pull: &Pull) -> Option<&'static str> {
        let counted =
            pull.reviews.iter().filter(|review| review.verdict != "COMMENTED" && self.can_write(review.comment.author));
        let latest: BTreeMap<_, _> = counted.map(|review| (review.comment.author.login, review.verdict)).collect();
        let count = |verdict| latest.values().filter(|given| **given == verdict).count();
        let required = self.rules(pull).map(|rules| rules.approvals).max()?;
        (required > 0).then(|| match (count("CHANGES_REQUESTED"), count("APPROVED")) {
            (1.., _) => "CHANGES_REQUESTED",
            (0, approvals) if approvals >= required => "APPROVED",
            _ => "REVIEW_REQUIRED",
        })
    }

    /// REST's `mergeable_state`.
    pub(super) fn merge_state(&self, pull: &Pull) -> &'static str {
        let runs = self.check_runs.iter().map(|run| (&run.commit, &run.name, run.progress.0));
        let statuses = self.statuses.iter().map(|status| (&status.commit, &status.context, status.state));
        let passed: BTreeMap<_, _> = (runs.chain(statuses).filter(|(commit, ..)| **commit == pull.head))
            .map(|(_, name, result)| (name, ["success", "neutral", "skipped"].contains(&result)))
            .collect();
        if pull.is_computing || !pull.is_open {
            return "unknown";
        }
        let rules = || self.rules(pull);
        let is_behind = Some(self.origin.merge_base(&pull.base, &pull.head)) != self.origin.resolve(&pull.base);
        let is_blocked = rules().flat_map(|rules| &rules.checks).any(|name| passed.get(name) != Some(&true))
            || rules().any(|rules| rules.restricts_updates)
            || self.review_decision(pull).is_some_and(|decision| decision != "APPROVED")
            || rules().any(|rules| rules.resolved_threads)
                && pull.threads.iter().any(|thread| thread.resolved_by.is_none());
        let states = [
            (is_behind && self.origin.conflicts(&pull.base, &pull.head), "dirty"),
            (is_behind && rules().any(|rules| rules.up_to_date), "behind"),
            (is_blocked, "blocked"),
            (passed.values().any(|passed| !passed), "unstable"),
        ];
        states.into_iter().find(|(holds, _)| *holds).map_or("clean", |(_, state)| state)
    }
}
