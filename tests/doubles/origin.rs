//! The bare repository behind a forge's double.

use std::ops::RangeInclusive;
use std::path::Path;

use git2::build::TreeUpdateBuilder;
use git2::{Commit, DiffOptions, FileMode, Patch, Repository, RepositoryInitOptions, Signature};

use crate::support::git::Repo;

/// What a commit does to a path.
#[derive(Debug, Clone, Copy)]
pub enum Entry<'a> {
    File(&'a [u8]),
    Executable(&'a [u8]),
    Symlink(&'a str),
    Removed,
}

impl<'a> From<&'a str> for Entry<'a> {
    fn from(text: &'a str) -> Self {
        Self::File(text.as_bytes())
    }
}

pub struct Origin(Repository);

impl Origin {
    pub fn create(path: &Path) -> Self {
        let repository =
            Repository::init_opts(path, RepositoryInitOptions::new().bare(true).initial_head("main").unwrap());
        let repository = repository.unwrap();
        let mut config = repository.config().unwrap();
        config.set_str("receive.hideRefs", "refs/pull").unwrap();
        config.set_bool("receive.autogc", false).unwrap();
        config.set_bool("uploadpack.allowAnySHA1InWant", true).unwrap();
        config.set_bool("uploadpack.allowFilter", true).unwrap();
        Self(repository)
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    fn find(&self, revision: &str) -> Option<Commit<'_>> {
        self.0.revparse_single(revision).ok()?.peel_to_commit().ok()
    }

    /// The commit that a branch, or any other revision, names.
    pub fn resolve(&self, revision: &str) -> Option<String> {
        Some(self.find(revision)?.id().to_string())
    }

    pub fn file(&self, revision: &str, path: &str) -> Option<Vec<u8>> {
        Some(self.0.revparse_single(&format!("{revision}:{path}")).ok()?.as_blob()?.content().to_vec())
    }

    /// Adds a commit by the author to a branch, and gives its id.
    pub fn push<'a>(&self, branch: &str, message: &str, changes: &[(&str, impl Into<Entry<'a>> + Copy)]) -> String {
        self.push_as("author", branch, message, changes)
    }

    pub fn push_as<'a>(
        &self,
        author: &str,
        branch: &str,
        message: &str,
        changes: &[(&str, impl Into<Entry<'a>> + Copy)],
    ) -> String {
        let mut update = TreeUpdateBuilder::new();
        let blob = |bytes| self.0.blob(bytes).unwrap();
        for &(path, entry) in changes {
            match entry.into() {
                Entry::File(bytes) => update.upsert(path, blob(bytes), FileMode::Blob),
                Entry::Executable(bytes) => update.upsert(path, blob(bytes), FileMode::BlobExecutable),
                Entry::Symlink(target) => update.upsert(path, blob(target.as_bytes()), FileMode::Link),
                Entry::Removed => update.remove(path),
            }
            .unwrap();
        }
        let parent = self.find(branch);
        let before =
            parent.as_ref().map_or_else(|| self.0.treebuilder(None).unwrap().write().unwrap(), Commit::tree_id);
        let tree = update.create_updated(&self.0, &self.0.find_tree(before).unwrap()).unwrap();
        let author = Signature::now(author, "author@example.com").unwrap();
        let (name, tree) = (format!("refs/heads/{branch}"), self.0.find_tree(tree).unwrap());
        self.0.commit(Some(&name), &author, &author, message, &tree, &Vec::from_iter(&parent)).unwrap().to_string()
    }

    /// Creates a branch, or moves it as a force-push would.
    pub fn set_branch(&self, branch: &str, revision: &str) {
        self.set_ref(&format!("refs/heads/{branch}"), revision);
    }

    pub fn set_ref(&self, name: &str, revision: &str) {
        self.0.reference(name, self.find(revision).unwrap().id(), true, "").unwrap();
    }

    pub fn delete_branch(&self, branch: &str) {
        self.0.find_reference(&format!("refs/heads/{branch}")).unwrap().delete().unwrap();
    }

    /// Drops a commit that no ref leads to, as garbage collection does in time.
    pub fn forget(&mut self, commit: &str) {
        std::fs::remove_file(self.path().join("objects").join(&commit[..2]).join(&commit[2..])).unwrap();
        // An open repository remembers the objects that it has read.
        self.0 = Repository::open(self.path()).unwrap();
    }

    pub fn merge_base(&self, base: &str, head: &str) -> String {
        self.0.merge_base(self.find(base).unwrap().id(), self.find(head).unwrap().id()).unwrap().to_string()
    }

    pub fn conflicts(&self, base: &str, head: &str) -> bool {
        self.0.merge_commits(&self.find(base).unwrap(), &self.find(head).unwrap(), None).unwrap().has_conflicts()
    }

    /// Brings `head` into a branch by `merge`, `squash` or `rebase`, and gives the new tip.
    pub fn merge(&self, branch: &str, head: &str, method: &str, message: &str) -> String {
        let (mut tip, head) = (self.find(branch).unwrap(), self.find(head).unwrap());
        let github = Signature::now("GitHub", "noreply@example.com").unwrap();
        let commit = |mut index: git2::Index, message: &str, parents: &[&Commit]| {
            let tree = self.0.find_tree(index.write_tree_to(&self.0).unwrap()).unwrap();
            self.0.find_commit(self.0.commit(None, &github, &github, message, &tree, parents).unwrap()).unwrap()
        };
        if method == "rebase" {
            let range = format!("{}..{}", tip.id(), head.id());
            let listed = Repo::at(self.path()).git(&["rev-list", "--reverse", "--no-merges", &range]);
            for each in listed.lines().map(|id| self.find(id).unwrap()) {
                let picked = self.0.cherrypick_commit(&each, &tip, 0, None).unwrap();
                tip = commit(picked, &String::from_utf8_lossy(each.message_bytes()), &[&tip]);
            }
        } else {
            let parents = if method == "merge" { vec![&tip, &head] } else { vec![&tip] };
            tip = commit(self.0.merge_commits(&tip, &head, None).unwrap(), message, &parents);
        }
        self.set_branch(branch, &tip.id().to_string());
        tip.id().to_string()
    }

    /// The hunk of the pull request's diff that holds `line`, up to that line. `None` outside the diff.
    pub fn hunk(&self, base: &str, head: &str, path: &str, line: u32) -> Option<String> {
        let old = self.file(&self.merge_base(base, head), path).unwrap_or_default();
        let new = self.file(head, path)?;
        let patch = Patch::from_buffers(&old, None, &new, None, None).unwrap();
        for index in 0..patch.num_hunks() {
            let (hunk, length) = patch.hunk(index).unwrap();
            let mut text = hunk.header().to_vec();
            for diff_line in (0..length).map(|n| patch.line_in_hunk(index, n).unwrap()) {
                text.extend(" +-".contains(diff_line.origin()).then_some(diff_line.origin() as u8));
                text.extend(diff_line.content());
                if diff_line.new_lineno() == Some(line) {
                    return Some(String::from_utf8_lossy(text.strip_suffix(b"\n").unwrap_or(&text)).into_owned());
                }
            }
        }
        None
    }

    /// Where lines of one commit are in another. `None` if any of them changed, which outdates a comment.
    pub fn follow(&self, from: &str, to: &str, path: &str, lines: &RangeInclusive<u32>) -> Option<(u32, u32)> {
        let (old, new) = (self.file(from, path)?, self.file(to, path)?);
        let patch = Patch::from_buffers(&old, None, &new, None, Some(DiffOptions::new().context_lines(0))).unwrap();
        let hunks: Vec<_> = (0..patch.num_hunks()).map(|index| patch.hunk(index).unwrap().0).collect();
        let follow_line = |line: u32| {
            let mut moved = line;
            for hunk in &hunks {
                if (hunk.old_start()..hunk.old_start() + hunk.old_lines()).contains(&line) {
                    return None;
                } else if hunk.old_start() < line {
                    moved = moved + hunk.new_lines() - hunk.old_lines();
                }
            }
            Some(moved)
        };
        let moved: Vec<_> = lines.clone().map(follow_line).collect::<Option<_>>()?;
        Some((*moved.first()?, *moved.last()?))
    }
}
