//! Tells the pull request what happened: replies in threads, dismissals, and one report comment that holds our state.
//!
//! Each write is worked out from what the pull request shows now, so running it again sends only what is missing.

mod comment;
mod dismissal;
mod ledger;
mod packing;
mod replies;
mod requests;
mod section;
mod update;

pub use comment::Reports;
pub use dismissal::post_dismissal;
pub use ledger::{Dismissal, Escalation, FixRecord, Ledger};
pub use replies::answer;
pub use requests::{ASK_AS_A_PERSON, Asked, ask_for_review, bots_asked};
pub use section::{RoundSummary, escalation_section, round_section, too_late_section};
pub use update::{Write, update};

use crate::Result;
use crate::model::Snapshot;
use crate::pull::PullRequest;

/// Makes a write against a fresh reading. If it fails it may still have taken effect, so read and try once more.
pub fn write_carefully(
    pull: &PullRequest,
    fresh: &mut Snapshot,
    mut write: impl FnMut(&Snapshot) -> Result<()>,
) -> Result<()> {
    write(fresh).or_else(|error| {
        pull.events().debug(format!("reading again after: {error}"));
        *fresh = pull.forge.snapshot(fresh.pull.number)?;
        write(fresh)
    })
}
