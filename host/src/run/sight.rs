//! All that the machine is told of a pull request: plain data, so that it is tested without one.

use std::collections::{BTreeSet, HashMap};

use super::View;
use crate::deliver::{OwnCommit, RoundMark};
use crate::forge::QueueState;
use crate::model::{Finding, Mergeability, PullState};
use crate::parse::BotState;
use crate::pull::PullRequest;
use crate::report::{self, Ledger};
use crate::status::{BlockerKind, Checks};
use crate::{digest, triage};

#[derive(Debug, Clone)]
pub struct Sight {
    pub head: String,
    pub state: PullState,
    pub bots: Vec<BotState>,
    /// The bots that have been asked to review this head.
    pub asked: BTreeSet<String>,
    /// Known only once a merge has been asked for, or the pull request shows it.
    pub queue: QueueState,
    /// A poll will see it leave the queue.
    pub shows_queued: bool,
    pub checks: Checks,
    pub is_computing: bool,
    pub blockers: Vec<BlockerKind>,
    /// The ids of the findings that remain.
    pub remaining: BTreeSet<String>,
    /// The title of a finding that has come back twice.
    pub repeated: Option<String>,
    /// A failed check that points at nothing which the pull request changes.
    pub unrelated_failure: Option<String>,
    /// Our commits since a person's last, newest first.
    pub past: Vec<OwnCommit>,
    /// Why we may make no more.
    pub rounds_spent: Option<String>,
    /// Changes whenever anything is said.
    pub activity: String,
}

impl Sight {
    pub(super) fn new(pull: &PullRequest, view: &View, queue: QueueState) -> Self {
        let (status, exam) = (&view.status, &view.status.exam);
        let remaining = exam.findings.iter().filter(|finding| finding.outcome.remains());
        let past = view.past();
        Self {
            head: exam.snapshot.pull.head.commit.clone(),
            state: exam.snapshot.pull.state,
            bots: exam.bots.clone(),
            asked: report::bots_asked(pull, &exam.snapshot),
            queue,
            shows_queued: exam.snapshot.pull.mergeability == Mergeability::Queued,
            checks: status.checks,
            is_computing: exam.snapshot.pull.mergeability == Mergeability::Computing,
            blockers: status.blockers.iter().map(|blocker| blocker.kind).collect(),
            remaining: remaining.map(|finding| finding.id().into()).collect(),
            repeated: repeated(&exam.findings, &exam.ledger).map(|finding| finding.title.clone()),
            unrelated_failure: view.failures.unrelated.clone(),
            rounds_spent: pull.rounds_spent(&exam.ledger, &past),
            past: past.own,
            activity: digest::short_id(exam.snapshot.comments.iter().flat_map(|comment| [&comment.id, &comment.body])),
        }
    }

    pub fn rounds(&self) -> impl Iterator<Item = RoundMark> {
        self.past.iter().filter_map(|own| if let OwnCommit::Round(mark) = own { Some(*mark) } else { None })
    }
}

/// A remaining finding that has been raised on three commits, though we have fixed it. Its lines may have moved.
pub fn repeated<'a>(findings: &'a [Finding], ledger: &Ledger) -> Option<&'a Finding> {
    let mut alike: HashMap<_, Vec<_>> = HashMap::new();
    findings.iter().for_each(|finding| {
        alike.entry((finding.path(), triage::normalised(&finding.title))).or_default().push(finding)
    });
    let keeps_coming = |group: &Vec<&Finding>| {
        let sources = || group.iter().flat_map(|finding| &finding.sources);
        sources().filter_map(|source| source.commit.as_ref()).collect::<BTreeSet<_>>().len() >= 3
            && sources().any(|source| ledger.fixes.contains_key(&source.id))
    };
    alike
        .into_values()
        .filter(keeps_coming)
        .flatten()
        .filter(|finding| finding.outcome.remains())
        .min_by_key(|finding| finding.id())
}
