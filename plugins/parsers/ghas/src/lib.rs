//! Reads the alerts of GitHub code scanning.

#[cfg(test)]
mod tests;

use prmend_sdk::markdown::{self, Body};
use prmend_sdk::{Activity, Comment, CommentKind, Finding, Parser, Reading, ReviewState, export};

#[derive(Default)]
struct CodeScanning;

impl Parser for CodeScanning {
    fn parse(&self, comment: &Comment) -> Reading {
        if comment.kind != CommentKind::Inline {
            return Reading::default();
        }
        let mut body = Body::parse(&comment.body);
        let heading = body.take(markdown::heading);
        let (tool, rule) = heading.and_then(|heading| heading.split_once(" / ")).unzip();
        body.drop_lines(&["[Show more details]"]);
        let labels = ["code scanning"].into_iter().chain(tool).map(str::to_lowercase).collect();
        Finding { labels, ..body.into_finding(rule.or(heading)) }.into()
    }

    /// A clean scan leaves no comment, and its check counts as CI.
    fn state(&self, activity: &Activity) -> ReviewState {
        activity.signals(|comment| activity.reviewed_inline(comment)).state(None)
    }
}

export!(parser CodeScanning);
