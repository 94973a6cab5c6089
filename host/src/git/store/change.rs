//! What a commit changes, in a form that a rebase leaves as it is.

use git2::{DiffFormat, DiffOptions, Oid};

use super::Store;
use crate::error::Context;
use crate::{Result, digest};

impl Store {
    /// A digest of the change between two trees or commits: the paths, the modes, and the lines removed and added.
    /// Line numbers and context are left out. Commit trailers hold it, so the way that it is made must never change.
    pub fn fingerprint(&self, from: Oid, to: Oid) -> Result<String> {
        let repository = self.repository();
        let compare = || -> Result<_, git2::Error> {
            let from = repository.find_object(from, None)?.peel_to_tree()?;
            let to = repository.find_object(to, None)?.peel_to_tree()?;
            let mut options = DiffOptions::new();
            options.force_text(true).context_lines(0);
            let diff = repository.diff_tree_to_tree(Some(&from), Some(&to), Some(&mut options))?;

            let mut parts = Vec::new();
            diff.print(DiffFormat::Patch, |delta, _, line| {
                match line.origin() {
                    'F' => {
                        let path = delta.new_file().path_bytes().unwrap_or_default();
                        parts.push([b"F", path].concat());
                        if delta.old_file().mode() != delta.new_file().mode() {
                            parts.push(format!("M{:o}", i32::from(delta.new_file().mode())).into_bytes());
                        }
                    }
                    sign @ ('+' | '-') => parts.push([&[sign as u8], line.content()].concat()),
                    _ => {}
                }
                true
            })?;
            Ok(digest::short_id(parts))
        };
        compare().could_not(format!("compare {from} with {to}"))
    }

    /// A commit's parents; none if the store lacks it.
    fn parents(&self, commit: Oid) -> Vec<Oid> {
        self.repository().find_commit(commit).map(|commit| commit.parent_ids().collect()).unwrap_or_default()
    }

    /// Whether this is a merge that holds just what git merges by itself.
    pub fn is_plain_merge(&self, commit: Oid) -> Result<bool> {
        let [ours, theirs] = self.parents(commit)[..] else { return Ok(false) };
        let tree = self.repository().find_commit(commit).could_not(format!("read the commit {commit}"))?.tree_id();
        Ok(self.merge(ours, theirs)? == Ok(tree))
    }
}
