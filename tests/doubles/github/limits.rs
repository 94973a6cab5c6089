//! The limits on work in one GraphQL request, and the secondary rate limit.

use std::time::{Duration, Instant};

use super::error;
use super::executor::Fault;
use crate::doubles::http::Response;

pub struct Limits {
    /// How many mutations of one request get a result. Reviewable/Reviewable#1275 saw the 15th fail.
    pub mutations_per_request: usize,
    /// The first mutation that gets no result takes effect all the same, which GitHub does not rule out.
    pub overruns: bool,
    /// How many mutations each request held.
    pub batches: Vec<usize>,
    /// The requests that came while `Retry-After` lasted.
    pub ignored_retry_after: usize,
    in_this_request: usize,
    next_limit: Option<u64>,
    limited_until: Option<Instant>,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            mutations_per_request: 14,
            overruns: false,
            batches: Vec::new(),
            ignored_retry_after: 0,
            in_this_request: 0,
            next_limit: None,
            limited_until: None,
        }
    }
}

impl Limits {
    /// Refuses the API's next request, and any other within this time after it.
    /// See "Exceeding the rate limit" in <https://docs.github.com/rest/using-the-rest-api/rate-limits-for-the-rest-api>.
    pub fn begin_secondary_limit(&mut self, seconds: u64) {
        self.next_limit = Some(seconds);
    }

    pub(super) fn refusal(&mut self) -> Option<Response> {
        if let Some(seconds) = self.next_limit.take() {
            self.limited_until = Some(Instant::now() + Duration::from_secs(seconds));
            return Some(secondary_limit(seconds));
        }
        let left = self.limited_until?.checked_duration_since(Instant::now())?;
        self.ignored_retry_after += 1;
        Some(secondary_limit(left.as_secs() + 1))
    }

    /// Counts a mutation. Gives whether it takes effect, and the fault that it gets in place of a result.
    /// See "Other resource limits" in
    /// <https://docs.github.com/graphql/overview/rate-limits-and-query-limits-for-the-graphql-api>.
    pub(super) fn admit_mutation(&mut self) -> (bool, Option<Fault>) {
        self.in_this_request += 1;
        let takes_effect = self.in_this_request <= self.mutations_per_request + usize::from(self.overruns);
        let fault = Fault {
            kind: Some("RESOURCE_LIMITS_EXCEEDED"),
            message: "Resource limits for this query exceeded.".into(),
        };
        (takes_effect, (self.in_this_request > self.mutations_per_request).then_some(fault))
    }

    pub(super) fn end_request(&mut self) {
        let mutations = std::mem::take(&mut self.in_this_request);
        if mutations > 0 {
            self.batches.push(mutations);
        }
    }
}

fn secondary_limit(seconds: u64) -> Response {
    error(403, "You have exceeded a secondary rate limit.").header("retry-after", seconds.to_string())
}
