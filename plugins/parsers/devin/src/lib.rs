//! Reads Devin Review.

#[cfg(test)]
mod tests;

use prmend_sdk::markdown::{self, Body};
use prmend_sdk::{Activity, Comment, CommentKind, Finding, Parser, Reading, ReviewState, export};

#[derive(Default)]
struct Devin;

impl Parser for Devin {
    fn parse(&self, comment: &Comment) -> Reading {
        if comment.kind != CommentKind::Inline {
            return Reading::default();
        }
        let mut body = Body::parse(&comment.body);
        let severity_label = body.take(emoji).map(Into::into);
        let title = body.take(markdown::bold);
        body.drop_lines(&["*Was this helpful?"]);
        let labels = comment.body.contains(r#""id": "SEC_"#).then(|| "security".into()).into_iter().collect();
        Finding { severity_label, labels, ..body.into_finding(title) }.into()
    }

    fn state(&self, activity: &Activity) -> ReviewState {
        // Its coding agent writes from the same account.
        let finished = |comment: &Comment| {
            let opening = Body::parse(&comment.body).opening();
            comment
                .reviewed()
                .filter(|_| opening.starts_with("devin review found") || opening == "devin review: no issues found")
        };
        activity.signals(finished).checks(|_| false).state(None)
    }
}

/// The emoji before the bold title is the only severity that Devin gives.
fn emoji(line: &str) -> Option<(&str, &str)> {
    line.split_once(' ').filter(|(mark, title)| !mark.contains(|c: char| c.is_ascii()) && title.starts_with("**"))
}

export!(parser Devin);
