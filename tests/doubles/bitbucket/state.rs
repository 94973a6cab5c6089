//! All that the double knows. Tests read and change it directly.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::path::Path;

use jiff::{SignedDuration, Timestamp};
use serde_json::Value;

use super::builds::{Pipeline, Status};
use super::{FORK, REPOSITORY};
use crate::doubles::origin::Origin;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct User {
    pub id: &'static str,
    pub nickname: &'static str,
    pub is_app: bool,
}

impl User {
    /// These three may push.
    pub const AUTHOR: Self = Self { id: "712020:a0a0a0a0", nickname: "author", is_app: false };
    pub const MAINTAINER: Self = Self { id: "712020:b1b1b1b1", nickname: "maintainer", is_app: false };
    pub const ACCESS_TOKEN: Self = Self { id: "712020:c2c2c2c2", nickname: "prmend", is_app: true };
    pub const BOT: Self = Self { id: "712020:d3d3d3d3", nickname: "coderabbitai", is_app: false };
    pub const STRANGER: Self = Self { id: "712020:e4e4e4e4", nickname: "stranger", is_app: false };
}

#[derive(Debug, Clone, Copy)]
pub enum Token {
    /// It works only with the e-mail address `NICKNAME@example.com`.
    Api(User),
    Access(User),
}

#[derive(Debug, Clone)]
pub struct Pull {
    pub number: u64,
    pub title: String,
    pub description: String,
    pub author: User,
    /// [`REPOSITORY`] or [`FORK`].
    pub source: &'static str,
    pub branch: String,
    pub base: String,
    /// `OPEN`, `MERGED` or `DECLINED`.
    pub state: &'static str,
    pub is_draft: bool,
    pub closes_branch: bool,
    pub reviewers: Vec<String>,
    /// Each head, and when it came.
    pub updates: Vec<(Timestamp, String)>,
    pub comments: Vec<Comment>,
    /// `approved` or `changes_requested`.
    pub verdicts: Vec<(User, &'static str)>,
    /// Its strategy, while it waits in the merge queue.
    pub queued_with: Option<String>,
    /// Why the merge queue removed it.
    pub(super) removed_because: Option<&'static str>,
    /// The strategy that merged it.
    pub merged_by: Option<String>,
}

#[derive(Debug, Clone)]
pub struct Comment {
    pub id: u64,
    pub author: User,
    pub body: String,
    pub created_on: Timestamp,
    pub updated_on: Timestamp,
    pub parent: Option<u64>,
    pub inline: Option<Inline>,
    pub resolved_by: Option<User>,
    pub is_deleted: bool,
    pub is_pending: bool,
}

#[derive(Debug, Clone)]
pub struct Inline {
    pub path: String,
    pub lines: RangeInclusive<u32>,
    pub on_old_side: bool,
    /// The head of the diff that it is pinned to.
    pub commit: String,
}

impl Pull {
    pub fn head(&self) -> &str {
        &self.updates.last().unwrap().1
    }
}

pub struct State {
    pub origin: Origin,
    pub fork: Origin,
    pub tokens: BTreeMap<String, Token>,
    pub writers: Vec<User>,
    /// Only they may list who has access.
    pub administrators: Vec<User>,
    pub is_private: bool,
    pub pulls: BTreeMap<u64, Pull>,
    pub(super) statuses: Vec<Status>,
    pub(super) pipelines: Vec<Pipeline>,
    /// The time of the last event. Each takes a second, and a push takes [`Self::time_to_push`].
    pub clock: Timestamp,
    pub time_to_push: SignedDuration,
    /// Pull requests have yet to learn of pushes.
    pub lags: bool,
    /// A merge is answered with 202, and happens when its task is asked about for the second time.
    pub merges_in_background: bool,
    /// The results of the branch restrictions and the custom checks.
    pub merge_checks: Vec<Value>,
    /// What the check of the caller's permission says.
    pub may_merge: bool,
    /// Every merge joins a queue, which the test moves on.
    pub has_merge_queue: bool,
    /// Why merges are refused.
    pub unmet_merge_check: Option<&'static str>,
    /// The strategy of a merge in the background, and whether its task has been asked about.
    pub(super) merge_task: Option<(String, bool)>,
    pub(super) site: String,
    last_id: u64,
}

impl State {
    pub(super) fn new(site: &str, folder: &Path) -> Self {
        Self {
            origin: Origin::create(&folder.join(format!("{REPOSITORY}.git"))),
            fork: Origin::create(&folder.join(format!("{FORK}.git"))),
            tokens: BTreeMap::new(),
            writers: vec![User::AUTHOR, User::MAINTAINER, User::ACCESS_TOKEN],
            administrators: vec![User::MAINTAINER],
            is_private: true,
            pulls: BTreeMap::new(),
            statuses: Vec::new(),
            pipelines: Vec::new(),
            clock: Timestamp::now() - SignedDuration::from_hours(72),
            time_to_push: SignedDuration::from_hours(1),
            lags: false,
            merges_in_background: false,
            merge_checks: Vec::new(),
            may_merge: true,
            has_merge_queue: false,
            unmet_merge_check: None,
            merge_task: None,
            site: site.into(),
            last_id: 600_000_000,
        }
    }

    pub fn api_url(&self) -> String {
        format!("{}/2.0", self.site)
    }

    pub fn clone_url(&self) -> String {
        format!("{}/{REPOSITORY}.git", self.site)
    }

    pub fn pull_url(&self, number: u64) -> String {
        format!("{}/{REPOSITORY}/pull-requests/{number}", self.site)
    }

    pub(super) fn repository(&self, path: &str) -> &Origin {
        if path == FORK { &self.fork } else { &self.origin }
    }

    pub fn pull(&mut self, number: u64) -> &mut Pull {
        self.follow_branches();
        self.pulls.get_mut(&number).unwrap()
    }

    pub fn open_pull(&mut self, author: User, source: &'static str, branch: &str, base: &str) -> &mut Pull {
        let (number, head) = (self.pulls.len() as u64 + 1, self.repository(source).resolve(branch).unwrap());
        let pull = Pull {
            number,
            title: "Add the basket".into(),
            description: String::new(),
            author,
            source,
            branch: branch.into(),
            base: base.into(),
            state: "OPEN",
            is_draft: false,
            closes_branch: false,
            reviewers: Vec::new(),
            updates: vec![(self.next_event().1, head)],
            comments: Vec::new(),
            verdicts: Vec::new(),
            queued_with: None,
            removed_because: None,
            merged_by: None,
        };
        self.pulls.entry(number).or_insert(pull)
    }

    /// The id and time of something new.
    pub(super) fn next_event(&mut self) -> (u64, Timestamp) {
        self.last_id += 1;
        self.clock += SignedDuration::from_secs(1);
        (self.last_id, self.clock)
    }

    pub(super) fn follow_branches(&mut self) {
        for pull in self.pulls.values_mut().filter(|pull| pull.state == "OPEN" && !self.lags) {
            let source = if pull.source == FORK { &self.fork } else { &self.origin };
            if let Some(head) = source.resolve(&format!("refs/heads/{}", pull.branch)).filter(|tip| tip != pull.head())
            {
                self.clock += self.time_to_push;
                pull.updates.push((self.clock, head));
            }
        }
    }
}
