//! Has the parser plugins turn comments into findings, losing none.

mod claims;
mod state;

use std::collections::{BTreeSet, HashMap};

use rayon::prelude::*;

pub use claims::{Claims, OWN_MARKER};
pub use state::{BotState, Progress, bot_states};

use crate::event::Events;
use crate::model::{AccountKind, Comment, CommentKind, Finding};
use crate::plugin::wit::parser_types::Reading;
use crate::plugin::wit::types as wit;
use crate::plugin::{self, Plugin};
use crate::{Error, Result, text, triage};

/// Sixteen times what GitHub allows.
pub const MAX_BODY_BYTES: usize = 1 << 20;

/// After this many comments have each stopped a parser, the rest of their batch is not tried.
const MAX_CRASHES: usize = 2;

#[derive(Default)]
pub struct Parsed {
    /// In the order of their comments.
    pub findings: Vec<Finding>,
    pub faults: Vec<Error>,
}

/// `also_load` are plugins that the next stage will need, to be compiled beside the parsers.
pub fn parse(comments: &[Comment], claims: &Claims, also_load: &[&Plugin], events: &Events) -> Parsed {
    let mut shares = vec![Vec::new(); claims.parsers().len()];
    let (mut unclaimed, mut wordless) = (BTreeSet::new(), 0);
    for comment in comments.iter().filter(|comment| comment.kind != CommentKind::Reply) {
        match claims.reader(comment) {
            // Forges wrap inline comments and replies in empty reviews.
            _ if comment.kind != CommentKind::Inline && comment.body.trim().is_empty() => {}
            Some(reader) => shares[reader].push(comment),
            None if comment.author.kind == AccountKind::App && !claims::is_own(comment) => {
                unclaimed.extend(claims.line_to_add(&comment.author).map(|line| (&comment.author.login, line)));
            }
            None => wordless += usize::from(comment.body.is_empty()),
        }
    }
    if wordless > 0 {
        let threads = text::count(wordless, "thread");
        events.warn(format!("{threads} came with no text. Save each comment's `body` and `author` too"));
    }
    for (login, line) in unclaimed {
        events.warn(format!("no parser reads the comments of {login}. To add it, put this in your own config: {line}"));
    }

    let busy: Vec<_> = claims.parsers().iter().copied().zip(&shares).filter(|(_, share)| !share.is_empty()).collect();
    if !busy.is_empty() {
        plugin::preload(busy.iter().map(|(parser, _)| *parser).chain(also_load.iter().copied()));
    }
    let batches: Vec<_> = busy
        .iter()
        .flat_map(|(parser, share)| plugin::batches(share, |comment| comment.body.len()).map(|batch| (*parser, batch)))
        .collect();
    let readings: Vec<_> = batches.par_iter().map(|(parser, batch)| read(parser, batch)).collect();

    let inline_counts = count_inline_by_review(comments);
    let mut parsed = Parsed::default();
    for ((parser, batch), readings) in batches.into_iter().zip(readings) {
        for (comment, reading) in batch.iter().zip(readings) {
            let reading = reading.unwrap_or_else(|fault| {
                if !parsed.faults.contains(&fault) {
                    parsed.faults.push(fault);
                }
                Reading { findings: Vec::new(), unread: Some("its parser failed".into()), inline_count: None }
            });
            warn_of_missing_inline(parser, comment, &reading, &inline_counts, events);
            parsed.findings.extend(findings(parser.name(), comment, reading, events));
        }
    }
    parsed
}

/// One comment that stops the parser must not cost its neighbours their readings.
fn read(parser: &Plugin, batch: &[&Comment]) -> Vec<Result<Reading>> {
    let parse = |comments: &[&Comment]| match comments.iter().find(|comment| comment.body.len() > MAX_BODY_BYTES) {
        Some(huge) => {
            Err(Error::outside(format!("comment {} is over the limit of {} MiB", huge.id, MAX_BODY_BYTES >> 20))
                .hint("Read it yourself, then dismiss its finding."))
        }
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

fn findings(bot: &str, comment: &Comment, reading: Reading, events: &Events) -> Vec<Finding> {
    let is_inline = comment.kind == CommentKind::Inline;
    let is_lost = is_inline && reading.findings.is_empty();
    let unread = reading.unread.or_else(|| is_lost.then(|| "its parser found nothing in it".into()));

    // Bots edit their summaries in place, so an item there is known by its content and not by its position.
    let mut seen = HashMap::new();
    let mut item_of = |parsed: &wit::Finding| {
        let place =
            parsed.location.as_ref().map(|at| format!("{}:{}", at.path, at.lines.map_or(0, |lines| lines.start)));
        let key =
            if is_inline { String::new() } else { place.unwrap_or_default() + &triage::normalised(&parsed.title) };
        let repeats = seen.entry(key.clone()).and_modify(|repeats| *repeats += 1).or_insert(0);
        format!("{key}#{repeats}")
    };
    let mut findings: Vec<_> =
        reading.findings.into_iter().map(|parsed| Finding::new(bot, comment, &item_of(&parsed), parsed)).collect();

    if let Some(cause) = unread {
        let (id, cause) = (&comment.id, text::one_line(&cause, 300));
        events.warn(format!("comment {id} by {bot} was not fully understood ({cause}), so it is listed as it stands"));
        let mut whole = wit::Finding::untitled(text::head(&comment.body, MAX_BODY_BYTES));
        if !is_lost {
            whole.title = format!("Read this comment yourself: {cause}");
        }
        let item = if is_lost { "#0" } else { "unread" };
        findings.push(Finding { is_titled: false, ..Finding::new(bot, comment, item, whole) });
    }
    findings
}

fn count_inline_by_review(comments: &[Comment]) -> HashMap<Option<&str>, u32> {
    let mut counts = HashMap::new();
    for comment in comments.iter().filter(|comment| comment.kind == CommentKind::Inline) {
        *counts.entry(comment.parent.as_deref()).or_default() += 1;
    }
    counts
}

fn warn_of_missing_inline(
    parser: &Plugin,
    review: &Comment,
    reading: &Reading,
    counts: &HashMap<Option<&str>, u32>,
    events: &Events,
) {
    // A saved comment may not say which review it belongs to.
    let found: u32 = [Some(review.id.as_str()), None].iter().filter_map(|parent| counts.get(parent)).sum();
    if let Some(stated) = reading.inline_count.filter(|stated| found < *stated) {
        let (bot, id) = (parser.name(), &review.id);
        events.warn(format!("review {id} by {bot} says that it left {stated} inline comments, and {found} were found"));
    }
}

pub(crate) fn to_wit(comment: &Comment) -> wit::Comment {
    wit::Comment {
        id: comment.id.clone(),
        kind: comment.kind,
        author: comment.author.login.clone(),
        body: text::head(&comment.body, MAX_BODY_BYTES).into(),
        location: comment
            .anchor
            .as_ref()
            .map(|anchor| wit::Location { path: anchor.path.clone(), lines: anchor.lines() }),
        commit: comment.commit.clone(),
        verdict: comment.verdict,
        created_at: comment.created_at.map(jiff::Timestamp::as_second),
        updated_at: comment.updated_at.map(jiff::Timestamp::as_second),
    }
}
