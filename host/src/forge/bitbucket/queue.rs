//! Follows a pull request through the merge queue.

use url::Url;

use super::Bitbucket;
use super::merge::{Task, is_refusal};
use crate::forge::QueueState;
use crate::forge::memo::lock;
use crate::model::{Mergeability, Pull, PullState};
use crate::{Error, Result};

/// Only the task of the merge that queued a head tells why it left the queue.
pub fn remember(bitbucket: &Bitbucket, pull: &Pull, task: &Url) {
    lock(&bitbucket.queue_tasks).insert((pull.number, pull.head.commit.clone()), task.clone());
}

pub fn state(bitbucket: &Bitbucket, pull: &Pull) -> Result<QueueState> {
    if pull.mergeability == Mergeability::Queued {
        return Ok(QueueState::Waiting);
    }
    let task = lock(&bitbucket.queue_tasks).get(&(pull.number, pull.head.commit.clone())).cloned();
    let Some(task) = task.filter(|_| pull.state == PullState::Open) else { return Ok(QueueState::Absent) };
    match bitbucket.client.get::<Task>(&task) {
        Ok(task) if task.is_queued() => Ok(QueueState::Waiting),
        Ok(_) => Ok(QueueState::Absent),
        Err(fault) if is_refusal(&fault) => Ok(QueueState::Removed(Error::from(fault).cause)),
        Err(fault) => Err(fault.into()),
    }
}
