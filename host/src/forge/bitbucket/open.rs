//! How Bitbucket is recognised, and how we sign in to it.

use std::sync::Mutex;

use secrecy::SecretString;

use super::checks::OwnStep;
use super::{Bitbucket, PAGE};
use crate::config::ForgeKind;
use crate::environment::Environment;
use crate::forge::Forge;
use crate::forge::client::{Advice, Client, Dialect};
use crate::forge::connect::{Adapter, Surroundings, pull_number};
use crate::forge::memo::Memo;
use crate::forge::site::{self, Habitat, Job, Site};
use crate::{Error, Result};

const ACCESS_TOKEN: &str = "BITBUCKET_ACCESS_TOKEN";
const API_TOKEN: &str = "BITBUCKET_API_TOKEN";
const EMAIL: &str = "BITBUCKET_EMAIL";

pub const ADAPTER: Adapter = Adapter {
    kind: ForgeKind::Bitbucket,
    habitat: Habitat {
        public: Some(("bitbucket.org", "https://api.bitbucket.org/2.0")),
        api_path: "/2.0",
        job,
        split_link,
    },
    open,
};

fn job(env: &Environment) -> Option<Job> {
    let in_parts = || Some(format!("{}/{}", env.get("BITBUCKET_WORKSPACE")?, env.get("BITBUCKET_REPO_SLUG")?));
    Some(Job {
        api: None,
        path: env.get("BITBUCKET_REPO_FULL_NAME").map(Into::into).or_else(in_parts)?,
        number: env.get("BITBUCKET_PR_ID").and_then(pull_number),
        branch: env.get("BITBUCKET_BRANCH").map(Into::into),
    })
}

fn split_link(path: &str) -> Option<(&str, u64)> {
    let (repository, rest) = path.split_once("/pull-requests/")?;
    Some((repository, pull_number(rest.split('/').next()?)?))
}

struct Credentials {
    variable: &'static str,
    for_api: SecretString,
    for_git: SecretString,
    access_token: Option<SecretString>,
}

fn credentials(Surroundings { env, secrets, .. }: Surroundings) -> Result<Credentials> {
    for token in [ACCESS_TOKEN, API_TOKEN].into_iter().filter_map(|name| env.get(name)) {
        secrets.keep(token);
    }
    if let Some(token) = env.get(ACCESS_TOKEN) {
        let token = site::checked_token(token, ACCESS_TOKEN)?;
        return Ok(Credentials {
            variable: ACCESS_TOKEN,
            for_api: format!("Bearer {token}").into(),
            for_git: site::basic("x-token-auth", token, secrets),
            access_token: Some(token.into()),
        });
    }
    let token = env.get(API_TOKEN).ok_or_else(|| {
        Error::usage("there is no token for Bitbucket").hint(format!("Set {API_TOKEN} and {EMAIL}, or {ACCESS_TOKEN}"))
    })?;
    let token = site::checked_token(token, API_TOKEN)?;
    let email = env.get(EMAIL).ok_or_else(|| {
        Error::usage(format!("{API_TOKEN} works only together with {EMAIL}"))
            .hint("Set that to the e-mail address of the token's Atlassian account")
    })?;
    Ok(Credentials {
        variable: API_TOKEN,
        for_api: site::basic(email.trim(), token, secrets),
        // Git does not take the e-mail address.
        for_git: site::basic("x-bitbucket-api-token-auth", token, secrets),
        access_token: None,
    })
}

fn open(site: &Site, around: Surroundings) -> Result<Box<dyn Forge>> {
    let Credentials { variable, for_api, for_git, access_token } = credentials(around)?;
    let advice = Advice {
        unauthorized: match access_token {
            Some(_) => format!("The token from {variable} is wrong or has expired: replace it"),
            None => format!("The token from {variable} is wrong, has expired or is not that of {EMAIL}: replace it"),
        },
        forbidden: "Give the token the scopes to read and write repositories and pull requests, and to read \
                    pipelines; an API token must also read its user",
    };
    let dialect = Dialect { headers: &[], page_size: ("pagelen", PAGE), advice };
    Ok(Box::new(Bitbucket {
        client: Client::new(site.api.clone(), for_api, dialect, around.secrets),
        site: site.clone(),
        git_authorization: for_git,
        access_token,
        own_step: OwnStep::of(around.env),
        allows_unpinned_merge: around.config.allow_unpinned_merge,
        viewer: Memo::default(),
        settings: Memo::default(),
        writers: Memo::default(),
        commits: Memo::default(),
        pushes: Memo::default(),
        diffs: Memo::default(),
        queue_tasks: Mutex::default(),
    }))
}
