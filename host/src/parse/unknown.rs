//! Apps that no parser claims. Any of them can block a merge, and none can cause an edit.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use prmend_sdk::{audit, markdown};
use regex::Regex;

use super::MAX_BODY_BYTES;
use crate::model::{Comment, CommentKind, Finding, Route, Verdict};
use crate::plugin::wit::types as wit;
use crate::text;

/// Text that only looks like a place: a coverage report's link, in HTML or on a bare line number, and a traceback.
static LOOKALIKES: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"href="[^"]*"|\[[\d, –-]+\]\([^)]*\)|(?s:<pre>.*?</pre>)"#).expect("it is valid"));

/// A table's cells with a file and its lines, or a line that opens with a coloured dot.
static WEAK_MARKS: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\.[a-z]\w*[`* ]*\| *L?\d[\d-]* *\||^\W*[🔴🟠🟡] *\w").expect("it is valid"));

/// Whether it opens a thread, or names a place or a severity.
pub fn may_hold_finding(comment: &Comment) -> bool {
    if comment.kind == CommentKind::Inline || comment.body.len() > MAX_BODY_BYTES {
        return true;
    }
    // Fences and hidden sections count too: some apps name a place only in their prompt for agents.
    LOOKALIKES.replace_all(&comment.body, " ").lines().map(str::trim).any(|line| {
        let marks = audit::marks(line);
        let names_place = marks.places.iter().any(|place| place.lines.is_some());
        let names_severity = !marks.severities.is_empty();
        if comment.kind == CommentKind::Review && comment.verdict != Some(Verdict::Approved) {
            names_place || names_severity || marks.is_objection || WEAK_MARKS.is_match(line)
        } else {
            // Approvals, and notices about coverage, scans and deployments, have severities too, in their tables and legends.
            names_place
                || names_severity && (opens_with_grave_tag(line) || markdown::label(line).starts_with("severity"))
        }
    })
}

fn opens_with_grave_tag(line: &str) -> bool {
    let line = markdown::heading(line).map(|(text, _)| text).or_else(|| markdown::bullet(line)).unwrap_or(line);
    markdown::severity_tag(line).is_some_and(|(tag, rest)| {
        ["critical", "blocker", "high", "major", "p0", "p1", "p2"].contains(&&*tag)
            && rest.contains(char::is_alphabetic)
    })
}

/// A finding for each of `comments` that may hold one, and gave none of those in `read`.
/// A review that was read, and whose threads are findings, is left to its audit.
pub fn overlooked(bot: &str, comments: &[&Comment], read: &[Finding]) -> Vec<Finding> {
    let sources = read.iter().flat_map(|finding| &finding.sources);
    let own = sources.filter(|source| source.bot == bot);
    let answered: HashSet<_> = own.map(|source| (source.comment_id.as_str(), source.is_inline)).collect();
    let threads = comments.iter().filter(|comment| answered.contains(&key(comment)));
    let with_threads: HashSet<_> = threads.filter_map(|thread| thread.parent.as_deref()).collect();
    let is_audited = |comment: &Comment| comment.kind == CommentKind::Review && with_threads.contains(&*comment.id);
    let overlooked = comments.iter().filter(|comment| !answered.contains(&key(comment)) && !is_audited(comment));
    overlooked.filter(|comment| may_hold_finding(comment)).map(|comment| as_it_stands(bot, comment)).collect()
}

fn as_it_stands(bot: &str, comment: &Comment) -> Finding {
    let mut whole = wit::Finding::untitled(text::head(&comment.body, MAX_BODY_BYTES));
    if comment.kind == CommentKind::Inline {
        return Finding { is_titled: false, ..Finding::new(bot, comment, "#0", whole) };
    }
    let cause = "it names a place or a severity";
    whole.title = format!("Read this comment yourself: {cause}");
    Finding { is_titled: false, unread: Some(cause.into()), ..Finding::new(bot, comment, "unread", whole) }
}

/// Marks the findings of these comments as their apps'. Ids stay, so they are the same once an app is added.
pub fn distrust(findings: &mut [Finding], comments: &[&Comment], all: &[Comment]) {
    let by_id: HashMap<_, _> = comments.iter().map(|comment| (key(comment), *comment)).collect();
    let approvals: Vec<_> = all.iter().filter(|review| review.verdict == Some(Verdict::Approved)).collect();
    for finding in findings {
        finding.is_trusted = false;
        finding.route = Route::Approval;
        for source in &mut finding.sources {
            let Some(comment) = by_id.get(&(source.comment_id.as_str(), source.is_inline)) else { continue };
            let is_later =
                |review: &&Comment| review.author == comment.author && review.created_at > comment.created_at;
            source.bot = text::one_line(&comment.author.login, 100);
            source.addressed |= comment.kind == CommentKind::Review && approvals.iter().any(is_later);
        }
    }
}

/// Forges count inline comments apart from the others.
fn key(comment: &Comment) -> (&str, bool) {
    (&comment.id, comment.kind == CommentKind::Inline)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Account, AccountKind};

    /// Whether the text counts in a review, and in the conversation.
    fn counts(body: &str) -> [bool; 2] {
        [CommentKind::Review, CommentKind::Conversation].map(|kind| {
            let author = Account { login: "acme[bot]".into(), kind: AccountKind::App };
            may_hold_finding(&Comment { body: body.into(), ..Comment::blank("1".into(), kind, author) })
        })
    }

    #[test]
    fn a_place_or_a_grave_tag_counts_anywhere() {
        for body in [
            "See `src/a.py:3`.",
            "<issue location=\"lib/b.rb:L12\">",
            "In **a.go** (line 7) the lock is kept.",
            "Line 7 of `a.go` keeps the lock.",
            "Dockerfile:4 runs as root.",
            "https://example.com/acme/shop/blob/abc/src/a.py#L3-L5",
            "Notes\n\n1. **Critical**: the lock is kept.",
            "- [P1] The lock is kept.",
            "**Severity:** Medium",
        ] {
            assert_eq!(counts(body), [true, true], "{body}");
        }
    }

    #[test]
    fn a_weaker_mark_counts_only_in_a_review() {
        for body in [
            "| `a.py` | 3 | Divides by zero |",
            "🟡 The name misleads.",
            "Warning: the lock is kept.",
            "### Minor issues\nThe name misleads.",
            "Not safe to merge.",
            "![low](low.svg) The name misleads.",
        ] {
            assert_eq!(counts(body), [true, false], "{body}");
        }
    }

    #[test]
    fn a_notice_or_a_clean_summary_counts_nowhere() {
        for body in [
            "The preview is at https://shop.example.test:8443/ since 10:30.",
            "Pushed registry.example.com:5000/shop:12.",
            "No critical issues. This low risk change to `a.py` improves error handling at a high level.",
            "Critical: 0 | High: 0",
            "| a.py | 90% | [7](https://example.com/acme/shop/blob/abc/a.py#L7) |",
            "> <pre>tests/test_a.py:12: in test_sum</pre>",
            "<a href=\"https://example.com/blob/abc/a.py#L3\">97%</a>",
            "**No issues found** across 3 files",
        ] {
            assert_eq!(counts(body), [false, false], "{body}");
        }
    }
}
