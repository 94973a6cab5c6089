//! Checks each parser's readings against the comments themselves, so that a new format loses nothing.

use std::collections::{HashMap, HashSet};

use prmend_sdk::{self as sdk, audit};

use crate::model::{Comment, CommentKind, Finding, LineRange, short_commit};
use crate::plugin::wit::parser_types::Reading;
use crate::plugin::wit::types as wit;

/// Where the comments came from.
#[derive(Clone, Copy)]
pub enum Feed<'a> {
    /// All that was said on a pull request with this head.
    Forge { head: &'a str },
    /// A file, which may hold a review without its inline comments.
    Saved,
}

/// Checks the readings of one parser.
pub struct Auditor<'a> {
    feed: Feed<'a>,
    /// Of every comment, by anyone.
    ids: &'a HashSet<&'a str>,
    inline: Vec<&'a Comment>,
}

#[derive(Default)]
pub struct Audit {
    /// What a person must read the comment for.
    pub gaps: Vec<String>,
    pub warning: Option<String>,
}

impl<'a> Auditor<'a> {
    /// `share` is every comment that the parser reads.
    pub fn new(feed: Feed<'a>, ids: &'a HashSet<&'a str>, share: &[&'a Comment]) -> Self {
        Self {
            feed,
            ids,
            inline: share.iter().copied().filter(|comment| comment.kind == CommentKind::Inline).collect(),
        }
    }

    /// An inline comment needs no audit, as it becomes a finding whatever it says.
    pub fn audit(&self, bot: &str, comment: &Comment, reading: &Reading) -> Audit {
        let mut audit = Audit::default();
        if comment.kind == CommentKind::Inline {
            return audit;
        }
        let own: Vec<_> = self.inline.iter().filter(|inline| self.came_with(inline, comment)).collect();
        let stated = reading.inline_count.unwrap_or(0) as usize;
        // A bot may post one review in several parts.
        let is_of_commit = |inline: &Comment| comment.commit.is_some() && inline.commit == comment.commit;
        let found = self.inline.iter().filter(|inline| self.came_with(inline, comment) || is_of_commit(inline)).count();
        if found < stated {
            let shortfall = format!("says that it left {stated} inline comments, and {found} were found");
            match self.feed {
                Feed::Forge { .. } => audit.gaps.push(format!("it {shortfall}")),
                Feed::Saved => audit.warning = Some(format!("review {} by {bot} {shortfall}", comment.id)),
            }
        }
        let posted = audit::Posted {
            count: own.len().max(stated),
            minor: own.iter().filter(|inline| audit::is_minor(&inline.body)).count(),
            places: own.iter().flat_map(|inline| places(inline)).collect(),
            exists: &|id| matches!(self.feed, Feed::Saved) || self.ids.contains(id),
        };
        audit.gaps.extend(audit::unaccounted(&comment.body, &to_sdk(reading), &posted).iter().map(ToString::to_string));
        audit
    }

    /// A summary has no comments of its own. If it names the head, those on older commits are not what it speaks of.
    fn came_with(&self, inline: &Comment, comment: &Comment) -> bool {
        match (comment.kind, self.feed) {
            (CommentKind::Review, _) => inline.parent.as_ref().is_none_or(|parent| *parent == comment.id),
            (_, Feed::Forge { head }) if inline.commit.as_ref().is_some_and(|commit| commit != head) => {
                !comment.body.contains(short_commit(head))
            }
            _ => true,
        }
    }
}

/// Some bots rate an inline comment only in the list that their review makes of them.
pub fn rate_from_lists(findings: &mut [Finding], bot: &str, share: &[&Comment]) {
    let lists = share.iter().filter(|comment| comment.kind != CommentKind::Inline);
    let severities: HashMap<_, _> = lists.flat_map(|list| audit::linked_severities(&list.body)).collect();
    for finding in findings.iter_mut().filter(|finding| finding.severity_label.is_none() && finding.bot() == bot) {
        let source = &finding.sources[0];
        finding.severity_label = severities.get(&*source.comment_id).filter(|_| source.is_inline).cloned();
    }
}

fn places(inline: &Comment) -> Vec<sdk::Location> {
    let Some(anchor) = &inline.anchor else { return Vec::new() };
    [anchor.original.or(anchor.current), anchor.lines()].map(|lines| location(&anchor.path, lines)).into()
}

fn location(path: &str, lines: Option<LineRange>) -> sdk::Location {
    sdk::Location { path: path.into(), lines: lines.map(line_range) }
}

fn line_range(LineRange { start, end }: LineRange) -> sdk::LineRange {
    sdk::LineRange { start, end }
}

/// As much of a reading as the audit looks at.
fn to_sdk(reading: &Reading) -> sdk::Reading {
    let finding = |finding: &wit::Finding| sdk::Finding {
        text: finding.text.clone(),
        location: finding.location.as_ref().map(|at| location(&at.path, at.lines)),
        also_at: finding.also_at.iter().copied().map(line_range).collect(),
        severity_label: finding.severity_label.clone(),
        ..sdk::Finding::new(&finding.title)
    };
    sdk::Reading {
        inline_count: reading.inline_count,
        objection: reading.objection.clone(),
        known: reading.known.clone(),
        ..reading.findings.iter().map(finding).collect()
    }
}
