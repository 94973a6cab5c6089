//! Asks each parser how far its bot has got.

use jiff::Timestamp;

use super::{Claims, to_wit};
use crate::Error;
use crate::model::{Check, CheckState, Comment, CommentKind, Reaction, Snapshot, same_commit};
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
    /// It has left a comment, a reaction or a check, or is a requested reviewer.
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
        let mut activity = activity(index, parser, snapshot, checks, claims);
        let is_requested = snapshot.pull.requested_reviewers.iter().any(|account| claims.owns(parser, account));
        let (bot, has_completion_signal) = (parser.name().to_owned(), parser.manifest.completion_signal);
        let is_named = bots.required.as_ref().map(|required| required.contains(&bot));
        let on_comments: Vec<_> = (snapshot.reactions.iter())
            .filter(|reaction| reaction.comment.is_some() && claims.owns(parser, &reaction.author))
            .collect();
        if !has_acted(&activity) && !is_requested && on_comments.is_empty() && is_named != Some(true) {
            continue;
        }
        let mut state = review_state(parser, &activity, faults);
        // Only the parser knows which words ask for a review.
        let answers = answers(&on_comments, state.request.as_deref(), snapshot, checks);
        if !answers.is_empty() {
            activity.reactions.extend(answers);
            state = review_state(parser, &activity, faults);
        }
        let is_checking = activity.checks.iter().any(|check| check.state == CheckState::Pending);
        let progress = match state.progress {
            Progress::Ceased => Progress::Ceased,
            _ if is_requested => Progress::Working,
            Progress::Done(_) | Progress::Absent if is_checking => Progress::Working,
            progress => progress,
        };
        let seen = has_acted(&activity) || is_requested;
        let is_expected = seen && has_completion_signal && progress != Progress::Ceased;
        let required = is_named.unwrap_or(is_expected && !bots.optional.contains(&bot));
        if seen || required {
            let request = state.request.filter(|request| is_request(request));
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

fn has_acted(activity: &Activity) -> bool {
    !(activity.comments.is_empty() && activity.reactions.is_empty() && activity.checks.is_empty())
}

fn review_state(parser: &Plugin, activity: &Activity, faults: &mut Vec<Error>) -> wit::ReviewState {
    parser.review_state(activity).unwrap_or_else(|fault| {
        faults.extend((!faults.contains(&fault)).then_some(fault));
        wit::ReviewState { progress: Progress::Failed("its parser failed".into()), request: None }
    })
}

/// The reactions to comments that asked for a review of the head. One that asked before the push
/// may be answered after it, and that answer is about the older commit.
fn answers(
    reactions: &[&Reaction],
    request: Option<&str>,
    snapshot: &Snapshot,
    checks: &[Check],
) -> Vec<wit::Reaction> {
    let (Some(request), Some(seen_at)) = (request.map(str::to_lowercase), head_seen_at(checks)) else {
        return Vec::new();
    };
    let asks = |comment: &Comment| {
        let words = comment.body.split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase();
        let is_bare_mention = request.starts_with('@') && request.split(' ').next() == Some(&words);
        (words.contains(&request) || is_bare_mention) && comment.created_at.is_some_and(|time| time > seen_at)
    };
    let is_answer = |reaction: &Reaction| {
        snapshot.comments.iter().any(|comment| reaction.comment.as_ref() == Some(&comment.id) && asks(comment))
    };
    reactions.iter().filter(|reaction| is_answer(reaction)).map(|reaction| reaction_to_wit(reaction)).collect()
}

fn reaction_to_wit(reaction: &Reaction) -> wit::Reaction {
    wit::Reaction { content: reaction.content.clone(), created_at: reaction.created_at.map(Timestamp::as_second) }
}

/// A time by which the forge is known to have had the head.
pub(super) fn head_seen_at(checks: &[Check]) -> Option<Timestamp> {
    checks.iter().filter_map(|check| check.started_at).min()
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
        head_seen_at: seconds(head_seen_at(checks)),
        comments,
        reactions: (snapshot.reactions.iter())
            .filter(|reaction| reaction.comment.is_none() && claims.owns(parser, &reaction.author))
            .map(reaction_to_wit)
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
