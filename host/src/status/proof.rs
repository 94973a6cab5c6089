//! Which checks are the project's own CI. Only one of those can prove that a head works.

use super::blockers::Facts;
use crate::model::{Account, Check, CheckOrigin, Comment, CommentKind, mentions_review};

/// Words by which a check says that it runs the code.
const TESTING: [&str; 8] = ["test", "tests", "testing", "pytest", "e2e", "build", "builds", "compile"];

/// Words by which a check or its app says that it is CI. An app's other checks are of titles, sign-offs and scans.
const CI: [&str; 22] = [
    "ci",
    "continuous",
    "pipeline",
    "pipelines",
    "lint",
    "appveyor",
    "bitrise",
    "buildkite",
    "circleci",
    "codebuild",
    "codefresh",
    "codemagic",
    "drone",
    "harness",
    "jenkins",
    "netlify",
    "semaphore",
    "teamcity",
    "travis",
    "vercel",
    "woodpecker",
    "xcode",
];

impl Facts<'_> {
    /// Whether a pass of this check would say anything of the code.
    pub(super) fn is_own_ci(&self, check: &Check) -> bool {
        // Names can mislead, so the user may overrule them.
        self.may_be_own_ci(check) && (is_named_as_ci(check) || self.named_checks().contains(&check.name))
    }

    /// Whether it would count if `checks.required` named it.
    pub(super) fn may_be_own_ci(&self, check: &Check) -> bool {
        let app = check.author.as_ref().filter(|_| check.origin == CheckOrigin::App);
        !matches!(check.origin, CheckOrigin::Service { .. }) && !app.is_some_and(|app| self.is_review_bot(app))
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

    fn comments_by(&self, app: &Account) -> impl Iterator<Item = &Comment> {
        self.exam.snapshot.comments.iter().filter(|comment| comment.author.is(&app.login))
    }
}

fn is_named_as_ci(check: &Check) -> bool {
    let name = &check.name;
    let app = check.author.as_ref().map_or("", |author| &author.login);
    let runs_code = has_word(name, &TESTING);
    let is_review = !runs_code && mentions_review(name);
    match check.origin {
        CheckOrigin::Project => !is_review,
        CheckOrigin::Unclear => runs_code || !is_review && has_word(name, &CI),
        CheckOrigin::App => {
            let says_ci = runs_code || has_word(name, &CI) || has_word(app, &CI) || has_word(app, &TESTING);
            says_ci && !is_review && !mentions_review(app)
        }
        CheckOrigin::Review | CheckOrigin::Service { .. } => false,
    }
}

fn has_word(text: &str, words: &[&str]) -> bool {
    text.to_lowercase().split(|letter: char| !letter.is_alphanumeric()).any(|word| words.contains(&word))
}
