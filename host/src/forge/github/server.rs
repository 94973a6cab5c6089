//! The addresses of one GitHub server.

use url::{Position, Url};

use crate::Result;
use crate::environment::Environment;
use crate::forge::remote::Address;
use crate::forge::site::{self, secure_url};

pub const PUBLIC_HOST: &str = "github.com";

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Server {
    pub api: Url,
    pub graphql: Url,
    pub web: Url,
}

impl Server {
    /// From the URL of its REST API, which the setting or variable `source` gave.
    pub fn at_api(api: &str, source: &str) -> Result<Self> {
        let api = secure_url(api, source)?;
        let (mut graphql, mut web) = (api.clone(), api.clone());
        let path = api.path().trim_end_matches('/');
        graphql.set_path(&format!("{}/graphql", path.strip_suffix("/v3").unwrap_or(path)));
        if let Some(host) = api.host_str().and_then(|host| host.strip_prefix("api.")).filter(|host| is_cloud(host)) {
            web = secure_url(&format!("https://{host}"), source)?;
        }
        Ok(Self { api, graphql, web })
    }

    /// From the host of its web pages, with a port if it needs one.
    pub fn at_host(host: &str, source: &str) -> Result<Self> {
        let web = secure_url(&if host.contains("://") { host.to_owned() } else { format!("https://{host}") }, source)?;
        Self::at_api(&api_of(&web), source)
    }

    /// The server that runs this Actions job, if we are in one.
    pub fn of_actions(env: &Environment) -> Result<Option<Self>> {
        let url = |name| env.get(name).map(|value| secure_url(value, name)).transpose();
        let web = url("GITHUB_SERVER_URL")?;
        let Some(api) = env.get("GITHUB_API_URL").map(str::to_owned).or(web.as_ref().map(api_of)) else {
            return Ok(None);
        };
        let usual = Self::at_api(&api, "GITHUB_API_URL")?;
        let graphql = url("GITHUB_GRAPHQL_URL")?.unwrap_or(usual.graphql);
        Ok(Some(Self { api: usual.api, graphql, web: web.unwrap_or(usual.web) }))
    }

    /// With its port, unless that is the usual one.
    pub fn host(&self) -> &str {
        &self.web[Position::BeforeHost..Position::AfterPort]
    }

    pub fn is_cloud(&self) -> bool {
        is_cloud(self.host())
    }

    pub fn serves(&self, address: &Address) -> bool {
        let host = match address.host.as_str() {
            "www.github.com" | "ssh.github.com" => PUBLIC_HOST,
            host => host,
        };
        site::serves(&self.web, &Address { host: host.into(), ..address.clone() })
    }

    pub fn is_own_git_url(&self, url: &str) -> bool {
        site::is_own_git_url(&self.web, url)
    }
}

/// GitHub's own hosts have their API on a host beside them; an Enterprise Server has it under a path.
fn is_cloud(host: &str) -> bool {
    host == PUBLIC_HOST || host.ends_with(".ghe.com")
}

fn api_of(web: &Url) -> String {
    match web.host_str().filter(|host| is_cloud(host)) {
        Some(host) => format!("https://api.{host}"),
        None => format!("{}/api/v3", web.origin().ascii_serialization()),
    }
}
