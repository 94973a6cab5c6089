//! Looks over all that the settings give to commands, before any runs and before any fix is proposed.

use std::path::PathBuf;

use super::Setup;
use crate::config::{Config, Layer};
use crate::secrets::{ForgeTokens, might_be_secret};
use crate::{Result, agent, process};

/// Refuses a grant of our own forge token, and registers the secrets among the rest.
pub fn admit(config: &mut Config, repository: Option<&Layer>, setup: &Setup) -> Result<()> {
    refuse_forge_tokens(config, setup)?;
    let verify = &mut config.verify;
    for names in [&verify.env, &verify.fetch_env, &verify.set_from] {
        process::keep_granted_secrets(names, &setup.env, &setup.secrets);
    }
    for (name, value) in &verify.set {
        // What the repository's file says, a fork's author can read there.
        if repository.is_some_and(|layer| layer.sets_variable(name, value)) {
            continue;
        }
        if might_be_secret(name, value) || setup.secrets.found_in(value) {
            verify.kept_from_forks.insert(name.clone());
        }
    }
    if let Some(invocation) = agent::Invocation::of(&config.agent) {
        invocation.keep_login_secret(&setup.env, &setup.secrets);
    }
    Ok(())
}

fn refuse_forge_tokens(config: &Config, setup: &Setup) -> Result<()> {
    let tokens = ForgeTokens::register(&config.forge, own_files(setup), &setup.env, &setup.secrets);
    let verify = &config.verify;
    tokens.check_variables("verify.env", &verify.env)?;
    tokens.check_variables("verify.fetch_env", &verify.fetch_env)?;
    tokens.check_variables("agent.env", &config.agent.env)?;
    tokens.check_paths("verify.read", &verify.read)?;
    tokens.check_paths("verify.fetch_read", &verify.fetch_read)?;
    tokens.check_paths("agent.read", &config.agent.read)?;
    tokens.check_words("verify.commands", &verify.commands.concat())?;
    tokens.check_words("agent.command", &config.agent.command)?;
    for (name, value) in &verify.set {
        tokens.check_variable("verify.set", name, value)?;
    }
    if let Some(invocation) = agent::Invocation::of(&config.agent) {
        tokens.check_variables("agent.preset", &invocation.env)?;
        tokens.check_paths("agent.preset", &invocation.read)?;
    }
    Ok(())
}

/// Settings can hold an app's key, and CI systems put the token into the clone's.
fn own_files(setup: &Setup) -> Vec<PathBuf> {
    let given = setup.config_file.iter().map(|path| setup.folder.join(path));
    let of_clone = setup.clone.iter().map(|clone| clone.root.join(".git/config"));
    given.chain(of_clone).chain([setup.folders.user_config()]).collect()
}
