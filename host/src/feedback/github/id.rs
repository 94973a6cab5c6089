//! Finds a comment's database id, the one name that it has in every API.

use std::fmt;

use base64::Engine;
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD};
use serde::de::Visitor;
use serde::{Deserialize, Deserializer};

use super::Node;

/// An id, which JSON gives as a number or as a string.
pub(super) struct Id(pub String);

impl<'de> Deserialize<'de> for Id {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(IdVisitor)
    }
}

struct IdVisitor;

impl Visitor<'_> for IdVisitor {
    type Value = Id;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an id")
    }

    fn visit_u64<E>(self, id: u64) -> Result<Id, E> {
        Ok(Id(id.to_string()))
    }

    fn visit_str<E>(self, id: &str) -> Result<Id, E> {
        Ok(Id(id.to_owned()))
    }
}

impl Node {
    /// The database id wherever it shows, and else the node id.
    pub(super) fn best_id(&self) -> Option<String> {
        let given = [&self.full_database_id, &self.database_id, &self.id].into_iter().flatten();
        let given = given.map(|id| id.0.as_str()).find(|id| !id.is_empty());
        let number = given
            .and_then(|id| id.parse().ok())
            .or_else(|| self.html_url.as_deref().or(self.url.as_deref()).and_then(number_in_link))
            .or_else(|| given.and_then(number_in_node_id));
        number.map(|number| number.to_string()).or_else(|| given.map(str::to_owned))
    }
}

/// Links end in `#issuecomment-7`, `#discussion_r7` or `#pullrequestreview-7`.
fn number_in_link(url: &str) -> Option<u64> {
    url.rsplit_once('#')?.1.trim_start_matches(|c: char| !c.is_ascii_digit()).parse().ok()
}

/// `gh pr view` gives a review nothing but its node id. GitHub does not promise what is in one, so
/// anything but these two layouts is left as it is.
fn number_in_node_id(id: &str) -> Option<u64> {
    let Some((_, packed)) = id.split_once('_') else {
        // The older layout reads `017:PullRequestReview7`.
        let text = String::from_utf8(BASE64_STANDARD.decode(id).ok()?).ok()?;
        return text.split_once(':')?.1.trim_start_matches(|c: char| c.is_ascii_alphabetic()).parse().ok();
    };
    // MessagePack for `[0, repository, id]`.
    let bytes = BASE64_URL_SAFE_NO_PAD.decode(packed).ok()?;
    let (_, rest) = unpack_number(bytes.strip_prefix(&[0x93, 0])?)?;
    unpack_number(rest).filter(|(_, rest)| rest.is_empty()).map(|(number, _)| number)
}

fn unpack_number(bytes: &[u8]) -> Option<(u64, &[u8])> {
    match bytes.split_first()? {
        (&small @ ..0x80, rest) => Some((small.into(), rest)),
        (&tag @ 0xcc..=0xcf, rest) => {
            let (digits, rest) = rest.split_at_checked(1 << (tag - 0xcc))?;
            Some((digits.iter().fold(0, |number, &digit| number << 8 | u64::from(digit)), rest))
        }
        _ => None,
    }
}
