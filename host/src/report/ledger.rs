//! What prmend remembers about a pull request. It lives in the report comment, so any machine can go on.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::packing::{self, Unreadable};
use crate::anchor::Trace;
use crate::model::{Category, Finding, LineRange, Outcome, Severity, Tracking};
use crate::secrets::Secrets;
use crate::text;

/// Tries are only a cache of the last outcomes, so they are capped.
const MAX_TRIES: usize = 300;

/// Rows only let a removed finding be listed, so they are capped too.
const MAX_ROWS: usize = 200;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Ledger {
    /// How many rounds have been reported.
    pub rounds: u32,
    /// By finding id, as are the rest.
    pub fixes: BTreeMap<String, FixRecord>,
    /// The fixes whose threads have had their reply and been resolved, which is never done twice.
    pub answered: BTreeSet<String>,
    pub dismissals: BTreeMap<String, Dismissal>,
    /// Fixes that wait in a stacked pull request. They move to `fixes` once they are in the head.
    pub proposals: BTreeMap<String, FixRecord>,
    /// By branch: the URL of each stacked pull request that was opened.
    pub stacks: BTreeMap<String, String>,
    /// By head: the attempts that CI events have begun.
    pub attempts: BTreeMap<String, u32>,
    /// By the last commit that a person pushed.
    pub escalations: BTreeMap<String, Escalation>,
    /// The findings with a key that rounds have seen, which their bots may since have removed.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub rows: BTreeMap<String, Row>,
    /// By head, then by id: how the last round left the findings that it did not fix.
    tries: BTreeMap<String, BTreeMap<String, Try>>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct FixRecord {
    pub commit: String,
    pub trace: Trace,
    pub partial: bool,
}

/// Enough of a finding to list it once its comment no longer does.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Row {
    pub bot: String,
    pub comment_id: String,
    pub path: Option<String>,
    pub lines: Option<LineRange>,
    pub title: String,
    pub severity: Severity,
    pub category: Category,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Dismissal {
    pub by: String,
    pub reason: String,
}

impl std::fmt::Display for Dismissal {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "dismissed by {}: {}", self.by, self.reason)
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Try {
    pub outcome: Outcome,
    pub reason: String,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Escalation {
    /// The heads on which it has been reported.
    pub heads: BTreeSet<String>,
    /// We added the label, so we may remove it.
    pub set_label: bool,
    /// We have removed it.
    pub is_over: bool,
}

impl Ledger {
    /// The union of both. Where they differ on one finding, `self` wins, but a whole fix beats a partial one.
    pub fn merge(&mut self, other: Self) {
        self.rounds = self.rounds.max(other.rounds);
        for (id, fix) in other.fixes {
            self.record_fix(id, fix);
        }
        self.answered.extend(other.answered);
        add_missing(&mut self.dismissals, other.dismissals);
        add_missing(&mut self.proposals, other.proposals);
        add_missing(&mut self.stacks, other.stacks);
        add_missing(&mut self.rows, other.rows);
        add_missing(&mut self.tries, other.tries);
        for (head, attempts) in other.attempts {
            self.attempts.entry(head).and_modify(|own| *own = attempts.max(*own)).or_insert(attempts);
        }
        for (commit, theirs) in other.escalations {
            let own = self.escalations.entry(commit).or_default();
            own.heads.extend(theirs.heads);
            (own.set_label, own.is_over) = (own.set_label || theirs.set_label, own.is_over || theirs.is_over);
        }
    }

    pub fn record_fix(&mut self, id: String, fix: FixRecord) {
        if self.lacks(&id, fix.partial) {
            self.fixes.insert(id, fix);
        }
    }

    /// How many commits of fixes have been made, whatever has become of them.
    pub fn commits(&self) -> usize {
        self.fixes.values().chain(self.proposals.values()).map(|fix| &fix.commit).collect::<BTreeSet<_>>().len()
    }

    /// The URL of the newest stacked pull request. Their branches' names end in the time.
    pub fn latest_stack(&self) -> Option<&str> {
        self.stacks.values().next_back().map(String::as_str)
    }

    pub fn try_at(&self, head: &str, id: &str) -> Option<&Try> {
        self.tries.get(head)?.get(id)
    }

    /// Whether a fix of this finding, partial or whole, would go further than any that is recorded.
    pub fn lacks(&self, id: &str, partial: bool) -> bool {
        self.fixes.get(id).is_none_or(|known| known.partial && !partial)
    }

    /// Replaces all tries with those on `head`. True if any outcome is news.
    pub fn record_tries(&mut self, head: &str, findings: &[Finding]) -> bool {
        let mut tries = BTreeMap::new();
        let mut is_news = false;
        for finding in findings {
            if tries.len() == MAX_TRIES {
                break;
            }
            let earlier = self.try_at(head, finding.id());
            match finding.outcome {
                outcome @ (Outcome::Failed | Outcome::Declined | Outcome::Manual) => {
                    is_news |= earlier.is_none_or(|earlier| earlier.outcome != outcome);
                    tries.insert(finding.id().into(), Try { outcome, reason: text::one_line(&finding.reason, 300) });
                }
                // This round did not get to it, so what the last one found still holds.
                Outcome::Open => tries.extend(earlier.map(|earlier| (finding.id().into(), earlier.clone()))),
                _ => {}
            }
        }
        self.tries = BTreeMap::from([(head.into(), tries)]);
        is_news
    }

    /// Remembers each finding that has a key. True if any is new.
    pub fn record_rows(&mut self, findings: &[Finding], secrets: &Secrets) -> bool {
        let known = self.rows.len();
        let sources = findings.iter().flat_map(|finding| finding.sources.iter().map(move |source| (finding, source)));
        for (finding, source) in sources.filter(|(_, source)| source.tracking == Tracking::ByKey) {
            if self.rows.len() >= MAX_ROWS {
                break;
            }
            self.rows.entry(source.id.clone()).or_insert_with(|| Row {
                bot: source.bot.clone(),
                comment_id: source.comment_id.clone(),
                path: finding.path().map(|path| text::one_line(&secrets.redact(path), 300)),
                lines: finding.lines(),
                title: text::one_line(&secrets.redact(&finding.title), 120),
                severity: finding.rating.severity,
                category: finding.rating.category,
            });
        }
        self.rows.len() > known
    }

    /// Drops what no decision depends on, to make room.
    pub(super) fn forget_tries(&mut self) {
        self.tries.clear();
        self.rows.clear();
    }

    pub fn dismissal_of(&self, finding: &Finding) -> Option<&Dismissal> {
        finding.ids().find_map(|id| self.dismissals.get(id))
    }

    pub fn encode(&self) -> std::io::Result<String> {
        packing::pack(self)
    }

    pub fn decode(text: &str) -> Result<Self, Unreadable> {
        packing::unpack(text)
    }
}

fn add_missing<V>(own: &mut BTreeMap<String, V>, mut others: BTreeMap<String, V>) {
    others.append(own);
    *own = others;
}
