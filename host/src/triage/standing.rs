//! Where each finding stands before a round: closed by somebody, fixed by us, or still there.

use std::collections::HashSet;

use crate::anchor::{Locator, Place, Presence};
use crate::model::{Account, Finding, Outcome, Severity, Source, Tracking, same_commit, short_commit};
use crate::parse::BotState;
use crate::report::{FixRecord, Ledger};

/// What is known of a pull request, beside its findings.
pub struct Evidence<'a> {
    pub head: &'a str,
    pub ledger: &'a Ledger,
    pub bots: &'a [BotState],
    /// Whether this account's resolving of a thread counts.
    pub may_resolve: &'a dyn Fn(Option<&Account>) -> bool,
}

/// What a round must know beyond each finding's outcome.
#[derive(Default)]
pub struct Standing {
    /// The findings that remain, and that a round must leave alone: a person took the fix back, or has yet to take it.
    pub held: HashSet<String>,
}

impl Evidence<'_> {
    /// Whether [`Self::settle`] could learn anything from the code.
    pub fn needs_code(&self, findings: &[Finding]) -> bool {
        findings.iter().any(|finding| match self.fix_of(finding) {
            Some(fix) => fix.commit != self.head,
            None if self.is_proposed(finding) => true,
            None => {
                let is_older = finding.known_commit().is_some_and(|commit| !same_commit(commit, self.head));
                is_older && self.dismissal(finding).or_else(|| self.closure(finding)).is_none()
            }
        })
    }

    /// Without `code`, nothing is closed that only the code could prove closed.
    pub fn settle(&self, findings: &mut [Finding], mut code: Option<&mut Locator>) -> Standing {
        let mut standing = Standing::default();
        for finding in findings {
            let fix = self.fix_of(finding).map(|fix| (fix, self.presence(fix, code.as_deref_mut())));
            let (outcome, reason) = match (fix, self.dismissal(finding)) {
                (Some((fix, Some(Presence::Present))), _) if !fix.partial && !self.is_raised_again(finding) => {
                    (Outcome::Fixed, format!("fixed in {}", short_commit(&fix.commit)))
                }
                (_, Some(reason)) => (Outcome::Dismissed, reason),
                (Some((fix, Some(Presence::TakenBack))), _) => {
                    standing.held.insert(finding.id().into());
                    let commit = short_commit(&fix.commit);
                    (Outcome::Open, format!("its fix, {commit}, was taken back, and will not be made again"))
                }
                (Some((_, None)), _) => (Outcome::Open, "the head could not be read to see if its fix is there".into()),
                _ => match self.closure(finding).or_else(|| self.cure(finding, code.as_deref_mut()?)) {
                    Some(reason) => (Outcome::Addressed, reason),
                    None if self.is_proposed(finding) => (
                        Outcome::Proposed,
                        format!("its fix was offered in {}", self.ledger.latest_stack().unwrap_or_default()),
                    ),
                    None => match self.ledger.try_at(self.head, finding.id()) {
                        Some(tried) => (tried.outcome, tried.reason.clone()),
                        None => continue,
                    },
                },
            };
            finding.settle(outcome, reason);
        }
        standing
    }

    fn fix_of(&self, finding: &Finding) -> Option<&FixRecord> {
        finding.sources.iter().rev().find_map(|source| self.ledger.fixes.get(&source.id))
    }

    fn is_proposed(&self, finding: &Finding) -> bool {
        finding.ids().any(|id| self.ledger.proposals.get(id).is_some_and(|fix| self.ledger.lacks(id, fix.partial)))
    }

    fn presence(&self, fix: &FixRecord, code: Option<&mut Locator>) -> Option<Presence> {
        if fix.commit == self.head { Some(Presence::Present) } else { Some(code?.presence(&fix.trace, &fix.commit)) }
    }

    /// A bot has repeated it, of a commit other than those on which we fixed it.
    fn is_raised_again(&self, finding: &Finding) -> bool {
        let (fixed, new): (Vec<_>, Vec<_>) =
            finding.sources.iter().partition(|s| self.ledger.fixes.contains_key(&s.id));
        // A comment that is edited in place repeats a finding under its old id.
        let is_still_listed = |source: &&Source| {
            let is_about_head = source.commit.as_ref().is_some_and(|commit| same_commit(commit, self.head));
            !source.is_inline && !source.addressed && is_about_head
        };
        new.iter().any(|new| fixed.iter().all(|fixed| fixed.commit != new.commit)) || fixed.iter().any(is_still_listed)
    }

    fn closure(&self, finding: &Finding) -> Option<String> {
        closure(finding, self.may_resolve, &|source| self.ledger.fixes.get(&source.id).is_some_and(|fix| !fix.partial))
    }

    fn dismissal(&self, finding: &Finding) -> Option<String> {
        self.ledger.dismissal_of(finding).map(ToString::to_string)
    }

    fn cure(&self, finding: &Finding, code: &mut Locator) -> Option<String> {
        let placed = code.place(finding);
        if placed.reads_as_suggested && placed.also_at.is_empty() {
            return Some("the code already reads as suggested".into());
        }
        let has_moved_on = |source: &Source| {
            !source.is_inline
                && source.commit.as_ref().is_some_and(|commit| !same_commit(commit, self.head))
                && self.bots.iter().any(|state| state.bot == source.bot && state.has_reviewed(self.head))
        };
        (placed.place == Place::Changed && placed.also_at.is_empty() && finding.sources.iter().all(has_moved_on))
            .then(|| "its lines changed, and its bot has reviewed them since without repeating it".into())
    }
}

/// Closes what its bot or a resolved thread closes: all that saved comments can tell.
pub fn close_by_threads(findings: &mut [Finding]) {
    for finding in findings {
        if let Some(reason) = closure(finding, &|_| true, &|_| false) {
            finding.settle(Outcome::Addressed, reason);
        }
    }
}

/// Why it is closed, if every source is. An item with no thread goes with the threads that it repeats,
/// but not with one that we resolved for a fix: then its bot is saying that the fix fell short.
fn closure(
    finding: &Finding,
    may_resolve: &dyn Fn(Option<&Account>) -> bool,
    we_fixed: &dyn Fn(&Source) -> bool,
) -> Option<String> {
    let is_resolved =
        |source: &Source| source.thread.as_ref().is_some_and(|t| t.resolved && may_resolve(t.resolved_by.as_ref()));
    let is_covered = |item: &Source| {
        let covers = |other: &Source| {
            is_resolved(other) && (we_fixed(item) || !we_fixed(other))
                || other.addressed && other.updated_at >= item.created_at
        };
        !item.is_inline && finding.sources.iter().any(covers)
    };
    let is_closed = finding.sources.iter().all(|source| source.addressed || is_resolved(source) || is_covered(source));
    is_closed.then(|| match finding.sources.iter().any(is_resolved) {
        true => "its thread is resolved".into(),
        false if finding.sources[0].tracking == Tracking::Removed => "its bot no longer lists it".into(),
        false => "its bot marked it as addressed".into(),
    })
}

/// What was not understood, or is an unknown app's, has no known severity, so it is never skipped.
pub fn skip_below(findings: &mut [Finding], threshold: Severity) {
    let understood = findings.iter_mut().filter(|finding| finding.unread.is_none() && finding.is_trusted);
    for finding in understood.filter(|f| f.outcome.remains() && f.rating.severity < threshold) {
        finding.settle(Outcome::Skipped, format!("{} is under the threshold, {threshold}", finding.rating.severity));
    }
}
