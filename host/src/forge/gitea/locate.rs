//! Recognises Gitea and Forgejo, and signs in.

use super::Gitea;
use super::checks::OwnJob;
use crate::config::ForgeKind;
use crate::environment::Environment;
use crate::forge::client::{Advice, Client, Dialect};
use crate::forge::connect::{Adapter, Surroundings, pull_number};
use crate::forge::memo::Memo;
use crate::forge::site::{self, Habitat, Job, Site};
use crate::forge::{Forge, actions};
use crate::{Error, Result};

const API_PATH: &str = "/api/v1";

/// In the order tried.
const TOKENS: [&str; 2] = ["GITEA_TOKEN", "FORGEJO_TOKEN"];

/// Any name will do beside a token.
const GIT_USER: &str = "token";

/// No server is the vendor's own: one token is for one server, which the user or the CI job names.
pub const ADAPTER: Adapter =
    Adapter { kind: ForgeKind::Gitea, habitat: Habitat { public: None, api_path: API_PATH, job, split_link }, open };

fn open(site: &Site, Surroundings { env, secrets, .. }: Surroundings) -> Result<Box<dyn Forge>> {
    let given: Vec<_> = TOKENS.into_iter().filter_map(|name| Some((name, env.get(name)?))).collect();
    for (_, token) in &given {
        secrets.keep(token);
    }
    let &(source, token) = given.first().ok_or_else(|| {
        Error::usage(format!("there is no token for {}", site.id()))
            .hint("Set GITEA_TOKEN to an access token, from Settings, Applications")
    })?;
    let token = site::checked_token(token, source)?;
    let advice = Advice {
        unauthorized: format!("The token from {source} is wrong or was deleted: replace it"),
        forbidden: "Use an account that may write to the repository, and give its token the scopes \
                    write:repository, write:issue and read:user",
    };
    let dialect = Dialect { headers: &[("accept", "application/json")], page_size: ("limit", 50), advice };
    Ok(Box::new(Gitea {
        client: Client::new(site.api.clone(), format!("token {token}").into(), dialect, secrets),
        site: site.clone(),
        git_authorization: site::basic(GIT_USER, token, secrets),
        own_job: OwnJob::of(env),
        writers: Memo::default(),
        is_forgejo: Memo::default(),
    }))
}

/// Both forges' runners set GitHub's variables. Only the API's path tells them from GitHub's own.
fn job(env: &Environment) -> Option<Job> {
    let api = env.get("GITHUB_API_URL").filter(|api| api.trim_end_matches('/').ends_with(API_PATH))?;
    Some(Job {
        api: Some(api.into()),
        path: env.get("GITHUB_REPOSITORY")?.into(),
        number: actions::pull_number_of_job(env).ok().flatten(),
        branch: actions::pushed_branch(env).map(Into::into),
    })
}

fn split_link(path: &str) -> Option<(&str, u64)> {
    let parts: Vec<_> = path.split('/').collect();
    let [owner, name, "pulls", number, ..] = parts.as_slice() else { return None };
    let number = pull_number(number.trim_end_matches(".diff").trim_end_matches(".patch"))?;
    Some((path.get(..owner.len() + 1 + name.len())?, number))
}
