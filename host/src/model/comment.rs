//! What people and bots have said on a pull request.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{CommentKind, LineRange, Verdict};

/// Who wrote something.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Account {
    /// A GitHub App's always ends in `[bot]`, which no person's can, however the API spelt it.
    pub login: String,
    pub kind: AccountKind,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum AccountKind {
    User,
    App,
    /// Only in saved files: `gh pr view` gives an app's bare name and no type.
    Unknown,
}

impl Account {
    /// Whether this is the account that a manifest or the config calls `name`.
    pub fn is(&self, name: &str) -> bool {
        self.login.eq_ignore_ascii_case(name)
            || self.kind == AccountKind::Unknown
                && name.strip_suffix("[bot]").is_some_and(|bare| self.login.eq_ignore_ascii_case(bare))
    }
}

/// A comment or a review.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Comment {
    /// The same whichever API or file it was read from: on GitHub, the decimal database id.
    pub id: String,
    pub kind: CommentKind,
    pub author: Account,
    pub body: String,
    pub url: Option<String>,
    pub created_at: Option<Timestamp>,
    pub updated_at: Option<Timestamp>,
    /// The commit that it was written about, where the forge tells.
    pub commit: Option<String>,
    pub verdict: Option<Verdict>,
    /// For a reply, its thread's first comment. For an inline comment, its review.
    pub parent: Option<String>,
    /// Set on inline comments.
    pub anchor: Option<Anchor>,
    /// Set on inline comments, where the source tells.
    pub thread: Option<Thread>,
}

impl Comment {
    pub fn blank(id: String, kind: CommentKind, author: Account) -> Self {
        Self {
            id,
            kind,
            author,
            body: String::new(),
            url: None,
            created_at: None,
            updated_at: None,
            commit: None,
            verdict: None,
            parent: None,
            anchor: None,
            thread: None,
        }
    }
}

/// Where an inline comment points. With neither range, it is about the whole file.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Anchor {
    pub path: String,
    /// The lines in [`Comment::commit`].
    pub original: Option<LineRange>,
    /// The lines as the forge shows them now; `None` once they are outdated.
    pub current: Option<LineRange>,
    /// The commit that `current` counts lines in.
    pub current_commit: Option<String>,
    /// The diff hunk that was commented on, which ends at the last commented line.
    pub hunk: Option<String>,
    /// The lines are the base's, so there is nothing in the head to replace.
    pub on_old_side: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Thread {
    /// What the forge needs to reply to it or resolve it.
    pub id: String,
    pub resolved: bool,
    pub resolved_by: Option<Account>,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_user_with_an_apps_bare_name_is_not_the_app() {
        let account = |login: &str, kind| Account { login: login.into(), kind };
        assert!(account("Acme[bot]", AccountKind::App).is("acme[bot]"));
        assert!(account("acme", AccountKind::Unknown).is("acme[bot]"));
        assert!(!account("acme", AccountKind::User).is("acme[bot]"));
        assert!(!account("acme-bot", AccountKind::Unknown).is("acme[bot]"));
    }
}
