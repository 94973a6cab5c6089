//! A fingerprint of a fix, by which any later run can tell whether the fix is still there.

use std::collections::HashMap;
use std::fmt::{self, Display};
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::{Document, Splice};

/// Enough lines to know a change by.
const MAX_LINES: usize = 8;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Trace {
    pub path: String,
    removed: Mark,
    added: Mark,
}

/// A run of lines, and how many copies of it the fixed file has.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
struct Mark(usize, u32, usize);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Presence {
    Present,
    TakenBack,
}

/// Counts the runs of lines in one file.
pub struct Windows {
    lines: Vec<[u8; 4]>,
    by_length: HashMap<usize, HashMap<u32, usize>>,
}

fn checksum(bytes: &[u8]) -> u32 {
    let mut crc = flate2::Crc::new();
    crc.update(bytes);
    crc.sum()
}

fn line_sums<'a>(lines: impl IntoIterator<Item = &'a String>) -> Vec<[u8; 4]> {
    lines.into_iter().map(|line| checksum(line.as_bytes()).to_le_bytes()).collect()
}

impl Windows {
    pub fn new(file: &Document) -> Self {
        Self { lines: line_sums(&file.lines), by_length: HashMap::new() }
    }

    fn count(&mut self, Mark(length, sum, _): Mark) -> usize {
        let counts = self.by_length.entry(length).or_insert_with(|| {
            let mut counts = HashMap::new();
            for window in self.lines.windows(length.clamp(1, MAX_LINES)) {
                *counts.entry(checksum(window.as_flattened())).or_default() += 1;
            }
            counts
        });
        counts.get(&sum).copied().unwrap_or(0)
    }

    fn mark<'a>(&mut self, lines: impl IntoIterator<Item = &'a String>) -> Mark {
        let sums = line_sums(lines.into_iter().take(MAX_LINES));
        let (length, sum) = (sums.len(), checksum(sums.as_flattened()));
        Mark(length, sum, self.count(Mark(length, sum, 0)))
    }
}

impl Trace {
    pub fn new(splice: &Splice, before: &Document, after: &mut Windows) -> Self {
        let (start, end) = (splice.at.start, splice.at.end);
        // Where one side has no lines, it is known by the two lines that meet there.
        let seam = || before.lines[..start].last().into_iter().chain(before.lines[end..].first());
        Self {
            path: splice.path.clone(),
            removed: if start == end { after.mark(seam()) } else { after.mark(&before.lines[start..end]) },
            added: if splice.lines.is_empty() { after.mark(seam()) } else { after.mark(&splice.lines) },
        }
    }

    /// What the file's text says, if it says anything: later edits may have changed the lines again.
    pub fn presence(&self, file: &mut Windows) -> Option<Presence> {
        let (is_back, is_kept) =
            (file.count(self.removed) > self.removed.2, file.count(self.added) >= self.added.2.max(1));
        match (is_back, is_kept) {
            (false, true) => Some(Presence::Present),
            (true, false) => Some(Presence::TakenBack),
            _ => None,
        }
    }

    /// Whether going from `before` to `after` makes this change.
    pub fn is_made_between(&self, before: &mut Windows, after: &mut Windows) -> bool {
        let marks = [self.removed, self.added];
        marks.iter().all(|mark| after.count(*mark) == mark.2) && marks.iter().any(|mark| before.count(*mark) != mark.2)
    }
}

/// The form in a commit trailer. The path is in hex, so that no forge reads anything into it.
impl Display for Trace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for Mark(length, sum, count) in [self.removed, self.added] {
            write!(f, "{length:x}.{sum:x}.{count:x}.")?;
        }
        f.write_str(&hex::encode(&self.path))
    }
}

impl FromStr for Trace {
    type Err = ();

    fn from_str(text: &str) -> Result<Self, ()> {
        let (numbers, path) = text.rsplit_once('.').ok_or(())?;
        let numbers: Vec<_> =
            numbers.split('.').map(|number| u32::from_str_radix(number, 16)).collect::<Result<_, _>>().map_err(drop)?;
        let [a, b, c, d, e, f] = numbers[..] else { return Err(()) };
        let path = String::from_utf8(hex::decode(path).map_err(drop)?).map_err(drop)?;
        Ok(Self { path, removed: Mark(a as usize, b, c as usize), added: Mark(d as usize, e, f as usize) })
    }
}
