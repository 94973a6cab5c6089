//! GitHub with one repository, `acme/shop`: REST, GraphQL and git over HTTP, from one state.
//!
//! Hooks and the log name a request by its route, which they match with a glob:
//!
//! | Route | Request |
//! |---|---|
//! | `GET pulls/7/reviews` | REST, under `/repos/acme/shop/` |
//! | `GET /user` | REST, elsewhere |
//! | `query`, `mutation resolveReviewThread` | GraphQL; a mutation goes by its first field |
//! | `git refs for fetch`, `git fetch`, `git refs for push`, `git push` | git |

mod checks;
mod executor;
mod graphql;
mod logs;
mod merging;
mod opening;
mod origin;
mod paging;
mod pull;
mod quota;
mod render;
mod rest;
mod router;
mod script;
mod smart_http;
mod state;
mod tests;

use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use serde_json::Value;

pub use self::logs::Annotation;
pub use self::origin::{Entry, Origin};
pub use self::rest::error;
pub use self::state::{Account, State};
use super::hooks::{self, Hooks};
use super::http::{Response, Server};

pub const REPOSITORY: &str = "acme/shop";

/// Where a pull request that `is_fork` comes from. Nobody may push there.
pub const FORK: &str = "stranger/shop";

/// Matches each route that changes something.
pub const WRITES: &str = "{POST *,PUT *,PATCH *,DELETE *,mutation *,git push}";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Layout {
    /// REST at the root and GraphQL at `/graphql`, as on api.github.com.
    Cloud,
    /// `/api/v3` and `/api/graphql`.
    Enterprise,
}

impl Layout {
    fn rest_and_graphql_paths(self) -> (&'static str, &'static str) {
        match self {
            Self::Cloud => ("", "/graphql"),
            Self::Enterprise => ("/api/v3", "/api/graphql"),
        }
    }
}

pub struct GitHub {
    pub server: Server,
    shared: Arc<Shared>,
}

struct Shared {
    state: Mutex<State>,
    before: Mutex<Hooks<State>>,
    after: Mutex<Hooks<State>>,
    /// Each request's route and status.
    log: Mutex<Vec<(String, u16)>>,
    latency: Mutex<Duration>,
}

impl GitHub {
    /// Makes the bare repository in `folder`.
    pub fn start(folder: &Path, layout: Layout) -> Self {
        let mut kept = None;
        let server = Server::start_at(|site| {
            let origin = Origin::create(&folder.join(format!("{REPOSITORY}.git")));
            let shared = Arc::new(Shared {
                state: Mutex::new(State::new(site, layout, origin)),
                before: Mutex::default(),
                after: Mutex::default(),
                log: Mutex::default(),
                latency: Mutex::default(),
            });
            kept = Some(shared.clone());
            move |request: &_| router::serve(&shared, request)
        });
        Self { server, shared: kept.unwrap() }
    }

    /// Requests wait while this is held.
    pub fn state(&self) -> MutexGuard<'_, State> {
        self.shared.state.lock().unwrap()
    }

    /// Changes the state just before each of the next `times` matching requests.
    pub fn before(&self, routes: &str, times: usize, mut action: impl FnMut(&mut State) + Send + 'static) {
        self.shared.before.lock().unwrap().add(routes, times, Box::new(move |state, _| action(state)));
    }

    /// Changes the state once the response is made, before the client has it.
    pub fn after(&self, routes: &str, times: usize, mut action: impl FnMut(&mut State) + Send + 'static) {
        self.shared.after.lock().unwrap().add(routes, times, Box::new(move |state, _| action(state)));
    }

    /// Answers with `response`, and the request has no effect.
    pub fn fail(&self, routes: &str, times: usize, response: Response) {
        self.shared.before.lock().unwrap().add(routes, times, Box::new(move |_, slot| *slot = Some(response.clone())));
    }

    /// Changes the response after the request has taken effect.
    pub fn tamper(&self, routes: &str, times: usize, change: impl Fn(Response) -> Response + Send + 'static) {
        self.shared.after.lock().unwrap().add(routes, times, Box::new(move |_, slot| *slot = slot.take().map(&change)));
    }

    /// Delays each request. Those made at once wait at once.
    pub fn set_latency(&self, latency: Duration) {
        *self.shared.latency.lock().unwrap() = latency;
    }

    /// The route and status of each matching request so far, in order.
    pub fn calls(&self, routes: &str) -> Vec<(String, u16)> {
        let routes = hooks::matcher(routes);
        self.shared.log.lock().unwrap().iter().filter(|(route, _)| routes.is_match(route)).cloned().collect()
    }

    /// A REST list under the repository, page by page, as `gh api --paginate` would get it.
    pub fn pages(&self, path: &str) -> Vec<Value> {
        let mut state = self.state();
        let pages = (1..).map(|page| router::get(&mut state, &format!("{path}?page={page}")));
        pages.take_while(|page| page.as_array().is_some_and(|items| !items.is_empty())).collect()
    }

    /// The whole reply to a query, as `gh api graphql` would print it.
    pub fn graphql(&self, query: &str) -> Value {
        graphql::answer(&mut self.state(), Account::MAINTAINER, &serde_json::json!({ "query": query }))
    }
}
