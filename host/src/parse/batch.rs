//! Has one parser read a batch of comments, and makes a finding of whatever it could not read.

use std::collections::HashMap;

use super::audit::{Audit, Auditor};
use super::{MAX_BODY_BYTES, to_wit};
use crate::model::{Comment, CommentKind, Finding};
use crate::plugin::Plugin;
use crate::plugin::wit::parser_types::Reading;
use crate::plugin::wit::types as wit;
use crate::{Error, Result, text, triage};

/// After this many comments have each stopped a parser, the rest of their batch is not tried.
const MAX_CRASHES: usize = 2;

/// What one batch gives. Its warnings wait here, so that they come in the order of their comments.
#[derive(Default)]
pub struct Harvest {
    pub findings: Vec<Finding>,
    pub faults: Vec<Error>,
    pub warnings: Vec<String>,
}

pub fn harvest(parser: &Plugin, batch: &[&Comment], auditor: &Auditor) -> Harvest {
    let mut harvest = Harvest { findings: Vec::with_capacity(batch.len()), ..Harvest::default() };
    for (comment, reading) in batch.iter().zip(read(parser, batch)) {
        let reading = reading.unwrap_or_else(|fault| {
            harvest.faults.push(fault);
            let cause = if is_too_long(comment) { too_long() } else { "its parser failed".into() };
            Reading {
                findings: Vec::new(),
                unread: Some(cause),
                inline_count: None,
                objection: None,
                known: Vec::new(),
            }
        });
        let audit =
            if is_too_long(comment) { Audit::default() } else { auditor.audit(parser.name(), comment, &reading) };
        harvest.warnings.extend(audit.warning);
        harvest.add(parser.name(), comment, reading, &audit.gaps);
    }
    harvest
}

fn is_too_long(comment: &Comment) -> bool {
    comment.body.len() > MAX_BODY_BYTES
}

fn too_long() -> String {
    format!("it is over the limit of {} MiB", MAX_BODY_BYTES >> 20)
}

/// One comment that stops the parser must not cost its neighbours their readings.
fn read(parser: &Plugin, batch: &[&Comment]) -> Vec<Result<Reading>> {
    let parse = |comments: &[&Comment]| match comments.iter().find(|comment| is_too_long(comment)) {
        Some(huge) => Err(Error::outside(format!("could not read comment {}: {}", huge.id, too_long()))
            .hint("Read it yourself, then dismiss its finding.")),
        None => parser.parse(&comments.iter().map(|comment| to_wit(comment)).collect::<Vec<_>>()),
    };
    let mut crashes = 0;
    match parse(batch) {
        Ok(readings) => readings.into_iter().map(Ok).collect(),
        Err(fault) => (batch.chunks(1))
            .map(|alone| match batch.len() > 1 && crashes < MAX_CRASHES {
                true => parse(alone).map(|mut one| one.remove(0)).inspect_err(|_| crashes += 1),
                false => Err(fault.clone()),
            })
            .collect(),
    }
}

impl Harvest {
    fn add(&mut self, bot: &str, comment: &Comment, reading: Reading, gaps: &[String]) {
        let is_inline = comment.kind == CommentKind::Inline;
        let is_lost = is_inline && reading.findings.is_empty();
        // A dismissal is of what the comment said then, so an edit that adds a gap makes a new finding.
        let unread_item = format!("unread{}", if reading.unread.is_some() { String::new() } else { gaps.concat() });
        let unread = reading.unread.or_else(|| gaps.first().cloned());
        let unread = unread.or_else(|| is_lost.then(|| "its parser found nothing in it".into()));

        // Bots edit their summaries in place, so an item there is known by its content and not by its position.
        let mut seen = HashMap::new();
        let mut item_of = |parsed: &wit::Finding| {
            let place = || {
                parsed.location.as_ref().map(|at| format!("{}:{}", at.path, at.lines.map_or(0, |lines| lines.start)))
            };
            let key = if let Some(key) = &parsed.key {
                format!("key {key}")
            } else if is_inline {
                String::new()
            } else {
                place().unwrap_or_default() + &triage::normalised(&parsed.title)
            };
            let repeats = seen.entry(key.clone()).and_modify(|repeats| *repeats += 1).or_insert(0);
            format!("{key}#{repeats}")
        };
        self.findings
            .extend(reading.findings.into_iter().map(|parsed| Finding::new(bot, comment, &item_of(&parsed), parsed)));

        if let Some(cause) = unread {
            let (id, cause) = (&comment.id, text::one_line(&cause, 300));
            self.warnings.push(format!(
                "comment {id} by {bot} was not fully understood ({cause}), so it is listed as it stands"
            ));
            let mut whole = wit::Finding::untitled(text::head(&comment.body, MAX_BODY_BYTES));
            if !is_lost {
                let link = comment.url.as_ref().map(|url| format!(" ({url})")).unwrap_or_default();
                whole.title = format!("Read this comment yourself: {}{link}", text::one_line(&cause, 200));
            }
            let item = if is_lost { "#0" } else { &unread_item };
            self.findings.push(Finding {
                is_titled: false,
                unread: Some(cause),
                ..Finding::new(bot, comment, item, whole)
            });
        }
    }
}
