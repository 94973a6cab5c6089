//! GraphQL, which reports its errors under HTTP 200.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;
use serde_json::{Value, json};
use ureq::http::Method;
use url::Url;

use super::{Answer, Client, Fault, FaultKind, rate_limit};

#[derive(Deserialize)]
struct Envelope {
    /// Left unread until the errors are known, as they leave holes in it.
    data: Option<Box<RawValue>>,
    errors: Option<Vec<Problem>>,
}

#[derive(Deserialize)]
struct Problem {
    #[serde(rename = "type")]
    kind: Option<String>,
    message: String,
}

impl Client {
    pub fn query<T: DeserializeOwned>(&self, url: &Url, document: &str, variables: &Value) -> Result<T, Fault> {
        self.retrying(|| self.ask(url, document, variables))
    }

    /// As [`Self::query`], for a caller that can ask for less: one that is too much work is not sent again.
    pub fn large_query<T: DeserializeOwned>(&self, url: &Url, document: &str, variables: &Value) -> Result<T, Fault> {
        let may_pass = |fault: &Fault| fault.kind == FaultKind::Passing && !fault.asked_too_much();
        self.retrying_if(may_pass, || self.ask(url, document, variables))
    }

    /// Sends a document once, as a mutation must be. After an error, parts of it may have taken effect.
    pub fn execute<T: DeserializeOwned>(&self, url: &Url, document: &str, variables: &Value) -> Result<T, Fault> {
        let answer = self.change(&Method::POST, url, &json!({"query": document, "variables": variables}))?;
        self.data(url, &answer).inspect_err(|fault| {
            if let FaultKind::RateLimited(wait) = fault.kind {
                self.rate_limit.hold(wait);
            }
        })
    }

    fn ask<T: DeserializeOwned>(&self, url: &Url, document: &str, variables: &Value) -> Result<T, Fault> {
        let body = json!({"query": document, "variables": variables});
        self.data(url, &self.send(&Method::POST, url, Some(&body), None)?)
    }

    fn data<T: DeserializeOwned>(&self, url: &Url, answer: &Answer) -> Result<T, Fault> {
        let Envelope { data, errors } = self.decode(url, answer)?;
        if let Some(Problem { kind, message }) = errors.into_iter().flatten().next() {
            let kind = match kind.as_deref().unwrap_or_default() {
                kind if kind.starts_with("RATE_LIMIT") || rate_limit::is_named_in(&message) => answer.rate_limit(),
                "RESOURCE_LIMITS_EXCEEDED" | "MAX_NODE_LIMIT_EXCEEDED" => FaultKind::TooHeavy,
                "FORBIDDEN" | "INSUFFICIENT_SCOPES" => FaultKind::Forbidden,
                "NOT_FOUND" => FaultKind::NotFound,
                "UNPROCESSABLE" => FaultKind::Refused,
                "INTERNAL" | "SERVICE_UNAVAILABLE" => FaultKind::Passing,
                _ => FaultKind::Other,
            };
            return Err(self.fault(kind, url, &format!("answered: {message}")));
        }
        let data = data.ok_or_else(|| self.unexpected(url, "sent neither data nor errors"))?;
        serde_json::from_str(data.get()).map_err(|error| self.malformed(url, &error))
    }
}
