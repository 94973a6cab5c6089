//! Polling. REST answers that have not changed are free, so this asks GraphQL nothing.

use serde_json::Value;

use super::pull::RestPull;
use super::{GitHub, checks};
use crate::forge::Pulse;
use crate::model::Approval;
use crate::parallel;
use crate::{Result, digest};

/// Inline comments come with a review, so they need no watching of their own.
const LISTS: [(&str, &str); 3] = [("pulls", "reviews"), ("issues", "comments"), ("issues", "reactions")];

pub fn take(github: &GitHub, number: u64) -> Result<Pulse> {
    let id = &number.to_string();
    let pull = RestPull::read(github, number)?.into_pull(Approval::NotRequired);
    let lists =
        || parallel::try_map(&LISTS, |(under, what)| github.client.list::<Value>(github.url(&[under, id, what])));
    let (lists, checks) = parallel::both(lists, || checks::read(github, &pull.head.commit));
    let digest = digest::short_id([format!("{pull:?}{:?}", checks?), Value::from(lists?).to_string()]);
    Ok(Pulse { digest, is_free: true, quota: github.client.quota() })
}
