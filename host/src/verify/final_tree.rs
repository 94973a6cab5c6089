//! Holds a whole candidate tree to the guardrails.
//!
//! Each fix was judged alone. Together they may do more, and a formatter runs the project's code, so it can write
//! anything.

use super::{Failure, Verifiers};
use crate::Result;
use crate::git::{Head, Oid};
use crate::plugin::wit::verifier_types::Change;
use crate::secrets::Secrets;

/// `paths` are the files in which `tree` differs from the head.
pub fn forbids(
    head: &Head,
    tree: Oid,
    paths: &[&str],
    verifiers: &Verifiers,
    secrets: &Secrets,
) -> Result<Option<Failure>> {
    let mut changes = Vec::new();
    for &path in paths {
        let forbidden = |objection: String| Ok(Some(Failure::Forbidden { path: path.into(), objection }));
        let after = match head.file_at(tree, path) {
            Ok(file) => file.text(),
            Err(cause) => return forbidden(format!("leaves {path} so that it {cause}")),
        };
        let before = head.file(path).unwrap_or_default().text();
        if secrets.found_in(&added_lines(&before, &after)) {
            return forbidden(format!("would write a secret into {path}"));
        }
        changes.push(Change { path: path.into(), before, after });
    }
    Ok(verifiers.objections(&changes)?.pop_first().map(|(path, objection)| Failure::Forbidden { path, objection }))
}

fn added_lines(before: &str, after: &str) -> String {
    let old: std::collections::HashSet<_> = before.lines().collect();
    after.lines().filter(|line| !old.contains(line)).collect::<Vec<_>>().join("\n")
}
