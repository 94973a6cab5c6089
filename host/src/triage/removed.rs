//! Brings back the findings that a bot has taken out of its comment, so that they too end with an outcome.

use std::collections::HashSet;

use crate::model::{Account, AccountKind, Comment, CommentKind, Finding, Rating, Tracking};
use crate::plugin::wit::types as wit;
use crate::report::{Ledger, Row};

/// Adds a finding for each row that the ledger remembers and `findings` lack. `is_read` tells whether a bot is still read.
pub fn restore_removed(findings: &mut Vec<Finding>, ledger: &Ledger, is_read: impl Fn(&str) -> bool) {
    let listed: HashSet<_> = findings.iter().flat_map(Finding::ids).collect();
    // A row may still be in a comment that could not be read.
    let unread = findings.iter().filter(|finding| finding.unread.is_some()).flat_map(|finding| &finding.sources);
    let unread: HashSet<_> = unread.map(|source| &source.comment_id).collect();
    let removed: Vec<_> = (ledger.rows.iter())
        .filter(|(id, row)| !listed.contains(id.as_str()) && !unread.contains(&row.comment_id) && is_read(&row.bot))
        .map(|(id, row)| restore(id, row))
        .collect();
    findings.extend(removed);
}

fn restore(id: &str, row: &Row) -> Finding {
    let author = Account { login: row.bot.clone(), kind: AccountKind::App };
    let comment = Comment::blank(row.comment_id.clone(), CommentKind::Conversation, author);
    let parsed = wit::Finding {
        location: row.path.clone().map(|path| wit::Location { path, lines: row.lines }),
        addressed: true,
        ..wit::Finding::untitled(&row.title)
    };
    let mut finding = Finding::new(&row.bot, &comment, "", parsed);
    finding.rating = Rating { severity: row.severity, category: row.category, ..finding.rating };
    finding.sources[0].id = id.into();
    finding.sources[0].tracking = Tracking::Removed;
    finding
}
