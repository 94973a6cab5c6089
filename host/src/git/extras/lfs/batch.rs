//! The download half of the Git LFS batch API.

use std::collections::BTreeMap;
use std::io::Read;
use std::time::Duration;

use secrecy::ExposeSecret;
use serde::Deserialize;
use serde_json::json;
use ureq::Agent;
use url::Url;

use super::Pointer;
use crate::error::Context;
use crate::git::Endpoint;
use crate::{Error, Result, http};

const MEDIA_TYPE: &str = "application/vnd.git-lfs+json";
/// The most objects that GitHub takes in one request.
const BATCH: usize = 100;
const TIMEOUT: Duration = Duration::from_mins(15);

#[derive(Deserialize)]
struct Answer {
    objects: Vec<Object>,
}

#[derive(Deserialize)]
struct Object {
    oid: String,
    /// Absent if the server lacks the object.
    actions: Option<Actions>,
}

#[derive(Deserialize)]
struct Actions {
    download: Option<Download>,
}

#[derive(Deserialize)]
struct Download {
    href: String,
    header: Option<BTreeMap<String, String>>,
}

/// Gives `take` the content of each of `wanted` that the repository has.
pub fn download(
    repository: &Endpoint,
    wanted: &[&Pointer],
    take: impl Fn(&Pointer, &mut dyn Read) -> Result<()>,
) -> Result<()> {
    let agent = http::agent(TIMEOUT);
    for batch in wanted.chunks(BATCH) {
        for object in ask(&agent, repository, batch)?.objects {
            let pointer = batch.iter().find(|pointer| pointer.sha256 == object.oid);
            if let Some((pointer, download)) = pointer.zip(object.actions.and_then(|actions| actions.download)) {
                take(pointer, &mut open(&agent, &download)?)?;
            }
        }
    }
    Ok(())
}

fn ask(agent: &Agent, repository: &Endpoint, batch: &[&Pointer]) -> Result<Answer> {
    const ACTION: &str = "ask the forge for Git LFS files";
    let url = format!("{}.git/info/lfs/objects/batch", repository.url.trim_end_matches(".git"));
    let objects: Vec<_> = batch.iter().map(|pointer| json!({"oid": pointer.sha256, "size": pointer.size})).collect();
    let question = json!({"operation": "download", "transfers": ["basic"], "objects": objects});
    let mut request = agent.post(url).header("Accept", MEDIA_TYPE).header("Content-Type", MEDIA_TYPE);
    if let Some(authorization) = &repository.authorization {
        request = request.header("Authorization", authorization.expose_secret());
    }
    let mut reply = request.send(question.to_string()).could_not(ACTION)?;
    if !reply.status().is_success() {
        return Err(Error::outside(format!("the forge answered {}", reply.status())));
    }
    serde_json::from_slice(&reply.body_mut().read_to_vec().could_not(ACTION)?).could_not(ACTION)
}

/// The address is signed, so no error names it. Our own token is not sent there.
fn open(agent: &Agent, download: &Download) -> Result<impl Read + use<>> {
    let failed = |cause: &str| Error::outside(format!("the download {cause}"));
    let mut url = Url::parse(&download.href).ok();
    let mut headers = download.header.clone().unwrap_or_default();
    // A forge may send us on to its storage, once.
    for _ in 0..2 {
        let address = url.filter(http::is_secure).ok_or_else(|| failed("has no secure address"))?;
        let request =
            headers.iter().fold(agent.get(address.as_str()), |request, (name, value)| request.header(name, value));
        let reply = request.call().map_err(|_| failed("got no answer"))?;
        if reply.status().is_success() {
            return Ok(reply.into_body().into_reader());
        }
        let location = reply.headers().get("location").and_then(|location| location.to_str().ok());
        url = Some(
            address
                .join(location.ok_or_else(|| failed(&format!("was answered {}", reply.status())))?)
                .could_not("follow a redirect")?,
        );
        headers.clear();
    }
    Err(failed("was redirected too often"))
}
