//! Merges two commits without a working tree.

use git2::Oid;

use super::Store;
use crate::Result;
use crate::error::Context;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Conflict {
    pub path: String,
    /// Completes "it was …".
    pub cause: &'static str,
}

impl Store {
    /// The merged tree, or each file that conflicts.
    pub fn merge(&self, ours: Oid, theirs: Oid) -> Result<Result<Oid, Vec<Conflict>>> {
        let repository = self.repository();
        let merge = || -> Result<_, git2::Error> {
            let mut index =
                repository.merge_commits(&repository.find_commit(ours)?, &repository.find_commit(theirs)?, None)?;
            if !index.has_conflicts() {
                return index.write_tree_to(&repository).map(Ok);
            }
            let conflicts: Result<Vec<_>, _> = index.conflicts()?.map(|conflict| conflict.map(describe)).collect();
            conflicts.map(Err)
        };
        merge().could_not(format!("merge {theirs} into {ours}"))
    }
}

fn describe(conflict: git2::IndexConflict) -> Conflict {
    let cause = match (&conflict.ancestor, &conflict.our, &conflict.their) {
        (None, Some(_), Some(_)) => "added on both sides",
        (_, Some(_), Some(_)) => "changed on both sides",
        (_, Some(_), None) => "changed here, and deleted or moved in the base",
        (_, None, _) => "deleted or moved here, and changed in the base",
    };
    let entry = conflict.our.or(conflict.their).or(conflict.ancestor);
    Conflict { path: entry.map(|entry| String::from_utf8_lossy(&entry.path).into()).unwrap_or_default(), cause }
}

impl std::fmt::Display for Conflict {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} was {}", self.path, self.cause)
    }
}
