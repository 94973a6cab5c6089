//! Merging, pinned to a head.

use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value, json};
use ureq::http::Method;

use super::GitHub;
use super::pull::RestPull;
use super::queue::Queue;
use crate::Result;
use crate::config::MergeMethod;
use crate::forge::Merge;
use crate::forge::client::Fault;
use crate::model::{Named, Pull};

/// The pause before each question about a merge in the background. After the last, the caller's polls take over.
const PAUSES_IN_MS: [u64; 6] = [100, 500, 1500, 3000, 5000, 10_000];

#[derive(Deserialize)]
struct BackgroundMerge {
    status: String,
    details: Details,
}

#[derive(Deserialize)]
struct Details {
    message: String,
    uuid: Option<String>,
}

pub fn merge(github: &GitHub, pull: &Pull, method: MergeMethod, title: Option<&str>) -> Result<Merge> {
    Ok(attempt(github, pull, method, title).or_else(|fault| fault.into_refusal().map(Merge::Refused))?)
}

fn attempt(github: &GitHub, pull: &Pull, method: MergeMethod, title: Option<&str>) -> Result<Merge, Fault> {
    // Ask first: with a token that may bypass the queue, GitHub would merge without a word.
    let queue = Queue::read(github, pull.number)?;
    if let Some(outcome) = queue.outcome() {
        return Ok(outcome);
    }
    let mut request = json!({"sha": pull.head.commit});
    if !queue.exists {
        if method == MergeMethod::Queue {
            return Ok(Merge::Refused(format!("{} has no merge queue", pull.base.name)));
        }
        request["merge_method"] = method.name().into();
        if let Some(title) = title {
            request["commit_title"] = title.into();
        }
    }
    match RestPull::read(github, pull.number)?.base_of_stack() {
        // GitHub would merge all that are below it too, and none of those was examined.
        Some(base) if base != pull.base.name => Ok(Merge::NeedsPerson {
            cause: format!("it is in a stack, above other pull requests that have yet to reach {base}"),
            next_step: "merge those first, and run prmend again",
        }),
        Some(_) => in_background(github, pull, &request),
        None if queue.exists => queue.add(github, pull).map(|()| Merge::Queued),
        None => {
            let url = github.url(&["pulls", &pull.number.to_string(), "merge"]);
            github.client.write(Method::PUT, &url, &request).map(|()| Merge::Done)
        }
    }
}

/// The only way to merge a pull request of a stack. It uses the merge queue if there is one.
fn in_background(github: &GitHub, pull: &Pull, request: &Value) -> Result<Merge, Fault> {
    let number = &pull.number.to_string();
    let url = github.url(&["pulls", number, "merge-async"]);
    let mut merge: BackgroundMerge = github.client.write_and_read(Method::PUT, &url, request)?;
    for pause in PAUSES_IN_MS {
        let Some(uuid) = merge.details.uuid.as_ref().filter(|_| merge.status == "pending") else { break };
        std::thread::sleep(Duration::from_millis(pause));
        merge = github.client.get(&github.url(&["pulls", number, "merge-async", uuid]))?;
    }
    Ok(match merge.status.as_str() {
        "merged" => Merge::Done,
        "pending" | "enqueued" => Merge::Queued,
        _ => Merge::Refused(merge.details.message),
    })
}
