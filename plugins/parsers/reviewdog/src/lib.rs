//! Reads the linters' messages that reviewdog posts.

#[cfg(test)]
mod tests;

use prmend_sdk::markdown::{self, Body};
use prmend_sdk::{Activity, Comment, CommentKind, Finding, Parser, Reading, ReviewState, export};

#[derive(Default)]
struct Reviewdog;

const SIGNATURE: &str = "<sub>reported by [reviewdog]";

impl Parser for Reviewdog {
    fn parse(&self, comment: &Comment) -> Reading {
        let Some((header, message)) = comment.body.split_once(SIGNATURE) else { return Reading::default() };
        if comment.kind != CommentKind::Inline {
            // Past its limit of comments, it lists the rest in the review.
            let unread =
                message.contains("Remaining comments").then(|| "it lists comments that it could not post".into());
            return Reading { unread, ..Reading::default() };
        }
        let levels = [("🚫", "error"), ("⚠", "warning"), ("📝", "info")];
        let severity_label = levels.iter().find(|(icon, _)| header.starts_with(icon)).map(|&(_, level)| level.into());
        let tool = markdown::between(header, "**[", "]**").map(|(tool, _)| tool.to_lowercase());
        let message = message.split_once("</sub>").map_or(message, |(_, message)| message);
        Finding { severity_label, labels: tool.into_iter().collect(), ..Body::parse(message).into_finding(None) }.into()
    }

    /// A clean run leaves no comment, and its job counts as CI.
    fn state(&self, activity: &Activity) -> ReviewState {
        activity.signals(|comment| activity.reviewed_inline(comment)).state(None)
    }
}

export!(parser Reviewdog);
