//! Merging, which cannot be pinned to a head. The head is read just before and just after instead.

use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value, json};
use url::Url;

use super::mergeability::MergeChecks;
use super::pull::RawPull;
use super::{Bitbucket, queue, repository};
use crate::config::MergeMethod;
use crate::forge::Merge;
use crate::forge::client::Fault;
use crate::model::{Pull, PullState, same_commit};
use crate::{Error, Result};

/// The pause in seconds before each look at a merge that goes on in the background.
const PAUSES: [u64; 4] = [0, 1, 3, 6];

/// A merge that goes on in the background, or in the queue.
#[derive(Deserialize)]
pub struct Task {
    task_status: String,
    queued_pullrequest: Option<Value>,
}

impl Task {
    fn is_pending(&self) -> bool {
        self.task_status == "PENDING"
    }

    pub fn is_queued(&self) -> bool {
        self.is_pending() && self.queued_pullrequest.is_some()
    }
}

/// A conflict or an unmet merge check is a bad request here.
pub fn is_refusal(fault: &Fault) -> bool {
    matches!(fault.status, Some(400 | 409))
}

pub fn permit(bitbucket: &Bitbucket) -> Result<()> {
    if bitbucket.allows_unpinned_merge {
        return Ok(());
    }
    Err(Error::usage("Bitbucket cannot pin a merge to a commit, so a push at that moment would be merged unchecked")
        .hint("Run without --merge, and merge it on its page once it is ready"))
}

pub fn merge(bitbucket: &Bitbucket, pull: &Pull, method: MergeMethod, title: Option<&str>) -> Result<Merge> {
    permit(bitbucket)?;
    let has_queue = MergeChecks::read(bitbucket, pull.number)?.has_queue();
    let mut request = json!({"type": "pullrequest_merge_parameters"});
    if let Some(strategy) = strategy(pull, method, has_queue)? {
        request["merge_strategy"] = strategy.into();
    }
    if let Some(title) = title {
        request["message"] = title.into();
    }
    if !repository::is_tip(bitbucket, &pull.head)? {
        return Ok(Merge::Refused(format!("the branch {} has moved", pull.head.name)));
    }
    let task = bitbucket.client.start(&bitbucket.pull_url(pull.number, &["merge"]), &request);
    if has_queue && let Ok(Some(task)) = &task {
        queue::remember(bitbucket, pull, task);
    }
    match task.and_then(|task| task.map_or(Ok(()), |task| await_task(bitbucket, &task))) {
        Ok(()) => Ok(outcome(bitbucket, pull)?.unwrap_or(Merge::Queued)),
        Err(fault) if is_refusal(&fault) => Ok(Merge::Refused(Error::from(fault).cause)),
        // After 555, "timed out", or with no answer, it may have merged all the same.
        Err(fault) => Ok(outcome(bitbucket, pull)?.ok_or(fault)?),
    }
}

/// Where the base has a queue, any merge joins it. `None` leaves the strategy to the queue.
fn strategy(pull: &Pull, method: MergeMethod, has_queue: bool) -> Result<Option<&'static str>> {
    match method {
        MergeMethod::Squash => Ok(Some("squash")),
        MergeMethod::Merge => Ok(Some("merge_commit")),
        // A queue cannot fast-forward.
        MergeMethod::Rebase if has_queue => Ok(Some("rebase_merge")),
        MergeMethod::Rebase => Ok(Some("rebase_fast_forward")),
        MergeMethod::Queue if has_queue => Ok(None),
        MergeMethod::Queue => Err(Error::usage(format!("{} has no merge queue", pull.base.name))
            .hint("Set merge.method to squash, merge or rebase")),
    }
}

/// Returns once the merge is done, or the queue has it.
fn await_task(bitbucket: &Bitbucket, task: &Url) -> Result<(), Fault> {
    for seconds in PAUSES {
        std::thread::sleep(Duration::from_secs(seconds));
        let progress: Task = bitbucket.client.get(task)?;
        if !progress.is_pending() || progress.is_queued() {
            break;
        }
    }
    Ok(())
}

/// `None` until it is merged.
fn outcome(bitbucket: &Bitbucket, pull: &Pull) -> Result<Option<Merge>> {
    let now = RawPull::read(bitbucket, pull.number)?;
    let merged = now.source.short_commit();
    let outcome = if same_commit(merged, &pull.head.commit) { Merge::Done } else { Merge::Overtaken(merged.into()) };
    Ok((now.state() == PullState::Merged).then_some(outcome))
}
