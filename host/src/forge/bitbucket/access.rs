//! Who is who, who we are, and who may push.
//!
//! An access token may not ask whose it is. So each comment that it writes ends in a seal, a hash of the token
//! and its account, by which a later run knows its own. Under another author a copied seal does not fit.

use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;
use serde_json::json;
use ureq::http::Method;

use super::comments::RawComment;
use super::{Bitbucket, PAGE, UNAVAILABLE, markers, repository, with_query};
use crate::forge::client::{FaultKind, Tolerate};
use crate::model::{Account, AccountKind};
use crate::{Result, digest};

/// Anyone can take a nickname, so it is not even read.
#[derive(Debug, Deserialize)]
pub struct User {
    #[serde(rename = "type")]
    kind: Option<String>,
    account_id: Option<String>,
    uuid: Option<String>,
}

pub fn account(user: Option<&User>) -> Account {
    let id = user.and_then(|user| [&user.account_id, &user.uuid].into_iter().flatten().find(|id| !id.is_empty()));
    let is_app = user.is_some_and(|user| user.kind.as_deref() == Some("app_user"));
    Account {
        login: id.map_or("(unknown)", String::as_str).into(),
        kind: if is_app { AccountKind::App } else { AccountKind::User },
    }
}

fn known_viewer(bitbucket: &Bitbucket) -> Result<Option<Account>> {
    let refusals: &[_] = match bitbucket.access_token {
        Some(_) => &[FaultKind::Forbidden, FaultKind::Unauthorized],
        None => &[],
    };
    bitbucket.viewer.get_or_ask((), || {
        let user = bitbucket.client.get::<User>(&bitbucket.client.url(["user"])).tolerate(refusals)?;
        Ok(user.map(|user| account(Some(&user))))
    })
}

/// An access token that has sealed none of `comments` has written none, and gets a name that no account has.
pub fn viewer(bitbucket: &Bitbucket, comments: &[RawComment]) -> Result<Account> {
    if let Some(known) = known_viewer(bitbucket)? {
        return Ok(known);
    }
    let sealed = comments.iter().find_map(|comment| {
        let (author, (_, seal)) = (comment.author(), markers::read(comment.text()));
        (seal? == seal_of(bitbucket.access_token.as_ref()?, &author)).then_some(author)
    });
    sealed.iter().for_each(|account| bitbucket.viewer.set((), Some(account.clone())));
    Ok(sealed.unwrap_or(Account { login: "an access token".into(), kind: AccountKind::App }))
}

/// What our comments are sealed with, if they need to be.
pub fn seal(bitbucket: &Bitbucket, number: u64) -> Result<Option<String>> {
    let Some(token) = &bitbucket.access_token else { return Ok(None) };
    let account = known_viewer(bitbucket)?.map_or_else(|| author_of_draft(bitbucket, number), Ok)?;
    Ok(Some(seal_of(token, &account)))
}

fn seal_of(token: &SecretString, account: &Account) -> String {
    digest::sha256(format!("{}\0{}", account.login, token.expose_secret()).as_bytes())
}

/// Learns our account from a comment that nobody else sees, so that no real one is ever without its seal.
fn author_of_draft(bitbucket: &Bitbucket, number: u64) -> Result<Account> {
    let draft = json!({"content": {"raw": "prmend is looking up its own account."}, "pending": true});
    let url = bitbucket.pull_url(number, &["comments"]);
    let draft: RawComment = bitbucket.client.write_and_read(Method::POST, &url, &draft)?;
    bitbucket.viewer.set((), Some(draft.author()));
    let url = bitbucket.pull_url(number, &["comments", &draft.id.to_string()]);
    bitbucket.client.write(Method::DELETE, &url, &json!({}))?;
    Ok(draft.author())
}

pub fn can_write(bitbucket: &Bitbucket, account: &Account) -> Result<Option<bool>> {
    #[derive(Deserialize)]
    struct Grant {
        user: User,
        permission: String,
    }
    let writers = bitbucket.writers.get_or_ask((), || {
        let (workspace, name) = bitbucket.site.path.split_once('/').unwrap_or_default();
        let url = bitbucket.client.url(["workspaces", workspace, "permissions", "repositories", name]);
        let grants = bitbucket.list::<Grant>(with_query(url, "q", r#"permission>"read""#), PAGE);
        let writer =
            |grant: Grant| matches!(&*grant.permission, "write" | "admin").then(|| self::account(Some(&grant.user)));
        grants.tolerate(UNAVAILABLE).map(|grants| Some(grants?.into_iter().filter_map(writer).collect()))
    })?;
    if let Some(writers) = writers {
        return Ok(Some(writers.contains(account)));
    }
    // Only administrators get that list. In a public repository, an account that we cannot ask about may be anyone's.
    let is_invited = repository::settings(bitbucket)?.is_private || known_viewer(bitbucket)?.as_ref() == Some(account);
    Ok((!is_invited).then_some(false))
}
