//! Tells whether the store has all the objects of a commit, and clears away what a fetch would wrongly build on.
//!
//! Having a commit proves little. A fetch that is cut short leaves it without its files, and the user's clone may
//! prune objects that the store borrowed.

use std::fs;
use std::path::PathBuf;

use git2::Oid;
use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

use super::Store;
use crate::{Result, files};

const RECORD: &str = "checked-v1.json";
const MAX_RECORD_BYTES: u64 = 64 << 20;
const MAX_RECORDED_COMMITS: usize = 100;

/// Spares a store that borrows nothing from walking all of history again. It holds while each file is still there.
#[derive(Default, Serialize, Deserialize)]
struct Checked {
    /// The commits that were found whole, newest first.
    commits: Vec<String>,
    /// The object files of that time, and their sizes.
    files: Vec<(PathBuf, u64)>,
}

impl Store {
    /// The commit with this id, if the store has its whole history with all files.
    pub fn whole_commit(&self, id: &str) -> Result<Option<Oid>> {
        match self.commit(id) {
            Some(commit) if self.are_whole(&[commit])? => Ok(Some(commit)),
            _ => Ok(None),
        }
    }

    /// Whether the store has every object that these reach.
    pub fn are_whole(&self, tips: &[Oid]) -> Result<bool> {
        if tips.is_empty() {
            return Ok(true);
        }
        let mut tips: Vec<_> = tips.iter().map(Oid::to_string).collect();
        if self.borrowed.is_some() {
            // Git keeps all that the clone's refs reach, so only the rest is walked.
            return self.can_walk(&tips, &["--not", "--alternate-refs"]);
        }
        let known = self.checked_commits();
        tips.retain(|tip| !known.contains(tip));
        if tips.is_empty() {
            return Ok(true);
        }
        let revisions: Vec<_> = tips.iter().cloned().chain(known.iter().map(|commit| format!("^{commit}"))).collect();
        let is_whole = self.can_walk(&revisions, &[])?;
        if is_whole {
            let commits = tips.into_iter().chain(known).take(MAX_RECORDED_COMMITS).collect();
            // Without the record, the next check only takes longer.
            self.record(commits).ok();
        }
        Ok(is_whole)
    }

    /// Whether the store has each file of this one commit. It takes nothing on trust, not even the clone's refs.
    pub fn has_files_of(&self, commit: Oid) -> Result<bool> {
        self.can_walk(&[commit.to_string()], &["--no-walk"])
    }

    fn can_walk(&self, revisions: &[String], options: &[&str]) -> Result<bool> {
        let args = ["rev-list", "--objects", "--quiet", "--stdin"].iter().chain(options);
        let output = self.plain_git().input(revisions.join("\n") + "\n").output(args)?;
        Ok(output.status.success())
    }

    fn checked_commits(&self) -> Vec<String> {
        let checked: Checked = files::read_json(&self.folder.join(RECORD), MAX_RECORD_BYTES).unwrap_or_default();
        let is_there = |(path, size): &(PathBuf, u64)| fs::metadata(path).is_ok_and(|file| file.len() == *size);
        if checked.files.iter().all(is_there) { checked.commits } else { Vec::new() }
    }

    fn record(&self, commits: Vec<String>) -> std::io::Result<()> {
        let checked = Checked { commits, files: self.object_files() };
        files::write_atomically(&self.folder.join(RECORD), &serde_json::to_vec(&checked)?)
    }

    /// The store's own loose objects and packs, and their sizes.
    fn object_files(&self) -> Vec<(PathBuf, u64)> {
        let is_object = |entry: &walkdir::DirEntry| {
            let name = entry.file_name().to_string_lossy();
            name.ends_with(".pack") || name.ends_with(".idx") || name.bytes().all(|byte| byte.is_ascii_hexdigit())
        };
        let entries = WalkDir::new(self.objects()).min_depth(2).into_iter().flatten().filter(is_object);
        entries.filter_map(|entry| Some((entry.path().to_owned(), entry.metadata().ok()?.len()))).collect()
    }

    /// What the refs that match this pattern point at.
    pub(in crate::git) fn ref_targets(&self, pattern: &str) -> Vec<Oid> {
        let repository = self.repository();
        let references = repository.references_glob(pattern).into_iter().flatten().flatten();
        references.filter_map(|reference| reference.target()).collect()
    }

    /// Removes what would make git refuse to fetch at all. The caller holds the fetch lock.
    pub(in crate::git) fn clear_way_for_fetch(&self) {
        // A git that is killed leaves its lock files behind.
        let in_refs = WalkDir::new(self.folder.join("refs")).into_iter().flatten().map(walkdir::DirEntry::into_path);
        let locks = in_refs.filter(|path| path.extension().is_some_and(|extension| extension == "lock"));
        for lock in locks.chain(["packed-refs.lock", "shallow.lock"].map(|name| self.folder.join(name))) {
            fs::remove_file(lock).ok();
        }
        self.delete_refs(|reference| reference.peel_to_commit().is_err());
    }

    /// A power cut can leave an object's file empty, and git takes any object that has a file for present.
    pub fn remove_empty_objects(&self) {
        for (path, _) in self.object_files().into_iter().filter(|(_, size)| *size == 0) {
            // If it stays, reading it fails and says why.
            fs::remove_file(path).ok();
        }
    }

    /// Git does not fetch what a ref reaches, so all refs go if any reaches a missing object. True if they went.
    pub(in crate::git) fn remove_broken_refs(&self) -> Result<bool> {
        let are_broken = !self.are_whole(&self.ref_targets("refs/*"))?;
        if are_broken {
            self.delete_refs(|_| true);
        }
        Ok(are_broken)
    }

    fn delete_refs(&self, is_unwanted: impl Fn(&git2::Reference) -> bool) {
        let repository = self.repository();
        for mut reference in repository.references().into_iter().flatten().flatten() {
            if is_unwanted(&reference) {
                // If it stays, the fetch fails and says why.
                reference.delete().ok();
            }
        }
    }
}
