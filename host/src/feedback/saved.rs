//! Files of feedback: the one that `prmend fetch` writes, and those that people save from GitHub.

use serde::{Deserialize, Deserializer, Serialize};
use serde_json::error::Category;

use super::github::{Collector, Nodes, Page, Unreadable, lacks_last_page};
use crate::event::Events;
use crate::model::{Comment, Snapshot};
use crate::{Error, Result, files};

/// The largest file that is read. A pull request with 10,000 long comments takes a fifth of it.
pub const MAX_BYTES: u64 = 256 << 20;

const VERSION: u64 = 1;
const SAVE_AGAIN: &str = "Save the feedback with `prmend fetch PR > feedback.json`.";

#[derive(Serialize)]
struct Saved<'a> {
    prmend: u64,
    pull_request: SavedPull<'a>,
    feedback: &'a [Comment],
}

/// For whoever opens the file: only the comments are read back.
#[derive(Serialize)]
struct SavedPull<'a> {
    number: u64,
    url: &'a str,
    title: &'a str,
    head: &'a str,
}

/// The version of our own format. Reading any other fails there and then, ahead of what it would misread.
pub(super) struct KnownVersion;

impl<'de> Deserialize<'de> for KnownVersion {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match u64::deserialize(deserializer)? {
            VERSION => Ok(Self),
            other => Err(serde::de::Error::custom(format!("another release of prmend wrote it, in format {other}"))),
        }
    }
}

/// What `prmend fetch` prints, and [`parse_saved`] reads back.
pub fn to_saved(snapshot: &Snapshot) -> impl Serialize {
    let pull = &snapshot.pull;
    let pull_request = SavedPull { number: pull.number, url: &pull.url, title: &pull.title, head: &pull.head.commit };
    Saved { prmend: VERSION, pull_request, feedback: &snapshot.comments }
}

pub struct SavedFile {
    pub(super) comments: Vec<Comment>,
    pages: Vec<Page>,
}

/// The comments of all the files, each once.
pub fn join_saved(files: Vec<SavedFile>, events: &Events) -> Vec<Comment> {
    if lacks_last_page(&Vec::from_iter(files.iter().flat_map(|file| file.pages.iter().copied()))) {
        events.warn(format!("the saved reply says that more pages follow, so findings may be missing. {SAVE_AGAIN}"));
    }
    super::merge(files.into_iter().map(|file| file.comments).collect())
}

/// Reads a file, which errors call `name`.
pub fn parse_saved(name: &str, bytes: &[u8]) -> Result<SavedFile> {
    let refuse = |cause: &str| Error::usage(format!("{name} {cause}")).hint(SAVE_AGAIN);
    let unreadable = |problem: Unreadable| refuse(&problem.to_string());

    if bytes.len() as u64 > MAX_BYTES {
        return Err(refuse(&format!("is larger than {} MiB", MAX_BYTES >> 20)));
    }
    let text = files::decode(bytes).map_err(|error| refuse(&format!("cannot be read: {error}")))?;
    if text.trim().is_empty() {
        return Err(refuse("is empty"));
    }

    let mut collector = Collector::default();
    // `gh api --paginate` and `--jq` write one document after another.
    for document in serde_json::Deserializer::from_str(&text).into_iter::<Nodes>() {
        let document = document.map_err(|error| match error.classify() {
            Category::Data => refuse(&format!("is not feedback that prmend can read: {error}")),
            _ => refuse(&format!("is not valid JSON: {error}")),
        })?;
        collector.add_document(document).map_err(unreadable)?;
    }
    Ok(SavedFile { pages: collector.pages().into(), comments: collector.finish().map_err(unreadable)? })
}
