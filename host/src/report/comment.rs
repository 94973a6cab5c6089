//! The report comment: one for each account that runs prmend, edited in place.

use super::Ledger;
use super::ledger::Unreadable;
use crate::error::Context;
use crate::model::{Comment, CommentKind, Snapshot};
use crate::pull::PullRequest;
use crate::{Error, Result, digest};

/// Only at the very start of a comment, where no quoted text can be.
const OPENING: &str = "<!-- prmend:report ";
const HEADING: &str = "## prmend\n";
const LEAST_ROOM: usize = 200;

/// The state in a pull request's report comments.
pub struct Reports<'a> {
    /// The union of all that we believe.
    pub ledger: Ledger,
    own: Option<&'a Comment>,
}

impl<'a> Reports<'a> {
    pub fn read(pull: &PullRequest, snapshot: &'a Snapshot) -> Result<Self> {
        let mut reports = Self { ledger: Ledger::default(), own: None };
        for comment in snapshot.comments.iter().filter(|comment| comment.kind == CommentKind::Conversation) {
            let Some((state, _)) = split(&comment.body) else { continue };
            let author = &comment.author.login;
            if !pull.believes_or_warns(snapshot, &comment.author, "the report") {
                continue;
            }
            match Ledger::decode(state) {
                Ok(ledger) => reports.ledger.merge(ledger),
                Err(Unreadable::Damaged) => {
                    pull.events().warn(format!("the state in the report by {author} is damaged"))
                }
                Err(Unreadable::Newer) => {
                    return Err(Error::usage(format!("the report by {author} is from a newer prmend"))
                        .hint("Upgrade this one."));
                }
            }
            reports.own = reports.own.or(snapshot.viewer.is(author).then_some(comment));
        }
        Ok(reports)
    }

    pub fn has_own(&self) -> bool {
        self.own.is_some()
    }
}

fn split(body: &str) -> Option<(&str, &str)> {
    body.strip_prefix(OPENING)?.split_once("-->")
}

/// Writes `ledger`, and puts `section` above the earlier ones unless it is there already.
pub fn publish(pull: &PullRequest, snapshot: &Snapshot, ledger: &Ledger, section: &str) -> Result<()> {
    let own = Reports::read(pull, snapshot)?.own;
    let earlier = own.and_then(|own| split(&own.body)).map_or("", |(_, text)| text).trim_start();
    let earlier = earlier.strip_prefix(HEADING).unwrap_or(earlier);
    let marker = format!("<!-- prmend:section {} -->", digest::short_id([section]));
    let is_new = !section.is_empty() && !earlier.contains(&marker);
    let sections = if is_new { format!("{marker}\n{section}\n{earlier}") } else { earlier.into() };

    let state = format!("{OPENING}{} -->\n{HEADING}", ledger.encode().could_not("encode the report's state")?);
    let room =
        pull.forge.body_limit().checked_sub(state.len()).filter(|room| *room >= LEAST_ROOM).ok_or_else(|| {
            Error::outside("prmend's state no longer fits in one comment")
                .hint("Split this pull request into smaller ones.")
        })?;
    let body = state + crate::text::fit(&sections, room).trim_end();
    match own {
        Some(own) if own.body.trim_end() == body => Ok(()),
        Some(own) => pull.forge.edit_comment(&snapshot.pull, &own.id, &body),
        None => pull.forge.post_comment(&snapshot.pull, &body),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn state_counts_only_at_the_start_of_a_comment() {
        assert_eq!(split("<!-- prmend:report v1 x -->\ntext"), Some(("v1 x ", "\ntext")));
        assert_eq!(split("> <!-- prmend:report v1 x -->"), None);
    }
}
