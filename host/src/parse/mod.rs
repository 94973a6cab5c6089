//! Has the parser plugins turn comments into findings, losing none.

mod audit;
mod batch;
mod claims;
mod state;
mod superseded;

use std::collections::{BTreeSet, HashSet};

use rayon::prelude::*;

use audit::Auditor;
pub use audit::Feed;
use batch::{Harvest, harvest};
pub use claims::{Claims, OWN_MARKER};
pub use state::{BotState, Progress, bot_states, is_request};
pub use superseded::end_superseded;

use crate::event::Events;
use crate::model::{AccountKind, Comment, CommentKind, Finding};
use crate::plugin::wit::types as wit;
use crate::plugin::{self, Plugin};
use crate::{Error, text};

/// Sixteen times what GitHub allows.
pub const MAX_BODY_BYTES: usize = 1 << 20;

#[derive(Default)]
pub struct Parsed {
    /// In the order of their comments.
    pub findings: Vec<Finding>,
    pub faults: Vec<Error>,
}

/// `also_load` are plugins that the next stage will need, to be compiled beside the parsers.
pub fn parse(comments: &[Comment], feed: Feed, claims: &Claims, also_load: &[&Plugin], events: &Events) -> Parsed {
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
    let ids: HashSet<_> = comments.iter().map(|comment| comment.id.as_str()).collect();
    let auditors: Vec<_> = busy.iter().map(|(_, share)| Auditor::new(feed, &ids, share)).collect();
    let batches: Vec<_> = (busy.iter().zip(&auditors))
        .flat_map(|((parser, share), auditor)| {
            plugin::batches(share, |comment| comment.body.len()).map(move |batch| (*parser, batch, auditor))
        })
        .collect();
    let harvests: Vec<_> = batches.par_iter().map(|(parser, batch, auditor)| harvest(parser, batch, auditor)).collect();

    let mut parsed = Parsed::default();
    parsed.findings.reserve(harvests.iter().map(|harvest| harvest.findings.len()).sum());
    for Harvest { findings, faults, warnings } in harvests {
        parsed.findings.extend(findings);
        warnings.into_iter().for_each(|warning| events.warn(warning));
        for fault in faults {
            parsed.faults.extend((!parsed.faults.contains(&fault)).then_some(fault));
        }
    }
    for (parser, share) in &busy {
        audit::rate_from_lists(&mut parsed.findings, parser.name(), share);
    }
    parsed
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
