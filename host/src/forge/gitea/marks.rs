//! What Gitea has no field for, kept in a hidden last line of our own comments.

use std::fmt::Display;
use std::str::FromStr;

use crate::parse::OWN_MARKER;

pub struct Mark(&'static str);

/// The comment that a reply answers.
pub const THREAD: Mark = Mark("thread");

/// How many lines above its own a comment is also about. Without them, its suggestion would replace one line alone.
pub const LINES_ABOVE: Mark = Mark("lines-above");

impl Mark {
    fn opening(&self) -> String {
        format!("\n\n{OWN_MARKER}{} ", self.0)
    }

    pub fn add(&self, body: &str, value: impl Display) -> String {
        format!("{}{}{value} -->", body.trim_end(), self.opening())
    }

    pub fn read<T: FromStr>(&self, body: &str) -> Option<T> {
        let (words, value) = body.strip_suffix(" -->")?.rsplit_once(&self.opening())?;
        value.parse().ok().filter(|_| words.starts_with(OWN_MARKER))
    }
}
