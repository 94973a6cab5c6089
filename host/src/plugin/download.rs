//! Gets a plugin from a URL, and keeps it by its digest.

use std::path::{Path, PathBuf};
use std::time::Duration;

use url::Url;

use super::MAX_BYTES;
use crate::error::Context;
use crate::{Error, Result, digest, files, http};

const TIMEOUT: Duration = Duration::from_secs(300);
const MAX_REDIRECTS: usize = 5;

fn kept_at(cache: &Path, sha256: &str) -> PathBuf {
    cache.join("plugins").join(format!("{}.wasm", digest::short_id([sha256.to_lowercase()])))
}

/// The kept copy if it is whole, else a new download. The caller still checks the pin.
pub fn pinned(url: &str, sha256: &str, cache: &Path) -> Result<Vec<u8>> {
    let kept = files::read_file(&kept_at(cache, sha256), MAX_BYTES).ok();
    kept.filter(|wasm| digest::sha256(wasm).eq_ignore_ascii_case(sha256)).map_or_else(|| download(url, cache), Ok)
}

/// It sends no credentials, so redirects may lead anywhere that is secure.
pub fn download(url: &str, cache: &Path) -> Result<Vec<u8>> {
    let failed = |cause: String| {
        Error::outside(format!("could not download the plugin at {url}: {cause}"))
            .hint("Check the URL and the network. For a machine with none, run `prmend plugin sync` elsewhere and copy the cache.")
    };
    let (agent, mut next) = (http::agent(TIMEOUT), Url::parse(url));
    for _ in 0..=MAX_REDIRECTS {
        let place = next.ok().filter(http::is_secure).ok_or_else(|| {
            Error::usage(format!("{url} is not, or does not lead to, an https URL")).hint("Give one.")
        })?;
        let mut reply = agent.get(place.as_str()).call().map_err(|error| failed(error.to_string()))?;
        match reply.headers().get("location").and_then(|location| location.to_str().ok()) {
            Some(location) if reply.status().is_redirection() => next = place.join(location),
            _ if !reply.status().is_success() => return Err(failed(format!("it answered {}", reply.status()))),
            _ => {
                let wasm = files::read_limited(reply.body_mut().as_reader(), MAX_BYTES)
                    .map_err(|error| failed(error.to_string()))?;
                files::write_atomically(&kept_at(cache, &digest::sha256(&wasm)), &wasm)
                    .could_not("keep the plugin in the cache")?;
                return Ok(wasm);
            }
        }
    }
    Err(failed("it redirects without end".into()))
}
