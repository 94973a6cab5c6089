//! Reads an agent's work from the checkout, as edits like any other fixer's.

use similar::{Algorithm, DiffTag};

use crate::anchor::Document;
use crate::git::{Checkout, Head};
use crate::model::Edit;
use crate::{Result, text};

const MAX_FILES: usize = 200;

/// The inner error names a change that no edit can express. The rest may depend on it, so all is refused.
/// What the agent wrote under the names of its own files is no part of its work.
pub fn edits(
    checkout: &Checkout,
    head: &Head,
    is_own_file: &dyn Fn(&str) -> bool,
) -> Result<Result<Vec<Edit>, String>> {
    let mut paths = [checkout.altered()?, checkout.added()?].concat();
    paths.retain(|path| !path.split('/').any(is_own_file));
    let edits = match checkout.reshaped()?.first() {
        Some(change) => Err(format!("it deleted a file or changed its mode ({})", text::one_line(change, 200))),
        None if paths.len() > MAX_FILES => {
            Err(format!("it changed {} files, and the limit is {MAX_FILES}", paths.len()))
        }
        None => paths.iter().map(|path| edits_of(path, checkout, head)).collect::<Result<Vec<_>, _>>(),
    };
    Ok(edits.map(|edits| edits.concat()).map_err(|why| format!("the coding agent's work was refused, as {why}")))
}

fn edits_of(path: &str, checkout: &Checkout, head: &Head) -> Result<Vec<Edit>, String> {
    let bytes = checkout.read(path).ok_or_else(|| format!("{path} is a symbolic link, or too large"))?;
    let after = Document::new(bytes).map_err(|why| format!("{path} {why}"))?;
    let before = head.has(path).then(|| head.file(path)).transpose().map_err(|why| format!("{path} {why}"))?;
    if !after.is_utf8 && before.as_ref().is_none_or(|before| before.is_utf8) {
        return Err(format!("it wrote bytes that are not UTF-8 into {path}"));
    }
    let before = before.unwrap_or_default();
    let changes = similar::capture_diff_slices(Algorithm::Myers, &before.lines, &after.lines);
    let changes = changes.iter().map(|change| change.as_tag_tuple()).filter(|(tag, ..)| *tag != DiffTag::Equal);
    let edit = |(_, old, new): (_, std::ops::Range<usize>, std::ops::Range<usize>)| Edit {
        path: path.into(),
        line: old.start as u32 + 1,
        old: before.lines[old].to_vec(),
        new: after.lines[new].to_vec(),
    };
    Ok(changes.map(edit).collect())
}
