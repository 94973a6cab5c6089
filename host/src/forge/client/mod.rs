//! The HTTP layer under every forge adapter: authentication, retries, conditional requests and paging.
//!
//! No request leaves the API's own origin, whatever a redirect or a paging link says.

mod download;
mod fault;
mod graphql;
mod paging;
mod rate_limit;
#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

pub use fault::{Advice, Fault, FaultKind, Tolerate, UNAVAILABLE};
pub use rate_limit::Patience;
use secrecy::{ExposeSecret, SecretString};
use serde::de::DeserializeOwned;
use serde_json::Value;
use ureq::http::{HeaderMap, Method, Request, StatusCode, header};
use url::Url;

use self::rate_limit::RateLimit;
use super::memo::lock;
use crate::audit::{self, Effect};
use crate::digest;
use crate::secrets::Secrets;

const TIMEOUT: Duration = Duration::from_secs(30);
const MAX_REPLY_BYTES: u64 = 64 << 20;
const MAX_REDIRECTS: usize = 5;

/// The pause before each further try of a read.
const BACKOFF: [Duration; 3] = [Duration::from_millis(200), Duration::from_millis(800), Duration::from_secs(2)];

/// How long to spare a forge that says only that its limit is near.
const REST_NEAR_LIMIT: Duration = Duration::from_mins(5);

/// How one forge's API differs from the others'.
pub struct Dialect {
    pub headers: &'static [(&'static str, &'static str)],
    /// The query parameter that sets the size of a page, and the largest size.
    pub page_size: (&'static str, usize),
    pub advice: Advice,
}

pub struct Client {
    agent: ureq::Agent,
    base: Url,
    authorization: Box<dyn Fn() -> Result<SecretString, Fault> + Send + Sync>,
    dialect: Dialect,
    secrets: Secrets,
    /// The last answer from each URL that gave an `ETag`.
    cache: Mutex<HashMap<Url, Answer>>,
    pause: fn(Duration),
    rate_limit: RateLimit,
    /// The requests left and when more come, as last told.
    quota: Mutex<Option<(u64, jiff::Timestamp)>>,
}

#[derive(Clone)]
struct Answer {
    status: StatusCode,
    headers: HeaderMap,
    body: Arc<Vec<u8>>,
}

impl Client {
    pub fn new(base: Url, authorization: SecretString, dialect: Dialect, secrets: &Secrets) -> Self {
        Self::renewing(base, move || Ok(authorization.clone()), dialect, secrets)
    }

    /// For a token that expires: `authorization` is asked before each request.
    pub fn renewing(
        base: Url,
        authorization: impl Fn() -> Result<SecretString, Fault> + Send + Sync + 'static,
        dialect: Dialect,
        secrets: &Secrets,
    ) -> Self {
        let (agent, secrets) = (crate::http::agent(TIMEOUT), secrets.clone());
        Self {
            agent,
            base,
            authorization: Box::new(authorization),
            dialect,
            secrets,
            cache: Mutex::default(),
            pause: std::thread::sleep,
            rate_limit: RateLimit::default(),
            quota: Mutex::default(),
        }
    }

    /// A URL of the API. Each part may hold slashes; whatever else is special in it is escaped.
    pub fn url<'a>(&self, parts: impl IntoIterator<Item = &'a str>) -> Url {
        let mut url = self.base.clone();
        if let Ok(mut path) = url.path_segments_mut() {
            path.pop_if_empty().extend(parts.into_iter().flat_map(|part| part.split('/')));
        }
        url
    }

    pub fn get<T: DeserializeOwned>(&self, url: &Url) -> Result<T, Fault> {
        self.decode(url, &self.read(url)?)
    }

    pub fn get_bytes(&self, url: &Url) -> Result<Vec<u8>, Fault> {
        Ok(Arc::unwrap_or_clone(self.read(url)?.body))
    }

    /// Sends a change once, unless a rate limit refuses it. After an error it may or may not have taken effect.
    pub fn write(&self, method: Method, url: &Url, body: &Value) -> Result<(), Fault> {
        self.change(&method, url, body).map(drop)
    }

    /// As [`Self::write`], and reads the answer.
    pub fn write_and_read<T: DeserializeOwned>(&self, method: Method, url: &Url, body: &Value) -> Result<T, Fault> {
        self.decode(url, &self.change(&method, url, body)?)
    }

    /// Posts a change once. If the server goes on with it in the background, gives the URL that tells how far it is.
    pub fn start(&self, url: &Url, body: &Value) -> Result<Option<Url>, Fault> {
        let answer = self.change(&Method::POST, url, body)?;
        let task = answer.header("location").filter(|_| answer.status == StatusCode::ACCEPTED);
        task.map(|task| self.follow(url, task)).transpose()
    }

    fn change(&self, method: &Method, url: &Url, body: &Value) -> Result<Answer, Fault> {
        self.audit(method, url, body)?;
        self.within_rate_limit(|| self.send(method, url, Some(body), None))
    }

