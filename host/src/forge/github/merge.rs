//! Merging, pinned to a head.

use serde_json::{Value, json};
use ureq::http::Method;

use super::GitHub;
use crate::Result;
use crate::config::MergeMethod;
use crate::forge::Merge;
use crate::forge::client::{Fault, FaultKind};
use crate::model::{Named, Pull};

pub const QUEUE: &str = "query Queue($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) { pullRequest(number: $number) { id isInMergeQueue isMergeQueueEnabled } }
}";

pub const ENQUEUE: &str = "mutation Enqueue($id: ID!, $head: GitObjectID!) {
  enqueuePullRequest(input: {pullRequestId: $id, expectedHeadOid: $head}) { mergeQueueEntry { id } }
}";

pub fn merge(github: &GitHub, pull: &Pull, method: MergeMethod, title: Option<&str>) -> Result<Merge> {
    let merged = match method {
        MergeMethod::Queue => enqueue(github, pull),
        _ => directly(github, pull, method, title).or_else(|fault| {
            // A branch with a merge queue takes nothing else.
            if fault.kind == FaultKind::Refused && fault.says("merge queue") {
                enqueue(github, pull)
            } else {
                Err(fault)
            }
        }),
    };
    Ok(merged.or_else(|fault| fault.into_refusal().map(Merge::Refused))?)
}

fn directly(github: &GitHub, pull: &Pull, method: MergeMethod, title: Option<&str>) -> Result<Merge, Fault> {
    let mut body = json!({"sha": pull.head.commit, "merge_method": method.name()});
    if let Some(title) = title {
        body["commit_title"] = title.into();
    }
    github
        .client
        .write(Method::PUT, &github.url(&["pulls", &pull.number.to_string(), "merge"]), &body)
        .map(|()| Merge::Done)
}

fn enqueue(github: &GitHub, pull: &Pull) -> Result<Merge, Fault> {
    let (client, url) = (&github.client, &github.server.graphql);
    let found: Value =
        client.query(url, QUEUE, &json!({"owner": github.owner, "name": github.name, "number": pull.number}))?;
    let found = &found["repository"]["pullRequest"];
    if found["isMergeQueueEnabled"] == false {
        return Ok(Merge::Refused(format!("{} has no merge queue", pull.base.name)));
    }
    if found["isInMergeQueue"] != true {
        client.execute::<Value>(url, ENQUEUE, &json!({"id": found["id"], "head": pull.head.commit}))?;
    }
    Ok(Merge::Queued)
}
