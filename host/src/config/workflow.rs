//! The settings for delivering, waiting and merging.

use std::time::Duration;

use serde::Deserialize;

use super::schema::duration;
use crate::model::named;

#[derive(Debug, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct WaitConfig {
    /// How long to wait for a first bot or check to appear.
    #[serde(deserialize_with = "duration")]
    pub initial: Duration,
    /// The silence that ends a wait, or has a bot asked again. It never proves a review.
    #[serde(deserialize_with = "duration")]
    pub quiet: Duration,
    #[serde(deserialize_with = "duration")]
    pub timeout: Duration,
    pub on_timeout: OnTimeout,
    /// The pause between polls, where one that finds no change is free.
    #[serde(deserialize_with = "duration")]
    pub poll: Duration,
}

impl Default for WaitConfig {
    fn default() -> Self {
        let (initial, quiet, timeout) = (Duration::from_mins(2), Duration::from_mins(2), Duration::from_mins(15));
        Self { initial, quiet, timeout, on_timeout: OnTimeout::Stop, poll: Duration::from_secs(3) }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum OnTimeout {
    Stop,
    Proceed,
}
named!(OnTimeout { Stop = "stop", Proceed = "proceed" });

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct CommitConfig {
    /// A template for the message, less its trailers.
    pub message: Option<String>,
    pub sign_off: bool,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct StackedConfig {
    pub prefix: String,
    pub reviewers: Vec<String>,
    /// A template.
    pub title: Option<String>,
    /// A template.
    pub description: Option<String>,
}

impl Default for StackedConfig {
    fn default() -> Self {
        Self { prefix: "prmend".into(), reviewers: Vec::new(), title: None, description: None }
    }
}

#[derive(Debug, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RunConfig {
    /// The most pull requests worked on at once.
    pub concurrency: std::num::NonZeroUsize,
}

impl Default for RunConfig {
    fn default() -> Self {
        Self { concurrency: const { std::num::NonZeroUsize::new(4).unwrap() } }
    }
}

#[derive(Debug, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct EventConfig {
    /// Act only on a review that requests changes.
    pub changes_requested_only: bool,
    /// For each head.
    pub max_attempts: u32,
}

impl Default for EventConfig {
    fn default() -> Self {
        Self { changes_requested_only: false, max_attempts: 2 }
    }
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct MergeConfig {
    pub method: MergeMethod,
    /// A template. Unset, the forge words the title.
    pub title: Option<String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum MergeMethod {
    #[default]
    Squash,
    Merge,
    Rebase,
    Queue,
}
named!(MergeMethod { Squash = "squash", Merge = "merge", Rebase = "rebase", Queue = "queue" });

#[derive(Debug, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct NotifyConfig {
    /// Takes Slack's `{"text": …}`.
    pub webhook_url: Option<String>,
    pub on_fix: bool,
    pub on_skip: bool,
    pub on_error: bool,
    pub on_merge: bool,
}

impl Default for NotifyConfig {
    fn default() -> Self {
        Self { webhook_url: None, on_fix: true, on_skip: true, on_error: true, on_merge: true }
    }
}
