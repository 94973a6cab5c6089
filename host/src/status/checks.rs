//! Whether CI has passed on the head.

use super::blockers::{Blocker, BlockerKind, Facts};
use crate::config::RequiredChecks;
use crate::model::{Approval, Check, CheckOrigin, CheckState, Mergeability};

/// Where CI stands as a whole. Of several states, the last in this order decides.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Checks {
    Passed,
    Absent,
    AwaitingApproval,
    Failed,
    Pending,
}

/// A state, what causes it, and what clears it.
type Problem = (Checks, String, String);

const USE_ANOTHER_TOKEN: &str = "use a token that may read checks, such as an app's or `gh auth token`";

impl Facts<'_> {
    /// Those that `checks.required` names.
    pub(super) fn named_checks(&self) -> &[String] {
        if let RequiredChecks::Named(names) = &self.config.checks.required { names } else { &[] }
    }

    pub(super) fn required_checks(&self) -> impl Iterator<Item = &String> {
        let named = self.named_checks();
        named.iter().chain(self.rules.required_checks.iter().filter(|name| !named.contains(name)))
    }

    fn is_required(&self, check: &Check) -> bool {
        self.required_checks().any(|name| *name == check.name)
    }

    /// Each check but our own job, and whether it is a bot's signal.
    fn other_checks(&self) -> impl Iterator<Item = (&Check, bool)> {
        let all = self.checks.iter().enumerate().map(|(index, check)| (check, self.exam.signals.contains(&index)));
        all.filter(|(check, _)| !check.is_own_job)
    }

    /// A run that a review started is about that review, and the forge may hold or fail it for who wrote it.
    fn is_excused(&self, check: &Check) -> bool {
        check.origin == CheckOrigin::Review && !self.is_required(check)
    }

    /// The failed checks whose logs may hold findings.
    pub fn failed_ci(&self) -> Vec<Check> {
        let ci = self.other_checks().filter(|(check, is_signal)| !is_signal && !self.is_excused(check));
        ci.map(|(check, _)| check).filter(|check| check.state == CheckState::Failed).cloned().collect()
    }

    /// What a reader may expect among the blockers, and is not there.
    pub fn notes_on_checks(&self) -> Vec<String> {
        let excused = self.other_checks().filter(|(check, _)| self.is_excused(check));
        let mut notes: Vec<_> = (excused.filter_map(|(check, _)| problem_with(check)))
            .map(|(_, detail, _)| format!("{detail}, but a review started it and it is not required"))
            .map(|note| crate::text::one_line(&note, 600))
            .collect();
        if !self.sees_all_checks {
            notes.push("the token may not read apps' checks, so the forge's merge state speaks for them".into());
        }
        notes
    }

    pub fn ci(&self) -> (Checks, Vec<Blocker>) {
        let has_passed = self.has_passed();
        let binding = self.other_checks().filter(|(check, is_signal)| !is_signal || self.is_required(check));
        let binding = binding.map(|(check, _)| check).filter(|check| !self.is_excused(check));
        let mut problems: Vec<_> = binding.filter_map(problem_with).collect();
        problems.extend(self.unseen_required().filter_map(|name| self.problem_with_unseen(name, has_passed)));
        if problems.is_empty() {
            problems.extend(self.hidden_problem());
        }
        if problems.is_empty() && !has_passed && !matches!(self.config.checks.required, RequiredChecks::Any(false)) {
            problems.push(self.nothing_passed());
        }
        let state = problems.iter().map(|(state, ..)| *state).max().unwrap_or(Checks::Passed);
        (
            state,
            problems.into_iter().map(|(_, detail, remedy)| Blocker::new(BlockerKind::Checks, detail, remedy)).collect(),
        )
    }

    fn passed_checks(&self) -> impl Iterator<Item = &Check> {
        let not_signals = self.other_checks().filter(|(_, is_signal)| !is_signal).map(|(check, _)| check);
        not_signals.filter(|check| check.state == CheckState::Passed)
    }

    fn has_passed(&self) -> bool {
        self.passed_checks().any(|check| self.is_own_ci(check))
            || self.unseen_required().any(|name| self.is_left_to_forge(name) && self.is_name_of_own_ci(name))
    }

    fn unseen_required(&self) -> impl Iterator<Item = &String> {
        self.required_checks().filter(|name| self.checks.iter().all(|check| check.name != **name))
    }

    /// The token may not see this check, but the forge calls the pull request blocked until it has passed.
    fn is_left_to_forge(&self, name: &String) -> bool {
        !self.sees_all_checks && self.rules.required_checks.contains(name)
    }

    fn problem_with_unseen(&self, name: &String, has_passed: bool) -> Option<Problem> {
        let state = if has_passed { Checks::Pending } else { Checks::Absent };
        if self.sees_all_checks {
            let detail = format!("{name} is required, and has not started");
            return Some((state, detail, "wait for it, or start it".into()));
        }
        let detail = format!("{name} is required, and has not started or is hidden from the token");
        let remedy = format!("wait for it, or {USE_ANOTHER_TOKEN}");
        if !self.is_left_to_forge(name) {
            return Some((state, detail, remedy));
        }
        // While something else explains "blocked", waiting for this check could be waiting for nothing.
        let pull = &self.exam.snapshot.pull;
        let is_explained =
            pull.approval == Approval::Missing || self.exam.findings.iter().any(|finding| finding.outcome.remains());
        (pull.mergeability == Mergeability::Blocked && !is_explained).then_some((Checks::Pending, detail, remedy))
    }

    fn hidden_problem(&self) -> Option<Problem> {
        let is_unstable = self.exam.snapshot.pull.mergeability == Mergeability::Unstable;
        (is_unstable && !self.sees_all_checks).then(|| {
            let detail = "a check is pending or has failed, and the token may not read them all";
            (Checks::Pending, detail.into(), format!("see the pull request's page, or {USE_ANOTHER_TOKEN}"))
        })
    }

    fn nothing_passed(&self) -> Problem {
        let detail = match self.passed_checks().next() {
            Some(check) => {
                format!("no check has passed on this head but ones not known to be CI, such as {}", check.name)
            }
            None => "no check has passed on this head".into(),
        };
        let remedy = if let Some(check) = self.passed_checks().find(|check| self.may_be_own_ci(check)) {
            format!("wait for CI or, if {} builds or tests the code, name it in checks.required", check.name)
        } else if self.sees_all_checks {
            "wait for CI or, if this repository has none, set checks.required = false".into()
        } else {
            format!("wait for CI or, if an app reports it, {USE_ANOTHER_TOKEN}")
        };
        (Checks::Absent, detail, remedy)
    }
}

fn problem_with(check: &Check) -> Option<Problem> {
    let name = &check.name;
    let see = check.url.as_ref().map_or(String::new(), |url| format!(": see {url}"));
    Some(match check.state {
        CheckState::Passed | CheckState::Neutral => return None,
        CheckState::Pending => (Checks::Pending, format!("{name} is pending"), "wait for it".into()),
        CheckState::AwaitingApproval => {
            (Checks::AwaitingApproval, format!("{name} awaits approval"), format!("approve its run{see}"))
        }
        CheckState::Failed => (Checks::Failed, format!("{name} failed"), format!("mend it, or run it again{see}")),
    })
}
