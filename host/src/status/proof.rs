//! Which checks are the project's own CI. Only one of those can prove that a head works.

use super::blockers::Facts;
use crate::model::{Account, Check, CheckOrigin, Comment, CommentKind};

impl Facts<'_> {
    /// Whether a pass of this check would say anything of the code.
    pub(super) fn is_own_ci(&self, check: &Check) -> bool {
        let app = check.author.as_ref().filter(|_| check.origin == CheckOrigin::App);
        if matches!(check.origin, CheckOrigin::Service { .. }) || app.is_some_and(|app| self.is_review_bot(app)) {
            return false;
        }
        let looks_like_review = check.origin == CheckOrigin::Review
            || mentions_review(&check.name)
            || app.is_some_and(|app| self.speaks_of_review(app));
        // These signs can mislead, so the user may overrule them.
        !looks_like_review || self.named_checks().contains(&check.name)
    }

    /// As [`Self::is_own_ci`], for a check of which only the name is known.
    pub(super) fn is_name_of_own_ci(&self, name: &String) -> bool {
        let mut signals = self.claims.parsers().iter().flat_map(|parser| &parser.manifest.checks);
        self.named_checks().contains(name) && !signals.any(|signal| signal.eq_ignore_ascii_case(name))
    }

    fn is_review_bot(&self, app: &Account) -> bool {
        self.claims.parsers().iter().any(|parser| self.claims.owns(parser, app))
            || self.comments_by(app).any(|comment| comment.kind != CommentKind::Conversation)
    }

    /// Apps that build or deploy also write in the conversation, so a comment there is not enough.
    fn speaks_of_review(&self, app: &Account) -> bool {
        mentions_review(&app.login) || self.comments_by(app).any(|comment| mentions_review(&comment.body))
    }

    fn comments_by(&self, app: &Account) -> impl Iterator<Item = &Comment> {
        self.exam.snapshot.comments.iter().filter(|comment| comment.author.is(&app.login))
    }
}

fn mentions_review(text: &str) -> bool {
    text.to_lowercase().replace("preview", "").contains("review")
}
