//! Accounts, and which of them may push.

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::{Gitea, UNAVAILABLE};
use crate::Result;
use crate::forge::client::{FaultKind, Tolerate};
use crate::model::{Account, AccountKind};

/// The id of the account behind the token of an Actions job.
const ACTIONS_ID: i64 = -2;

#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
pub struct User {
    id: i64,
    login: String,
}

impl User {
    pub fn is_actions(&self) -> bool {
        self.id == ACTIONS_ID
    }
}

/// A deleted account shows as `Ghost`, or not at all. Bots have plain accounts.
pub fn account(user: Option<&User>) -> Account {
    let kind = if user.is_some_and(User::is_actions) { AccountKind::App } else { AccountKind::User };
    Account { login: user.map_or("Ghost", |user| &user.login).into(), kind }
}

pub fn can_write(gitea: &Gitea, login: &str) -> Result<Option<bool>> {
    let ask = || by_permission(gitea, login)?.map_or_else(|| by_assignees(gitea, login), |told| Ok(Some(told)));
    gitea.writers.get_or_ask(login.to_lowercase(), ask)
}

/// Only the repository's administrators may ask this about others.
fn by_permission(gitea: &Gitea, login: &str) -> Result<Option<bool>> {
    #[derive(Deserialize)]
    struct Access {
        permission: String,
    }
    let access = gitea.client.get::<Access>(&gitea.url(&["collaborators", login, "permission"]));
    let access = access.tolerate(&[FaultKind::NotFound]).tolerate(&[FaultKind::Forbidden])?;
    Ok(access.map(|found| found.is_some_and(|access| matches!(&*access.permission, "owner" | "admin" | "write"))))
}

/// Every writer can be assigned work. So can a team that only reads, so where there are teams a yes proves nothing.
fn by_assignees(gitea: &Gitea, login: &str) -> Result<Option<bool>> {
    let Some(assignees) = gitea.client.get::<Vec<User>>(&gitea.url(&["assignees"])).tolerate(UNAVAILABLE)? else {
        return Ok(None);
    };
    if !assignees.iter().any(|user| user.login.eq_ignore_ascii_case(login)) {
        return Ok(Some(false));
    }
    let teams = gitea.client.get::<IgnoredAny>(&gitea.url(&["teams"])).tolerate(UNAVAILABLE);
    let belongs_to_a_person = teams.tolerate(&[FaultKind::Refused])?.is_none();
    Ok(belongs_to_a_person.then_some(true))
}
