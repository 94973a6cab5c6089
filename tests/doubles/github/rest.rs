//! The REST routes: one arm of [`route`] each.

use std::collections::BTreeMap;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::checks::Status;
use super::paging::{list, wrapped_list};
use super::pull::Pull;
use super::{Account, FORK, REPOSITORY, State, render};
use crate::doubles::http::{Request, Response};

pub(super) type Answer<T = Response> = Result<T, Response>;

/// A refusal in GitHub's shape.
pub fn error(status: u16, message: &str) -> Response {
    Response::json(status, &json!({ "message": message, "status": status.to_string() }))
}

pub(super) fn not_found() -> Response {
    error(404, "Not Found")
}

pub(super) fn not_for_this_token() -> Response {
    error(403, "Resource not accessible by personal access token")
}

pub(super) fn ok(body: Value) -> Response {
    Response::json(200, &body)
}

pub(super) fn answer(state: &mut State, caller: Account, path: &str, request: &Request) -> Response {
    let decode = |segment: &str| {
        let escaped = format!("={}", segment.replace('+', "%2B").replace('&', "%26"));
        url::form_urlencoded::parse(escaped.as_bytes()).map(|(_, text)| text).collect::<String>()
    };
    let segments: Vec<_> = path.split('/').map(decode).collect();
    route(state, caller, &Vec::from_iter(segments.iter().map(String::as_str)), request).unwrap_or_else(|error| error)
}

fn route(state: &mut State, caller: Account, path: &[&str], request: &Request) -> Answer {
    Ok(match (request.method.as_str(), path) {
        ("GET", ["", "user"]) if caller.is_app => error(403, "Resource not accessible by integration"),
        ("GET", ["", "user"]) => ok(render::account(caller)),
        ("GET", ["", "repos", owner, name]) if format!("{owner}/{name}") == REPOSITORY => ok(render::repository(state)),
        ("GET", ["pulls"]) => pulls(state, request),
        ("GET", ["pulls", number]) => ok(render::pull(state, pull(state, number)?)),
        ("GET", ["pulls", number, "reviews"]) => {
            let pull = pull(state, number)?;
            list(request, pull.reviews.iter().map(|review| render::review(state, pull, review)).collect())
        }
        ("POST", ["pulls", number, "reviews"]) => {
            let number = pull(state, number)?.number;
            ok(json!({ "id": new_review(state, number, caller, request)? }))
        }
        ("GET", ["pulls", number, "comments"]) => list(request, inline_comments(state, pull(state, number)?)),
        ("GET", ["issues", number, "comments"]) => list(request, conversation(state, pull(state, number)?)),
        ("POST", ["issues", number, "comments"]) => {
            let number = pull(state, number)?.number;
            state.say(number, caller, &body(request)?);
            Response::json(201, conversation(state, &state.pulls[&number]).last().unwrap())
        }
        ("PATCH", ["issues", "comments", id]) => {
            let find = |state: &State| {
                let mut comments = state.pulls.values().flat_map(|pull| conversation(state, pull));
                comments.find(|comment| comment["id"].as_u64() == id.parse().ok()).ok_or_else(not_found)
            };
            state.edit(find(state)?["id"].as_u64().unwrap(), &body(request)?);
            ok(find(state)?)
        }
        ("GET", ["issues", number, "reactions"]) => {
            list(request, pull(state, number)?.reactions.iter().map(render::reaction).collect())
        }
        ("GET", ["commits", _, "check-runs"]) if state.hides_check_runs => not_for_this_token(),
        ("GET", ["commits", commit, "check-runs"]) => {
            let runs = state.check_runs.iter().rev().filter(|run| run.commit == *commit);
            counted(request, "check_runs", runs.map(|run| render::check_run(state, run)).collect())
        }
        ("GET", ["commits", commit, "status"]) => combined_status(state, commit, request),
        ("GET", ["commits", commit, "statuses"]) => {
            let all = state.statuses.iter().rev().filter(|status| status.commit == *commit);
            let with_creator = |status: &Status| {
                render::merged(render::status(status), json!({ "creator": render::account(status.creator) }))
            };
            list(request, all.map(with_creator).collect())
        }
        ("GET", ["actions", "runs"]) => {
            let wanted = request.query("head_sha");
            let runs = state.workflow_runs.iter().rev().filter(|run| wanted.iter().all(|sha| *sha == run.commit));
            counted(request, "workflow_runs", runs.map(|run| render::workflow_run(state, run)).collect())
        }
        ("GET", ["actions", "runs", id, "jobs"] | ["actions", "runs", id, "attempts", _, "jobs"]) => {
            let jobs = state.check_runs.iter().filter_map(|run| {
                let (workflow, runner) = run.job.as_ref().filter(|job| job.0.to_string() == *id)?;
                let mut job = render::check_run(state, run);
                job.as_object_mut()?
                    .retain(|key, _| !["app", "check_suite", "details_url", "output"].contains(&&**key));
                Some(render::merged(job, json!({ "run_id": workflow, "runner_name": runner })))
            });
            counted(request, "jobs", jobs.collect())
        }
        ("GET", ["rules", "branches", "main"]) => list(request, render::rules(&state.ruleset)),
        ("GET", ["rules", "branches", ..]) => list(request, Vec::new()),
        ("GET", ["rulesets", "1"]) => {
            let bypass = if state.may_bypass { "always" } else { "never" };
            ok(json!({ "id": 1, "name": "main", "enforcement": "active", "current_user_can_bypass": bypass }))
        }
        ("GET", ["branches", name @ ..]) => branch(state, &name.join("/"))?,
        ("GET", ["contents", path @ ..]) => contents(state, &path.join("/"), request)?,
        ("GET", ["collaborators", _, "permission"]) if !state.can_write(caller) => {
            error(403, "Must have push access to view collaborator permission.")
        }
        ("GET", ["collaborators", login, "permission"]) => {
            let writes = state.writers.iter().any(|writer| writer.login == *login && !writer.is_app);
            let role = if writes { "write" } else { "none" };
            ok(json!({ "permission": role, "role_name": role, "user": { "login": login } }))
        }
        _ => super::opening::route(state, caller, path, request)?,
    })
}

