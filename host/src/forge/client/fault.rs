//! Says why a request failed, and what to do about it.

use std::time::Duration;

use jiff::Timestamp;
use serde_json::Value;
use url::Url;

use super::{Answer, Client, MAX_REPLY_BYTES};
use crate::Error;

const LONGEST_DETAIL: usize = 400;

/// How long a rate limit that gives no time is taken to last.
const UNSTATED_WAIT: Duration = Duration::from_secs(60);

/// An error, and what kind it is for those that retry it or can do without the answer.
#[derive(Debug)]
pub struct Fault {
    pub kind: FaultKind,
    /// The HTTP status, if that was the fault.
    pub status: Option<u16>,
    error: Error,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FaultKind {
    /// The connection or the server failed, and may work the next time.
    Passing,
    RateLimited(Duration),
    Unauthorized,
    Forbidden,
    NotFound,
    /// The request was understood, and the state of things rules it out.
    Refused,
    Other,
}

/// What an endpoint answers when the token, the plan or the server's version rules it out.
pub const UNAVAILABLE: &[FaultKind] = &[FaultKind::Forbidden, FaultKind::NotFound];

/// The next step after each refusal, in one forge's own terms.
pub struct Advice {
    pub unauthorized: String,
    pub forbidden: &'static str,
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        fault.error
    }
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self { kind: FaultKind::Other, status: None, error }
    }
}

impl Fault {
    /// A failure to sign in says nothing of what was asked for, so no caller may take it for "not there".
    pub fn of_signing_in(self) -> Self {
        match self.kind {
            FaultKind::Passing | FaultKind::RateLimited(_) => self,
            _ => Self { kind: FaultKind::Unauthorized, status: None, ..self },
        }
    }

    pub fn says(&self, words: &str) -> bool {
        self.error.cause.to_lowercase().contains(words)
    }

    /// The forge's reason, if it refused what was asked.
    pub fn into_refusal(self) -> Result<String, Self> {
        if self.kind == FaultKind::Refused { Ok(self.error.cause) } else { Err(self) }
    }

    /// Says what was missing, where a URL would not tell the user.
    pub fn if_not_found(mut self, cause: impl FnOnce() -> String) -> Self {
        if self.kind == FaultKind::NotFound {
            self.error.cause = cause();
        }
        self
    }
}

pub trait Tolerate<T> {
    /// `None` in place of these kinds of fault.
    fn tolerate(self, kinds: &[FaultKind]) -> Result<Option<T>, Fault>;
}

impl<T> Tolerate<T> for Result<T, Fault> {
    fn tolerate(self, kinds: &[FaultKind]) -> Result<Option<T>, Fault> {
        self.map(Some).or_else(|fault| if kinds.contains(&fault.kind) { Ok(None) } else { Err(fault) })
    }
}

impl Client {
    /// For an answer whose status is not success.
    pub(super) fn refusal(&self, url: &Url, answer: &Answer) -> Fault {
        let body: Value = serde_json::from_slice(&answer.body).unwrap_or_default();
        let message = body["message"].as_str().or(body["error"]["message"].as_str()).unwrap_or_default().to_owned();
        let is_limited = answer.header("retry-after").is_some()
            || answer.limit_is_spent()
            || message.to_lowercase().contains("rate limit");
        let kind = match answer.status.as_u16() {
            429 => answer.rate_limit(),
            403 if is_limited => answer.rate_limit(),
            401 => FaultKind::Unauthorized,
            403 => FaultKind::Forbidden,
            404 | 410 => FaultKind::NotFound,
            405 | 409 | 422 => FaultKind::Refused,
            408 | 500.. => FaultKind::Passing,
            _ => FaultKind::Other,
        };
        let said = if message.is_empty() { message } else { format!(": {message}") };
        let fault = self.fault(kind, url, &format!("answered {}{said}", answer.status));
        Fault { status: Some(answer.status.as_u16()), ..fault }
    }

    pub(super) fn no_answer(&self, url: &Url, error: &ureq::Error) -> Fault {
        match error {
            ureq::Error::BodyExceedsLimit(_) => {
                self.unexpected(url, &format!("sent more than {} MiB", MAX_REPLY_BYTES >> 20))
            }
            _ => self.fault(FaultKind::Passing, url, &format!("did not answer: {error}")),
        }
    }

    pub(super) fn malformed(&self, url: &Url, error: &serde_json::Error) -> Fault {
        self.unexpected(url, &format!("sent malformed or unexpected JSON: {error}"))
    }

    /// For an answer that no forge should give. `what` follows the URL.
    pub fn unexpected(&self, url: &Url, what: &str) -> Fault {
        self.fault(FaultKind::Other, url, what)
    }

    pub(super) fn fault(&self, kind: FaultKind, url: &Url, what: &str) -> Fault {
        let next_step = match kind {
            FaultKind::Passing => "Check the network, any proxy and the forge's status, then run again".into(),
            FaultKind::RateLimited(wait) => {
                let until = Timestamp::now().saturating_add(wait).unwrap_or(Timestamp::MAX);
                format!("The rate limit lasts until {until:.0}: run again then")
            }
            FaultKind::Unauthorized => self.dialect.advice.unauthorized.clone(),
            FaultKind::Forbidden => self.dialect.advice.forbidden.into(),
            FaultKind::NotFound => "Check that it exists, and that the token may see the repository".into(),
            FaultKind::Refused => "See the pull request's page for what stands in the way".into(),
            FaultKind::Other => "Run again; if it stays, check that forge.api_url is the forge's API".into(),
        };
        // The server's words are redacted whole and only then cut, so that no part of a secret is left.
        let cause = format!("{}{} {what}", url.origin().ascii_serialization(), url.path());
        let cause = self.secrets.scrub(&cause).replace(char::is_control, " ");
        let cause: String = cause.trim_end_matches(['.', ' ']).chars().take(LONGEST_DETAIL).collect();
        Fault { kind, status: None, error: Error::outside(cause).hint(next_step) }
    }
}

impl Answer {
    pub(super) fn rate_limit(&self) -> FaultKind {
        let seconds = |name| self.header(name)?.parse::<u64>().ok();
        let until_reset = || {
            let reset = seconds("x-ratelimit-reset").filter(|_| self.limit_is_spent())?;
            Some(reset.saturating_sub(Timestamp::now().as_second().unsigned_abs()).saturating_add(1))
        };
        FaultKind::RateLimited(seconds("retry-after").or_else(until_reset).map_or(UNSTATED_WAIT, Duration::from_secs))
    }

    fn limit_is_spent(&self) -> bool {
        self.header("x-ratelimit-remaining") == Some("0")
    }
}
