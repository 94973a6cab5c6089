//! Makes commits, or describes one for a forge to make.

use std::fmt::{self, Display};

use git2::{Delta, DiffOptions, FileMode, Oid};

use super::Store;
use crate::Result;
use crate::error::Context;
use crate::git::program::Git;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Identity {
    pub name: String,
    pub email: String,
}

impl Display for Identity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} <{}>", self.name, self.email)
    }
}

/// A commit, as changes to its first parent.
pub struct NewCommit {
    pub message: String,
    pub parents: Vec<Oid>,
    /// The first parent's tree.
    pub base_tree: Oid,
    pub changes: Vec<ChangedEntry>,
}

pub struct ChangedEntry {
    pub path: String,
    pub mode: u32,
    /// `None` if the path is deleted.
    pub id: Option<Oid>,
    /// The blob, unless a parent has it at this path.
    pub new_content: Option<Vec<u8>>,
}

impl Store {
    fn is_set(&self, name: &str) -> Result<bool> {
        Ok(self.user_settings()?.iter().any(|(key, _)| key == name))
    }

    /// Where the user's settings name nobody, as in CI, commits are by whom `find` gives.
    pub fn default_identity_to(&self, find: impl FnOnce() -> Result<Option<Identity>>) -> Result<()> {
        let is_known =
            self.default_identity.get().is_some() || self.is_set("user.name")? && self.is_set("user.email")?;
        if !is_known && let Some(identity) = find()? {
            self.default_identity.get_or_init(|| identity);
        }
        Ok(())
    }

    /// Git as the user, or else as the default identity, or else as prmend.
    fn git_with_identity(&self) -> Result<Git> {
        let prmend = || Identity { name: "prmend".into(), email: "prmend@localhost".into() };
        let Identity { name, email } = self.default_identity.get().cloned().unwrap_or_else(prmend);
        let mut git = self.git()?.brief();
        for (key, value) in [("user.name", name), ("user.email", email)] {
            if !self.is_set(key)? {
                git = git.settings([(key.into(), value)]);
            }
        }
        Ok(git)
    }

    /// Who commits, as `Name <address>`.
    pub fn committer(&self) -> Result<String> {
        let stamped = self.git_with_identity()?.run("find your git identity", ["var", "GIT_COMMITTER_IDENT"])?;
        Ok(stamped.split_inclusive('>').next().unwrap_or_default().into())
    }

    /// Whether the user's settings have commits signed.
    pub fn signs(&self) -> Result<bool> {
        let signing = self.user_settings()?.iter().rfind(|(key, _)| key == "commit.gpgsign");
        Ok(signing.is_some_and(|(_, value)| git2::Config::parse_bool(value.as_str()) == Ok(true)))
    }

    /// Commits as the user, signing if they sign.
    pub fn make_commit(&self, tree: Oid, parents: &[Oid], message: &str) -> Result<Oid> {
        let mut args = vec!["commit-tree".into(), tree.to_string()];
        args.extend(parents.iter().flat_map(|parent| ["-p".into(), parent.to_string()]));
        let mut git = self.git_with_identity()?;
        if self.signs()? {
            args.push("-S".into());
            git = git.if_stalled(
                "Your signing program did not answer. Unlock its key, check that `git commit -S` works, and run again.",
            );
        }
        git.input(message).run("commit", args)?.parse().could_not("commit")
    }

    /// What a forge that has the parents needs to make this commit.
    pub fn describe_commit(&self, tree: Oid, parents: &[Oid], message: String) -> Result<NewCommit> {
        let repository = self.repository();
        let describe = || -> Result<_, git2::Error> {
            let parent_trees = parents.iter().map(|parent| repository.find_commit(*parent)?.tree());
            let parent_trees = parent_trees.collect::<Result<Vec<_>, _>>()?;
            let base = parent_trees.first().ok_or_else(|| git2::Error::from_str("it has no parent"))?;
            let mut options = DiffOptions::new();
            options.include_typechange(true);
            let diff =
                repository.diff_tree_to_tree(Some(base), Some(&repository.find_tree(tree)?), Some(&mut options))?;

            let mut changes = Vec::new();
            for delta in diff.deltas() {
                let is_deleted = delta.status() == Delta::Deleted;
                let file = if is_deleted { delta.old_file() } else { delta.new_file() };
                let path = file.path().ok_or_else(|| git2::Error::from_str("a change has no path"))?;
                let has_file = |tree: &git2::Tree| tree.get_path(path).is_ok_and(|entry| entry.id() == file.id());
                let is_new = file.mode() != FileMode::Commit && !parent_trees.iter().any(has_file);
                changes.push(ChangedEntry {
                    path: path.to_string_lossy().into(),
                    mode: file.mode().into(),
                    id: (!is_deleted).then(|| file.id()),
                    new_content: if is_new { Some(repository.find_blob(file.id())?.content().to_vec()) } else { None },
                });
            }
            Ok(NewCommit { message, parents: parents.to_vec(), base_tree: base.id(), changes })
        };
        describe().could_not("list the commit's changes")
    }

    /// Whether a commit has just this tree and these parents.
    pub fn is_commit_of(&self, commit: Oid, tree: Oid, parents: &[Oid]) -> bool {
        let repository = self.repository();
        let found = repository.find_commit(commit);
        found.is_ok_and(|commit| commit.tree_id() == tree && commit.parent_ids().eq(parents.iter().copied()))
    }
}
