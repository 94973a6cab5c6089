//! A bot's own check is not CI, so it proves nothing when green. When red, it is the bot's verdict.

use super::blockers::{Blocker, BlockerKind, Facts};
use crate::model::Check;

impl Facts<'_> {
    /// Leaves out the required checks, which are judged with CI.
    pub(super) fn failed_bot_checks(&self) -> Vec<Blocker> {
        let blocker = |check: &Check| {
            let see = check.url.as_ref().map_or(String::new(), |url| format!(": see {url}"));
            let remedy = format!("mend what it reports, and have its bot review again{see}");
            Blocker::new(BlockerKind::Checks, format!("{} failed", check.name), remedy)
        };
        let failed = self.exam.failed_bot_checks.iter();
        failed.filter(|check| self.required_checks().all(|name| *name != check.name)).map(blocker).collect()
    }
}
