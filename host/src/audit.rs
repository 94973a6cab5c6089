//! The audit log: a line of JSON for each effect, written before the effect.
//!
//! It belongs to the process, as a logger does, so that no path to the outside can be wired without it.

use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::sync::OnceLock;

use serde::Serialize;

use crate::error::Context;
use crate::plugin::wit::llm::Request;
use crate::secrets::Secrets;
use crate::{Result, digest, files};

const VERSION: u32 = 1;

static LOGS: OnceLock<(Vec<File>, Secrets)> = OnceLock::new();

/// The plugin on whose behalf something is done.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Actor {
    pub name: String,
    pub sha256: String,
}

#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Effect<'a> {
    Capability { call: &'a str, argument: &'a str, allowed: bool },
    Command { program: &'a str, args: Vec<String>, confinement: &'a str, network: bool },
    Model { sha256: String, bytes: usize },
    ForgeWrite { method: &'a str, url: &'a str, sha256: String, bytes: usize },
    Notice { sha256: String },
    Push { branch: &'a str, commit: Option<String> },
}

impl Effect<'_> {
    pub fn asking(request: &Request) -> Self {
        let text = request.messages.iter().fold(request.system.clone(), |text, message| text + &message.text);
        Self::Model { sha256: digest::sha256(text.as_bytes()), bytes: text.len() }
    }
}

#[derive(Serialize)]
struct Line<'a> {
    version: u32,
    time: jiff::Timestamp,
    process: u32,
    plugin: Option<&'a Actor>,
    #[serde(flatten)]
    effect: Effect<'a>,
}

pub fn open<'a>(paths: impl IntoIterator<Item = &'a Path>, secrets: &Secrets) -> Result<()> {
    let open = |path: &Path| {
        let opened = files::open_for_appending(path).could_not(format!("open the audit log {}", path.display()));
        opened.map_err(|error| error.hint("Make it writable: nothing is done without it."))
    };
    let files = paths.into_iter().map(open).collect::<Result<Vec<_>>>()?;
    if !files.is_empty() {
        LOGS.get_or_init(|| (files, secrets.clone()));
    }
    Ok(())
}

/// If this fails, the effect must not happen. `effect` is worked out only if there is a log.
pub fn record<'a>(plugin: Option<&'a Actor>, effect: impl FnOnce() -> Effect<'a>) -> Result<()> {
    let Some((files, secrets)) = LOGS.get() else { return Ok(()) };
    let line =
        Line { version: VERSION, time: jiff::Timestamp::now(), process: std::process::id(), plugin, effect: effect() };
    let line = serde_json::to_string(&line).could_not("write the audit log")? + "\n";
    // One write for each line, so that lines of several processes do not mix.
    files
        .iter()
        .try_for_each(|mut file| file.write_all(secrets.redact(&line).as_bytes()))
        .could_not("write the audit log")
}
