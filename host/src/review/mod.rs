//! prmend's own review of a pull request: made by the reviewer plugins, posted once, and read back as findings.

mod post;
mod remark;

use std::collections::HashMap;
use std::sync::Arc;

pub use post::post;
use remark::Remark;

use crate::git::Head;
use crate::llm::HOW_TO_ADD_A_MODEL;
use crate::model::{Comment, CommentKind, Finding, Snapshot};
use crate::parse::Claims;
use crate::plugin::{Kind, Plugin};
use crate::pull::PullRequest;
use crate::{Error, Result, text, triage};

pub struct Review {
    pub head: Arc<Head>,
    /// Rated, in the order to fix them.
    pub findings: Vec<Finding>,
}

/// Has every reviewer read the diff. If one fails, there is no review: a part would pass for the whole.
pub fn review(pull: &PullRequest, snapshot: &Snapshot) -> Result<Review> {
    let (session, events) = (&pull.session, pull.events());
    let head = pull.head(&snapshot.pull, &[])?;
    let services = session.services(&head);
    let can_work = |reviewer: &&Plugin| reviewer.manifest.capabilities.iter().all(|asked| services.offers(*asked));
    let reviewers: Vec<_> = session.plugins.of_kind(Kind::Reviewer).filter(can_work).collect();
    if reviewers.is_empty() {
        return Err(match services.model {
            None => {
                Error::usage("a review needs a model, and none is configured").hint(format!("{HOW_TO_ADD_A_MODEL}."))
            }
            Some(_) => Error::usage("every reviewer plugin is off").hint("Take one out of plugins.disable."),
        });
    }
    let changed = Vec::from_iter(head.changed_files());
    if changed.is_empty() {
        events.warn("nothing was reviewed, as no added or changed file was found");
    }

    let (mut findings, mut twins) = (Vec::new(), HashMap::new());
    for reviewer in reviewers {
        events.stage(format!("Asking {} about {}", reviewer.name(), text::count(changed.len(), "file")));
        let found = reviewer.review(&snapshot.pull.title, &changed, &services).map_err(|error| match error.kind {
            crate::error::ErrorKind::Outside => {
                error.hint("Run again: the parts that were reviewed cost nothing more.")
            }
            _ => error,
        })?;
        let remarks = found.into_iter().map(|found| Remark::new(found, &head, &session.setup.secrets, &mut twins));
        findings.extend(remarks.map(|remark| remark.into_finding(None)));
    }
    let claims = Claims::new(&session.plugins, &session.config.bots, &|_| false);
    let rated = triage::findings(&[], crate::parse::Feed::Saved, findings, &claims, &session.plugins, events);
    rated.faults.into_iter().for_each(|fault| events.fault(fault));
    Ok(Review { head, findings: rated.findings })
}

/// The findings of earlier reviews, from the accounts whose state we believe.
pub fn posted(pull: &PullRequest, snapshot: &Snapshot) -> Vec<Finding> {
    let finding = |comment: &Comment| {
        let remark = Remark::read(&comment.body)?;
        pull.believes_or_warns(snapshot, &comment.author, "the review").then(|| remark.into_finding(Some(comment)))
    };
    snapshot.comments.iter().filter(|comment| comment.kind != CommentKind::Reply).filter_map(finding).collect()
}

impl Review {
    /// Its findings that the pull request does not hold yet.
    pub fn unposted(&self, pull: &PullRequest, snapshot: &Snapshot) -> Vec<Finding> {
        let posted = posted(pull, snapshot);
        self.findings.iter().filter(|new| !posted.iter().any(|old| repeats(new, old))).cloned().collect()
    }
}

/// A model words the same finding differently each time, so one of the same kind on the same lines is a repeat too.
fn repeats(new: &Finding, old: &Finding) -> bool {
    let is_current = old.commit == new.commit || old.anchor.as_ref().is_some_and(|anchor| anchor.current.is_some());
    let overlap = new.lines().zip(old.lines()).is_some_and(|(new, old)| new.overlaps(old));
    new.ids().any(|id| id == old.id()) || is_current && overlap && new.path() == old.path() && new.labels == old.labels
}
