//! Reads a merge request and all that was said on it, or just whether any of that has changed.

use std::collections::HashSet;
use std::thread;

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value;

use super::comments::{Context, Discussion, Reviewer};
use super::history::History;
use super::merge_request::{Approvals, MergeRequest};
use super::people::{User, account};
use super::{GitLab, UNAVAILABLE, checks};
use crate::forge::Pulse;
use crate::forge::client::Tolerate;
use crate::model::{Reaction, Snapshot};
use crate::parallel::{self, wait};
use crate::{Result, digest};

#[derive(Deserialize)]
struct Award {
    name: String,
    user: Option<User>,
    created_at: Option<Timestamp>,
}

pub fn read(gitlab: &GitLab, number: u64) -> Result<Snapshot> {
    let (client, project) = (&gitlab.client, gitlab.project()?);
    let url = |what| gitlab.url_in(project.id, &["merge_requests", &number.to_string(), what]);
    let (request, discussions, versions, awards, reviewers, approvals, viewer) = thread::scope(|scope| {
        let discussions = scope.spawn(|| client.list::<Discussion>(url("discussions")));
        let versions = scope.spawn(|| client.list(url("versions")));
        let awards = scope.spawn(|| client.list::<Award>(url("award_emoji")));
        let reviewers = scope.spawn(|| client.list::<Reviewer>(url("reviewers")).tolerate(UNAVAILABLE));
        let approvals = scope.spawn(|| client.get::<Approvals>(&url("approvals")).tolerate(UNAVAILABLE));
        let viewer = scope.spawn(|| client.get::<User>(&client.url(["user"])));
        let request = gitlab.merge_request(number);
        (request, wait(discussions), wait(versions), wait(awards), wait(reviewers), wait(approvals), wait(viewer))
    });
    let pull = request?.into_pull(gitlab, &approvals?.unwrap_or_default())?;

    let pushes_resolve = project.resolve_outdated_diff_discussions == Some(true);
    let context = Context { gitlab, url: &pull.url, history: &History(versions?), pushes_resolve };
    let mut comments = parallel::try_map(&discussions?, |discussion| discussion.comments(&context))?.concat();
    // Pages overlap when a list changes while it is read.
    let mut seen = HashSet::new();
    comments.retain(|comment| seen.insert(comment.id.clone()));
    comments.sort_by_key(|comment| comment.created_at);
    comments.extend(reviewers?.iter().flatten().filter_map(Reviewer::objection));
    let reactions = awards?.into_iter().map(Reaction::from).collect();
    Ok(Snapshot { pull, comments, reactions, viewer: account(Some(&viewer?)) })
}

/// Every request counts against the rate limit, so of the notes it reads only those changed last.
pub fn pulse(gitlab: &GitLab, number: u64) -> Result<Pulse> {
    let url = |what| gitlab.merge_request_url(number, what);
    let (mut notes, mut awards) = (url(&["notes"])?, url(&["award_emoji"])?);
    notes.set_query(Some("order_by=updated_at&sort=desc&per_page=10"));
    awards.set_query(Some("per_page=100"));
    let request_url = url(&[])?;
    let seen = parallel::try_map(&[&request_url, &notes, &awards], |url| gitlab.client.get::<Value>(url))?;
    let request = seen.first().map(MergeRequest::deserialize).and_then(Result::ok);
    let request = request.ok_or_else(|| gitlab.client.unexpected(&request_url, "sent no merge request"))?;
    let checks = request.sha.map(|head| checks::read(gitlab, &head, request.head_pipeline)).transpose()?;
    let digest = digest::short_id([format!("{checks:?}"), Value::from(seen).to_string()]);
    Ok(Pulse { digest, is_free: false, quota: gitlab.client.quota() })
}

impl From<Award> for Reaction {
    fn from(award: Award) -> Self {
        let content = match award.name.as_str() {
            "thumbsup" => "+1",
            "thumbsdown" => "-1",
            "tada" => "hooray",
            "smile" => "laugh",
            same => same,
        };
        Self {
            comment: None,
            author: account(award.user.as_ref()),
            content: content.into(),
            created_at: award.created_at,
        }
    }
}
