//! Reads the state from a pull request's comments, and words the report comment that holds it.
//!
//! Each account that runs prmend has one report comment, which is edited in place.

use std::collections::BTreeMap;

use serde::de::DeserializeOwned;

use super::dismissal::{self, Decision};
use super::packing::{self, Unreadable};
use super::{Dismissal, Ledger};
use crate::error::Context;
use crate::model::{Comment, CommentKind, Snapshot};
use crate::pull::PullRequest;
use crate::{Error, Result, digest, text};

const OPENING: &str = "<!-- prmend:report ";
const HEADING: &str = "## prmend\n";

/// The least room that the state must leave for words.
const LEAST_ROOM: usize = 200;

/// What a round's state must leave free besides, for the records that follow it, such as an escalation's.
const RESERVE: usize = 1000;

/// The state in a pull request's comments.
pub struct Reports<'a> {
    /// The union of all the reports and dismissals that we believe.
    pub ledger: Ledger,
    /// The dismissals that reports hold, as they did before dismissals had comments of their own.
    reported_dismissals: BTreeMap<String, Dismissal>,
    pub(super) own: Option<&'a Comment>,
}

impl<'a> Reports<'a> {
    pub fn read(pull: &PullRequest, snapshot: &'a Snapshot) -> Result<Self> {
        let believed = |opening: &'static str, what: &'static str| {
            let conversation = snapshot.comments.iter().filter(|comment| comment.kind == CommentKind::Conversation);
            let marked =
                conversation.filter_map(move |comment| Some((comment, packing::split(&comment.body, opening)?.0)));
            marked.filter(move |(comment, _)| pull.believes_or_warns(snapshot, &comment.author, what))
        };

        let mut ledger = Ledger::default();
        let mut own = None;
        for (comment, data) in believed(OPENING, "the report") {
            ledger.merge(unpack(pull, comment, data, "the report")?.unwrap_or_default());
            if own.is_none() && snapshot.viewer.is(&comment.author.login) {
                own = Some(comment);
            }
        }
        let reported_dismissals = ledger.dismissals.clone();
        for (comment, data) in believed(dismissal::OPENING, "the dismissal") {
            let Some(Decision { ids, reason }) = unpack(pull, comment, data, "the dismissal")? else { continue };
            let dismissal = Dismissal { by: comment.author.login.clone(), reason };
            for id in ids {
                ledger.dismissals.entry(id).or_insert_with(|| dismissal.clone());
            }
        }
        Ok(Self { ledger, reported_dismissals, own })
    }

    pub fn has_own(&self) -> bool {
        self.own.is_some()
    }

    /// Whether our report could hold `ledger`, with room to spare.
    pub fn has_room_for(&self, pull: &PullRequest, ledger: &Ledger) -> Result<bool> {
        Ok(self.opening(ledger, pull.forge.body_limit().saturating_sub(RESERVE))?.is_some())
    }

    /// Our report with `ledger` as its state, and `section` above the earlier ones unless it is there already.
    pub(super) fn body(&self, pull: &PullRequest, ledger: &Ledger, section: &str) -> Result<String> {
        let earlier = self.own.and_then(|own| packing::split(&own.body, OPENING)).map_or("", |(_, text)| text);
        let earlier = earlier.trim_start();
        let earlier = earlier.strip_prefix(HEADING).unwrap_or(earlier);
        let marker = format!("<!-- prmend:section {} -->", digest::short_id([section]));
        let is_new = !section.is_empty() && !earlier.contains(&marker);
        let sections = if is_new { format!("{marker}\n{section}\n{earlier}") } else { earlier.into() };

        let limit = pull.forge.body_limit();
        let opening = self.opening(ledger, limit)?.ok_or_else(|| {
            Error::outside("prmend's state no longer fits in one comment")
                .hint("Split this pull request into smaller ones.")
        })?;
        let words = text::fit(&sections, limit - opening.len());
        Ok(opening + words.trim_end())
    }

    /// The state and the heading; `None` if a comment of `limit` bytes cannot hold them.
    fn opening(&self, ledger: &Ledger, limit: usize) -> Result<Option<String>> {
        let mut stored = ledger.clone();
        stored.dismissals.clone_from(&self.reported_dismissals);
        let encode = |stored: &Ledger| -> Result<_> {
            let opening =
                format!("{OPENING}{} -->\n{HEADING}", stored.encode().could_not("encode the report's state")?);
            Ok((opening.len() + LEAST_ROOM <= limit).then_some(opening))
        };
        if let Some(opening) = encode(&stored)? {
            return Ok(Some(opening));
        }
        stored.forget_tries();
        encode(&stored)
    }
}

/// Gives `None`, and warns, if the data is damaged.
fn unpack<T: DeserializeOwned>(pull: &PullRequest, comment: &Comment, data: &str, what: &str) -> Result<Option<T>> {
    let author = &comment.author.login;
    match packing::unpack(data) {
        Ok(unpacked) => Ok(Some(unpacked)),
        Err(Unreadable::Damaged) => {
            pull.events().warn(format!("the state in {what} by {author} is damaged"));
            Ok(None)
        }
        Err(Unreadable::Newer) => {
            Err(Error::usage(format!("{what} by {author} is from a newer prmend")).hint("Upgrade this one."))
        }
    }
}
