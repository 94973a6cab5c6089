//! The neutral model that lies between all forges and all plugins.

mod annotation;
mod comment;
mod finding;
mod names;
mod pull;

pub use annotation::Annotation;
pub use comment::*;
pub use finding::*;
pub use names::Named;
pub(crate) use names::named;
pub use pull::*;

pub use crate::plugin::wit::parser_types::CheckState;
pub use crate::plugin::wit::types::{Category, CommentKind, Diagnostic, Edit, LineRange, Severity, Verdict};

impl LineRange {
    /// `None` unless both ends are lines, in order.
    pub fn new(start: u32, end: u32) -> Option<Self> {
        (1..=end).contains(&start).then_some(Self { start, end })
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.start <= other.end && other.start <= self.end
    }
}

impl std::fmt::Display for LineRange {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        if self.start == self.end { write!(f, "{}", self.start) } else { write!(f, "{}-{}", self.start, self.end) }
    }
}

impl serde::Serialize for LineRange {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        [self.start, self.end].serialize(serializer)
    }
}

impl<'de> serde::Deserialize<'de> for LineRange {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let [start, end] = <[u32; 2]>::deserialize(deserializer)?;
        Self::new(start, end).ok_or_else(|| serde::de::Error::custom(format!("{start} to {end} is no range of lines")))
    }
}

/// The first digits of a commit id, as people read it.
pub fn short_commit(commit: &str) -> &str {
    crate::text::head(commit, 7)
}

/// Whether two ids, either of which may be cut short, name one commit.
pub fn same_commit(a: &str, b: &str) -> bool {
    let digits = a.len().min(b.len());
    digits >= 7 && a.as_bytes()[..digits].eq_ignore_ascii_case(&b.as_bytes()[..digits])
}
