//! Whether CI has passed on the head.

use super::blockers::{Blocker, BlockerKind, Facts};
use crate::config::RequiredChecks;
use crate::model::{Check, CheckState};

/// Where CI stands as a whole. Of several states, the last in this order decides.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Checks {
    Passed,
    Absent,
    AwaitingApproval,
    Failed,
    Pending,
}

impl Facts<'_> {
    pub(super) fn required_checks(&self) -> impl Iterator<Item = &String> {
        let named = if let RequiredChecks::Named(names) = &self.config.checks.required { &names[..] } else { &[] };
        named.iter().chain(self.rules.required_checks.iter().filter(|name| !named.contains(name)))
    }

    pub fn ci(&self) -> (Checks, Vec<Blocker>) {
        let is_required = |check: &Check| self.required_checks().any(|name| *name == check.name);
        let (mut problems, mut has_passed) = (Vec::new(), false);
        for (index, check) in self.checks.iter().enumerate().filter(|(_, check)| !check.is_own_job) {
            let (name, is_ci) = (&check.name, !self.exam.signals.contains(&index));
            has_passed |= is_ci && check.state == CheckState::Passed;
            let see = check.url.as_ref().map_or(String::new(), |url| format!(": see {url}"));
            problems.push(match check.state {
                _ if !is_ci && !is_required(check) => continue,
                CheckState::Passed | CheckState::Neutral => continue,
                CheckState::Pending => (Checks::Pending, format!("{name} is pending"), "wait for it".into()),
                CheckState::AwaitingApproval => {
                    (Checks::AwaitingApproval, format!("{name} awaits approval"), format!("approve its run{see}"))
                }
                CheckState::Failed => {
                    (Checks::Failed, format!("{name} failed"), format!("mend it, or run it again{see}"))
                }
            });
        }
        for name in self.required_checks().filter(|name| self.checks.iter().all(|check| check.name != **name)) {
            let state = if has_passed { Checks::Pending } else { Checks::Absent };
            problems.push((
                state,
                format!("{name} is required, and has not started"),
                "wait for it, or start it".into(),
            ));
        }
        if problems.is_empty() && !has_passed && !matches!(self.config.checks.required, RequiredChecks::Any(false)) {
            let remedy = "wait for CI or, if this repository has none, set checks.required = false";
            problems.push((Checks::Absent, "no check has passed on this head".into(), remedy.into()));
        }
        let state = problems.iter().map(|(state, ..)| *state).max().unwrap_or(Checks::Passed);
        (
            state,
            problems.into_iter().map(|(_, detail, remedy)| Blocker::new(BlockerKind::Checks, detail, remedy)).collect(),
        )
    }
}
