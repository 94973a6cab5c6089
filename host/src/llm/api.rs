//! A provider that speaks JSON over HTTP.

use secrecy::{ExposeSecret, SecretString};
use serde_json::{Value, json};
use ureq::http::{HeaderMap, Response};
use url::Url;

use super::{Backend, Fault, MAX_REPLY_BYTES, Reply, key, retry};
use crate::config::LlmConfig;
use crate::environment::Environment;
use crate::plugin::wit::llm::{Request, Role};
use crate::secrets::Secrets;
use crate::{Error, Result, files, http, text};

/// How one provider's API differs from another's.
pub struct Dialect {
    pub origin: &'static str,
    pub key_variable: &'static str,
    /// Below the base URL.
    pub path: &'static [&'static str],
    /// The key's header, and what comes before the key in it.
    pub key_header: (&'static str, &'static str),
    pub headers: &'static [(&'static str, &'static str)],
    pub body: fn(&LlmConfig, Question) -> Value,
    /// `None` if it is not this API's answer at all.
    pub reply: fn(&Value) -> Option<Reply>,
}

/// The parts of a request that all dialects write alike.
pub struct Question<'a> {
    pub system: &'a str,
    pub messages: Vec<Value>,
    pub schema: Option<Value>,
    pub reply_tokens: u64,
    /// It goes to the provider itself, and not to a server that imitates it.
    pub is_at_origin: bool,
}

pub struct Api {
    dialect: &'static Dialect,
    config: LlmConfig,
    url: Url,
    is_at_origin: bool,
    key: Result<Option<SecretString>>,
    agent: ureq::Agent,
    secrets: Secrets,
}

impl Api {
    pub fn new(dialect: &'static Dialect, config: &LlmConfig, env: &Environment, secrets: &Secrets) -> Result<Self> {
        if config.model.as_deref().is_none_or(|model| model.trim().is_empty()) {
            return Err(Error::usage("[llm] names no model").hint("Set llm.model."));
        }
        let url = endpoint(config.base_url.as_deref().unwrap_or(dialect.origin), dialect.path)?;
        let is_at_origin = url.origin().ascii_serialization() == dialect.origin;
        // Read even where it is not sent, so that it is hidden.
        let usual_key = key::read(dialect.key_variable, env, secrets);
        let key = match &config.api_key_env {
            Some(_) if !http::is_secure(&url) => {
                return Err(
                    Error::usage("llm.base_url would carry the key to another machine in the clear").hint("Use https.")
                );
            }
            Some(variable) => Some(key::read(variable, env, secrets)),
            None => is_at_origin.then_some(usual_key),
        };
        let (agent, secrets) = (http::agent(config.timeout), secrets.clone());
        Ok(Self { dialect, config: config.clone(), url, is_at_origin, key: key.transpose(), agent, secrets })
    }

    fn post(&self, key: Option<&SecretString>, body: &str) -> Result<Response<String>, ureq::Error> {
        let mut post = self.agent.post(self.url.as_str()).content_type("application/json");
        for (name, value) in self.dialect.headers {
            post = post.header(*name, *value);
        }
        if let (Some(key), (name, scheme)) = (key, self.dialect.key_header) {
            post = post.header(name, [scheme, key.expose_secret()].concat());
        }
        let (head, body) = post.send(body)?.into_parts();
        let bytes = files::read_limited(body.into_reader(), MAX_REPLY_BYTES)?;
        Ok(Response::from_parts(head, String::from_utf8_lossy(&bytes).into()))
    }

    fn error(&self, what: impl std::fmt::Display, hint: &str) -> Error {
        Error::outside(format!("the model at {} {what}", self.url.authority())).hint(hint)
    }

    /// The provider's own explanation, if it gives one.
    fn words(&self, body: &str) -> String {
        let json: Value = serde_json::from_str(body).unwrap_or_default();
        let words = [&json["error"]["message"], &json["error"], &json["message"]].into_iter().find_map(Value::as_str);
        words.map(|words| format!(" ({})", text::one_line(&self.secrets.scrub(words), 200))).unwrap_or_default()
    }

    fn outcome(&self, sent: &Result<Response<String>, ureq::Error>) -> Result<Reply, Fault> {
        let response = sent.as_ref().map_err(|error| match error {
            ureq::Error::Timeout(_) => {
                let what = format!("timed out, with llm.timeout at {:?}", self.config.timeout);
                Fault::Unavailable(self.error(what, "Run again, or raise that."))
            }
            ureq::Error::Io(error) if error.kind() == std::io::ErrorKind::FileTooLarge => {
                Fault::OfRequest(self.error(format!("sent a reply, but {error}"), "Lower llm.max_reply_tokens."))
            }
            error => Fault::Unavailable(self.error(format!("could not be reached ({error})"), "Check llm.base_url.")),
        })?;
        let (status, body) = (response.status().as_u16(), response.body());
        let refusal = |hint| self.error(format!("answered {status}{}", self.words(body)), hint);
        Err(match status {
            200..=299 => {
                let reply = serde_json::from_str(body).ok().and_then(|json| (self.dialect.reply)(&json));
                let what = || format!("answered with something other than a reply{}", self.words(body));
                return reply
                    .ok_or_else(|| Fault::OfRequest(self.error(what(), "Check llm.provider and llm.base_url.")));
            }
            _ if retry::may_pass(status, response.headers(), body) => Fault::Unavailable(refusal("Run again later.")),
            300..=399 => Fault::Lasting(refusal("Redirects are not followed: set llm.base_url to where it leads.")),
            401 | 403 if matches!(self.key, Ok(None)) => {
                Fault::Lasting(refusal("No key was sent: name its variable in llm.api_key_env."))
            }
            401..=403 | 429 => Fault::Lasting(refusal("Check the key, and its account's credit.")),
            404 | 405 => Fault::Lasting(refusal("Check llm.model and llm.base_url.")),
            _ => Fault::OfRequest(refusal("If it refuses a setting, see llm.reply_format and llm.reply_limit_field.")),
        })
    }
}

