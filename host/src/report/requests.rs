//! Asks a bot for a review, once for each head.

use std::collections::BTreeSet;

use crate::Result;
use crate::model::Snapshot;
use crate::parse::BotState;
use crate::pull::PullRequest;

const OPENING: &str = "<!-- prmend:request ";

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
pub fn ask_for_review(pull: &PullRequest, fresh: &mut Snapshot, bot: &BotState) -> Result<()> {
    let Some(request) = &bot.request else { return Ok(()) };
    super::write_carefully(pull, fresh, |snapshot| {
        if bots_asked(pull, snapshot).contains(&bot.bot) {
            return Ok(());
        }
        pull.events().note(format!("Asking {} to review pull request {}", bot.bot, snapshot.pull.number));
        pull.forge.post_comment(
            &snapshot.pull,
            &format!("{request}\n\n{OPENING}{} {} -->", bot.bot, snapshot.pull.head.commit),
        )
    })
}
