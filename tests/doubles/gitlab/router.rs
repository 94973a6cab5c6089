//! From a request to its route, its caller and its answer.

use serde_json::json;

use super::state::{USERS, access_level, render_user};
use super::{FORK_ID, PROJECT, PROJECT_ID, State, error, rest};
use crate::doubles::double::Service;
use crate::doubles::http::{Request, Response};
use crate::doubles::smart_http;

/// The parts of a REST path, each with its escaped slashes undone. `None` for git.
fn api_parts(request: &Request) -> Option<Vec<String>> {
    Some(request.url.path().strip_prefix("/api/v4/")?.split('/').map(|part| part.replace("%2F", "/")).collect())
}

impl Service for State {
    type Caller = &'static str;

    fn route(&self, request: &Request) -> String {
        let method = &request.method;
        match api_parts(request).as_deref() {
            Some([root, _]) if root == "projects" => format!("{method} project"),
            Some([root, _, rest @ ..]) if root == "projects" => format!("{method} {}", rest.join("/")),
            Some(parts) => format!("{method} /{}", parts.join("/")),
            None => smart_http::route(request),
        }
    }

    /// The API takes a bearer token; git takes only a password.
    fn caller(&self, request: &Request) -> Result<&'static str, Response> {
        let token = match api_parts(request) {
            Some(_) => request.header("authorization").and_then(|value| value.strip_prefix("Bearer ")).map(Into::into),
            None => request.basic_credentials().filter(|(user, _)| !user.is_empty()).map(|(_, password)| password),
        };
        let refusal = || error(401, "Unauthorized").header("www-authenticate", "Basic realm=\"GitLab\"");
        token.and_then(|token| self.tokens.get(&token).copied()).ok_or_else(refusal)
    }

    fn answer(&mut self, caller: &'static str, request: &Request) -> Response {
        self.follow_branches();
        let Some(parts) = api_parts(request) else { return self.answer_git(caller, request) };
        let mut response = self.answer_api(caller, &parts, request);
        // Links follow the server's `external_url`. Source: `keep_base_url`, in python-gitlab's gitlab/client.py.
        if let Some((links, external)) = response.headers.get_mut("link").zip(self.settings.external_url.as_ref()) {
            *links = links.replace(&self.site, external);
        }
        response
    }
}

impl State {
    fn answer_api(&mut self, caller: &'static str, parts: &[String], request: &Request) -> Response {
        let id_of = |name: &str| {
            let known = [(self.path, PROJECT_ID), ("stranger/shop", FORK_ID)];
            known.into_iter().find(|(path, id)| name == *path || name == id.to_string()).map(|(_, id)| id)
        };
        match parts.iter().map(String::as_str).collect::<Vec<_>>()[..] {
            ["user"] => Response::json(200, &render_user(caller)),
            ["users"] => {
                let named = USERS.iter().filter(|(name, _)| request.query("username").is_none_or(|it| it == *name));
                rest::list(request, named.map(|(name, _)| render_user(name)).collect())
            }
            ["projects", name, ref under @ ..] => match id_of(name) {
                Some(project) => rest::answer(self, caller, project, under, request),
                None if name != PROJECT => error(404, "Project Not Found"),
                None if request.method != "GET" => error(405, "Non GET methods are not allowed for moved projects"),
                None => {
                    let moved = request.url.as_str().replace(&PROJECT.replace('/', "%2F"), &PROJECT_ID.to_string());
                    Response::new(301, "").header("location", moved)
                }
            },
            _ => Response::json(404, &json!({"error": "404 Not Found"})),
        }
    }

    fn answer_git(&self, caller: &'static str, request: &Request) -> Response {
        match [PROJECT, self.path].into_iter().find(|path| smart_http::service_path(path, request).is_some()) {
            Some(path) if !smart_http::is_push(request) || access_level(caller) >= 30 => {
                smart_http::answer(&self.origin, path, caller, request)
            }
            _ => Response::new(403, "You are not allowed to push code to this project."),
        }
    }
}
