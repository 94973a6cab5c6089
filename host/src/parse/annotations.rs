//! Has a parser read the annotations of its bot's checks, as inline comments that have no thread.

use std::collections::{HashMap, HashSet};

use super::batch::Harvest;
use super::{Claims, Feed, Parsed};
use crate::event::Events;
use crate::model::{Account, AccountKind, Anchor, Annotation, Check, Comment, CommentKind, Tracking};
use crate::{Result, digest};

/// `fetch` is called only for the checks of parsers whose manifests ask for annotations.
pub fn parse_annotations(
    checks: &[Check],
    head: &str,
    claims: &Claims,
    fetch: impl Fn(&Check) -> Result<Vec<Annotation>>,
    events: &Events,
) -> Parsed {
    let mut parsed = Parsed::default();
    for &parser in claims.parsers().iter().filter(|parser| parser.manifest.annotations) {
        let mut comments = Vec::new();
        for check in checks.iter().filter(|check| claims.is_signal_of(parser, check)) {
            if claims.ignores_check(parser, check) {
                continue;
            }
            match fetch(check) {
                Ok(annotations) => comments.extend(as_comments(check, head, &annotations)),
                Err(fault) => parsed.faults.push(fault),
            }
        }
        let comments: Vec<_> = comments.iter().collect();
        let Parsed { findings, faults } =
            super::read(&[(parser, &comments)], Feed::Forge { head }, &HashSet::new(), events);
        parsed.add(Harvest { findings, faults, ..Harvest::default() }, events);
    }
    for source in parsed.findings.iter_mut().flat_map(|finding| &mut finding.sources) {
        source.is_inline = false;
        source.tracking = Tracking::ByKey;
    }
    parsed
}

fn as_comments(check: &Check, head: &str, annotations: &[Annotation]) -> Vec<Comment> {
    // Each push brings a new check and new lines, so an annotation is known by its words. Only twins need their lines.
    let wording = |annotation: &Annotation| digest::short_id([&check.name, &annotation.path, &annotation.text()]);
    let mut counts: HashMap<String, usize> = HashMap::new();
    for annotation in annotations {
        *counts.entry(wording(annotation)).or_default() += 1;
    }
    let author = check.author.clone().unwrap_or(Account { login: check.name.clone(), kind: AccountKind::App });
    let as_comment = |annotation: &Annotation| {
        let mut id = wording(annotation);
        if counts[&id] > 1 {
            id = format!("{id}:{}", annotation.start_line.unwrap_or(0));
        }
        Comment {
            body: format!("[{}] {}", annotation.severity_label(), annotation.text()),
            url: check.url.clone(),
            created_at: check.updated_at,
            updated_at: check.updated_at,
            commit: Some(head.into()),
            anchor: Some(Anchor::at(annotation.path.clone(), annotation.lines())),
            ..Comment::blank(id, CommentKind::Inline, author.clone())
        }
    };
    annotations.iter().map(as_comment).collect()
}
