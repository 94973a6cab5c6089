//! Files of feedback: the one that `prmend fetch` writes, and those that people save from GitHub.

use jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::error::Category;

use super::github::{Collector, Nodes, Page, Unreadable, lacks_last_page};
use super::tools::{Log, Report, is_sarif};
use crate::event::Events;
use crate::model::{Annotation, Comment, Snapshot};
use crate::{Error, Result, files};

/// The largest file that is read. A pull request with 10,000 long comments takes a fifth of it.
pub const MAX_BYTES: u64 = 256 << 20;

const VERSION: u64 = 1;
const SAVE_AGAIN: &str = "Save the feedback with `prmend fetch PR > feedback.json`.";

#[derive(Serialize)]
struct Fetched<'a> {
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
    Fetched { prmend: VERSION, pull_request, feedback: &snapshot.comments }
}

#[derive(Default)]
pub struct SavedFile {
    pub(super) comments: Vec<Comment>,
    pages: Vec<Page>,
    reports: Vec<Report>,
}

impl SavedFile {
    /// Dates the reports that do not say when they were made.
    pub fn written_at(mut self, time: Option<Timestamp>) -> Self {
        self.reports.iter_mut().for_each(|report| report.time = report.time.or(time));
        self
    }
}

/// All that some files hold.
pub struct Saved {
    /// Each once.
    pub comments: Vec<Comment>,
    pub reports: Vec<Report>,
}

pub fn join_saved(files: Vec<SavedFile>, events: &Events) -> Saved {
    if lacks_last_page(&Vec::from_iter(files.iter().flat_map(|file| file.pages.iter().copied()))) {
        events.warn(format!("the saved reply says that more pages follow, so findings may be missing. {SAVE_AGAIN}"));
    }
    let (comments, reports): (_, Vec<_>) = files.into_iter().map(|file| (file.comments, file.reports)).unzip();
    Saved { comments: super::merge(comments), reports: reports.into_iter().flatten().collect() }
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

    if is_sarif(&text) {
        let logs = documents::<Log>(&text).map_err(|error| {
            refuse(&format!("is not SARIF that prmend can read: {error}")).hint("Have the tool write SARIF 2.1.0.")
        })?;
        return Ok(SavedFile { reports: logs.into_iter().flat_map(Log::into_reports).collect(), ..Default::default() });
    }
    // Comments have a `path` too, but never this key.
    if text.contains("\"annotation_level\"")
        && let Ok(pages) = documents::<Vec<Annotation>>(&text)
    {
        return Ok(SavedFile { reports: vec![Report::of_annotations(pages.concat())], ..Default::default() });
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
    let pages = collector.pages().into();
    Ok(SavedFile { pages, comments: collector.finish().map_err(unreadable)?, reports: Vec::new() })
}

fn documents<T: DeserializeOwned>(text: &str) -> serde_json::Result<Vec<T>> {
    serde_json::Deserializer::from_str(text).into_iter().collect()
}
