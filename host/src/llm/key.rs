//! The provider's key, from the variable that the user named or the provider's usual one.

use secrecy::SecretString;

use crate::environment::Environment;
use crate::secrets::Secrets;
use crate::{Error, Result};

pub fn read(variable: &str, env: &Environment, secrets: &Secrets) -> Result<SecretString> {
    // Someone may have put the key itself in llm.api_key_env, so only what reads as a name is repeated.
    let is_name = variable.chars().all(|c| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_');
    let name = if is_name { variable } else { "the variable that llm.api_key_env names" };
    match env.get(variable).map(str::trim) {
        Some(key) if key.chars().all(|c| c.is_ascii_graphic()) => Ok(secrets.keep(key)),
        Some(_) => Err(Error::usage(format!("the model's key, in {name}, holds characters that no key has"))
            .hint("Copy it again.")),
        None => Err(Error::usage(format!("the model has no key, as {name} is not set"))
            .hint("Set it, or name another variable in llm.api_key_env.")),
    }
}
