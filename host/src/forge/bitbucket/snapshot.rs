//! Reads a pull request whole, or just enough of it to tell that it has changed.

use serde_json::Value;

use super::mergeability::MergeChecks;
use super::pull::RawPull;
use super::{Bitbucket, Page, access, checks, comments, repository, with_query};
use crate::forge::Pulse;
use crate::model::Snapshot;
use crate::{Result, digest};

/// Once the first has been read, and while nothing changes, it takes three requests.
pub fn read(bitbucket: &Bitbucket, number: u64) -> Result<Snapshot> {
    // The pull request is read last, so that no comment is about a head that we have yet to hear of.
    let listed = comments::list(bitbucket, number);
    let (raw, listed) = (RawPull::read(bitbucket, number)?, listed?);
    let (pull, comments) =
        crate::parallel::both(|| raw.translate(bitbucket), || comments::translate(bitbucket, &raw, &listed));
    Ok(Snapshot {
        pull: pull?,
        comments: comments?.into_iter().chain(raw.verdicts()).collect(),
        reactions: Vec::new(),
        viewer: access::viewer(bitbucket, &listed)?,
    })
}

/// Four requests, however much has been said: the pull request, the comment changed last, builds and merge checks.
pub fn pulse(bitbucket: &Bitbucket, number: u64) -> Result<Pulse> {
    let pull = RawPull::read(bitbucket, number)?;
    let newest =
        with_query(with_query(bitbucket.pull_url(number, &["comments"]), "sort", "-updated_on"), "pagelen", "1");
    let newest = Value::from(bitbucket.client.get::<Page<Value>>(&newest)?.values);
    let head = repository::full_commit(bitbucket, pull.source.repository(), pull.source.short_commit())?;
    let checks = head.map(|head| checks::read(bitbucket, &head)).transpose()?;
    let merge_checks = MergeChecks::try_read(bitbucket, number)?.ok();
    let digest = digest::short_id([format!("{pull:?}{checks:?}{merge_checks:?}{newest}")]);
    Ok(Pulse { digest, is_free: false, quota: bitbucket.client.quota() })
}
