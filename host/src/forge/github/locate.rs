//! Decides which repository on which server is meant, and whether that server may have a token.

use std::sync::Arc;

use super::GitHub;
use super::access::Access;
use super::app::{App, Installation};
use super::checks::OwnJob;
use super::server::{PUBLIC_HOST, Server};
use super::token::Token;
use super::write::Batches;
use crate::forge::client::{Advice, Client, Dialect};
use crate::forge::connect::Surroundings;
use crate::forge::memo::Memo;
use crate::forge::remote::Address;
use crate::forge::site::{self, no_repository};
use crate::forge::{CloneInfo, Remote};
use crate::{Error, Result};

struct Location {
    server: Server,
    identity: Identity,
    path: String,
}

enum Identity {
    Token(Token),
    App(Box<App>),
}

impl Identity {
    /// For a server that the user or the CI system named. An app comes before any token.
    fn for_known(server: &Server, Surroundings { config, env, secrets, .. }: Surroundings) -> Result<Self> {
        match App::configured(config, secrets)? {
            Some(app) => Ok(Self::App(app.into())),
            None => Token::for_known(server, env, secrets).map(Self::Token),
        }
    }
}

impl GitHub {
    /// Opens the repository that a link names, or else the CI job's, or else the clone's. It sends no request.
    pub fn open(link: Option<Address>, around: Surroundings) -> Result<Self> {
        Token::hide_all(around.env, around.secrets);
        let Location { server, identity, path } = match &around.config.api_url {
            Some(api_url) => on_configured_server(api_url, link, around)?,
            None => on_known_server(link, around)?,
        };
        let (owner, name) = owner_and_name(&path).ok_or_else(|| {
            Error::usage(format!("{path:?} is not a repository's OWNER/NAME")).hint("Give the pull request's URL")
        })?;
        let (api, secrets) = (server.api.clone(), around.secrets);
        let (client, git_authorization): (_, Box<dyn Fn() -> _ + Send + Sync>) = match identity {
            Identity::Token(Token { for_api, for_git, source }) => {
                let dialect = dialect(format!("The token from {source} is wrong or has expired: replace it"));
                (Client::new(api, for_api, dialect, secrets), Box::new(move || Some(for_git.clone())))
            }
            Identity::App(app) => {
                let installation = Arc::new(Installation::new(*app, &api, owner, name, secrets));
                let (for_git, dialect) =
                    (Arc::clone(&installation), dialect("The app's token was revoked: run again".into()));
                (
                    Client::renewing(api, move || installation.for_api(), dialect, secrets),
                    Box::new(move || for_git.for_git()),
                )
            }
        };
        Ok(Self {
            client,
            batches: Batches::new(&server),
            needs_light_pages: false.into(),
            server,
            owner: owner.into(),
            name: name.into(),
            git_authorization,
            own_job: OwnJob::of(around.env),
            check_runs: Access::default(),
            reactions: Access::default(),
            writers: Memo::default(),
        })
    }
}

/// `unauthorized` is the next step when the credentials are refused.
pub fn dialect(unauthorized: String) -> Dialect {
    let forbidden = "Give the token access to the repository: write for contents and pull requests, and read for \
                     issues, commit statuses, actions and, where it is offered, checks";
    let headers = &[("accept", "application/vnd.github+json"), ("x-github-api-version", "2022-11-28")];
    Dialect { headers, page_size: ("per_page", 100), advice: Advice { unauthorized, forbidden } }
}

/// The last two parts of a path.
pub fn owner_and_name(path: &str) -> Option<(&str, &str)> {
    let is_name = |part: &&str| {
        !matches!(*part, "" | "." | "..") && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
    };
    let mut parts = path.rsplit('/');
    let name = parts.next().filter(is_name)?;
    Some((parts.next().filter(is_name)?, name))
}

fn on_configured_server(api_url: &str, link: Option<Address>, around: Surroundings) -> Result<Location> {
    let Surroundings { clone, env, .. } = around;
    let server = Server::at_api(api_url, "forge.api_url")?;
    let server = Server::of_actions(env).ok().flatten().filter(|ours| ours.api == server.api).unwrap_or(server);
    // With no remote on its host, the setting tells the API of origin's host, which may be an SSH alias.
    let remote = addresses(clone.remotes_by_rank()).find(|remote| server.serves(remote));
    let remote = remote.or_else(|| clone.address_of("origin"));
    let path = match (link, env.get("GITHUB_REPOSITORY")) {
        (Some(link), _) => {
            let is_on_remote = remote.is_some_and(|remote| {
                remote.host == link.host && remote.web_port.is_none_or(|port| link.web_port == Some(port))
            });
            if !server.serves(&link) && !is_on_remote {
                return Err(unknown_host(&link));
            }
            link.path
        }
        (None, Some(path)) => path.to_owned(),
        (None, None) => remote.ok_or_else(|| no_repository(around.clone))?.path,
    };
    Ok(Location { identity: Identity::for_known(&server, around)?, server, path })
}

fn on_known_server(link: Option<Address>, around: Surroundings) -> Result<Location> {
    let Surroundings { clone, env, secrets, .. } = around;
    let named = env.get("GH_HOST").map(|host| Server::at_host(host, "GH_HOST")).transpose()?;
    // A job's token belongs to the server that runs it, so there github.com is a stranger like any other.
    let (first, second) = match (Server::of_actions(env)?, named) {
        (Some(actions), named) => (actions, named),
        (None, Some(named)) => (named, Some(Server::at_host(PUBLIC_HOST, PUBLIC_HOST)?)),
        (None, None) => (Server::at_host(PUBLIC_HOST, PUBLIC_HOST)?, None),
    };
    let on_known = |server: &Server, path: &str| {
        Ok(Location { identity: Identity::for_known(server, around)?, server: server.clone(), path: path.into() })
    };
    let candidates = match (link, env.get("GITHUB_REPOSITORY")) {
        (Some(link), _) => vec![link],
        (None, Some(path)) => return on_known(&first, path),
        (None, None) => base_remotes(clone),
    };
    for address in &candidates {
        if let Some(server) = [&first].into_iter().chain(&second).find(|server| server.serves(address)) {
            return on_known(server, &address.path);
        }
        if let Ok(server) = Server::at_host(&web_host(address), "the remote")
            && let Some(token) = Token::stored_by_gh(&server, env, secrets)
        {
            return Ok(Location { server, identity: Identity::Token(token), path: address.path.clone() });
        }
    }
    Err(candidates.first().map_or_else(|| no_repository(around.clone), unknown_host))
}

/// The remotes that pull requests may go to. Beside `origin`, one with another name is a mirror or someone's fork.
fn base_remotes(clone: &CloneInfo) -> Vec<Address> {
    let (usual, others): (Vec<_>, _) =
        clone.remotes_by_rank().into_iter().partition(|remote| matches!(&*remote.name, "upstream" | "origin"));
    addresses(if usual.is_empty() { others } else { usual }).collect()
}

fn addresses(remotes: Vec<&Remote>) -> impl Iterator<Item = Address> {
    remotes.into_iter().filter_map(|remote| Address::parse(&remote.url))
}

fn web_host(address: &Address) -> String {
    match address.web_port {
        None | Some(443) => address.host.clone(),
        Some(port) => format!("{}:{port}", address.host),
    }
}

fn unknown_host(address: &Address) -> Error {
    let host = web_host(address);
    let api = Server::at_host(&host, "").map_or_else(|_| "https://HOST/api/v3".into(), |server| server.api.to_string());
    site::unknown_host(&host, &api)
}
