//! The run log: a line of JSON for each round that was not a dry run. It holds no text from comments or code.

use std::fs::File;
use std::io::{BufRead, BufReader, ErrorKind, Write};
use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::Result;
use crate::error::Context;
use crate::files::{self, Folders};
use crate::fix::Fixed;
use crate::model::{Category, Outcome, Severity};

const VERSION: u32 = 1;

#[derive(Debug, Serialize, Deserialize)]
pub struct Entry {
    version: u32,
    pub time: Timestamp,
    /// The pull request's URL, or the clone's folder.
    pub subject: String,
    pub findings: Vec<Logged>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Logged {
    pub id: String,
    pub bots: Vec<String>,
    pub severity: Severity,
    pub category: Category,
    pub outcome: Outcome,
    pub fixer: Option<String>,
}

fn path(folders: &Folders) -> PathBuf {
    folders.state.join("runs.jsonl")
}

pub fn append(folders: &Folders, round: &Fixed) -> Result<()> {
    let findings = round.findings.iter().enumerate().map(|(index, finding)| Logged {
        id: finding.id().into(),
        bots: finding.bots().into_iter().map(Into::into).collect(),
        severity: finding.rating.severity,
        category: finding.rating.category,
        outcome: finding.outcome,
        fixer: round.tried.get(&index).map(|tried| tried.fixer.clone()),
    });
    let entry =
        Entry { version: VERSION, time: round.ended, subject: round.subject.clone(), findings: findings.collect() };
    // The line end goes first, so that a line which a killed run left half written spoils no other.
    let write =
        || files::open_for_appending(&path(folders))?.write_all(&[b"\n", &serde_json::to_vec(&entry)?[..]].concat());
    write().could_not(format!("write {}", path(folders).display()))
}

/// Gives each entry to `take`, and counts the lines that could not be read.
pub fn read(folders: &Folders, mut take: impl FnMut(Entry)) -> Result<usize> {
    let action = format!("read {}", path(folders).display());
    let file = match File::open(path(folders)) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(0),
        opened => opened.could_not(&action)?,
    };
    let mut unread = 0;
    for line in BufReader::new(file).split(b'\n') {
        let line = line.could_not(&action)?;
        match serde_json::from_slice::<Entry>(&line) {
            Ok(entry) if entry.version == VERSION => take(entry),
            _ => unread += usize::from(!line.trim_ascii().is_empty()),
        }
    }
    Ok(unread)
}
