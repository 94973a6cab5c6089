//! From a request to its route, its caller and its answer.

use super::{FORK, REPOSITORY, State, Token, User, builds, error, rest};
use crate::doubles::double::Service;
use crate::doubles::http::{Request, Response};
use crate::doubles::smart_http;

fn git_repository(request: &Request) -> Option<&'static str> {
    [REPOSITORY, FORK].into_iter().find(|repository| smart_http::service_path(repository, request).is_some())
}

impl Service for State {
    /// `None` at the storage that logs are kept in, which takes a signed URL and no token.
    type Caller = Option<User>;

    fn route(&self, request: &Request) -> String {
        let path = request.url.path().trim_start_matches("/2.0");
        let path = path.strip_prefix(&format!("/repositories/{REPOSITORY}/")).unwrap_or(path);
        git_repository(request).map_or_else(|| format!("{} {path}", request.method), |_| smart_http::route(request))
    }

    /// Each kind of token has one form for the API, and another for git.
    fn caller(&self, request: &Request) -> Result<Option<User>, Response> {
        let authorization = request.header("authorization");
        if request.url.path().starts_with(builds::STORAGE) {
            return authorization.map_or(Ok(None), |_| Err(Response::new(400, "Only one auth mechanism allowed")));
        }
        let bearer = authorization.and_then(|value| value.strip_prefix("Bearer "));
        let (name, token) = request.basic_credentials().unwrap_or_else(|| ("".into(), bearer.unwrap_or("").into()));
        match (self.tokens.get(&token), git_repository(request).is_some()) {
            (Some(&Token::Api(user)), false) if name == format!("{}@example.com", user.nickname) => Ok(Some(user)),
            (Some(&Token::Api(user)), true) if name == "x-bitbucket-api-token-auth" => Ok(Some(user)),
            (Some(&Token::Access(user)), false) if bearer.is_some() => Ok(Some(user)),
            (Some(&Token::Access(user)), true) if name == "x-token-auth" => Ok(Some(user)),
            _ => Err(error(401, "Token is invalid or expired").header("www-authenticate", "Basic realm=\"Bitbucket\"")),
        }
    }

    fn answer(&mut self, caller: Option<User>, request: &Request) -> Response {
        self.follow_branches();
        let Some(caller) = caller else { return builds::stored_log(self, request) };
        match git_repository(request) {
            Some(path) if smart_http::is_push(request) && (path == FORK || !self.writers.contains(&caller)) => {
                Response::new(403, "You may not have access to this repository").header("content-type", "text/plain")
            }
            Some(path) => smart_http::answer(self.repository(path), path, caller.nickname, request),
            None => rest::answer(self, caller, request).unwrap_or_else(|refusal| refusal),
        }
    }
}
