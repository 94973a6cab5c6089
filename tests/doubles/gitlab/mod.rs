//! GitLab with one project, in a subgroup: REST and git over HTTP, from one state.
//!
//! | Route | Request |
//! |---|---|
//! | `GET merge_requests/1/discussions` | REST, under a project; `GET project` is the project itself |
//! | `GET /user` | REST, elsewhere |
//! | `git refs for fetch`, `git fetch`, `git refs for push`, `git push` | git |

mod ci;
mod merge_request;
mod notes;
mod quick_actions;
mod rest;
mod router;
mod state;

use std::path::Path;

use serde_json::json;

pub use self::ci::Job;
pub use self::state::State;
use super::double::Double;
use super::http::Response;
use super::origin::Origin;

pub const PROJECT: &str = "acme/web/shop";
pub const PROJECT_ID: u64 = 41;
/// The project of merge requests from a fork. Its branches are kept in the same repository.
pub const FORK_ID: u64 = 42;

/// These three are Developers or more, by way of the group.
pub const AUTHOR: &str = "author";
pub const MAINTAINER: &str = "maintainer";
pub const BOT: &str = "group_7_bot_0a1b2c";
/// A Reporter.
pub const REPORTER: &str = "reporter";
pub const STRANGER: &str = "stranger";

pub type GitLab = Double<State>;

impl GitLab {
    /// Makes the bare repository in `folder`.
    pub fn start(folder: &Path) -> Self {
        Self::serving(|site| State::new(site, Origin::create(&folder.join("shop.git"))))
    }
}

pub fn error(status: u16, message: &str) -> Response {
    Response::json(status, &json!({"message": format!("{status} {message}")}))
}
