//! All that the double knows. Tests read and change it directly.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::ci::{Pipeline, Status};
use super::merge_request::MergeRequest;
use super::{AUTHOR, BOT, MAINTAINER, PROJECT, PROJECT_ID, REPORTER, STRANGER};
use crate::doubles::origin::Origin;

/// Each account's name and access level. Its id is its place here.
pub(super) const USERS: [(&str, u8); 5] = [(AUTHOR, 30), (MAINTAINER, 40), (BOT, 30), (REPORTER, 20), (STRANGER, 0)];

#[derive(Default)]
pub struct Settings {
    pub pipelines_must_succeed: bool,
    pub threads_must_be_resolved: bool,
    pub pushes_resolve_outdated_threads: bool,
    pub fast_forward_only: bool,
    pub approvals_required: usize,
    /// Notes come without `suggestions`.
    pub is_old_release: bool,
    /// The server's major and minor version, if it is not the latest.
    pub version: Option<(u8, u8)>,
    pub always_squashes: bool,
    /// The name under which the server links to itself, if a proxy makes that another.
    pub external_url: Option<String>,
}

impl Settings {
    pub(super) fn is_older_than(&self, version: (u8, u8)) -> bool {
        self.version.is_some_and(|own| own < version)
    }
}

pub struct State {
    pub origin: Origin,
    pub tokens: BTreeMap<String, &'static str>,
    pub settings: Settings,
    /// Once it differs from [`PROJECT`], the project has been renamed.
    pub path: &'static str,
    pub merge_requests: Vec<MergeRequest>,
    pub pipelines: Vec<Pipeline>,
    pub statuses: Vec<Status>,
    /// Each quick action that was run.
    pub quick_actions: Vec<String>,
    pub(super) site: String,
    clock: Timestamp,
    last_id: u64,
}

impl State {
    pub(super) fn new(site: &str, origin: Origin) -> Self {
        Self {
            origin,
            tokens: BTreeMap::new(),
            settings: Settings::default(),
            path: PROJECT,
            merge_requests: Vec::new(),
            pipelines: Vec::new(),
            statuses: Vec::new(),
            quick_actions: Vec::new(),
            site: site.into(),
            clock: Timestamp::from_second(Timestamp::now().as_second() - 6 * 3600).unwrap(),
            last_id: 5_000_000_000,
        }
    }

    pub fn api_url(&self) -> String {
        format!("{}/api/v4", self.site)
    }

    pub fn clone_url(&self) -> String {
        format!("{}/{}.git", self.site, self.path)
    }

    pub fn merge_request_url(&self, iid: u64) -> String {
        format!("{}/{}/-/merge_requests/{iid}", self.site, self.path)
    }

    /// The id and time of something new. Each event takes ten seconds.
    pub(super) fn next_event(&mut self) -> (u64, Timestamp) {
        self.last_id += 1;
        self.clock += SignedDuration::from_secs(10);
        (self.last_id, self.clock)
    }

    pub(super) fn render_project(&self, id: u64) -> Value {
        let path = if id == PROJECT_ID { self.path } else { "stranger/shop" };
        json!({
            "id": id, "path_with_namespace": path, "http_url_to_repo": format!("{}/{path}.git", self.site),
            "default_branch": "main",
            "only_allow_merge_if_pipeline_succeeds": self.settings.pipelines_must_succeed,
            "only_allow_merge_if_all_discussions_are_resolved": self.settings.threads_must_be_resolved,
            "resolve_outdated_diff_discussions": self.settings.pushes_resolve_outdated_threads,
        })
    }
}

pub(super) fn access_level(name: &str) -> u8 {
    USERS.iter().find(|(known, _)| *known == name).unwrap().1
}

pub(super) fn render_user(name: &str) -> Value {
    json!({"id": USERS.iter().position(|(known, _)| *known == name), "username": name, "name": name, "state": "active"})
}
