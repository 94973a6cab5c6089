//! Asks a bot for a review, once for each head.

use std::collections::BTreeSet;

use crate::Result;
use crate::model::{Snapshot, short_commit};
use crate::parse::BotState;
use crate::pull::PullRequest;

const OPENING: &str = "<!-- prmend:request ";

/// What the user can do about a bot that we cannot ask.
pub const ASK_AS_A_PERSON: &str = "ask the bot yourself, or give prmend the token of a person who may use it";

/// What came of asking a bot.
pub enum Asked {
    /// It has been asked, now or before, or there is no way to ask it.
    Done,
    /// Nothing was sent, as the bot would ignore our account.
    Ignored(String),
    /// The forge did not take the request.
    Refused(String),
}

/// The bots that have been asked to review the head.
pub fn bots_asked(pull: &PullRequest, snapshot: &Snapshot) -> BTreeSet<String> {
    let ending = format!(" {} -->", snapshot.pull.head.commit);
    let requests = snapshot.comments.iter().filter_map(|comment| {
        let bot = comment.body.trim_end().lines().next_back()?.strip_prefix(OPENING)?.strip_suffix(&ending)?;
        pull.believes(snapshot, &comment.author).then(|| bot.into())
    });
    requests.collect()
}

/// `fresh` may be another pull request of the same repository.
pub fn ask_for_review(pull: &PullRequest, fresh: &mut Snapshot, bot: &BotState) -> Result<Asked> {
    let name = &bot.bot;
    if bots_asked(pull, fresh).contains(name) {
        return Ok(Asked::Done);
    }
    let number = fresh.pull.number;
    let announce = || pull.events().note(format!("Asking {name} to review pull request {number}"));
    let comment = match (&bot.reviewer, &bot.request) {
        (Some(reviewer), _) => {
            announce();
            // Asking for a reviewer twice does no harm, so a second try needs no new reading.
            let request = || pull.forge.request_reviewers(number, std::slice::from_ref(reviewer)).transpose();
            match request().or_else(|_| request()) {
                Ok(Some(())) => format!("Asked {name} to review {}.", short_commit(&fresh.pull.head.commit)),
                Ok(None) => return Ok(Asked::Done),
                Err(error) => {
                    return Ok(Asked::Refused(format!("{name} could not be asked to review: {}", error.cause)));
                }
            }
        }
        (None, Some(request)) if bot.ignores_apps && fresh.viewer.login.ends_with("[bot]") => {
            let account = &fresh.viewer.login;
            return Ok(Asked::Ignored(format!("{name} ignores `{request}` from an app, and prmend runs as {account}")));
        }
        (None, Some(request)) => {
            announce();
            request.clone()
        }
        (None, None) => return Ok(Asked::Done),
    };
    super::write_carefully(pull, fresh, |snapshot| {
        if bots_asked(pull, snapshot).contains(name) {
            return Ok(());
        }
        let body = format!("{comment}\n\n{OPENING}{name} {} -->", snapshot.pull.head.commit);
        pull.forge.post_comment(&snapshot.pull, &body)
    })?;
    Ok(Asked::Done)
}
