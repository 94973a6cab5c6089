//! Tells the pull request what happened: replies in threads, and one report comment that holds our state.
//!
//! Each write is worked out from what the pull request shows now, so running it again sends only what is missing.

mod comment;
mod ledger;
mod replies;
mod requests;
mod section;

pub use comment::Reports;
pub use ledger::{Dismissal, Escalation, FixRecord, Ledger};
pub use replies::answer;
pub use requests::{ask_for_review, bots_asked};
pub use section::{RoundSummary, dismissal_section, escalation_section, round_section};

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

/// Writes the state and a section of the report.
pub fn record(pull: &PullRequest, fresh: &mut Snapshot, ledger: &Ledger, section: &str) -> Result<()> {
    let section = pull.session.setup.secrets.redact(section);
    write_carefully(pull, fresh, |snapshot| comment::publish(pull, snapshot, ledger, &section))
}