pub(super) fn pull<'a>(state: &'a State, number: &str) -> Answer<&'a Pull> {
    number.parse().ok().and_then(|number| state.pulls.get(&number)).ok_or_else(not_found)
}

fn body(request: &Request) -> Answer<String> {
    checked_body(&request.json()).map_err(|problem| error(422, &problem))
}

/// One comment that is not on the diff refuses the whole review.
fn new_review(state: &mut State, number: u64, caller: Account, request: &Request) -> Answer<u64> {
    let (input, pull) = (request.json(), state.pull(number).clone());
    assert_eq!([&input["commit_id"], &input["event"]], [pull.head.as_str(), "COMMENT"]);
    let check = |comment: &Value| {
        let (path, end) = (comment["path"].as_str()?.to_owned(), comment["line"].as_u64()? as u32);
        let start = comment["start_line"].as_u64().map(|start| start as u32);
        let header = |line| Some(state.origin.hunk(&pull.base, &pull.head, &path, line)?.lines().next()?.to_owned());
        let is_placed = header(end)? == header(start.unwrap_or(end))? && start < Some(end);
        is_placed.then_some((path.clone(), start.unwrap_or(end)..=end, checked_body(comment).ok()?))
    };
    let comments: Option<Vec<_>> = input["comments"].as_array().into_iter().flatten().map(check).collect();
    let comments = comments.ok_or_else(|| error(422, "Line could not be resolved"))?;
    let review = state.review(number, caller, "COMMENTED", &body(request)?);
    for (path, lines, body) in comments {
        state.comment(number, caller, &path, lines, &body);
    }
    Ok(review)
}

