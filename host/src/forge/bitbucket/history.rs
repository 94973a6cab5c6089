//! Gives comments their commit, where the pull request's activity log proves one.

use std::collections::HashMap;

use jiff::Timestamp;
use serde::Deserialize;

use super::comments::RawComment;
use super::pull::{Commit, RawPull};
use super::timeline::{self, Push};
use super::{Bitbucket, PAGE, repository};
use crate::Result;
use crate::model::same_commit;

/// What is known of the commit that a comment was written about.
pub enum Basis {
    Commit(String),
    /// It is one of several, which all have the comment's lines where this one has.
    SameLinesAs(String),
}

/// By comment. Those with no basis are left out.
pub fn bases(bitbucket: &Bitbucket, pull: &RawPull, comments: &[&RawComment]) -> Result<HashMap<u64, Basis>> {
    let mut bases = HashMap::new();
    let Some(newest) = comments.iter().map(|comment| comment.id).max() else { return Ok(bases) };
    let (head, source) = (pull.source.short_commit(), pull.source.repository());
    let pushes = bitbucket.pushes.get_or_ask((pull.id, head.into(), newest), || read_pushes(bitbucket, pull.id))?;
    let said: Vec<_> = comments.iter().map(|comment| comment.said()).collect();

    'comments: for (comment, mut candidates) in comments.iter().zip(timeline::candidates(&pushes, &said)) {
        let Some(&latest) = candidates.last() else { continue };
        let (commit, next) = (pushes[latest].commit.as_str(), pushes.get(latest + 1));
        let is_past_the_log = next.is_none() && !same_commit(commit, head);
        // Bots rewrite a summary in place for each new head.
        let may_be_rewritten = comment.path().is_none() && next.is_some_and(|next| comment.updated_on >= next.at);
        if is_past_the_log || may_be_rewritten || comment.linked_commit().is_some_and(|own| !same_commit(own, commit)) {
            continue;
        }
        let basis = match (candidates.len(), comment.path()) {
            (1, _) => Basis::Commit,
            (_, Some(_)) => Basis::SameLinesAs,
            _ => continue,
        };
        if let Some((path, lines)) = comment.path().zip(comment.new_lines()) {
            candidates.extend(timeline::recent(&pushes, comment.created_on));
            let repository = source.unwrap_or(&bitbucket.site.path);
            for other in candidates.range(..latest).map(|&other| pushes[other].commit.as_str()) {
                if other.is_empty() || !repository::agree_on(bitbucket, repository, [other, commit], path, lines)? {
                    continue 'comments;
                }
            }
        }
        bases.extend(repository::full_commit(bitbucket, source, commit)?.map(|commit| (comment.id, basis(commit))));
    }
    Ok(bases)
}

/// Oldest first. An edit of the title or the reviewers is logged as an update too.
fn read_pushes(bitbucket: &Bitbucket, number: u64) -> Result<Vec<Push>> {
    #[derive(Deserialize)]
    struct Entry {
        update: Option<Update>,
    }
    #[derive(Deserialize)]
    struct Update {
        date: Timestamp,
        source: Option<Source>,
    }
    #[derive(Deserialize)]
    struct Source {
        commit: Option<Commit>,
    }
    let entries = bitbucket.list::<Entry>(bitbucket.pull_url(number, &["activity"]), PAGE / 2)?;
    // An update whose commit is gone still ends the time of the one before it.
    let push = |Update { date, source }| Push {
        at: date,
        commit: source.and_then(|source| source.commit).map(|commit| commit.hash).unwrap_or_default(),
    };
    let mut pushes: Vec<_> = entries.into_iter().filter_map(|entry| entry.update).map(push).collect();
    pushes.sort_by_key(|push| push.at);
    pushes.dedup_by(|later, earlier| later.commit == earlier.commit);
    Ok(pushes)
}
