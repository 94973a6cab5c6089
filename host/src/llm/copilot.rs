//! GitHub Copilot, through its command line, which is its only documented way in.

use std::path::{Path, PathBuf};

use secrecy::{ExposeSecret, SecretString};

use super::{Backend, Fault, Flaw, MAX_REPLY_BYTES, Reply, key};
use crate::config::LlmConfig;
use crate::environment::Environment;
use crate::error::Context;
use crate::plugin::wit::llm::{Request, Role};
use crate::process::{self, Command, Confinement, End, Grants, Network, Output, Runner};
use crate::secrets::{Secrets, is_forge_variable};
use crate::{Error, Result, text};

const TOKEN_VARIABLE: &str = "COPILOT_GITHUB_TOKEN";

/// It offers the model only the tools that are listed, and none is called `none`.
const ARGS: [&str; 6] = [
    "-s",
    "--no-ask-user",
    "--available-tools=none",
    "--disable-builtin-mcps",
    "--no-custom-instructions",
    "--no-auto-update",
];

pub struct Copilot {
    config: LlmConfig,
    token: Result<SecretString>,
    /// Kept between runs, as the program unpacks itself there.
    home: PathBuf,
    env: Environment,
    secrets: Secrets,
}

impl Copilot {
    pub fn new(config: &LlmConfig, env: &Environment, secrets: &Secrets, cache: &Path) -> Result<Self> {
        let variable = config.api_key_env.as_deref().unwrap_or(TOKEN_VARIABLE);
        if is_forge_variable(variable) || env.get(variable).is_some_and(|token| secrets.has_forge_token(token)) {
            return Err(Error::usage(format!(
                "Copilot is never given {variable}, which holds prmend's own forge token"
            ))
            .hint(format!("Put a token with only the Copilot Requests permission in {TOKEN_VARIABLE}.")));
        }
        let (token, home) = (key::read(variable, env, secrets), cache.join("copilot"));
        Ok(Self { config: config.clone(), token, home, env: env.clone(), secrets: secrets.clone() })
    }

    /// In an empty folder, and with no tools, so it is safe where nothing can be confined too.
    fn run(&self, prompt: String) -> Result<Output> {
        let token = self.token.as_ref().map_err(Clone::clone)?;
        let folder = tempfile::tempdir_in(process::private_temp_dir()?).could_not("make a folder for Copilot")?;
        let model = self.config.model.iter().flat_map(|model| ["--model", model]);
        let args = ARGS.into_iter().chain(model);
        let command = Command {
            env: vec![(TOKEN_VARIABLE.into(), token.expose_secret().into())],
            stdin: Some(prompt.into()),
            grants: Grants { network: Network::Host, ..Grants::default() },
            ..Command::new("copilot", args, folder.path(), &self.home, self.config.timeout)
        };
        Runner::new(Confinement::best_available().unwrap_or(Confinement::Off), &self.env, &self.secrets).run(&command)
    }
}

impl Backend for Copilot {
    fn ask(&self, request: &Request, _reply_tokens: u64) -> Result<Reply, Fault> {
        let output = self.run(transcript(request)).map_err(Fault::Lasting)?;
        let error = match output.end {
            End::Exited(0) => {
                let fits = output.stdout.len() as u64 <= MAX_REPLY_BYTES;
                let text = fits.then_some(output.stdout).ok_or_else(|| Flaw::Stopped("its output is too long".into()));
                return Ok(Reply { text, tokens: None });
            }
            End::TimedOut => Error::outside("Copilot timed out").hint("Run again, or raise llm.timeout."),
            _ => Error::outside(format!("Copilot failed: {}", text::one_line(text::tail(&output.text(), 300), 300)))
                .hint("Check its token and subscription."),
        };
        Err(Fault::Unavailable(error))
    }
}

/// The program takes one prompt, with no roles and no schema.
fn transcript(request: &Request) -> String {
    let turns = request.messages.iter().map(|message| match message.role {
        Role::User => format!("\n\n{}", message.text),
        Role::Assistant => format!("\n\nYou answered:\n{}", message.text),
    });
    request.system.clone() + &turns.collect::<String>()
}
