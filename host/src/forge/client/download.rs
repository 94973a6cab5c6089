//! Logs, which forges keep on storage hosts that must not get the token.

use std::collections::VecDeque;
use std::io::Read;

use ureq::http::Method;
use url::Url;

use super::{Client, Fault};

/// Failures are at the end of a log.
const KEPT_BYTES: usize = 2 << 20;
const MAX_DOWNLOAD: u64 = 256 << 20;

impl Client {
    /// The end of the text at `url`, or at the signed URL that it redirects to. Empty if storage gives none.
    pub fn log(&self, url: &Url) -> Result<String, Fault> {
        self.retrying(|| {
            let answer = self.exchange(&Method::GET, url, None, None)?;
            let target = answer.header("location").and_then(|location| url.join(location).ok());
            let end = match target.filter(|_| answer.status.is_redirection()) {
                // Storage has nothing for a job that was cancelled, though the forge links to it.
                Some(storage) => self.retrying(|| self.download(url, &storage)).unwrap_or_default(),
                None if answer.status.is_success() => end_of(&answer.body[..]).unwrap_or_default(),
                None => return Err(self.refusal(url, &answer)),
            };
            Ok(String::from_utf8_lossy(&end).into_owned())
        })
    }

    /// Errors name `origin`, as the signed URL is a secret of its own.
    fn download(&self, origin: &Url, storage: &Url) -> Result<Vec<u8>, Fault> {
        let mut reply = self.agent.get(storage.as_str()).call().map_err(|error| self.no_answer(origin, &error))?;
        if !reply.status().is_success() {
            return Err(self.unexpected(origin, &format!("led to a log that answered {}", reply.status())));
        }
        end_of(reply.body_mut().as_reader()).map_err(|error| self.no_answer(origin, &error.into()))
    }
}

fn end_of(reader: impl Read) -> std::io::Result<Vec<u8>> {
    let (mut reader, mut kept) = (reader.take(MAX_DOWNLOAD), VecDeque::new());
    while std::io::copy(&mut reader.by_ref().take(KEPT_BYTES as u64), &mut kept)? > 0 {
        kept.drain(..kept.len().saturating_sub(KEPT_BYTES));
    }
    Ok(kept.into())
}
