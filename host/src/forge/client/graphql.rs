//! GraphQL, which reports its errors under HTTP 200.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;
use serde_json::{Value, json};
use ureq::http::Method;
use url::Url;

use super::{Client, Fault, FaultKind};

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
        self.retrying(|| self.post(url, &json!({"query": document, "variables": variables})))
    }

    /// Sends a document once, as a mutation must be. After an error, parts of it may have taken effect.
    pub fn execute<T: DeserializeOwned>(&self, url: &Url, document: &str, variables: &Value) -> Result<T, Fault> {
        let body = json!({"query": document, "variables": variables});
        self.audit(&Method::POST, url, &body)?;
        self.post(url, &body)
    }

    fn post<T: DeserializeOwned>(&self, url: &Url, body: &Value) -> Result<T, Fault> {
        let answer = self.send(&Method::POST, url, Some(body), None)?;
        let Envelope { data, errors } = self.decode(url, &answer)?;
        if let Some(Problem { kind, message }) = errors.into_iter().flatten().next() {
            let kind = match kind.as_deref().unwrap_or_default() {
                kind if kind.starts_with("RATE_LIMIT") || message.contains("rate limit") => answer.rate_limit(),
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
