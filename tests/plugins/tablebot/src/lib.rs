//! A parser for a bot that edits one comment: `Reviewed COMMIT`, then rows of `KEY|PATH:LINE|TITLE|NEW LINE`.

use prmend_sdk::markdown::{Body, location, severity_tag};
use prmend_sdk::{Activity, Comment, CommentKind, Finding, Parser, Progress, Reading, ReviewState};

#[derive(Default)]
struct Tablebot;

prmend_sdk::export!(parser Tablebot);

fn commit(comment: &Comment) -> Option<String> {
    comment.body.lines().next()?.strip_prefix("Reviewed ").map(Into::into)
}

impl Parser for Tablebot {
    fn parse(&self, comment: &Comment) -> Reading {
        if comment.kind == CommentKind::Inline {
            let mut body = Body::parse(&comment.body);
            return Finding { severity_label: body.take(severity_tag), ..body.into_finding(None) }.into();
        }
        let row = |line: &str| {
            let [key, place, title, new_line] = line.split('|').collect::<Vec<_>>()[..] else { return None };
            Some(Finding {
                location: location(place),
                suggestions: vec![format!("{new_line}\n")],
                commit: commit(comment),
                key: Some(key.into()),
                ..Finding::new(title)
            })
        };
        comment.body.lines().filter_map(row).collect()
    }

    fn state(&self, activity: &Activity) -> ReviewState {
        activity.signals(|comment| commit(comment).map(Progress::Done)).state(None)
    }
}
