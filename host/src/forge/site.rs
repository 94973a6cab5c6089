//! Decides which repository on which server is meant, for the forges that have one token and one API URL.

use base64::prelude::{BASE64_STANDARD, Engine};
use secrecy::SecretString;
use url::{Position, Url};

use super::connect::{Selector, Surroundings};
use super::remote::Address;
use crate::environment::Environment;
use crate::http::is_secure;
use crate::{Error, Result};

/// How one kind of forge is found.
pub struct Habitat {
    /// The host of the vendor's own service, and that service's API.
    pub public: Option<(&'static str, &'static str)>,
    /// Follows the web root on any other server, such as `/api/v4`.
    pub api_path: &'static str,
    pub job: fn(&Environment) -> Option<Job>,
    /// Splits a link's path into the repository's and the pull request's number.
    pub split_link: fn(&str) -> Option<(&str, u64)>,
}

/// What a CI job's variables say.
pub struct Job {
    /// `None` on the vendor's own service.
    pub api: Option<String>,
    pub path: String,
    pub number: Option<u64>,
    /// The branch that it runs for, as its checkout may be on none.
    pub branch: Option<String>,
}

/// A repository on a server that may have the token.
#[derive(Clone)]
pub struct Site {
    pub api: Url,
    pub web: Url,
    /// Without the folder that the server itself may live under.
    pub path: String,
    /// If a number, a link or the CI job gave it.
    pub number: Option<u64>,
    /// If the user or the CI job named one.
    pub branch: Option<String>,
}

impl Habitat {
    /// Whether the CI job, or else this link or remote, belongs to this kind of forge.
    pub fn is_home_of(&self, address: Option<&Address>, around: Surroundings) -> bool {
        match &around.config.api_url {
            Some(api_url) => api_url.trim_end_matches('/').ends_with(self.api_path),
            None => {
                (self.job)(around.env).is_some()
                    || self.public.zip(address).is_some_and(|((host, _), address)| address.host == host)
            }
        }
    }

    pub fn locate(&self, selector: &Selector, around: Surroundings) -> Result<Site> {
        let job = (self.job)(around.env);
        let named = around.config.api_url.as_deref().or(job.as_ref().and_then(|job| job.api.as_deref()));
        let api = named.or(self.public.map(|(_, api)| api)).ok_or_else(|| self.unknown_host("this forge"))?;
        let api = secure_url(api, "forge.api_url")?;
        let web = match self.public.filter(|(_, public)| api.as_str().trim_end_matches('/') == *public) {
            Some((host, _)) => format!("https://{host}"),
            None => api.as_str().trim_end_matches('/').trim_end_matches(self.api_path).into(),
        };
        let web = secure_url(&web, "forge.api_url")?;
        let path_on_server = |address: &Address| serves(&web, address).then(|| path_under(&web, address));

        let (path, number) = match (selector, &job) {
            (Selector::Link(link), _) => {
                let path = path_on_server(link).ok_or_else(|| self.unknown_host(&link.host))?;
                let (path, number) = (self.split_link)(&path).ok_or_else(Selector::bad_link)?;
                (path.into(), Some(number))
            }
            (Selector::Current, Some(job)) => (job.path.clone(), job.number),
            (_, Some(job)) => (job.path.clone(), None),
            (_, None) => {
                let remotes = around.clone.remotes_by_rank().into_iter();
                let on_server = remotes.filter_map(|remote| path_on_server(&Address::parse(&remote.url)?)).next();
                // With no remote on its host, the setting tells the API of origin's host, which may be an SSH alias.
                let path = match (on_server, around.clone.address_of("origin")) {
                    (Some(path), _) => path,
                    (None, Some(origin)) if named.is_some() => origin.path,
                    (None, Some(origin)) => return Err(self.unknown_host(&origin.host)),
                    (None, None) => return Err(no_repository(around.clone)),
                };
                (path, None)
            }
        };
        let number = if let Selector::Number(number) = selector { Some(*number) } else { number };
        let branch = match selector {
            Selector::Branch(name) => Some((*name).into()),
            _ => job.and_then(|job| job.branch),
        };
        Ok(Site { api, web, path, number, branch })
    }

    fn unknown_host(&self, host: &str) -> Error {
        unknown_host(host, &format!("https://HOST{}", self.api_path))
    }
}

impl Site {
    /// As `host/owner/name`.
    pub fn id(&self) -> String {
        format!("{}/{}", &self.web[Position::BeforeHost..Position::AfterPort], self.path).to_lowercase()
    }
}

/// A repository's path, less the folder that the server itself may live under.
pub fn path_under(web: &Url, address: &Address) -> String {
    let under = format!("{}/", web.path().trim_matches('/'));
    address.path.strip_prefix(&under).unwrap_or(&address.path).to_owned()
}

pub fn serves(web: &Url, address: &Address) -> bool {
    web.host_str() == Some(&address.host)
        && address.web_port.is_none_or(|port| web.port_or_known_default() == Some(port))
}

pub fn is_own_git_url(web: &Url, url: &str) -> bool {
    // `Url` mends backslashes and blanks where git does not, so the two could see different hosts.
    url.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'\\')
        && url.starts_with(&web[..Position::BeforeUsername])
        && Url::parse(url).is_ok_and(|url| url.origin() == web.origin())
}

/// A URL that a token may be sent to. Errors do not repeat it, as it may hold a password.
pub fn secure_url(text: &str, source: &str) -> Result<Url> {
    let refuse = |problem: &str| {
        Error::usage(format!("{source} {problem}")).hint("Give a URL such as https://github.example.com/api/v3")
    };
    let url = Url::parse(text).map_err(|error| refuse(&format!("is not a URL: {error}")))?;
    if !is_secure(&url) {
        return Err(refuse("must start with https://, as the token is sent there"));
    }
    if !url.username().is_empty() || url.password().is_some() || !url[Position::AfterPath..].is_empty() {
        return Err(refuse("must not hold a user, a password or a query"));
    }
    Ok(url)
}

/// A token that can stand in a header. `source` is where it came from.
pub fn checked_token<'a>(token: &'a str, source: &str) -> Result<&'a str> {
    let token = token.trim();
    if token.is_empty() || !token.bytes().all(|byte| byte.is_ascii_graphic()) {
        return Err(Error::usage(format!("{source} holds blanks or other characters that no token has"))
            .hint("Set it to the token alone"));
    }
    Ok(token)
}

/// The `Authorization` value for a user and a token. The token and its encoding are hidden from now on.
pub fn basic(user: &str, token: &str, secrets: &crate::secrets::Secrets) -> SecretString {
    let encoded = BASE64_STANDARD.encode(format!("{user}:{token}"));
    secrets.keep_forge_token(token);
    secrets.keep_forge_token(&encoded);
    format!("Basic {encoded}").into()
}

pub fn unknown_host(host: &str, api: &str) -> Error {
    Error::usage(format!("{host} is not a forge that this configuration names, so it gets no token"))
        .hint(format!("If you trust it, put this in your own config file: forge.api_url = \"{api}\""))
}

pub fn no_repository(clone: &super::CloneInfo) -> Error {
    if let Some(unreadable) = &clone.unreadable {
        let mend_it = unreadable.hint.as_deref().unwrap_or_default();
        return unreadable.clone().hint(format!("{mend_it} Given the pull request's URL, prmend needs no clone."));
    }
    Error::usage("no git remote here names a repository on a forge")
        .hint("Run prmend in a clone of the repository, or give the pull request's URL")
}
