//! Opens, labels and merges merge requests.

use serde::Deserialize;
use serde_json::json;
use ureq::http::Method;

use super::quick_actions::disarm;
use super::{GitLab, people};
use crate::config::MergeMethod;
use crate::forge::client::FaultKind;
use crate::forge::{Merge, NewPull};
use crate::model::Pull;
use crate::{Error, Result};

/// In characters, for a title as for a label.
const LONGEST_NAME: usize = 255;

pub fn create(gitlab: &GitLab, new: &NewPull) -> Result<()> {
    let source = gitlab.find_project(&new.head_repository)?.ok_or_else(|| {
        Error::outside(format!("there is no project {}", new.head_repository)).hint("Check that the token may see it")
    })?;
    let (mut reviewers, mut unknown) = (Vec::new(), Vec::new());
    for name in &new.reviewers {
        match people::find(gitlab, name.trim_start_matches('@'))? {
            Some(user) => reviewers.push(user.id),
            None => unknown.push(name.as_str()),
        }
    }
    let body = json!({
        "title": disarm(&new.title).chars().take(LONGEST_NAME).collect::<String>(),
        "description": disarm(&new.description),
        "source_branch": new.head_branch,
        "target_branch": new.base_branch,
        "target_project_id": gitlab.project()?.id,
        "reviewer_ids": reviewers,
        "remove_source_branch": new.delete_branch_on_merge,
    });
    gitlab.client.write(Method::POST, &gitlab.url_in(source.id, &["merge_requests"]), &body)?;
    if !unknown.is_empty() {
        return Err(Error::usage(format!("GitLab has no user to ask for a review by the name {}", unknown.join(", ")))
            .hint("Name users, not groups"));
    }
    Ok(())
}

pub fn set_label(gitlab: &GitLab, pull: &Pull, name: &str, is_present: bool) -> Result<()> {
    // A comma would make two labels of it.
    if name.contains(',') || name.chars().count() > LONGEST_NAME {
        return Err(Error::usage(format!("GitLab cannot have the label {name:?}"))
            .hint(format!("Choose one of at most {LONGEST_NAME} characters, with no comma")));
    }
    let change = if is_present { "add_labels" } else { "remove_labels" };
    Ok(gitlab.client.write(Method::PUT, &gitlab.merge_request_url(pull.number, &[])?, &json!({change: name}))?)
}

pub fn merge(gitlab: &GitLab, pull: &Pull, method: MergeMethod, title: Option<&str>) -> Result<Merge> {
    #[derive(Deserialize)]
    struct Outcome {
        state: String,
    }
    let (mut body, message) = match method {
        MergeMethod::Squash => (json!({"squash": true}), "squash_commit_message"),
        MergeMethod::Merge => {
            turn_off_squash(gitlab, pull)?;
            (json!({"squash": false}), "merge_commit_message")
        }
        // The second is the name before 17.11.
        MergeMethod::Queue => {
            (json!({"auto_merge": true, "merge_when_pipeline_succeeds": true}), "merge_commit_message")
        }
        MergeMethod::Rebase => {
            return Err(Error::usage("merge.method = \"rebase\" would have GitLab rewrite the branch")
                .hint("Use \"merge\" or \"squash\": the project's own setting decides whether that fast-forwards"));
        }
    };
    body["sha"] = pull.head.commit.as_str().into();
    if let Some(title) = title {
        body[message] = title.into();
    }
    let url = gitlab.merge_request_url(pull.number, &["merge"])?;
    match gitlab.client.write_and_read::<Outcome>(Method::PUT, &url, &body) {
        Ok(outcome) => Ok(if outcome.state == "merged" { Merge::Done } else { Merge::Queued }),
        // Here it does not mean that the token is bad.
        Err(fault) if fault.kind == FaultKind::Unauthorized => {
            Err(Error::usage(format!("the token's account may not merge into {}", pull.base.name))
                .hint("Give it a role that the branch's protection allows to merge"))
        }
        Err(fault) => Ok(Merge::Refused(fault.into_refusal()?)),
    }
}

/// The merge call ignores `squash: false`, and goes by the merge request's own option.
fn turn_off_squash(gitlab: &GitLab, pull: &Pull) -> Result<()> {
    #[derive(Deserialize)]
    struct Options {
        squash: bool,
        /// What will happen, once the project's settings are applied.
        squash_on_merge: Option<bool>,
    }
    let will_squash = |options: &Options| options.squash_on_merge.unwrap_or(options.squash);
    let url = gitlab.merge_request_url(pull.number, &[])?;
    let set_squash = |is_on: bool| gitlab.client.write_and_read(Method::PUT, &url, &json!({"squash": is_on}));
    let before: Options = gitlab.client.get(&url)?;
    if !will_squash(&before) {
        return Ok(());
    }
    if before.squash {
        if !will_squash(&set_squash(false)?) {
            return Ok(());
        }
        set_squash(true)?;
    }
    Err(Error::usage(format!("GitLab squashes every merge into {}, and merge.method is \"merge\"", pull.base.name))
        .hint("Set merge.method = \"squash\", or change the project's squash setting"))
}
