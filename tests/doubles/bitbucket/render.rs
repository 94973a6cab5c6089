//! The state as REST spells it.

use serde_json::{Value, json};

use super::{Comment, Pull, REPOSITORY, State, User};

pub(super) fn user(user: User) -> Value {
    let (kind, uuid) = (if user.is_app { "app_user" } else { "user" }, user.id.replace("712020:", "uuid-"));
    let mut shown =
        json!({ "type": kind, "account_id": user.id, "uuid": format!("{{{uuid}}}"), "display_name": user.nickname });
    if !user.is_app {
        shown["nickname"] = user.nickname.into();
    }
    shown
}

pub(super) fn repository(path: &str) -> Value {
    json!({ "type": "repository", "full_name": path, "name": "shop" })
}

/// One end of a pull request, whose commit is cut short.
pub(super) fn side(path: &str, branch: &str, commit: &str) -> Value {
    json!({ "repository": repository(path), "branch": { "name": branch }, "commit": { "hash": commit[..12] } })
}

/// As lists give it, with no participants.
pub(super) fn listed_pull(state: &State, pull: &Pull) -> Value {
    json!({
        "type": "pullrequest", "id": pull.number, "title": pull.title,
        "state": pull.state, "draft": pull.is_draft, "author": user(pull.author),
        "source": side(pull.source, &pull.branch, pull.head()),
        "destination": side(REPOSITORY, &pull.base, &state.origin.resolve(&pull.base).unwrap()),
        "close_source_branch": pull.closes_branch, "comment_count": pull.comments.len(),
        "links": { "html": { "href": state.pull_url(pull.number) } },
    })
}

pub(super) fn pull(state: &State, pull: &Pull) -> Value {
    let participant = |&(who, verdict): &(User, &str)| {
        json!({
            "type": "participant", "user": user(who), "role": "PARTICIPANT",
            "approved": verdict == "approved", "state": verdict,
        })
    };
    let mut whole = listed_pull(state, pull);
    whole["participants"] = pull.verdicts.iter().map(participant).collect();
    whole
}

/// Who resolved it, and whether it is outdated, are given only if `fields` asks.
pub(super) fn comment(state: &State, pull: &Pull, comment: &Comment, fields: &str) -> Value {
    let page = format!("{}#comment-{}", state.pull_url(pull.number), comment.id);
    let mut shown = json!({
        "type": "pullrequest_comment", "id": comment.id, "user": user(comment.author),
        "content": { "raw": comment.body, "markup": "markdown" },
        "created_on": comment.created_on, "updated_on": comment.updated_on,
        "deleted": comment.is_deleted, "pending": comment.is_pending, "links": { "html": { "href": page } },
    });
    if let Some(parent) = comment.parent {
        shown["parent"] = json!({ "type": "pullrequest_comment", "id": parent });
    }
    if let Some(resolver) = comment.resolved_by {
        shown["resolution"] = json!({ "type": "comment_resolution" });
        if fields.contains("+values.resolution.user") {
            shown["resolution"]["user"] = user(resolver);
        }
    }
    if let Some(inline) = &comment.inline {
        let (end, (first, last)) = (if inline.on_old_side { "from" } else { "to" }, inline.lines.clone().into_inner());
        shown["inline"] = json!({ "path": inline.path, "from": null, "to": null });
        shown["inline"][end] = last.into();
        if first < last {
            shown["inline"][format!("start_{end}")] = first.into();
        }
        if fields.contains("+values.inline.outdated") {
            let now = state.repository(pull.source).follow(&inline.commit, pull.head(), &inline.path, &inline.lines);
            shown["inline"]["outdated"] = now.is_none().into();
        }
        let range =
            format!("{}:{}..{}", pull.source, &inline.commit[..12], &state.origin.resolve(&pull.base).unwrap()[..12]);
        let diff = format!("{}/repositories/{REPOSITORY}/diff/{range}?path={}", state.api_url(), inline.path);
        shown["links"]["code"] = json!({ "href": diff });
    }
    shown
}
