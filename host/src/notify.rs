//! Notices to the user's webhook, in the form that Slack takes.

use std::time::Duration;

use crate::audit::{self, Effect};
use crate::model::Pull;
use crate::session::Session;
use crate::{http, text};

const TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Notice {
    Fix,
    Skip,
    Error,
    Merge,
}

/// A notice that does not arrive is worth a warning, and stops nothing.
pub fn send(session: &Session, pull: &Pull, notice: Notice, words: &str) {
    let (config, setup) = (&session.config.notify, &session.setup);
    let is_on = match notice {
        Notice::Fix => config.on_fix,
        Notice::Skip => config.on_skip,
        Notice::Error => config.on_error,
        Notice::Merge => config.on_merge,
    };
    let Some(url) = config.webhook_url.as_ref().filter(|_| is_on) else { return };
    // Whoever has the URL can post there.
    setup.secrets.keep(url);
    let safe = |words: &str| {
        text::plain(&setup.secrets.scrub(words), 1000).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
    };
    let body = serde_json::json!({"text": format!("prmend: {}\n{} {}", safe(words), safe(&pull.title), pull.url)});
    if let Err(error) =
        audit::record(None, || Effect::Notice { sha256: crate::digest::sha256(body.to_string().as_bytes()) })
    {
        return setup.events.fault(error);
    }
    let failure = match http::agent(TIMEOUT).post(url).content_type("application/json").send(body.to_string()) {
        Ok(reply) if reply.status().is_success() => return,
        Ok(reply) => format!("it answered {}", reply.status()),
        Err(error) => error.to_string(),
    };
    setup.events.warn(format!("a notice did not reach notify.webhook_url: {}", setup.secrets.redact(&failure)));
}
