//! Reviewers find problems in a diff.

use crate::bindings::reviewer::exports::prmend::plugin::reviewer::Guest;
use crate::export::start;
use crate::{Export, Finding, Settings};

/// Reviews a pull request's diff.
pub trait Reviewer: Default {
    /// Takes the user's settings, before any other call.
    fn configure(&mut self, _settings: &Settings) -> Result<(), String> {
        Ok(())
    }

    /// The problems in the changed files, whose hunks [`crate::workspace::diff`] gives.
    fn review(&self, title: &str, changed: &[String]) -> Result<Vec<Finding>, String>;
}

impl<P: Reviewer> Guest for Export<P> {
    fn review(title: String, changed: Vec<String>, config: String) -> Result<Vec<Finding>, String> {
        start!(P, config).review(&title, &changed)
    }
}
