//! Accounts, and what they may do.

use std::sync::LazyLock;

use regex::Regex;
use serde::Deserialize;

use super::GitLab;
use crate::Result;
use crate::forge::client::{Fault, FaultKind, Tolerate};
use crate::model::{Account, AccountKind};

/// The lowest role that may push.
const DEVELOPER: u8 = 30;

/// Stands for no account: GitLab allows no brackets in a name.
const NOBODY: &str = "(nobody)";

/// How GitLab names the accounts behind access tokens, and service accounts.
static MACHINE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^(?:(?:project|group)_\d+_bot|service_account_)").expect("the pattern is fixed, and tested")
});

#[derive(Deserialize)]
pub struct User {
    pub id: u64,
    pub username: String,
}

/// An account that has no rights.
pub fn nobody() -> Account {
    Account { login: NOBODY.into(), kind: AccountKind::User }
}

pub fn account(user: Option<&User>) -> Account {
    user.map_or_else(nobody, |User { username, .. }| Account {
        login: username.clone(),
        kind: if MACHINE.is_match(username) { AccountKind::App } else { AccountKind::User },
    })
}

pub fn find(gitlab: &GitLab, username: &str) -> Result<Option<User>, Fault> {
    let mut url = gitlab.client.url(["users"]);
    url.query_pairs_mut().append_pair("username", username);
    Ok(gitlab.client.get::<Vec<User>>(&url)?.into_iter().find(|user| user.username.eq_ignore_ascii_case(username)))
}

pub fn can_write(gitlab: &GitLab, account: &Account) -> Result<Option<bool>> {
    let login = account.login.to_lowercase();
    if login == NOBODY {
        return Ok(Some(false));
    }
    let ask = || Ok(is_developer(gitlab, gitlab.project()?.id, &login).tolerate(&[FaultKind::Forbidden])?);
    gitlab.writers.get_or_ask(login.clone(), ask)
}

fn is_developer(gitlab: &GitLab, project: u64, username: &str) -> Result<bool, Fault> {
    #[derive(Deserialize)]
    struct Member {
        access_level: u8,
    }
    let Some(user) = find(gitlab, username)? else { return Ok(false) };
    // Without `all`, those who have their role from a group are left out.
    let member = gitlab.client.get::<Member>(&gitlab.url_in(project, &["members", "all", &user.id.to_string()]));
    Ok(member.tolerate(&[FaultKind::NotFound])?.is_some_and(|member| member.access_level >= DEVELOPER))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tokens_account_is_an_app() {
        let is_app = |name: &str| account(Some(&User { id: 1, username: name.into() })).kind == AccountKind::App;
        assert!(["project_12_bot_0a1b", "group_3_bot", "service_account_group_3_0a1b"].into_iter().all(is_app));
        assert!(!["author", "project_bot", "my_group_3_bot"].into_iter().any(is_app));
    }
}
