//! Has the parser plugins turn comments into findings, losing none.

mod annotations;
mod audit;
mod batch;
mod claims;
mod state;
mod superseded;
mod unknown;

use std::collections::{BTreeSet, HashSet};

use rayon::prelude::*;

pub use annotations::parse_annotations;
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

impl Parsed {
    fn add(&mut self, harvest: Harvest, events: &Events) {
        self.findings.extend(harvest.findings);
        harvest.warnings.into_iter().for_each(|warning| events.warn(warning));
        for fault in harvest.faults {
            self.faults.extend((!self.faults.contains(&fault)).then_some(fault));
        }
    }
}

/// The comments that are to be read.
struct Shares<'a> {
    /// For each parser, in the order of [`Claims::parsers`].
    claimed: Vec<Vec<&'a Comment>>,
    /// Those of apps that no parser claims, which may hold a finding.
    unknown: Vec<&'a Comment>,
}

/// `also_load` are plugins that the next stage will need, to be compiled beside the parsers.
pub fn parse(comments: &[Comment], feed: Feed, claims: &Claims, also_load: &[&Plugin], events: &Events) -> Parsed {
    let shares = share_out(comments, claims, events);
    let parsers = claims.parsers().iter().copied();
    let busy: Vec<_> = parsers.zip(&shares.claimed).filter(|(_, share)| !share.is_empty()).collect();
    if !busy.is_empty() {
        plugin::preload(busy.iter().map(|(parser, _)| *parser).chain(also_load.iter().copied()));
    }
    let ids: HashSet<_> = comments.iter().map(|comment| comment.id.as_str()).collect();
    let mut parsed = read(&busy, feed, &ids, events);

    let mut of_unknown = Parsed::default();
    if let Some(index) = claims.catch_all() {
        let parser = claims.parsers()[index];
        // Adding an app to `bots.accounts` must lose none of its findings.
        let added = shares.claimed[index].iter().copied().filter(|comment| claims.owns(parser, &comment.author));
        parsed.findings.extend(unknown::overlooked(parser.name(), &Vec::from_iter(added), &parsed.findings));
        // Each unknown app has had its one warning.
        of_unknown = read(&[(parser, &shares.unknown)], feed, &ids, &events.only_debug());
    }
    let Parsed { mut findings, faults } = of_unknown;
    let reader = claims.catch_all().map_or("", |index| claims.parsers()[index].name());
    findings.extend(unknown::overlooked(reader, &shares.unknown, &findings));
    unknown::distrust(&mut findings, &shares.unknown, comments);
    parsed.add(Harvest { findings, faults, ..Harvest::default() }, events);
    parsed
}

/// Has each parser read its share. `ids` are those of all comments, by anyone.
fn read(shares: &[(&Plugin, &Vec<&Comment>)], feed: Feed, ids: &HashSet<&str>, events: &Events) -> Parsed {
    let auditors: Vec<_> = shares.iter().map(|(_, share)| Auditor::new(feed, ids, share)).collect();
    let batches: Vec<_> = (shares.iter().zip(&auditors))
        .flat_map(|((parser, share), auditor)| {
            plugin::batches(share, |comment| comment.body.len()).map(move |batch| (*parser, batch, auditor))
        })
        .collect();
    let harvests: Vec<_> = batches.par_iter().map(|(parser, batch, auditor)| harvest(parser, batch, auditor)).collect();

    let mut parsed = Parsed::default();
    parsed.findings.reserve(harvests.iter().map(|harvest| harvest.findings.len()).sum());
    harvests.into_iter().for_each(|harvest| parsed.add(harvest, events));
    for (parser, share) in shares {
        audit::rate_from_lists(&mut parsed.findings, parser.name(), share);
    }
    parsed
}

fn share_out<'a>(comments: &'a [Comment], claims: &Claims, events: &Events) -> Shares<'a> {
    let mut shares = Shares { claimed: vec![Vec::new(); claims.parsers().len()], unknown: Vec::new() };
    let mut unknown_apps = BTreeSet::new();
    let mut perhaps_apps = BTreeSet::new();
    let mut wordless = 0;
    for comment in comments.iter().filter(|comment| comment.kind != CommentKind::Reply) {
        // Forges wrap inline comments and replies in empty reviews.
        let is_wrapper = comment.kind != CommentKind::Inline && comment.body.trim().is_empty();
        if is_wrapper || claims::is_own(comment) || claims.ignores(&comment.author) {
            continue;
        }
        match (claims.reader(comment), comment.author.kind) {
            (Some(reader), _) => shares.claimed[reader].push(comment),
            (None, AccountKind::App) => {
                unknown_apps.insert(comment.author.login.as_str());
                shares.unknown.extend(unknown::may_hold_finding(comment).then_some(comment));
            }
            (None, _) if comment.body.is_empty() => wordless += 1,
            (None, AccountKind::Unknown) => {
                perhaps_apps.extend(unknown::may_hold_finding(comment).then_some(comment.author.login.as_str()));
            }
            (None, AccountKind::User) => {}
        }
    }
    if wordless > 0 {
        let threads = text::count(wordless, "thread");
        events.warn(format!("{threads} came with no text. Save each comment's `body` and `author` too"));
    }
    for login in unknown_apps {
        let catch_all = claims.catch_all().map(|index| claims.parsers()[index].name());
        let to_trust = catch_all.map_or(String::new(), |parser| {
            format!(". If you trust it, put this in your own config: bots.accounts.{parser} = [{login:?}]")
        });
        events.warn(format!("no parser knows {login}, so what it finds is fixed only once approved{to_trust}"));
    }
    if !perhaps_apps.is_empty() {
        let logins = text::one_line(&Vec::from_iter(perhaps_apps).join(", "), 500);
        events.warn(format!(
            "the file does not say who is an app, so the comments of {logins} are left out. \
             Save the feedback with `prmend fetch PR > feedback.json`"
        ));
    }
    shares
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
