//! Asks for reviewers, through the API that Gitea has in common with GitHub.

use serde_json::json;
use ureq::http::Method;
use url::Url;

use super::client::Client;
use crate::Result;

/// Asked apart, so that one unknown name does not stop a pull request from opening. A team is `owner/name`.
pub fn request(client: &Client, url: &Url, reviewers: &[String]) -> Result<()> {
    if !reviewers.is_empty() {
        let (teams, people): (Vec<_>, Vec<_>) = reviewers.iter().partition(|name| name.contains('/'));
        let teams: Vec<_> = teams.iter().filter_map(|team| team.rsplit('/').next()).collect();
        client.write(Method::POST, url, &json!({"reviewers": people, "team_reviewers": teams}))?;
    }
    Ok(())
}
