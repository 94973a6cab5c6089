//! Parsers read one review bot.

use crate::bindings::parser::exports::prmend::plugin::parser::Guest;
pub use crate::bindings::shared::prmend::plugin::parser_types::{
    Activity, Check, CheckState, Progress, Reaction, Reading, ReviewState,
};
use crate::export::start;
use crate::{Comment, Export, Finding, Settings};

/// Reads the comments of the accounts that its manifest claims.
pub trait Parser: Default {
    /// Takes the user's settings, before any other call.
    fn configure(&mut self, _settings: &Settings) -> Result<(), String> {
        Ok(())
    }

    /// The findings in one inline comment, review body or conversation comment.
    fn parse(&self, comment: &Comment) -> Reading;

    /// How far the bot has got with this pull request. Say `Done` only on proof.
    fn state(&self, _activity: &Activity) -> ReviewState {
        ReviewState { progress: Progress::Absent, request: None }
    }
}

impl Default for Reading {
    fn default() -> Self {
        Self::from_iter([])
    }
}

impl FromIterator<Finding> for Reading {
    fn from_iter<I: IntoIterator<Item = Finding>>(findings: I) -> Self {
        Self { findings: findings.into_iter().collect(), unread: None, inline_count: None }
    }
}

impl From<Finding> for Reading {
    fn from(finding: Finding) -> Self {
        Self::from_iter([finding])
    }
}

impl Reading {
    /// Sets `unread` if fewer items were found in a section than its heading states.
    pub fn expect_count(&mut self, section: &str, stated: usize, found: usize) {
        if found < stated {
            self.unread.get_or_insert_with(|| format!("\"{section}\" lists {stated}, but {found} could be read"));
        }
    }
}

impl<P: Parser> Guest for Export<P> {
    fn parse(comments: Vec<Comment>, config: String) -> Result<Vec<Reading>, String> {
        let parser = start!(P, config);
        Ok(comments.into_iter().map(|comment| parser.parse(&comment)).collect())
    }

    fn state(activity: Activity, config: String) -> Result<ReviewState, String> {
        Ok(start!(P, config).state(&activity))
    }
}
