//! Polling. REST answers that have not changed are free, so this asks GraphQL nothing.

use serde_json::Value;

use super::pull::RestPull;
use super::{GitHub, checks};
use crate::forge::Pulse;
use crate::model::Approval;
use crate::parallel;
use crate::{Result, digest};

/// Inline comments come with a review, so they need no watching of their own.
const LISTS: [(&str, &str); 2] = [("pulls", "reviews"), ("issues", "comments")];

/// How often to have everything read again where reactions cannot be polled.
const SECONDS_BETWEEN_READINGS: i64 = 30;

pub fn take(github: &GitHub, number: u64) -> Result<Pulse> {
    let id = &number.to_string();
    let pull = RestPull::read(github, number)?.into_pull(Approval::NotRequired);
    let lists =
        || parallel::try_map(&LISTS, |(under, what)| github.client.list::<Value>(github.url(&[under, id, what])));
    let feedback = || parallel::both(lists, || reactions(github, id));
    let ((lists, reactions), checks) = parallel::both(feedback, || checks::read(github, &pull.head.commit));
    let digest = digest::short_id([format!("{pull:?}{:?}", checks?), Value::from(lists?).to_string(), reactions?]);
    Ok(Pulse { digest, is_free: true, quota: github.client.quota() })
}

/// Text that changes when the reactions may have. REST gives them only to a token that may read issues.
fn reactions(github: &GitHub, id: &str) -> Result<String> {
    let list = || github.client.list::<Value>(github.url(&["issues", id, "reactions"]));
    Ok(match github.reactions.read(list)? {
        Some(reactions) => Value::from(reactions).to_string(),
        None => (jiff::Timestamp::now().as_second() / SECONDS_BETWEEN_READINGS).to_string(),
    })
}
