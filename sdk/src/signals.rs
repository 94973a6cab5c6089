//! Works out a review's state from what its bot has done.

use crate::{Activity, Check, CheckState, Comment, CommentKind, Progress, ReviewState};

/// What a bot's comments, checks and reactions say about its review.
///
/// A finished review of the head outranks everything but a later sign of work, which is another review
/// of it. Failing that, the latest signal counts.
///
/// ```
/// use prmend_sdk::{Activity, Comment, CommentKind, Progress};
///
/// let review = Comment { commit: Some("0a1b2c3".into()), ..Comment::new(CommentKind::Review, "Done") };
/// let notice = Comment::new(CommentKind::Conversation, "Paused");
/// let progress = |head: &str| {
///     let comments = vec![review.clone(), notice.clone()];
///     let activity = Activity { head: head.into(), head_seen_at: None, comments, reactions: vec![], checks: vec![] };
///     let read = |comment: &Comment| if comment.body == "Paused" { Some(Progress::Paused) } else { comment.reviewed() };
///     activity.signals(read).state(None).progress
/// };
/// assert_eq!(progress("0a1b2c3d4e"), Progress::Done("0a1b2c3".into()));
/// assert_eq!(progress("ffffffffff"), Progress::Paused);
/// ```
#[derive(Debug)]
pub struct Signals<'a> {
    activity: &'a Activity,
    seen: Vec<(i64, Progress)>,
}

impl Activity {
    /// Starts from what `read` makes of each comment. One with no time counts as just after the one before.
    pub fn signals(&self, mut read: impl FnMut(&Comment) -> Option<Progress>) -> Signals<'_> {
        let mut posted = i64::MIN;
        let seen = self.comments.iter().filter_map(|comment| {
            posted = comment.created_at.unwrap_or(posted);
            // A review's verdict dates from its posting, whatever is edited later.
            let edited = comment.updated_at.filter(|_| comment.kind == CommentKind::Conversation);
            Some((edited.unwrap_or(posted), read(comment)?))
        });
        Signals { activity: self, seen: seen.collect() }
    }

    /// Whether `commit` is the head, or a prefix of it with 7 or more digits.
    pub fn is_head(&self, commit: &str) -> bool {
        let prefix = self.head.get(..commit.len()).filter(|prefix| prefix.len() >= self.head.len().clamp(1, 7));
        prefix.is_some_and(|prefix| prefix.eq_ignore_ascii_case(commit))
    }

    /// Whether something that names no commit is known to have come after the head.
    pub fn is_after_head(&self, time: Option<i64>) -> bool {
        time.zip(self.head_seen_at).is_some_and(|(time, seen)| time > seen)
    }

    /// `Done` for the commit of an inline comment, unless a check shows that more may be coming. This is
    /// for bots whose reviews have no body.
    pub fn reviewed_inline(&self, comment: &Comment) -> Option<Progress> {
        let is_working = || self.checks.iter().any(|check| check.state == CheckState::Pending);
        (comment.kind == CommentKind::Inline && !is_working()).then(|| comment.reviewed())?
    }

    /// A finished review of the head.
    pub fn done(&self) -> Progress {
        Progress::Done(self.head.clone())
    }
}

impl Comment {
    /// `Done` for its commit, if this is a review or an inline comment that names one. Check first that
    /// it is a finished review: bots also post notices as reviews, and each reply makes an empty one.
    pub fn reviewed(&self) -> Option<Progress> {
        let is_review = matches!(self.kind, CommentKind::Review | CommentKind::Inline);
        self.commit.clone().filter(|_| is_review).map(Progress::Done)
    }
}

impl Check {
    /// What keeps this check from proving a review, whatever its colour.
    fn obstacle(&self) -> Option<Progress> {
        let headline = self.text.lines().next().unwrap_or_default();
        let text = self.text.to_ascii_lowercase();
        let says = |phrases: &[&str]| phrases.iter().any(|phrase| text.contains(phrase));
        Some(match self.state {
            CheckState::Pending | CheckState::AwaitingApproval => Progress::Working,
            _ if says(&["rate limited", "rate-limited", "limit reached", "limit exceeded", "usage limit", "quota"]) => {
                Progress::RateLimited(None)
            }
            _ if says(&["paused"]) => Progress::Paused,
            _ if says(&["skipped"]) => Progress::Skipped(headline.into()),
            CheckState::Failed => {
                Progress::Failed(if headline.is_empty() { "its check failed" } else { headline }.into())
            }
            CheckState::Passed | CheckState::Neutral => return None,
        })
    }
}

impl Signals<'_> {
    /// Adds a signal. With no time, it counts as the latest.
    pub fn and(mut self, progress: Option<Progress>, time: Option<i64>) -> Self {
        self.seen.extend(progress.map(|progress| (time.unwrap_or(i64::MAX), progress)));
        self
    }

    /// Adds the bot's checks on the head. One that is pending or failed, or says that it was limited,
    /// paused or skipped, means just that. Any other is a finished review if `proves` says so.
    pub fn checks(self, proves: impl Fn(&Check) -> bool) -> Self {
        let activity = self.activity;
        activity.checks.iter().fold(self, |signals, check| {
            signals.and(check.obstacle().or_else(|| proves(check).then(|| activity.done())), check.updated_at)
        })
    }

    /// Adds what `read` makes of each reaction, by its name, that is known to have come after the head.
    pub fn reactions(self, read: impl Fn(&str) -> Option<Progress>) -> Self {
        let activity = self.activity;
        let recent = activity.reactions.iter().filter(|reaction| activity.is_after_head(reaction.created_at));
        recent.fold(self, |signals, reaction| signals.and(read(&reaction.content), reaction.created_at))
    }

    /// The state, with the comment that asks this bot for a review.
    pub fn state(self, request: Option<&str>) -> ReviewState {
        let mut seen = self.seen;
        seen.sort_by_key(|(time, _)| *time);
        let is_of_head =
            |progress: &Progress| matches!(progress, Progress::Done(commit) if self.activity.is_head(commit));
        let finished = seen.iter().rfind(|(_, progress)| is_of_head(progress));
        let latest = seen.last();
        let running = latest.filter(|(time, progress)| {
            *progress == Progress::Working && finished.is_none_or(|(finished, _)| finished < time)
        });
        let progress = running.or(finished).or(latest).map_or(Progress::Absent, |(_, progress)| progress.clone());
        ReviewState { progress, request: request.map(Into::into) }
    }
}
