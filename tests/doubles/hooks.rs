//! What a test arranges to happen around a double's routes.

use globset::{Glob, GlobMatcher};

use super::http::Response;

/// As the number of times that a hook fires.
pub const ALWAYS: usize = usize::MAX;

/// Gets the double's state and the response so far. A response set before the route runs takes its place.
type Action<S> = Box<dyn FnMut(&mut S, &mut Option<Response>) + Send>;

pub struct Hooks<S>(Vec<(GlobMatcher, usize, Action<S>)>);

impl<S> Default for Hooks<S> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<S> Hooks<S> {
    pub fn add(&mut self, routes: &str, times: usize, action: Action<S>) {
        self.0.push((matcher(routes), times, action));
    }

    pub fn fire(&mut self, route: &str, state: &mut S, response: &mut Option<Response>) {
        for (routes, times, action) in &mut self.0 {
            if *times > 0 && routes.is_match(route) {
                *times -= 1;
                action(state, response);
            }
        }
    }
}

pub fn matcher(routes: &str) -> GlobMatcher {
    Glob::new(routes).unwrap().compile_matcher()
}
