//! Reads a pull request and all that was said on it, every list at once.

use std::thread;

use jiff::Timestamp;
use serde::Deserialize;

use super::access::{User, account};
use super::pull::ApiPull;
use super::reviews::{self, Note, Review};
use super::{Gitea, checks, rules, threads};
use crate::forge::Pulse;
use crate::forge::client::Fault;
use crate::model::{Account, CommentKind, Reaction, Snapshot};
use crate::parallel::wait;
use crate::{Result, digest};

#[derive(Debug, Deserialize)]
struct ApiReaction {
    user: Option<User>,
    content: String,
    created_at: Option<Timestamp>,
}

/// All that is said, less the comments on lines. Each review counts its own.
#[derive(Debug)]
struct Talk {
    reviews: Vec<Review>,
    conversation: Vec<Note>,
    reactions: Vec<ApiReaction>,
}

impl Talk {
    fn read(gitea: &Gitea, number: u64) -> Result<Self, Fault> {
        thread::scope(|scope| {
            // This list has no pages: whichever is asked for holds it all.
            let conversation = scope.spawn(|| gitea.client.get(&gitea.url_of("issues", number, &["comments"])));
            let reactions = scope.spawn(|| gitea.list(&gitea.url_of("issues", number, &["reactions"])));
            let reviews = reviews::list(gitea, number);
            Ok(Self { reviews: reviews?, conversation: wait(conversation)?, reactions: wait(reactions)? })
        })
    }
}

pub fn viewer(gitea: &Gitea) -> Result<Account, Fault> {
    Ok(account(Some(&gitea.client.get(&gitea.client.url(["user"]))?)))
}

pub fn read(gitea: &Gitea, number: u64) -> Result<Snapshot> {
    // This may wait, so the rest is read after it.
    let mut pull = ApiPull::read_settled(gitea, number)?;
    pull.keep_to_merged_head(gitea)?;
    let (talk, viewer, protection, is_forgejo) = thread::scope(|scope| {
        let viewer = scope.spawn(|| viewer(gitea));
        let protection = scope.spawn(|| rules::read(gitea, &pull.base.name));
        let is_forgejo = scope.spawn(|| gitea.is_forgejo());
        (Talk::read(gitea, number), wait(viewer), wait(protection), wait(is_forgejo))
    });
    let (Talk { reviews, conversation, reactions }, protection) = (talk?, protection?);

    let mut comments = threads::translate(&reviews::line_comments(gitea, number, &reviews)?, is_forgejo?);
    comments.extend(reviews.iter().filter_map(Review::to_comment));
    comments.extend(conversation.iter().map(|note| note.to_comment(CommentKind::Conversation)));
    let reaction = |seen: ApiReaction| Reaction {
        comment: None,
        author: account(seen.user.as_ref()),
        content: seen.content,
        created_at: seen.created_at,
    };
    let mergeability = protection.mergeability(gitea, &pull)?;
    Ok(Snapshot {
        pull: pull.into_pull(mergeability, protection.approval(&reviews)),
        comments,
        reactions: reactions.into_iter().map(reaction).collect(),
        viewer: viewer?,
    })
}

pub fn pulse(gitea: &Gitea, number: u64) -> Result<Pulse> {
    let pull = ApiPull::read(gitea, number)?;
    let (talk, checks) = crate::parallel::both(|| Talk::read(gitea, number), || checks::read(gitea, &pull.head.sha));
    // Gitea has no rate limit to spend.
    Ok(Pulse { digest: digest::short_id([format!("{pull:?}{:?}{:?}", talk?, checks?)]), is_free: true, quota: None })
}
