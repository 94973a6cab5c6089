//! Bitbucket Cloud with one repository, `acme/shop`, and a stranger's fork of it: REST and git over HTTP.
//!
//! Its routes are those of git, `GET pullrequests/1/comments` for REST under the repository, and `GET /user` elsewhere.

mod builds;
mod comments;
mod mergeability;
mod paging;
mod pulls;
mod render;
mod rest;
mod router;
mod state;

use std::path::Path;

use serde_json::json;

pub use self::builds::Step;
pub use self::mergeability::{merge_check, standard_check};
pub use self::state::{Comment, Inline, Pull, State, Token, User};
use super::double::Double;
use super::http::Response;

pub const REPOSITORY: &str = "acme/shop";
pub const FORK: &str = "stranger/shop";

pub type Bitbucket = Double<State>;

/// The error is the refusal.
type Answer<T = Response> = Result<T, Response>;

impl Bitbucket {
    /// Makes the bare repositories in `folder`.
    pub fn start(folder: &Path) -> Self {
        Self::serving(|site| State::new(site, folder))
    }
}

/// A refusal in Bitbucket's shape.
pub fn error(status: u16, message: &str) -> Response {
    Response::json(status, &json!({ "type": "error", "error": { "message": message } }))
}

fn not_found() -> Response {
    error(404, "Resource not found")
}
