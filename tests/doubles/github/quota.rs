//! The primary rate limit of REST. An answer of "not modified" is free.

use jiff::{SignedDuration, Timestamp};

use super::error;
use crate::doubles::http::Response;

pub struct Quota {
    pub remaining: u64,
    pub resets_at: Timestamp,
}

impl Default for Quota {
    fn default() -> Self {
        Self { remaining: 5000, resets_at: Timestamp::now() + SignedDuration::from_hours(1) }
    }
}

impl Quota {
    pub(super) fn refusal(&mut self) -> Option<Response> {
        if Timestamp::now() >= self.resets_at {
            *self = Self::default();
        }
        (self.remaining == 0).then(|| error(403, "API rate limit exceeded"))
    }

    pub(super) fn charge(&mut self, response: Response) -> Response {
        self.remaining = self.remaining.saturating_sub((response.status != 304).into());
        response
            .header("x-ratelimit-remaining", self.remaining.to_string())
            .header("x-ratelimit-reset", self.resets_at.as_second().to_string())
    }
}
