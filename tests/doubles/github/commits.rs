//! The Git database: blobs, trees and commits that are made through the API. See <https://docs.github.com/rest/git>.

use base64::prelude::{BASE64_STANDARD, Engine};
use git2::build::TreeUpdateBuilder;
use git2::{FileMode, Oid, Repository, Signature};
use serde_json::{Value, json};

use super::rest::{Answer, error, not_found};
use super::{Account, State, render};
use crate::doubles::http::Response;

/// It stands in for a signature: nothing here checks one.
const SIGNATURE: &str = "-----BEGIN PGP SIGNATURE-----\n\nmade-up\n-----END PGP SIGNATURE-----";

pub(super) fn create(state: &State, caller: Account, objects: &str, input: &Value) -> Answer {
    if !state.can_write(caller) {
        return Err(error(403, "Resource not accessible by integration"));
    }
    let repository = Repository::open(state.origin.path()).unwrap();
    let created = match objects {
        "blobs" => blob(&repository, input),
        "trees" => tree(&repository, input),
        "commits" => commit(&repository, caller, input),
        _ => return Err(not_found()),
    };
    created.map(|body| Response::json(201, &body)).map_err(|problem| error(422, problem.message()))
}

fn id(value: &Value) -> Result<Oid, git2::Error> {
    value.as_str().unwrap_or_default().parse()
}

fn blob(repository: &Repository, input: &Value) -> Result<Value, git2::Error> {
    assert_eq!(input["encoding"], "base64");
    let content = BASE64_STANDARD.decode(input["content"].as_str().unwrap()).unwrap();
    Ok(json!({ "sha": repository.blob(&content)?.to_string() }))
}

fn tree(repository: &Repository, input: &Value) -> Result<Value, git2::Error> {
    let mut update = TreeUpdateBuilder::new();
    for entry in input["tree"].as_array().unwrap() {
        let path = entry["path"].as_str().unwrap();
        let mode = match entry["mode"].as_str().unwrap() {
            "100644" => FileMode::Blob,
            "100755" => FileMode::BlobExecutable,
            "120000" => FileMode::Link,
            "160000" => FileMode::Commit,
            _ => return Err(git2::Error::from_str("Must supply a valid tree.mode")),
        };
        match &entry["sha"] {
            Value::Null => update.remove(path),
            sha => update.upsert(path, id(sha)?, mode),
        }?;
    }
    let created = update.create_updated(repository, &repository.find_tree(id(&input["base_tree"])?)?)?;
    Ok(json!({ "sha": created.to_string() }))
}

/// Only an app's is signed, and only if it names no author or committer. See "Signature verification for bots" in
/// <https://docs.github.com/authentication/managing-commit-signature-verification/about-commit-signature-verification>.
fn commit(repository: &Repository, caller: Account, input: &Value) -> Result<Value, git2::Error> {
    let is_signed = caller.is_app && input["author"].is_null() && input["committer"].is_null();
    let address = format!("{}+{}@users.noreply.127.0.0.1", render::account(caller)["id"], caller.login);
    let author = Signature::now(caller.login, &address)?;
    let committer = if is_signed { Signature::now("GitHub", "noreply@example.com")? } else { author.clone() };
    let tree = repository.find_tree(id(&input["tree"])?)?;
    let parents = input["parents"].as_array().unwrap().iter().map(|parent| repository.find_commit(id(parent)?));
    let parents = parents.collect::<Result<Vec<_>, _>>()?;
    let message = input["message"].as_str().unwrap();
    let content = repository.commit_create_buffer(&author, &committer, message, &tree, &Vec::from_iter(&parents))?;
    let created = if is_signed {
        repository.commit_signed(std::str::from_utf8(&content).unwrap(), SIGNATURE, None)?
    } else {
        repository.odb()?.write(git2::ObjectType::Commit, &content)?
    };
    let verification = json!({ "verified": is_signed, "reason": if is_signed { "valid" } else { "unsigned" } });
    Ok(json!({ "sha": created.to_string(), "verification": verification }))
}
