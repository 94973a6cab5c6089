//! Tells which commit a note was written about. GitLab does not say, and a guess could pass for a review.

use jiff::Timestamp;
use serde::Deserialize;

/// No review is taken to be overtaken by more pushes.
const MOST_OVERTAKEN: usize = 5;

/// Each push to a merge request makes one.
#[derive(Deserialize)]
pub struct Version {
    pub head_commit_sha: Option<String>,
    pub created_at: Timestamp,
}

pub struct History(pub Vec<Version>);

impl History {
    fn heads(&self) -> impl Iterator<Item = (&str, Timestamp)> {
        self.0.iter().filter_map(|version| Some((version.head_commit_sha.as_deref()?, version.created_at)))
    }

    /// The head, if the merge request had had no other by then. The latest of several proves nothing:
    /// a review that began before a push may be posted after it.
    pub fn only_head_until(&self, time: Timestamp) -> Option<&str> {
        let mut heads = self.heads().filter(|(_, since)| *since <= time).map(|(head, _)| head);
        let first = heads.next()?;
        heads.all(|head| head == first).then_some(first)
    }

    /// The latest head that a text, written at `time`, names in full.
    pub fn head_named_in(&self, text: &str, time: Timestamp) -> Option<&str> {
        let named = self.heads().filter(|(head, since)| *since <= time && text.contains(head));
        named.max_by_key(|(_, since)| *since).map(|(head, _)| head)
    }

    /// The other heads that a note in `head` may be about, less the one that GitLab took its old text from.
    pub fn overtaken(&self, head: &str, written: Timestamp, edited: Timestamp) -> Vec<&str> {
        let mut heads: Vec<_> = self.heads().filter(|(_, since)| *since <= edited).collect();
        heads.sort_by_key(|(_, since)| *since);
        // A push may have come after the versions were read.
        heads.pop_if(|_| self.heads().any(|(known, _)| known == head));
        let too_old = heads.partition_point(|(_, since)| *since <= written).saturating_sub(MOST_OVERTAKEN);
        heads.into_iter().skip(too_old).map(|(other, _)| other).filter(|other| *other != head).collect()
    }

    /// Whether a note from `time` that now points into `head` was stored so.
    pub fn had(&self, head: &str, time: Timestamp) -> bool {
        self.heads().filter(|(known, _)| *known == head).map(|(_, since)| since).max().is_some_and(|since| since < time)
    }
}
