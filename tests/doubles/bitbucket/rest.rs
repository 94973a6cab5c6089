//! The REST routes.

use serde_json::{Value, json};

use super::paging::page;
use super::{Answer, FORK, REPOSITORY, State, User, builds, comments, error, not_found, pulls, render};
use crate::doubles::http::{Request, Response};
use crate::support::git::Repo;

pub(super) fn ok(body: Value) -> Answer {
    Ok(Response::json(200, &body))
}

pub(super) fn answer(state: &mut State, caller: User, request: &Request) -> Answer {
    let path = request.url.path().strip_prefix("/2.0/").ok_or_else(not_found)?.replace("%7B", "{").replace("%7D", "}");
    match (request.method.as_str(), Vec::from_iter(path.split('/')).as_slice()) {
        ("GET", ["user"]) if caller.is_app => {
            Err(error(403, "This API is not accessible by this authentication mechanism"))
        }
        ("GET", ["user"]) => ok(render::user(caller)),
        ("GET", ["workspaces", "acme", "permissions", "repositories", "shop"]) => permissions(state, caller, request),
        (_, ["repositories", "acme", "shop", "pullrequests"]) => pulls::list_or_create(state, caller, request),
        (_, ["repositories", "acme", "shop", "pullrequests", number, rest @ ..]) => {
            let number = number.parse().ok().filter(|number| state.pulls.contains_key(number)).ok_or_else(not_found)?;
            match rest {
                ["comments", rest @ ..] => comments::answer(state, caller, number, rest, request),
                _ => pulls::answer(state, number, rest, request),
            }
        }
        ("GET", ["repositories", "acme", "shop", "pipelines", rest @ ..]) => builds::pipelines(state, rest, request),
        ("GET", ["repositories", "acme", "shop", rest @ ..]) => code(state, REPOSITORY, rest, request),
        ("GET", ["repositories", "stranger", "shop", rest @ ..]) => code(state, FORK, rest, request),
        _ => Err(not_found()),
    }
}

fn permissions(state: &State, caller: User, request: &Request) -> Answer {
    if !state.administrators.contains(&caller) {
        return Err(error(403, "Only administrators may list permissions"));
    }
    let grant =
        |&user: &User| json!({ "type": "repository_permission", "user": render::user(user), "permission": "write" });
    page(request, 100, state.writers.iter().filter(|user| !user.is_app).map(grant).collect())
}

fn code(state: &State, repository: &str, path: &[&str], request: &Request) -> Answer {
    let origin = state.repository(repository);
    let find = |revision: &str| origin.resolve(revision).ok_or_else(not_found);
    match path {
        [] => {
            let mut details = render::repository(repository);
            details["is_private"] = state.is_private.into();
            details["mainbranch"] = json!({ "type": "branch", "name": "main" });
            ok(details)
        }
        ["commit", id] => ok(json!({ "type": "commit", "hash": find(id)? })),
        ["commit", id, "statuses"] => page(request, 100, builds::statuses(state, &find(id)?)),
        ["refs", "branches", name @ ..] => {
            let (name, tip) = (name.join("/"), find(&format!("refs/heads/{}", name.join("/")))?);
            ok(json!({ "type": "branch", "name": name, "target": { "type": "commit", "hash": tip } }))
        }
        ["src", commit, path @ ..] => {
            Ok(Response::new(200, origin.file(commit, &path.join("/")).ok_or_else(not_found)?))
        }
        ["diff", range] => {
            // The order is the reverse of git's, and by default the diff starts at the merge base.
            let (new, old) = range.split_once("..").ok_or_else(not_found)?;
            let dots = if request.query("topic").as_deref() == Some("false") { ".." } else { "..." };
            let (range, path) = (format!("{}{dots}{}", find(old)?, find(new)?), request.query("path").unwrap());
            Ok(Response::new(200, Repo::at(origin.path()).git(&["diff", &range, "--", &path])))
        }
        _ => Err(not_found()),
    }
}
