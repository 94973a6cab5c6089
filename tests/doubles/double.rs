//! A stateful service behind a server, with the means to watch it and to make it misbehave.
//!
//! Hooks and the log name a request by its route, which they match with a glob.

use std::sync::{Arc, Mutex, MutexGuard};

use super::hooks::{self, Hooks};
use super::http::{Request, Response, Server};
use super::traffic;

pub trait Service: Send + 'static {
    type Caller;

    fn route(&self, request: &Request) -> String;

    /// Who sent the request, or else the refusal.
    fn caller(&self, request: &Request) -> Result<Self::Caller, Response>;

    fn answer(&mut self, caller: Self::Caller, request: &Request) -> Response;
}

pub struct Double<S> {
    pub server: Server,
    shared: Arc<Shared<S>>,
}

struct Shared<S> {
    state: Mutex<S>,
    before: Mutex<Hooks<S>>,
    after: Mutex<Hooks<S>>,
    /// Each request's route and status.
    log: Mutex<Vec<(String, u16)>>,
}

impl<S: Service> Shared<S> {
    fn serve(&self, request: &Request) -> Response {
        let state = &mut *self.state.lock().unwrap();
        let route = state.route(request);
        let mut response = None;
        match state.caller(request) {
            Err(refusal) => response = Some(refusal),
            Ok(caller) => {
                self.before.lock().unwrap().fire(&route, state, &mut response);
                if response.is_none() {
                    traffic::record::<S>(request, response.insert(state.answer(caller, request)));
                    self.after.lock().unwrap().fire(&route, state, &mut response);
                }
            }
        }
        let response = response.unwrap();
        self.log.lock().unwrap().push((route, response.status));
        response
    }
}

impl<S: Service> Double<S> {
    /// `state` gets the server's URL.
    pub fn serving(state: impl FnOnce(&str) -> S) -> Self {
        let mut kept = None;
        let server = Server::start_at(|site| {
            let shared = Arc::new(Shared {
                state: Mutex::new(state(site)),
                before: Mutex::default(),
                after: Mutex::default(),
                log: Mutex::default(),
            });
            kept = Some(shared.clone());
            move |request: &_| shared.serve(request)
        });
        Self { server, shared: kept.unwrap() }
    }

    /// Requests wait while this is held.
    pub fn state(&self) -> MutexGuard<'_, S> {
        self.shared.state.lock().unwrap()
    }

    /// Changes the state just before each of the next `times` matching requests.
    pub fn before(&self, routes: &str, times: usize, mut action: impl FnMut(&mut S) + Send + 'static) {
        self.shared.before.lock().unwrap().add(routes, times, Box::new(move |state, _| action(state)));
    }

    /// Changes the state once the response is made, before the client has it.
    pub fn after(&self, routes: &str, times: usize, mut action: impl FnMut(&mut S) + Send + 'static) {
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

    /// The route and status of each matching request so far, in order.
    pub fn calls(&self, routes: &str) -> Vec<(String, u16)> {
        let routes = hooks::matcher(routes);
        self.shared.log.lock().unwrap().iter().filter(|(route, _)| routes.is_match(route)).cloned().collect()
    }
}
