//! A person's decision that findings need no fix.
//!
//! Each has a comment of its own that is never edited. No forge can make an edit depend on what a comment
//! held before, so in the report comment one machine's write could replace another's.

use serde::{Deserialize, Serialize};

use super::{Reports, packing, section};
use crate::error::Context;
use crate::model::{Finding, Snapshot};
use crate::pull::PullRequest;
use crate::{Result, text};

pub const OPENING: &str = "<!-- prmend:dismissal ";

/// So that their ids fit in one comment.
const MAX_FINDINGS: usize = 500;

/// What the comment's marker holds. The person who decided is the comment's author.
#[derive(Serialize, Deserialize)]
pub struct Decision {
    pub ids: Vec<String>,
    pub reason: String,
}

/// Posts the decision for those of `findings` that `fresh` does not show as dismissed.
pub fn post_dismissal(pull: &PullRequest, fresh: &mut Snapshot, findings: &[Finding], reason: &str) -> Result<()> {
    super::write_carefully(pull, fresh, |snapshot| {
        let ledger = Reports::read(pull, snapshot)?.ledger;
        let undecided: Vec<_> = findings.iter().filter(|finding| ledger.dismissal_of(finding).is_none()).collect();
        for findings in undecided.chunks(MAX_FINDINGS) {
            let ids = findings.iter().flat_map(|finding| finding.ids()).map(String::from).collect();
            let data = packing::pack(&Decision { ids, reason: reason.into() }).could_not("encode the dismissal")?;
            let marker = format!("{OPENING}{data} -->\n");
            let words = section::dismissal_section(findings);
            let room = pull.forge.body_limit().saturating_sub(marker.len());
            let words = text::fit(&pull.session.setup.secrets.redact(&words), room);
            pull.forge.post_comment(&snapshot.pull, &(marker + words.trim_end()))?;
        }
        Ok(())
    })
}
