//! The pre-merge checklist, as a pure function of what was read.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::config::Config;
use crate::model::{
    Approval, BranchRules, Check, Mergeability, PullState, UpdateRestriction, Verdict, named, short_commit,
};
use crate::parse::{BotState, Claims, Progress};
use crate::pull::Examination;
use crate::text::{self, count};

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Blocker {
    pub kind: BlockerKind,
    pub detail: String,
    pub remedy: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum BlockerKind {
    Review,
    Checks,
    Findings,
    ChangesRequested,
    Approvals,
    Threads,
    Draft,
    Behind,
    Conflict,
    Unknown,
}
named!(BlockerKind {
    Review = "review",
    Checks = "checks",
    Findings = "findings",
    ChangesRequested = "changes-requested",
    Approvals = "approvals",
    Threads = "threads",
    Draft = "draft",
    Behind = "behind",
    Conflict = "conflict",
    Unknown = "unknown",
});

impl Blocker {
    pub fn new(kind: BlockerKind, detail: impl AsRef<str>, remedy: impl AsRef<str>) -> Self {
        Self { kind, detail: text::one_line(detail.as_ref(), 600), remedy: text::one_line(remedy.as_ref(), 600) }
    }
}

pub struct Facts<'a> {
    pub exam: &'a Examination,
    pub checks: &'a [Check],
    /// False if the token may not read some of them.
    pub sees_all_checks: bool,
    pub claims: &'a Claims<'a>,
    pub rules: &'a BranchRules,
    pub config: &'a Config,
}

