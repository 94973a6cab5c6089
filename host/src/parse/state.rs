//! Asks each parser how far its bot has got.

use jiff::Timestamp;

use super::{Claims, to_wit};
use crate::Error;
use crate::model::{Check, CommentKind, Snapshot, same_commit};
use crate::plugin::Plugin;
pub use crate::plugin::wit::parser_types::Progress;
use crate::plugin::wit::parser_types::{self as wit, Activity};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct BotState {
    pub bot: String,
    pub progress: Progress,
    /// The comment that asks it for a review.
    pub request: Option<String>,
    /// The account to make a reviewer, for a bot that is asked that way.
    pub reviewer: Option<String>,
    /// It ignores `request` from a GitHub App.
    pub ignores_apps: bool,
    /// A merge must wait for it.
    pub required: bool,
    /// It has left a comment, a reaction or a check.
    pub seen: bool,
    pub has_completion_signal: bool,
}

impl BotState {
    pub fn has_reviewed(&self, head: &str) -> bool {
        matches!(&self.progress, Progress::Done(commit) if same_commit(commit, head))
    }
}

/// The state of each bot that is required or has been seen. A parser that fails adds to `faults`.
pub fn bot_states(snapshot: &Snapshot, checks: &[Check], claims: &Claims, faults: &mut Vec<Error>) -> Vec<BotState> {
    let bots = claims.bots();
    let mut states = Vec::new();
    for (index, parser) in claims.parsers().iter().enumerate() {
        let activity = activity(index, parser, snapshot, checks, claims);
        let seen = !(activity.comments.is_empty() && activity.reactions.is_empty() && activity.checks.is_empty());
        let (bot, has_completion_signal) = (parser.name().to_owned(), parser.manifest.completion_signal);
        let required = !bots.optional.contains(&bot) && seen && has_completion_signal;
        let required = bots.required.as_ref().map_or(required, |required| required.contains(&bot));
        if seen || required {
            let state = parser.review_state(&activity).unwrap_or_else(|fault| {
                faults.extend((!faults.contains(&fault)).then_some(fault));
                wit::ReviewState { progress: Progress::Failed("its parser failed".into()), request: None }
            });
            let (progress, request) = (state.progress, state.request.filter(|request| is_request(request)));
            let reviewer = parser.manifest.reviewer.clone();
            let ignores_apps = parser.manifest.ignores_apps;
            states.push(BotState {
                bot,
                progress,
                request,
                reviewer,
                ignores_apps,
                required,
                seen,
                has_completion_signal,
            });
        }
    }
    states
}

fn activity(index: usize, parser: &Plugin, snapshot: &Snapshot, checks: &[Check], claims: &Claims) -> Activity {
    let seconds = |time: Option<Timestamp>| time.map(Timestamp::as_second);
    let mut comments: Vec<_> = (snapshot.comments.iter())
        .filter(|comment| comment.kind != CommentKind::Reply && claims.reader(comment) == Some(index))
        .map(to_wit)
        .collect();
    comments.sort_by_key(|comment| comment.created_at);
    Activity {
        head: snapshot.pull.head.commit.clone(),
        head_seen_at: seconds(checks.iter().filter_map(|check| check.started_at).min()),
        comments,
        reactions: (snapshot.reactions.iter())
            .filter(|reaction| claims.owns(parser, &reaction.author))
            .map(|reaction| wit::Reaction {
                content: reaction.content.clone(),
                created_at: seconds(reaction.created_at),
            })
            .collect(),
        checks: (checks.iter())
            .filter(|check| claims.is_signal_of(parser, check))
            .map(|check| wit::Check {
                name: check.name.clone(),
                state: check.state,
                text: check.text.clone(),
                updated_at: seconds(check.updated_at),
            })
            .collect(),
    }
}

/// We post it under the user's name, so it may be a few plain words and no more.
fn is_request(text: &str) -> bool {
    let is_plain =
        |word: &str| word.trim_start_matches(['@', '/']).chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
    // A forge has slash commands of its own, such as `/merge`, which act with the user's rights.
    text.split(' ').count() <= 4
        && text.split(' ').all(is_plain)
        && (!text.starts_with('/') || text.ends_with("review"))
}
