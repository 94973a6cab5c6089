//! Who our commits are by, and commits that GitHub signs.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Deserialize;
use serde_json::{Value, json};
use ureq::http::Method;

use super::GitHub;
use crate::forge::client::{Tolerate, UNAVAILABLE};
use crate::git::{ChangedEntry, Identity, NewCommit};
use crate::{Result, parallel};

/// Unlike REST's `/user`, this works with an app's token.
pub const VIEWER: &str = "query Viewer { viewer { login databaseId } }";

pub const SIGNATURES: &str = "query Signatures($owner: String!, $name: String!, $ref: String!) {
  repository(owner: $owner, name: $name) { ref(qualifiedName: $ref) { refUpdateRule { requiresSignatures } } }
}";

const SUBMODULE_MODE: u32 = 0o160_000;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Viewer {
    login: String,
    database_id: Option<u64>,
}

#[derive(Deserialize)]
struct Created {
    sha: String,
    #[serde(default)]
    verification: Value,
}

fn viewer(github: &GitHub) -> Result<Viewer> {
    #[derive(Deserialize)]
    struct Data {
        viewer: Viewer,
    }
    Ok(github.client.query::<Data>(&github.server.graphql, VIEWER, &json!({}))?.viewer)
}

/// The account's `noreply` address, which GitHub links to it.
pub fn identity(github: &GitHub) -> Result<Identity> {
    let Viewer { login, database_id } = viewer(github)?;
    let id = database_id.map(|id| format!("{id}+")).unwrap_or_default();
    let host = github.server.web.host_str().unwrap_or_default();
    Ok(Identity { email: format!("{id}{login}@users.noreply.{host}"), name: login })
}

/// By a ruleset, or by classic protection.
pub fn requires_signatures(github: &GitHub, branch: &str) -> Result<bool> {
    let variables = json!({"owner": github.owner, "name": github.name, "ref": format!("refs/heads/{branch}")});
    let (rules, classic) = parallel::both(
        || github.client.list::<Value>(github.url(&["rules", "branches", branch])),
        || github.client.query::<Value>(&github.server.graphql, SIGNATURES, &variables),
    );
    let rules = rules.tolerate(UNAVAILABLE)?.unwrap_or_default();
    let classic = classic.tolerate(UNAVAILABLE)?.unwrap_or_default();
    Ok(rules.iter().any(|rule| rule["type"] == "required_signatures")
        || classic["repository"]["ref"]["refUpdateRule"]["requiresSignatures"] == true)
}

/// GitHub signs a commit that an app makes through the API, if the request names no author or committer.
pub fn create_signed(github: &GitHub, commit: &NewCommit) -> Result<Option<String>> {
    if !viewer(github)?.login.ends_with("[bot]") {
        return Ok(None);
    }
    for content in commit.changes.iter().filter_map(|entry| entry.new_content.as_ref()) {
        create(github, "blobs", &json!({"content": BASE64_STANDARD.encode(content), "encoding": "base64"}))?;
    }
    let mut tree = commit.base_tree.to_string();
    if !commit.changes.is_empty() {
        let entries: Vec<_> = commit.changes.iter().map(tree_entry).collect();
        tree = create(github, "trees", &json!({"base_tree": tree, "tree": entries}))?.sha;
    }
    let parents: Vec<_> = commit.parents.iter().map(ToString::to_string).collect();
    let created = create(github, "commits", &json!({"message": commit.message, "tree": tree, "parents": parents}))?;
    Ok((created.verification["verified"] == true).then_some(created.sha))
}

/// A null `sha` deletes the path.
fn tree_entry(entry: &ChangedEntry) -> Value {
    let kind = if entry.mode == SUBMODULE_MODE { "commit" } else { "blob" };
    let sha = entry.id.map(|id| id.to_string());
    json!({"path": entry.path, "mode": format!("{:06o}", entry.mode), "type": kind, "sha": sha})
}

fn create(github: &GitHub, objects: &str, body: &Value) -> Result<Created> {
    github.batches.wait_for_turn(0);
    Ok(github.client.write_and_read(Method::POST, &github.url(&["git", objects]), body)?)
}
