//! Apps that no parser claims. Any of them can block a merge, and none can cause an edit.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use regex::{Regex, RegexSet};

use super::MAX_BODY_BYTES;
use crate::model::{Comment, CommentKind, Finding, Route, Verdict};
use crate::plugin::wit::types as wit;
use crate::text;

const FILE: &str = r"(?:[\w-]\.[a-z]\w{0,9}|\wfile)";
const GRAVE: &str = "(?:critical|blocker|high|major|p[0-2])";
const LEVEL: &str = "(?:critical|blocker|blocking|high|medium|major|minor|low|nit|nitpick|warning|error|p[0-3])";

/// Text that only looks like a place or a severity: a link in HTML, a host and its port, or a count of none.
static LOOKALIKES: LazyLock<Regex> = LazyLock::new(|| {
    let patterns = [
        r#"(?:href|src)="[^"]*""#.into(),
        r"://[\w.-]+:\d+".into(),
        r"\.(?:com|org|net|io|dev|app):\d+".into(),
        format!(r"\b(?:no|0|zero) (?:new |\w+ or )?{LEVEL}\b"),
        format!(r"\b{LEVEL}[*:| ]{{1,6}}0\b"),
    ];
    Regex::new(&format!("(?i){}", patterns.join("|"))).expect("the patterns are valid")
});

/// The marks of a finding wherever they stand.
static CLEAR_MARKS: LazyLock<RegexSet> = LazyLock::new(|| {
    any_of([
        format!(r"{FILE}[`*]*(?::L?|#L)\d"),
        format!(r"{FILE}[`*,:( ]+(?:(?:at|on|around) )?(?:lines?[*: ]+|L)\d"),
        format!(r"\blines? \d[\d-]*\**,? (?:of|in) \S*{FILE}"),
        format!(r"^\W*(?:\d+\. \W*)?{GRAVE}(?:\*\*|[\]:]).*[a-z]"),
        format!(r"\bseverity\W{{1,12}}{LEVEL}\b"),
    ])
});

/// The marks that count only in a review. Notices about coverage and deployments have them too.
static REVIEW_MARKS: LazyLock<RegexSet> = LazyLock::new(|| {
    any_of([
        format!(r"{FILE}[`* ]*\| *L?\d[\d-]* *\|"),
        format!(r#"(?:\*\*|\[|\(|\| *|alt=")\W{{0,3}}{LEVEL}(?:\*\*|[\]):"]| *\|)"#),
        format!(r"^\W*(?:\d+\. \W*)?{LEVEL}(?::| issues?\b|\W*$)"),
        format!(r"\b{LEVEL}[ -](?:severity|priority)\b|\b{GRAVE} (?:risk|bug|issue)|\b[1-9]\d* {LEVEL}\b"),
        r"\bp[0-3]\b|\[!caution\]|🔴|🟠|🟡".into(),
    ])
});

fn any_of<const N: usize>(patterns: [String; N]) -> RegexSet {
    RegexSet::new(patterns.map(|pattern| format!("(?im){pattern}"))).expect("the patterns are valid")
}

/// Whether it opens a thread, or names a place or a severity.
pub fn may_hold_finding(comment: &Comment) -> bool {
    if comment.kind == CommentKind::Inline {
        return true;
    }
    let body = LOOKALIKES.replace_all(&comment.body, " … ");
    CLEAR_MARKS.is_match(&body) || comment.kind == CommentKind::Review && REVIEW_MARKS.is_match(&body)
}

/// A finding for each of `comments` that may hold one, and gave none of those in `read`.
pub fn overlooked(bot: &str, comments: &[&Comment], read: &[Finding]) -> Vec<Finding> {
    let sources = read.iter().flat_map(|finding| &finding.sources);
    let own = sources.filter(|source| source.bot == bot);
    let answered: HashSet<_> = own.map(|source| (source.comment_id.as_str(), source.is_inline)).collect();
    let overlooked = comments.iter().filter(|comment| !answered.contains(&key(comment)));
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
            "Found 2 critical and 0 minor problems.",
            "This is a medium-severity flaw.",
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
            "<a href=\"https://example.com/blob/abc/a.py#L3\">97%</a>",
            "**No issues found** across 3 files",
        ] {
            assert_eq!(counts(body), [false, false], "{body}");
        }
    }
}
