//! Turns what was said on a pull request, as a forge or a saved file gives it, into neutral comments.

pub(crate) mod github;
mod merge;
mod saved;
#[cfg(test)]
mod tests;
mod tools;

pub use merge::merge;
pub use saved::{MAX_BYTES, Saved, SavedFile, join_saved, parse_saved, to_saved};
pub use tools::{Report, findings_in_reports};

/// Browsers send comments with CRLF and bots with LF; parsers see only the latter.
pub(crate) fn with_lf(text: String) -> String {
    if memchr::memchr(b'\r', text.as_bytes()).is_some() { text.replace("\r\n", "\n") } else { text }
}
