//! Turns a verified tree into one commit, and puts that where the user asked.

mod message;

pub use message::{fixes_claimed, is_ours};

use crate::git::{Head, Oid, UserClone};
use crate::model::Finding;
use crate::round::Mended;
use crate::{Result, digest};

pub fn commit(head: &Head, mended: &Mended, findings: &[Finding]) -> Result<Oid> {
    head.store.make_commit(mended.tree, &[head.commit], &message::compose(mended, findings))
}

/// Adds a branch to the user's clone. Its name follows from its content, so a second run adds none.
pub fn to_local_branch(
    clone: &UserClone,
    from: &str,
    head: &Head,
    mended: &Mended,
    findings: &[Finding],
) -> Result<(String, Oid)> {
    let content = digest::short_id([head.commit.as_bytes(), mended.tree.as_bytes()]);
    let name = format!("prmend/{from}-{}", &content[..7]);
    if let Some(tip) = clone.branch_tip(&name)? {
        return Ok((name, tip));
    }
    let commit = commit(head, mended, findings)?;
    clone.add_branch(&name, commit, &head.store)?;
    Ok((name, commit))
}
