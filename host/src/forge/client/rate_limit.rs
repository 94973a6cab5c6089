//! Obeys a rate limit: while one lasts, no thread sends a request.

use std::sync::Mutex;
use std::time::Duration;

use jiff::Timestamp;
use url::Url;

use super::{Answer, Client, Fault, FaultKind};
use crate::event::Events;
use crate::forge::memo::lock;

/// A limit this short is always waited out, and with no notice.
const SHORT_WAIT: Duration = Duration::from_secs(15);

/// How long a limit that gives no time is taken to last. GitHub asks for a minute.
const UNSTATED_WAIT: Duration = Duration::from_secs(60);

/// How often one request is sent again after a limit.
const MAX_RETRIES: u32 = 3;

/// How GitHub words its limit on new comments.
pub(super) const TOO_QUICKLY: &str = "submitted too quickly";

/// Leave to wait out a long rate limit.
#[derive(Clone)]
pub struct Patience {
    /// A limit that lasts beyond this is an error.
    pub deadline: Timestamp,
    /// Told of each long wait, which would otherwise look like a hang.
    pub events: Events,
}

impl Patience {
    pub fn new(longest: Duration, events: &Events) -> Self {
        Self { deadline: from_now(longest), events: events.clone() }
    }
}

#[derive(Default)]
pub(super) struct RateLimit {
    ends_at: Mutex<Option<Timestamp>>,
    patience: Mutex<Option<Patience>>,
}

impl RateLimit {
    /// Holds every request back for this long, or longer if they are held already.
    pub(super) fn hold(&self, wait: Duration) {
        let mut ends_at = lock(&self.ends_at);
        *ends_at = (*ends_at).max(Some(from_now(wait)));
    }

    fn may_wait(&self, wait: Duration) -> bool {
        wait <= SHORT_WAIT || lock(&self.patience).as_ref().is_some_and(|patience| from_now(wait) <= patience.deadline)
    }
}

impl Client {
    pub fn wait_out_rate_limits(&self, patience: Patience) {
        *lock(&self.rate_limit.patience) = Some(patience);
    }

    /// Repeats an attempt that a rate limit refuses, and doubles the wait each time.
    /// Such a request has had no effect, so this is safe for a write.
    pub(super) fn within_rate_limit<T>(&self, attempt: impl Fn() -> Result<T, Fault>) -> Result<T, Fault> {
        let mut retries = 0;
        loop {
            let result = attempt();
            let Err(Fault { kind: FaultKind::RateLimited(stated), .. }) = result else { return result };
            let wait = stated.saturating_mul(1 << retries);
            if retries == MAX_RETRIES || !self.rate_limit.may_wait(wait) {
                self.rate_limit.hold(stated);
                return result;
            }
            self.rate_limit.hold(wait);
            retries += 1;
        }
    }

    /// Returns once a request may be sent, or fails if that is too far off.
    pub(super) fn wait_for_rate_limit(&self, url: &Url) -> Result<(), Fault> {
        // Another thread may extend the limit during the pause.
        let mut waited_until = None;
        loop {
            let ends_at = *lock(&self.rate_limit.ends_at);
            let Some(end) = ends_at.filter(|_| ends_at != waited_until) else { return Ok(()) };
            let wait = time_until(end);
            if wait.is_zero() {
                return Ok(());
            }
            if !self.rate_limit.may_wait(wait) {
                return Err(self.fault(FaultKind::RateLimited(wait), url, "was not asked, as a rate limit lasts"));
            }
            if let Some(patience) = lock(&self.rate_limit.patience).as_ref().filter(|_| wait > SHORT_WAIT) {
                patience.events.stage(format!("Waiting for the forge's rate limit, until {end:.0}"));
            }
            (self.pause)(wait);
            waited_until = ends_at;
        }
    }
}

impl Answer {
    /// The fault, for an answer that is known to be a rate limit.
    pub(super) fn rate_limit(&self) -> FaultKind {
        let until_reset = || {
            let reset = self.header("x-ratelimit-reset").filter(|_| self.limit_is_spent())?;
            let reset = Timestamp::from_second(reset.parse().ok()?).ok()?;
            Some(time_until(reset) + Duration::from_secs(1))
        };
        FaultKind::RateLimited(self.retry_after().or_else(until_reset).unwrap_or(UNSTATED_WAIT))
    }

    /// The header holds seconds or a date.
    pub(super) fn retry_after(&self) -> Option<Duration> {
        let value = self.header("retry-after")?;
        let date = || jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(value).ok();
        value.parse().ok().map(Duration::from_secs).or_else(|| date().map(time_until))
    }

    pub(super) fn limit_is_spent(&self) -> bool {
        self.header("x-ratelimit-remaining") == Some("0")
    }
}

/// Whether an error's words tell of a rate limit.
pub(super) fn is_named_in(message: &str) -> bool {
    let message = message.to_lowercase();
    ["rate limit", TOO_QUICKLY].iter().any(|words| message.contains(words))
}

pub(super) fn from_now(wait: Duration) -> Timestamp {
    Timestamp::now().saturating_add(wait).unwrap_or(Timestamp::MAX)
}

fn time_until(time: Timestamp) -> Duration {
    time.duration_since(Timestamp::now()).try_into().unwrap_or_default()
}
