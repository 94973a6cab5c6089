//! A problem that a bot found, and what became of it.

use std::collections::BTreeSet;

use jiff::Timestamp;

use super::{Anchor, Category, Comment, CommentKind, LineRange, Severity, Thread, named};
pub use crate::plugin::wit::mapper_types::Rating;
use crate::plugin::wit::types as wit;
use crate::{digest, text};

const MAX_TITLE: usize = 400;
const UNTRIED: &str = "not tried yet";

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Finding {
    /// Each comment that raises it, oldest first; never empty.
    pub sources: Vec<Source>,
    /// The commit that `anchor` and `also_at` count lines in.
    pub commit: Option<String>,
    pub anchor: Option<Anchor>,
    pub also_at: Vec<LineRange>,
    pub title: String,
    /// The title is its bot's name for the problem, and not a stand-in.
    pub is_titled: bool,
    pub text: String,
    /// Why it is a comment as that stands, and not a parser's reading.
    pub unread: Option<String>,
    pub severity_label: Option<String>,
    pub labels: Vec<String>,
    pub suggestions: Vec<String>,
    pub diffs: Vec<String>,
    pub rating: Rating,
    /// What its duplicates were rated, and what it was rated before a repository's mappers had their say.
    pub other_concerns: BTreeSet<Concern>,
    /// A mapper failed, so the rating may be milder than it should be.
    pub is_rating_in_doubt: bool,
    /// A parser or `bots.accounts` claims its author. If not, it always blocks, and is fixed only once approved.
    pub is_trusted: bool,
    pub route: Route,
    pub outcome: Outcome,
    pub reason: String,
}

/// How a finding could be fixed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Route {
    /// Its own fix can be placed.
    Suggestion,
    /// A model or a coding agent could fix it.
    Model,
    /// It could be fixed once a writer approves.
    Approval,
    Person,
}
named!(Route { Suggestion = "suggestion", Model = "model", Approval = "approval", Person = "person" });

/// What the guardrails need to know of one rating of one comment.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Concern {
    pub category: Category,
    pub risk: u8,
    /// The comment holds a suggestion or a diff.
    pub gives_fix: bool,
}

/// One bot's mention of a finding.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Source {
    pub id: String,
    pub bot: String,
    pub comment_id: String,
    /// An item of a review body or a conversation comment has no thread of its own.
    pub is_inline: bool,
    pub thread: Option<Thread>,
    pub url: Option<String>,
    pub commit: Option<String>,
    pub created_at: Option<Timestamp>,
    pub updated_at: Option<Timestamp>,
    /// The bot's own text says that it has been dealt with.
    pub addressed: bool,
    pub tracking: Tracking,
}

/// How a mention is known again after its bot has edited the comment.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Tracking {
    /// By its thread, or by its place and title. So one that is gone may only have moved.
    ByContent,
    ByKey,
    /// It had a key, and its bot no longer lists it.
    Removed,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Outcome {
    Fixed,
    Addressed,
    Dismissed,
    Skipped,
    Proposed,
    Open,
    Declined,
    Manual,
    Failed,
}
named!(Outcome {
    Fixed = "fixed",
    Addressed = "addressed",
    Dismissed = "dismissed",
    Skipped = "skipped",
    Proposed = "proposed",
    Open = "open",
    Declined = "declined",
    Manual = "manual",
    Failed = "failed",
});

impl Outcome {
    /// It stands in the way of a merge.
    pub fn remains(self) -> bool {
        self >= Self::Proposed
    }
}

impl Finding {
    /// `item` tells it from the comment's other findings.
    pub fn new(bot: &str, comment: &Comment, item: &str, parsed: wit::Finding) -> Self {
        let is_inline = comment.kind == CommentKind::Inline;
        let valid = |lines: LineRange| LineRange::new(lines.start, lines.end);
        let stated = parsed.location.map(|at| Anchor::at(at.path, at.lines.and_then(valid)));
        let restates_anchor = |stated: &Anchor| {
            comment.anchor.as_ref().is_some_and(|own| own.path == stated.path && own.lines() == stated.original)
        };
        let stated = stated.filter(|stated| !restates_anchor(stated));
        // The lines of a comment's own anchor count in the comment's own commit, whatever its text says.
        let stated_commit = parsed.commit.filter(|_| stated.is_some() || comment.anchor.is_none());
        let commit = stated_commit.map(|commit| commit.trim().to_lowercase()).or_else(|| comment.commit.clone());
        let title = Some(text::one_line(&parsed.title, MAX_TITLE)).filter(|title| !title.is_empty());
        let stand_in = if parsed.suggestions.is_empty() { "Review comment" } else { "Suggested change" };
        Self {
            sources: vec![Source {
                id: digest::short_id([bot, &comment.id, item]),
                bot: bot.into(),
                comment_id: comment.id.clone(),
                is_inline,
                thread: comment.thread.clone(),
                url: comment.url.clone(),
                commit: commit.clone().or_else(|| comment.anchor.as_ref()?.current_commit.clone()),
                created_at: comment.created_at,
                updated_at: comment.updated_at,
                addressed: parsed.addressed,
                tracking: if parsed.key.is_some() && !is_inline { Tracking::ByKey } else { Tracking::ByContent },
            }],
            commit,
            anchor: stated.or_else(|| comment.anchor.clone()),
            also_at: parsed.also_at.into_iter().filter_map(valid).collect(),
            is_titled: title.is_some(),
            title: title.unwrap_or_else(|| stand_in.into()),
            text: parsed.text,
            unread: None,
            severity_label: parsed.severity_label,
            labels: parsed.labels,
            suggestions: parsed.suggestions,
            diffs: parsed.diffs,
            rating: Rating { severity: Severity::Warning, category: Category::Logic, ease: 0, risk: 1 },
            other_concerns: BTreeSet::new(),
            is_rating_in_doubt: false,
            is_trusted: true,
            route: Route::Person,
            outcome: Outcome::Open,
            reason: UNTRIED.into(),
        }
    }