    fn audit(&self, method: &Method, url: &Url, body: &Value) -> Result<(), Fault> {
        let effect = || {
            let body = body.to_string();
            Effect::ForgeWrite {
                method: method.as_str(),
                url: url.as_str(),
                sha256: digest::sha256(body.as_bytes()),
                bytes: body.len(),
            }
        };
        audit::record(None, effect).map_err(|error| self.unexpected(url, &format!("was not sent the change: {error}")))
    }

    pub fn quota(&self) -> Option<(u64, jiff::Timestamp)> {
        *lock(&self.quota)
    }

    /// An answer that the cache supplied keeps the status 304.
    fn read(&self, url: &Url) -> Result<Answer, Fault> {
        let cached = lock(&self.cache).get(url).cloned();
        let etag = cached.as_ref().and_then(|cached| cached.header("etag"));
        let answer = self.retrying(|| self.send(&Method::GET, url, None, etag))?;
        *lock(&self.quota) = answer.quota();
        match cached {
            Some(cached) if answer.status == StatusCode::NOT_MODIFIED => Ok(Answer { status: answer.status, ..cached }),
            _ => {
                if answer.header("etag").is_some() {
                    lock(&self.cache).insert(url.clone(), answer.clone());
                }
                Ok(answer)
            }
        }
    }

    fn retrying<T>(&self, attempt: impl Fn() -> Result<T, Fault>) -> Result<T, Fault> {
        self.retrying_if(|fault| fault.kind == FaultKind::Passing, attempt)
    }

    fn retrying_if<T>(&self, may_pass: fn(&Fault) -> bool, attempt: impl Fn() -> Result<T, Fault>) -> Result<T, Fault> {
        for backoff in BACKOFF {
            match self.within_rate_limit(&attempt) {
                Err(fault) if may_pass(&fault) => (self.pause)(backoff),
                settled => return settled,
            }
        }
        self.within_rate_limit(&attempt)
    }

    /// One request, through any redirects, to a successful answer.
    fn send(&self, method: &Method, url: &Url, body: Option<&Value>, etag: Option<&str>) -> Result<Answer, Fault> {
        let mut url = url.clone();
        for _ in 0..=MAX_REDIRECTS {
            let answer = self.exchange(method, &url, body, etag)?;
            match (answer.status.as_u16(), answer.header("location")) {
                (200..=299, _) => return Ok(answer),
                (304, _) if etag.is_some() => return Ok(answer),
                (307 | 308, Some(location)) => url = self.follow(&url, location)?,
                (301..=303, Some(location)) if body.is_none() => url = self.follow(&url, location)?,
                _ => return Err(self.refusal(&url, &answer)),
            }
        }
        Err(self.unexpected(&url, "redirects without end"))
    }

    /// Where a redirect or a paging link leads, if that is the same scheme, host and port.
    fn follow(&self, from: &Url, link: &str) -> Result<Url, Fault> {
        match from.join(link) {
            Ok(to) if to.origin() == from.origin() => Ok(to),
            Ok(to) => {
                let origin = to.origin().ascii_serialization();
                Err(self.unexpected(from, &format!("points to {origin}, which may not have the token")))
            }
            Err(error) => Err(self.unexpected(from, &format!("gave a broken link: {error}"))),
        }
    }

    fn exchange(&self, method: &Method, url: &Url, body: Option<&Value>, etag: Option<&str>) -> Result<Answer, Fault> {
        self.wait_for_rate_limit(url)?;
        let mut request = Request::builder().method(method).uri(url.as_str());
        request = request.header(header::AUTHORIZATION, (self.authorization)()?.expose_secret());
        for (name, value) in self.dialect.headers.iter().copied().chain(etag.map(|etag| ("if-none-match", etag))) {
            request = request.header(name, value);
        }
        let run = || {
            let (head, mut reply) = match body {
                Some(json) => {
                    self.agent.run(request.header(header::CONTENT_TYPE, "application/json").body(json.to_string())?)?
                }
                None => self.agent.run(request.body(())?)?,
            }
            .into_parts();
            let body = reply.with_config().limit(MAX_REPLY_BYTES).read_to_vec()?;
            Ok(Answer { status: head.status, headers: head.headers, body: Arc::new(body) })
        };
        let answer = run().map_err(|error| self.no_answer(url, &error))?;
        // A server that is down for a while says so with this header too.
        if let Some(wait) = answer.retry_after().filter(|_| answer.status.as_u16() >= 400) {
            self.rate_limit.hold(wait);
        }
        Ok(answer)
    }

    fn decode<T: DeserializeOwned>(&self, url: &Url, answer: &Answer) -> Result<T, Fault> {
        serde_json::from_slice(&answer.body).map_err(|error| self.malformed(url, &error))
    }
}

impl Answer {
    fn quota(&self) -> Option<(u64, jiff::Timestamp)> {
        if self.header("x-ratelimit-nearlimit").is_some_and(|near| near.eq_ignore_ascii_case("true")) {
            return Some((0, jiff::Timestamp::now() + REST_NEAR_LIMIT));
        }
        let header = |name: &str| self.header(&format!("x-{name}")).or_else(|| self.header(name));
        let reset = jiff::Timestamp::from_second(header("ratelimit-reset")?.parse().ok()?).ok()?;
        Some((header("ratelimit-remaining")?.parse().ok()?, reset))
    }

    fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }
}