/// The `body` of an input, if GitHub would take it for a comment.
pub(super) fn checked_body(input: &Value) -> Result<String, String> {
    match input["body"].as_str().unwrap_or_default() {
        body if body.trim().is_empty() => Err("Body cannot be blank".into()),
        body if body.chars().count() > 65_536 => Err("Body is too long (maximum is 65536 characters)".into()),
        body => Ok(body.into()),
    }
}

/// A `head` with no owner is ignored, as it is by GitHub.
fn pulls(state: &State, request: &Request) -> Response {
    let head = request.query("head").filter(|head| head.contains(':'));
    let wanted = request.query("state").unwrap_or("open".into());
    let owner = |pull: &Pull| if pull.is_fork { FORK } else { REPOSITORY }.split_once('/').unwrap().0;
    let found = (state.pulls.values().rev())
        .filter(|pull| wanted == "all" || pull.is_open == (wanted == "open"))
        .filter(|pull| head.iter().all(|head| *head == format!("{}:{}", owner(pull), pull.branch)));
    list(request, found.map(|pull| render::listed_pull(state, pull)).collect())
}

fn inline_comments(state: &State, pull: &Pull) -> Vec<Value> {
    let mut all: Vec<_> = pull.threads.iter().flat_map(|thread| render::inline_comments(state, pull, thread)).collect();
    all.sort_by_key(|comment| comment["id"].as_u64());
    all
}

fn conversation(state: &State, pull: &Pull) -> Vec<Value> {
    pull.conversation.iter().map(|comment| render::conversation_comment(state, pull, comment)).collect()
}

fn counted(request: &Request, key: &str, items: Vec<Value>) -> Response {
    wrapped_list(request, items, |page, total| json!({ "total_count": total, key: page }))
}

/// With no statuses at all, it is `pending`.
fn combined_status(state: &State, commit: &str, request: &Request) -> Response {
    let all = state.statuses.iter().filter(|status| status.commit == commit);
    let statuses: Vec<_> = BTreeMap::from_iter(all.map(|status| (&status.context, status))).into_values().collect();
    let any = |wanted| statuses.iter().any(|status| status.state == wanted);
    let combined = match (any("failure") || any("error"), any("pending") || statuses.is_empty()) {
        (true, _) => "failure",
        (false, true) => "pending",
        (false, false) => "success",
    };
    let wrap = |page, total| json!({ "state": combined, "sha": commit, "total_count": total, "statuses": page });
    wrapped_list(request, statuses.into_iter().map(render::status).collect(), wrap)
}

fn branch(state: &State, name: &str) -> Answer {
    let commit = state.origin.resolve(&format!("refs/heads/{name}")).ok_or_else(|| error(404, "Branch not found"))?;
    let contexts = if name == "main" { state.protection.checks.as_slice() } else { &[] };
    let required = json!({
        "enforcement_level": if contexts.is_empty() { "off" } else { "non_admins" },
        "contexts": contexts,
        "checks": Value::from_iter(contexts.iter().map(|name| json!({ "context": name, "app_id": null }))),
    });
    let protection = json!({ "enabled": !contexts.is_empty(), "required_status_checks": required });
    Ok(ok(
        json!({ "name": name, "commit": { "sha": commit }, "protected": !contexts.is_empty(), "protection": protection }),
    ))
}

fn contents(state: &State, path: &str, request: &Request) -> Answer {
    let bytes = state.origin.file(&request.query("ref").unwrap_or("main".into()), path).ok_or_else(not_found)?;
    if request.header("accept").is_some_and(|accept| accept.contains(".raw")) {
        return Ok(Response::new(200, bytes));
    }
    let lines: String = bytes.chunks(45).map(|chunk| BASE64_STANDARD.encode(chunk) + "\n").collect();
    let sha = hex::encode(&Sha256::digest(&bytes)[..20]);
    Ok(ok(
        json!({ "type": "file", "path": path, "sha": sha, "size": bytes.len(), "encoding": "base64", "content": lines }),
    ))
}