impl Facts<'_> {
    pub fn blockers(&self) -> Vec<Blocker> {
        match self.exam.snapshot.pull.state {
            PullState::Merged => {
                return vec![Blocker::new(BlockerKind::Unknown, "it is already merged", "nothing is left to do")];
            }
            PullState::Closed => return vec![Blocker::new(BlockerKind::Unknown, "it is closed", "reopen it")],
            PullState::Open => {}
        }
        let faults = self.exam.faults.iter().map(|fault| {
            Blocker::new(
                BlockerKind::Unknown,
                &fault.cause,
                fault.hint.as_deref().unwrap_or("mend that, and ask again"),
            )
        });
        let mut blockers: Vec<_> =
            self.reviews().into_iter().chain(self.ci().1).chain(self.findings()).chain(self.people()).collect();
        blockers.extend(self.failed_bot_checks());
        blockers.extend(self.forge(&blockers).into_iter().chain(faults));
        blockers
    }

    fn reviews(&self) -> Vec<Blocker> {
        let (head, bots) = (&self.exam.snapshot.pull.head.commit, &self.exam.bots);
        let mut blockers: Vec<_> =
            bots.iter().filter(|bot| bot.required && !bot.has_reviewed(head)).map(unreviewed).collect();
        for name in self.config.bots.required.iter().flatten().filter(|name| bots.iter().all(|bot| bot.bot != **name)) {
            let remedy = "take it out of plugins.disable or, if that bot does not review here, out of bots.required";
            blockers.push(Blocker::new(
                BlockerKind::Review,
                format!("{name} is required, and its parser is off"),
                remedy,
            ));
        }
        let needs_a_bot = self.config.bots.required.as_ref().is_none_or(|required| !required.is_empty());
        if blockers.is_empty() && needs_a_bot && !bots.iter().any(|bot| bot.has_reviewed(head)) {
            let remedy = "wait for a review or, if no bot reviews here, set bots.required = []";
            blockers.push(Blocker::new(BlockerKind::Review, "no bot has reviewed this head", remedy));
        }
        blockers
    }

    fn findings(&self) -> Option<Blocker> {
        const SHOWN: usize = 3;
        let remaining: Vec<_> = self.exam.findings.iter().filter(|finding| finding.outcome.remains()).collect();
        let name = |finding: &&crate::model::Finding| match (&finding.unread, &finding.sources[0].url) {
            (Some(_), Some(url)) => format!("{} (read {url} yourself)", finding.id()),
            _ => format!("{} at {}", finding.id(), finding.place()),
        };
        let mut shown: Vec<_> = remaining.iter().take(SHOWN).map(name).collect();
        shown.extend((remaining.len() > SHOWN).then(|| "and more".into()));
        let detail = format!("{} to settle: {}", count(remaining.len(), "finding"), shown.join(", "));
        let remedy = "run `prmend fix`; fix the rest yourself, or `prmend dismiss ID --reason TEXT`";
        (!remaining.is_empty()).then(|| Blocker::new(BlockerKind::Findings, detail, remedy))
    }

    fn people(&self) -> Vec<Blocker> {
        // A review that only comments leaves its author's verdict as it was.
        let reviews =
            self.exam.snapshot.comments.iter().filter_map(|review| Some((&review.author.login, review.verdict?)));
        let verdicts: BTreeMap<_, _> = reviews.filter(|(_, verdict)| *verdict != Verdict::Commented).collect();
        let objectors = verdicts.into_iter().filter(|(_, verdict)| *verdict == Verdict::ChangesRequested);
        let blocker = |(login, _)| {
            let remedy = format!("get a new review from {login}, or have a maintainer dismiss that one");
            Blocker::new(BlockerKind::ChangesRequested, format!("{login} has requested changes"), remedy)
        };
        objectors.map(blocker).collect()
    }

    /// What the forge itself holds against a merge. `known` may already explain a bare "blocked".
    fn forge(&self, known: &[Blocker]) -> Vec<Blocker> {
        use BlockerKind::{Approvals, Behind, ChangesRequested, Checks, Conflict, Draft, Threads, Unknown};
        let pull = &self.exam.snapshot.pull;
        let base = &pull.base.name;
        let threads = self.exam.snapshot.comments.iter().filter_map(|comment| comment.thread.as_ref());
        let unresolved = threads.filter(|thread| !thread.resolved).count();
        // "Blocked" says nothing of checks, so it is overlooked only if we have seen them all.
        let may_update = self.rules.update_restriction == UpdateRestriction::Lifted && self.sees_all_checks;
        let is_blocked = pull.mergeability == Mergeability::Blocked
            && pull.unmet_rules.is_empty()
            && !may_update
            && !pull.draft
            && pull.approval != Approval::Missing
            && !known.iter().any(|blocker| matches!(blocker.kind, Checks | ChangesRequested));
        let is_restricted =
            matches!(self.rules.update_restriction, UpdateRestriction::Binding | UpdateRestriction::HidesOtherRules);
        let waits_for_us = self.sees_all_checks
            && !is_restricted
            && self.checks.iter().any(|check| check.is_own_job && self.rules.required_checks.contains(&check.name));
        let needs_resolving = unresolved > 0 && (self.rules.requires_resolved_threads || is_blocked && !is_restricted);
        let (unmet_rule, way_to_meet_it) = self.unmet_rule();
        let blockers = [
            (
                pull.approval == Approval::Missing,
                Approvals,
                format!("{base} requires an approval that is missing"),
                "ask for a review",
            ),
            (needs_resolving, Threads, format!("{} still unresolved", count(unresolved, "thread")), "resolve each"),
            (pull.draft, Draft, "it is a draft".into(), "mark it as ready for review"),
            (
                pull.mergeability == Mergeability::Behind,
                Behind,
                format!("it is behind {base}"),
                "merge the base into it",
            ),
            (
                pull.mergeability == Mergeability::Conflict,
                Conflict,
                format!("it conflicts with {base}"),
                "merge the base and resolve that",
            ),
            (
                pull.mergeability == Mergeability::Computing && pull.unmet_rules.is_empty(),
                Unknown,
                "mergeability is still being computed".into(),
                "ask again in a moment",
            ),
            (is_blocked && !needs_resolving && !waits_for_us, Unknown, unmet_rule, way_to_meet_it),
        ];
        blockers
            .into_iter()
            .filter(|(holds, ..)| *holds)
            .map(|(_, kind, detail, remedy)| Blocker::new(kind, detail, remedy))
            .chain(pull.unmet_rules.iter().map(|rule| Blocker::new(Unknown, &rule.detail, &rule.remedy)))
            .collect()
    }

    /// What can be said of a bare "blocked", and the remedy.
    fn unmet_rule(&self) -> (String, &'static str) {
        let base = &self.exam.snapshot.pull.base.name;
        match self.rules.update_restriction {
            UpdateRestriction::None => (format!("a rule of {base} is not met"), "see the pull request's page"),
            UpdateRestriction::Binding => {
                (format!("{base} restricts updates to other accounts"), "have one of those merge it")
            }
            UpdateRestriction::Lifted | UpdateRestriction::HidesOtherRules => (
                format!("{base} restricts updates, which hides whether its other rules and checks are met"),
                "see on the pull request's page that they are, and merge it there",
            ),
        }
    }
}

fn unreviewed(state: &BotState) -> Blocker {
    let ask = match (&state.reviewer, &state.request) {
        (Some(_), _) => "request its review, under the pull request's reviewers".into(),
        (None, Some(request)) => format!("comment `{request}`"),
        (None, None) => "ask it for a review".into(),
    };
    let (detail, remedy) = match &state.progress {
        Progress::Absent => ("has not reviewed this head".into(), format!("wait, or {ask}")),
        Progress::Working => ("is still reviewing".into(), "wait for it".into()),
        Progress::Done(commit) => {
            (format!("last reviewed {}, not this head", short_commit(commit)), format!("wait, or {ask}"))
        }
        Progress::RateLimited(until) => match until.and_then(|until| jiff::Timestamp::from_second(until).ok()) {
            Some(until) => (format!("is rate-limited until {until}"), format!("after that, {ask}")),
            None => ("is rate-limited".into(), format!("later, {ask}")),
        },
        Progress::Ceased => ("has shut down".into(), "take it out of bots.required".into()),
        Progress::Paused => ("is paused".into(), ask),
        Progress::Skipped(why) => (format!("skipped this head: {why}"), ask),
        Progress::Failed(why) => (format!("failed: {why}"), ask),
    };
    Blocker::new(BlockerKind::Review, format!("{} {detail}", state.bot), remedy)
}
