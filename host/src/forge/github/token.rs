//! Finds the token for a server.

use std::io::Read;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use secrecy::SecretString;

use super::server::Server;
use crate::environment::Environment;
use crate::forge::site;
use crate::secrets::Secrets;
use crate::{Error, Result};

/// In the order tried. The first two are for Enterprise Server alone.
const VARIABLES: [&str; 4] = ["GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN", "GH_TOKEN", "GITHUB_TOKEN"];

const GIT_USER: &str = "x-access-token";

/// Time to answer a keyring's prompt.
const GH_TIMEOUT: Duration = Duration::from_secs(30);

/// A token, as the two `Authorization` values that are made from it.
#[derive(Clone)]
pub struct Token {
    pub for_api: SecretString,
    pub for_git: SecretString,
    /// Where it came from, to say so when it is refused.
    pub source: &'static str,
}

impl Token {
    /// For a server that the user or the CI system named, which alone may have the environment's tokens.
    pub fn for_known(server: &Server, env: &Environment, secrets: &Secrets) -> Result<Self> {
        let variables = VARIABLES.into_iter().skip(if server.is_cloud() { 2 } else { 0 });
        let mut given = variables.filter_map(|name| Some(Self::new(env.get(name)?, name, secrets)));
        given.next().or_else(|| Self::stored_by_gh(server, env, secrets).map(Ok)).unwrap_or_else(|| {
            let host = server.host();
            Err(Error::usage(format!("there is no token for {host}"))
                .hint(format!("Set GH_TOKEN or GITHUB_TOKEN, or run `gh auth login --hostname {host}`")))
        })
    }

    /// The token that `gh auth login` stored for this very server.
    pub fn stored_by_gh(server: &Server, env: &Environment, secrets: &Secrets) -> Option<Self> {
        Self::new(&ask_gh(server.host(), env)?, "`gh auth token`", secrets).ok()
    }

    /// Hides the environment's tokens, those that we shall not use too.
    pub fn hide_all(env: &Environment, secrets: &Secrets) {
        for token in VARIABLES.into_iter().filter_map(|name| env.get(name)) {
            site::basic(GIT_USER, token.trim(), secrets);
        }
    }

    pub fn new(token: &str, source: &'static str, secrets: &Secrets) -> Result<Self> {
        let token = site::checked_token(token, source)?;
        let for_git = site::basic(GIT_USER, token, secrets);
        Ok(Self { for_api: format!("Bearer {token}").into(), for_git, source })
    }
}

fn ask_gh(host: &str, env: &Environment) -> Option<String> {
    let (_, path) = env.iter().find(|(name, _)| name.eq_ignore_ascii_case("PATH"))?;
    let program = which::which_in_global("gh", Some(path)).ok()?.find(|program| program.is_absolute())?;
    // With one of these set, gh prints it for whatever host it is asked about.
    let without_tokens = env.iter().filter(|(name, _)| !VARIABLES.iter().any(|token| token.eq_ignore_ascii_case(name)));
    let mut command = Command::new(program);
    command.args(["auth", "token", "--hostname", host]).env_clear().envs(without_tokens);
    let mut gh = command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().ok()?;

    let started = Instant::now();
    while gh.try_wait().ok()?.is_none() {
        if started.elapsed() > GH_TIMEOUT {
            gh.kill().ok()?;
        }
        std::thread::sleep(Duration::from_millis(2));
    }
    let mut token = String::new();
    gh.wait().ok().filter(|status| status.success())?;
    gh.stdout?.read_to_string(&mut token).ok()?;
    Some(token)
}
