//! Says why a request failed, and what to do about it.

use std::time::Duration;

use serde_json::Value;
use url::Url;

use super::{Answer, Client, MAX_REPLY_BYTES, rate_limit};
use crate::Error;

const LONGEST_DETAIL: usize = 400;
const SEE_THE_PAGE: &str = "See the pull request's page for what stands in the way";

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
    /// The request asked for more work than the server does at once.
    TooHeavy,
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

    /// Whether a smaller request may work. GitHub ends one that takes over ten seconds with a 502 or a 504.
    pub fn asked_too_much(&self) -> bool {
        self.kind == FaultKind::TooHeavy || matches!(self.status, Some(502 | 504))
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
        let message = reasons(&body).join(": ");
        let names_limit = rate_limit::is_named_in(&message);
        let kind = match answer.status.as_u16() {
            429 => answer.rate_limit(),
            403 if names_limit || answer.retry_after().is_some() || answer.limit_is_spent() => answer.rate_limit(),
            422 if is_abuse_limit(&body) => answer.rate_limit(),
            401 => FaultKind::Unauthorized,
            403 => FaultKind::Forbidden,
            404 | 410 => FaultKind::NotFound,
            405 | 409 | 422 => FaultKind::Refused,
            408 | 500.. => FaultKind::Passing,
            _ => FaultKind::Other,
        };
        let said = if message.is_empty() { String::new() } else { format!(": {message}") };
        let mut fault = self.fault(kind, url, &format!("answered {}{said}", answer.status));
        if answer.status == 400 && !message.is_empty() {
            // It gave a reason, so the API's address is not in doubt.
            fault.error = fault.error.hint(SEE_THE_PAGE);
        }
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
                let until = rate_limit::from_now(wait);
                format!("The rate limit lasts until {until:.0}: run again then")
            }
            FaultKind::TooHeavy => "Run again later, when the forge may be less busy".into(),
            FaultKind::Unauthorized => self.dialect.advice.unauthorized.clone(),
            FaultKind::Forbidden => self.dialect.advice.forbidden.into(),
            FaultKind::NotFound => "Check that it exists, and that the token may see the repository".into(),
            FaultKind::Refused => SEE_THE_PAGE.into(),
            FaultKind::Other => "Run again; if it stays, check that forge.api_url is the forge's API".into(),
        };
        // The server's words are redacted whole and only then cut, so that no part of a secret is left.
        let cause = format!("{}{} {what}", url.origin().ascii_serialization(), url.path());
        let cause = self.secrets.scrub(&cause).replace(char::is_control, " ");
        let cause: String = cause.trim_end_matches(['.', ' ']).chars().take(LONGEST_DETAIL).collect();
        Fault { kind, status: None, error: Error::outside(cause).hint(next_step) }
    }
}

/// What an error's body says, in any forge's shape.
fn reasons(body: &Value) -> Vec<String> {
    let mut reasons = Vec::new();
    for key in ["message", "error", "error_description", "errors"] {
        let reason = in_words(&body[key]);
        if !reason.is_empty() && !reasons.contains(&reason) {
            reasons.push(reason);
        }
    }
    reasons
}

fn in_words(value: &Value) -> String {
    let parts: Vec<String> = match value {
        Value::String(text) => return text.clone(),
        Value::Array(items) => items.iter().map(in_words).collect(),
        // One of GitHub's `errors`, or Bitbucket's `error`.
        Value::Object(_) if value["message"].is_string() => {
            vec![in_words(&value["message"]), in_words(&value["detail"])]
        }
        Value::Object(_) if value["field"].is_string() && value["code"].is_string() => {
            return format!("{} is {}", in_words(&value["field"]), in_words(&value["code"]));
        }
        // GitLab lists the problems of each field.
        Value::Object(fields) => {
            fields.iter().map(|(field, problems)| format!("{field} {}", in_words(problems))).collect()
        }
        _ => Vec::new(),
    };
    Vec::from_iter(parts.into_iter().filter(|part| !part.is_empty())).join("; ")
}

/// GitHub's limit on new comments comes as a validation error.
fn is_abuse_limit(body: &Value) -> bool {
    let mut errors = body["errors"].as_array().into_iter().flatten();
    errors.any(|error| error["code"] == "abuse" || in_words(error).contains(rate_limit::TOO_QUICKLY))
}
