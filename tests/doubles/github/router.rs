//! From a request to its route, its caller and its answer.

use std::collections::BTreeMap;

use serde_json::Value;

use super::{Account, FORK, REPOSITORY, State, app, error, executor, graphql, paging, rest};
use crate::doubles::double::Service;
use crate::doubles::http::{Request, Response};
use crate::doubles::smart_http;

enum Target {
    Rest { path: String },
    GraphQl,
    Git { push: bool },
    Fork,
    Nothing,
}

impl Service for State {
    type Caller = Account;

    fn route(&self, request: &Request) -> String {
        route(&target(self, request), request)
    }

    fn caller(&self, request: &Request) -> Result<Account, Response> {
        app::caller(self, &self.route(request), request)
            .unwrap_or_else(|| caller(self, &target(self, request), request))
    }

    fn answer(&mut self, caller: Account, request: &Request) -> Response {
        let route = self.route(request);
        app::answer(self, &route).unwrap_or_else(|| answer(self, caller, &target(self, request), request))
    }
}

/// Reads a path under the repository, past hooks and the log.
pub(super) fn get(state: &mut State, path: &str) -> Value {
    let url = format!("{}/repos/{REPOSITORY}/{path}", state.api_url()).parse().unwrap();
    let request = Request { method: "GET".into(), url, headers: BTreeMap::new(), body: Vec::new() };
    let target = target(state, &request);
    serde_json::from_slice(&answer(state, Account::MAINTAINER, &target, &request).body).unwrap()
}

fn target(state: &State, request: &Request) -> Target {
    let (rest_root, graphql_path) = state.layout.rest_and_graphql_paths();
    let path = request.url.path();
    if path == graphql_path && request.method == "POST" {
        Target::GraphQl
    } else if smart_http::service_path(REPOSITORY, request).is_some() {
        Target::Git { push: smart_http::is_push(request) }
    } else if path.starts_with(&format!("/{FORK}.git/")) {
        Target::Fork
    } else if let Some(path) = path.strip_prefix(rest_root) {
        Target::Rest { path: path.strip_prefix(&format!("/repos/{REPOSITORY}/")).unwrap_or(path).into() }
    } else {
        Target::Nothing
    }
}

fn route(target: &Target, request: &Request) -> String {
    match target {
        Target::Rest { path } => format!("{} {path}", request.method),
        Target::GraphQl => executor::first_mutation(request.json()["query"].as_str().unwrap_or_default())
            .map_or("query".into(), |field| format!("mutation {field}")),
        Target::Git { .. } => smart_http::route(request),
        Target::Fork => "git to the fork".into(),
        Target::Nothing => format!("{} {}", request.method, request.url),
    }
}

/// The API takes a bearer token; git takes only a password.
fn caller(state: &State, target: &Target, request: &Request) -> Result<Account, Response> {
    let credentials = request.header("authorization").and_then(|value| value.split_once(' '));
    let token = credentials.and_then(|(scheme, value)| match (scheme.to_lowercase().as_str(), target) {
        ("basic", _) => Some(request.basic_credentials()?.1),
        ("bearer" | "token", Target::Rest { .. } | Target::GraphQl) => Some(value.to_owned()),
        _ => None,
    });
    token.and_then(|token| state.tokens.get(&token).copied()).ok_or_else(|| match target {
        Target::Git { .. } | Target::Fork => {
            Response::new(401, "Invalid username or token.").header("www-authenticate", "Basic realm=\"GitHub\"")
        }
        Target::Nothing => error(404, "Not Found"),
        Target::Rest { .. } if credentials.is_none() => error(404, "Not Found"),
        _ => error(401, "Bad credentials"),
    })
}

/// REST sends on from a former path, with 301 for a read and 307 for a write: `rename-repository` in octokit/fixtures.
fn redirect(state: &State, request: &Request) -> Option<Response> {
    let (before, after) = request.url.as_str().split_once(&format!("/repos/{}", state.former_path?))?;
    let status = if request.method == "GET" { 301 } else { 307 };
    Some(Response::new(status, "").header("location", format!("{before}/repos/{REPOSITORY}{after}")))
}

fn answer(state: &mut State, caller: Account, target: &Target, request: &Request) -> Response {
    state.follow_branches();
    if matches!(target, Target::GraphQl | Target::Rest { .. })
        && let Some(refusal) = state.limits.refusal()
    {
        return refusal;
    }
    if let Some(response) = redirect(state, request) {
        return response;
    }
    let denied = |repository| {
        Response::new(403, format!("Permission to {repository}.git denied to {}.", caller.login))
            .header("content-type", "text/plain")
    };
    match target {
        Target::Git { push: true } if !state.can_write(caller) => denied(REPOSITORY),
        Target::Fork => denied(FORK),
        Target::Git { .. } => smart_http::answer(&state.origin, REPOSITORY, caller.login, request),
        Target::GraphQl => Response::json(200, &graphql::answer(state, caller, &request.json())),
        Target::Rest { path } => {
            let refusal = state.quota.refusal();
            let response =
                refusal.unwrap_or_else(|| paging::conditional(request, rest::answer(state, caller, path, request)));
            state.quota.charge(response)
        }
        Target::Nothing => error(404, "Not Found"),
    }
}