impl Backend for Api {
    fn ask(&self, request: &Request, reply_tokens: u64) -> Result<Reply, Fault> {
        let key = self.key.as_ref().map_err(|missing| Fault::Lasting(missing.clone()))?;
        let schema = request.schema.as_deref().map(serde_json::from_str).transpose().map_err(|error| {
            Fault::OfRequest(
                Error::outside(format!("a plugin's schema is no JSON: {error}")).hint("Report it to its authors."),
            )
        })?;
        let role = |role| if role == Role::User { "user" } else { "assistant" };
        let messages = request
            .messages
            .iter()
            .map(|message| json!({"role": role(message.role), "content": message.text}))
            .collect();
        let question =
            Question { system: &request.system, messages, schema, reply_tokens, is_at_origin: self.is_at_origin };
        let body = (self.dialect.body)(&self.config, question).to_string();

        let mut retries = 0;
        loop {
            let sent = self.post(key.as_ref(), &body);
            let outcome = self.outcome(&sent);
            let pause = match (&outcome, &sent) {
                // It may have been paid for, and would take as long again.
                (_, Err(ureq::Error::Timeout(_))) => None,
                (Err(Fault::Unavailable(_)), Ok(response)) => retry::pause(retries, response.headers()),
                (Err(Fault::Unavailable(_)), Err(_)) => retry::pause(retries, &HeaderMap::new()),
                _ => None,
            };
            let Some(pause) = pause else { return outcome };
            std::thread::sleep(pause);
            retries += 1;
        }
    }
}

/// A base with no path means `/v1`, and one may end in the endpoint's own path already.
fn endpoint(base: &str, path: &[&str]) -> Result<Url> {
    let bad = || {
        Error::usage("llm.base_url is no http or https URL, or holds a password")
            .hint("Write it as in \"http://localhost:11434/v1\".")
    };
    let is_plain =
        |url: &Url| ["http", "https"].contains(&url.scheme()) && url.username().is_empty() && url.password().is_none();
    let mut url = Url::parse(base.trim()).ok().filter(is_plain).ok_or_else(bad)?;
    let tail = format!("/{}", path.join("/"));
    let given = url.path().trim_end_matches('/').trim_end_matches(&tail).to_owned();
    url.set_path(&[if given.is_empty() { "/v1" } else { &given }, &tail].concat());
    Ok(url)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::llm::openai::DIALECT;

    fn api(base_url: Option<&str>, api_key_env: Option<&str>) -> Result<Api> {
        let (base_url, api_key_env) = (base_url.map(Into::into), api_key_env.map(Into::into));
        let config = LlmConfig { model: Some("m".into()), base_url, api_key_env, ..LlmConfig::default() };
        Api::new(&DIALECT, &config, &[("OPENAI_API_KEY", "made-up-key\n")].into_iter().collect(), &Secrets::default())
    }

    #[test]
    fn the_usual_key_is_for_the_provider_alone_unless_it_is_named() {
        let key = |base, variable| api(base, variable).unwrap().key.unwrap().map(|key| key.expose_secret().to_owned());
        let sent = Some("made-up-key".to_owned());
        assert_eq!([key(None, None), key(Some("https://API.openai.com/v1/"), None)], [sent.clone(), sent.clone()]);
        assert_eq!(
            [key(Some("https://api.openai.com.example/v1"), None), key(Some("http://api.openai.com"), None)],
            [None, None]
        );
        assert_eq!(key(Some("https://models.example/v1"), Some("OPENAI_API_KEY")), sent);
        assert!(
            api(Some("http://models.example/v1"), Some("OPENAI_API_KEY"))
                .is_err_and(|error| error.cause.contains("in the clear"))
        );
    }

    #[test]
    fn a_base_url_may_be_written_in_several_ways() {
        for base in ["http://localhost:1", " http://localhost:1/v1/", "http://localhost:1/v1/chat/completions"] {
            assert_eq!(api(Some(base), None).unwrap().url.as_str(), "http://localhost:1/v1/chat/completions");
        }
        assert_eq!(
            api(Some("https://a.example/x?v=2"), None).unwrap().url.as_str(),
            "https://a.example/x/chat/completions?v=2"
        );
        assert!(["localhost:1", "https://me:word@a.example"].into_iter().all(|base| api(Some(base), None).is_err()));
    }
}
