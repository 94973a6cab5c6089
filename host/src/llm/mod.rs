//! Asks the user's model on a plugin's behalf. The key, the network and the budget stay here.

mod anthropic;
mod api;
mod budget;
mod cache;
mod client;
mod copilot;
mod key;
mod openai;
mod retry;

use std::path::Path;

use budget::Tokens;
pub use budget::Usage;
pub use client::Client;

use crate::config::{LlmConfig, Provider};
use crate::environment::Environment;
use crate::plugin::wit::llm::Request;
use crate::policy::Policy;
use crate::process::Confinement;
use crate::secrets::Secrets;
use crate::{Error, Result};

/// What to do when findings are left for want of a model.
pub const HOW_TO_ADD_A_MODEL: &str =
    "Set llm.model in your own config, and llm.provider or llm.base_url if it is not OpenAI's";

const MAX_REPLY_BYTES: u64 = 1 << 20;

pub fn check_policy(config: &LlmConfig, policy: &Policy) -> Result<()> {
    policy.check_endpoint(match (config.provider, &config.base_url) {
        (Some(Provider::Copilot), _) => {
            policy.check_program("copilot")?;
            Confinement::best_available().map(drop).or_else(|_| policy.check_unconfined())?;
            "copilot"
        }
        (_, Some(base_url)) => base_url,
        (Some(Provider::Anthropic), None) => anthropic::DIALECT.origin,
        (Some(Provider::OpenAi) | None, None) => openai::DIALECT.origin,
    })
}

fn backend(config: &LlmConfig, env: &Environment, secrets: &Secrets, cache: &Path) -> Result<Box<dyn Backend>> {
    Ok(match config.provider.unwrap_or(Provider::OpenAi) {
        Provider::OpenAi => Box::new(api::Api::new(&openai::DIALECT, config, env, secrets)?),
        Provider::Anthropic => Box::new(api::Api::new(&anthropic::DIALECT, config, env, secrets)?),
        Provider::Copilot => Box::new(copilot::Copilot::new(config, env, secrets, cache)?),
    })
}

/// One way of reaching a model.
trait Backend: Send + Sync {
    fn ask(&self, request: &Request, reply_tokens: u64) -> Result<Reply, Fault>;
}

struct Reply {
    text: Result<String, Flaw>,
    /// `None` if the provider does not say.
    tokens: Option<Tokens>,
}

/// Why a reply that was paid for is of no use.
#[derive(Debug, PartialEq, Eq)]
enum Flaw {
    Truncated,
    /// The provider's word for why it stopped.
    Stopped(String),
}

/// No reply came.
enum Fault {
    /// Other requests may do better.
    OfRequest(Error),
    /// It hangs or is overloaded. That lasts, unless it has answered others meanwhile.
    Unavailable(Error),
    /// No request can work: the key, the address or the model's name is wrong.
    Lasting(Error),
}