    /// Its oldest source's, so that it stays the same as duplicates arrive.
    pub fn id(&self) -> &str {
        &self.sources[0].id
    }

    pub fn bot(&self) -> &str {
        &self.sources[0].bot
    }

    /// Each bot that raises it, once.
    pub fn bots(&self) -> Vec<&str> {
        BTreeSet::from_iter(self.sources.iter().map(|source| source.bot.as_str())).into_iter().collect()
    }

    pub fn ids(&self) -> impl Iterator<Item = &str> {
        self.sources.iter().map(|source| source.id.as_str())
    }

    /// The link to the first of its comments that has one.
    pub fn url(&self) -> Option<&str> {
        self.sources.iter().find_map(|source| source.url.as_deref())
    }

    pub fn path(&self) -> Option<&str> {
        self.anchor.as_ref().map(|anchor| anchor.path.as_str())
    }

    pub fn lines(&self) -> Option<LineRange> {
        self.anchor.as_ref()?.lines()
    }

    /// As `path:lines`, or as much of that as is known.
    pub fn place(&self) -> String {
        match (self.path(), self.lines()) {
            (Some(path), Some(lines)) => format!("{path}:{lines}"),
            (path, _) => path.unwrap_or("(no file)").into(),
        }
    }

    /// The one fix that it gives, unless it gives none or several.
    pub fn suggestion(&self) -> Option<&str> {
        let (first, others) = self.suggestions.split_first()?;
        others.iter().all(|other| other == first).then_some(first)
    }

    /// It holds a suggestion or a diff.
    pub fn gives_fix(&self) -> bool {
        self.suggestion().is_some() || !self.diffs.is_empty()
    }

    /// The concern that its present rating raises.
    pub fn concern(&self) -> Concern {
        Concern { category: self.rating.category, risk: self.rating.risk, gives_fix: self.gives_fix() }
    }

    /// Every concern that it raises. A guardrail holds if it holds for any of them.
    pub fn concerns(&self) -> impl Iterator<Item = Concern> {
        std::iter::once(self.concern()).chain(self.other_concerns.iter().copied())
    }

    /// The commit that it was written about or, where the forge cannot tell, the one that it shows the lines in.
    pub fn known_commit(&self) -> Option<&str> {
        self.commit.as_deref().or_else(|| self.anchor.as_ref()?.current_commit.as_deref())
    }

    /// Higher is fixed first.
    pub fn score(&self) -> i32 {
        let Rating { severity, ease, risk, .. } = self.rating;
        (severity as i32 + 1) * 10 + i32::from(ease.min(2)) * 5 - i32::from(risk.min(3)) * 3
    }

    /// Whether its outcome has a reason worth showing.
    pub fn was_judged(&self) -> bool {
        self.reason != UNTRIED
    }

    pub fn settle(&mut self, outcome: Outcome, reason: impl Into<String>) {
        (self.outcome, self.reason) = (outcome, reason.into());
    }
}

impl Anchor {
    pub fn at(path: String, original: Option<LineRange>) -> Self {
        Self { path, original, current: None, current_commit: None, hunk: None, on_old_side: false }
    }

    /// The lines as the comment gives them.
    pub fn lines(&self) -> Option<LineRange> {
        self.current.or(self.original)
    }
}

impl wit::Finding {
    /// A finding with nothing but its words.
    pub fn untitled(text: &str) -> Self {
        let is_prose = |line: &&str| line.contains(char::is_alphanumeric) && !line.trim_start().starts_with('<');
        Self {
            title: text.lines().find(is_prose).unwrap_or("(no text)").into(),
            text: text.into(),
            location: None,
            also_at: Vec::new(),
            severity_label: None,
            labels: Vec::new(),
            suggestions: Vec::new(),
            diffs: Vec::new(),
            addressed: false,
            commit: None,
            key: None,
        }
    }
}

/// The finding that an id, or a prefix of one, names.
pub fn find_by_id(findings: &[Finding], prefix: &str) -> crate::Result<usize> {
    let prefix = prefix.trim().to_lowercase();
    let is_named = |index: &usize| !prefix.is_empty() && findings[*index].ids().any(|id| id.starts_with(&prefix));
    match (0..findings.len()).filter(is_named).collect::<Vec<_>>()[..] {
        [index] => Ok(index),
        [] => {
            Err(crate::Error::usage(format!("no finding has the id {prefix}"))
                .hint("`prmend findings --all` lists them."))
        }
        _ => Err(crate::Error::usage(format!("several findings' ids start with {prefix}")).hint("Give more digits.")),
    }
}

/// The bot of findings that come from failed checks.
pub const CI_BOT: &str = "ci";
