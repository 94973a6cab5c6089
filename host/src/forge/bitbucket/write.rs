//! Comments, resolves and opens pull requests.

use serde_json::{Value, json};
use ureq::http::Method;

use super::{Bitbucket, access, markers, repository};
use crate::error::Context;
use crate::forge::client::{FaultKind, Tolerate};
use crate::forge::{InlineComment, NewPull, Reply};
use crate::model::Pull;
use crate::{Error, Result, text};

const TITLE_LIMIT: usize = 255;

fn content(bitbucket: &Bitbucket, pull: &Pull, body: &str) -> Result<Value> {
    Ok(json!({"raw": markers::write(body, access::seal(bitbucket, pull.number)?.as_deref())}))
}

/// `comment` says where it goes.
pub fn post(bitbucket: &Bitbucket, pull: &Pull, body: &str, mut comment: Value) -> Result<()> {
    comment["content"] = content(bitbucket, pull, body)?;
    Ok(bitbucket.client.write(Method::POST, &bitbucket.pull_url(pull.number, &["comments"]), &comment)?)
}

pub fn reply(bitbucket: &Bitbucket, pull: &Pull, Reply { thread_id, body }: &Reply) -> Result<()> {
    let id: u64 = thread_id.parse().could_not(format!("reply in the thread {thread_id}"))?;
    post(bitbucket, pull, body, json!({"parent": {"id": id}}))
}

/// Bitbucket puts them on whatever the head is now.
pub fn post_inline(bitbucket: &Bitbucket, pull: &Pull, comments: &[InlineComment]) -> Result<()> {
    if !repository::is_tip(bitbucket, &pull.head)? {
        return Err(Error::outside(format!("the branch {} has moved", pull.head.name)).hint("Run again"));
    }
    comments.iter().try_for_each(|InlineComment { path, lines, body }| {
        let mut inline = json!({"path": path, "to": lines.end});
        if lines.start < lines.end {
            inline["start_to"] = lines.start.into();
        }
        post(bitbucket, pull, body, json!({"inline": inline}))
    })
}

pub fn edit(bitbucket: &Bitbucket, pull: &Pull, id: &str, body: &str) -> Result<()> {
    let comment = json!({"content": content(bitbucket, pull, body)?});
    Ok(bitbucket.client.write(Method::PUT, &bitbucket.pull_url(pull.number, &["comments", id]), &comment)?)
}

/// It is refused if someone has resolved the thread meanwhile.
pub fn resolve(bitbucket: &Bitbucket, pull: &Pull, id: &str) -> Result<()> {
    let url = bitbucket.pull_url(pull.number, &["comments", id, "resolve"]);
    Ok(bitbucket.client.write(Method::POST, &url, &json!({})).tolerate(&[FaultKind::Refused]).map(drop)?)
}

pub fn create_pull(bitbucket: &Bitbucket, new: &NewPull) -> Result<()> {
    let reviewer = |id: &String| {
        let key = if id.starts_with('{') { "uuid" } else { "account_id" };
        json!({"type": "user", key: id})
    };
    let pull = json!({
        "title": text::head(&new.title, TITLE_LIMIT),
        "description": markers::write(&new.description, None),
        "source": {"branch": {"name": new.head_branch}, "repository": {"full_name": new.head_repository}},
        "destination": {"branch": {"name": new.base_branch}},
        "reviewers": Value::from_iter(new.reviewers.iter().map(reviewer)),
        "close_source_branch": new.delete_branch_on_merge,
    });
    Ok(bitbucket.client.write(Method::POST, &bitbucket.url(&["pullrequests"]), &pull)?)
}
