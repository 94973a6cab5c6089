//! The round's fixes, none of which collides with another.

use std::collections::{BTreeMap, HashMap};

use crate::anchor::{Document, Splice};
use crate::git::Head;
use crate::model::{Edit, LineRange};

/// Edits that stand or fall together.
#[derive(Debug, Clone)]
pub struct Fix {
    pub fixer: String,
    pub summary: String,
    pub edits: Vec<Edit>,
    /// In order of path and line; never empty.
    pub splices: Vec<Splice>,
}

impl Fix {
    /// Checks the edits against the head. The error says why they cannot be applied.
    pub fn confirm(fixer: String, summary: String, edits: Vec<Edit>, head: &Head) -> Result<Self, String> {
        let mut splices = Vec::new();
        for edit in &edits {
            splices.extend(match head.file(&edit.path) {
                Ok(file) => Splice::confirm(edit, &file)?,
                Err(_) if head.has_room_for(&edit.path) => Splice::confirm(edit, &Document::default())?,
                Err(cause) => return Err(format!("{} {cause}", edit.path)),
            });
        }
        splices.sort_by(|a, b| a.key().cmp(&b.key()));
        let mut slots = std::collections::HashSet::new();
        if let Some(splice) =
            splices.iter().find(|splice| !splice.slots().all(|slot| slots.insert((&splice.path, slot))))
        {
            return Err(format!("two of the edits overlap in {}", splice.path));
        }
        if splices.is_empty() {
            Err("the edits change nothing".into())
        } else {
            Ok(Self { fixer, summary, edits, splices })
        }
    }

    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.splices.chunk_by(|a, b| a.path == b.path).map(|splices| splices[0].path.as_str())
    }

    pub fn changed_lines(&self) -> usize {
        self.splices.iter().map(|splice| splice.at.len() + splice.lines.len()).sum()
    }

    pub fn touches(&self, path: &str, lines: LineRange) -> bool {
        let reaches = |splice: &Splice| {
            // An insertion has no lines of its own, so it counts for those on either side.
            let reach = usize::from(splice.at.is_empty());
            splice.at.start < lines.end as usize + reach && lines.start as usize <= splice.at.end + reach
        };
        self.splices.iter().any(|splice| splice.path == path && reaches(splice))
    }

    fn same_change(&self, other: &Self) -> bool {
        self.splices.iter().map(Splice::key).eq(other.splices.iter().map(Splice::key))
    }
}

/// Fixes are known by their position, which is the order in which they were added.
#[derive(Default)]
pub struct Pool {
    fixes: Vec<Fix>,
    /// For each file and slot, the fixes and their splices that hold it.
    holders: HashMap<String, HashMap<usize, Vec<(usize, usize)>>>,
}

impl Pool {
    pub fn fix(&self, index: usize) -> &Fix {
        &self.fixes[index]
    }

    /// Its position, which an identical fix shares; or, as the error, that of a fix in its way.
    pub fn add(&mut self, fix: &Fix) -> Result<usize, usize> {
        let held = |splice: &Splice| -> Vec<_> {
            let slots = self.holders.get(&splice.path);
            splice.slots().filter_map(|slot| slots?.get(&slot)).flatten().copied().collect()
        };
        for splice in &fix.splices {
            for (other, theirs) in held(splice) {
                if self.fixes[other].same_change(fix) {
                    return Ok(other);
                } else if self.fixes[other].splices[theirs].key() != splice.key() {
                    return Err(other);
                }
            }
        }
        let index = self.fixes.len();
        for (own, splice) in fix.splices.iter().enumerate() {
            let slots = self.holders.entry(splice.path.clone()).or_default();
            splice.slots().for_each(|slot| slots.entry(slot).or_default().push((index, own)));
        }
        self.fixes.push(fix.clone());
        Ok(index)
    }

    /// Frees a fix's lines for others.
    pub fn withdraw(&mut self, index: usize) {
        for splice in &self.fixes[index].splices {
            let slots = self.holders.entry(splice.path.clone()).or_default();
            splice.slots().for_each(|slot| slots.entry(slot).or_default().retain(|(holder, _)| *holder != index));
        }
    }

    /// Each file that these fixes edit, with them applied.
    pub fn files(&self, head: &Head, fixes: &[usize]) -> Vec<(&str, Vec<u8>)> {
        let mut by_path: BTreeMap<&str, BTreeMap<_, &Splice>> = BTreeMap::new();
        for splice in fixes.iter().flat_map(|&fix| &self.fixes[fix].splices) {
            by_path.entry(&splice.path).or_default().insert(splice.key(), splice);
        }
        by_path
            .into_iter()
            .map(|(path, splices)| (path, head.file(path).unwrap_or_default().with(splices.into_values())))
            .collect()
    }
}
