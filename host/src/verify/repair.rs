//! Formats the files that a round edited, without reformatting what it did not.

use std::collections::HashSet;
use std::ops::Range;

use similar::{Algorithm, DiffOp, DiffTag};

use super::{Bench, Plan};
use crate::Result;
use crate::git::{Head, Oid};
use crate::plugin::wit::verifier_types::StepKind;

#[derive(Default)]
pub struct Repairer {
    /// The files that the formatters change in the untouched head, once that has been tried.
    unformatted: Option<HashSet<String>>,
}

impl Repairer {
    /// The edited `files` of `tree`, as the repair steps leave them.
    pub fn repair(
        &mut self,
        bench: &Bench,
        plan: &Plan,
        head: &Head,
        tree: Oid,
        files: &mut [(&str, Vec<u8>)],
    ) -> Result<()> {
        if plan.steps(StepKind::Repair).next().is_none() {
            return Ok(());
        }
        let altered = format(bench, plan, tree)?;
        let read = |path: &str| altered.contains(path).then(|| bench.checkout.read(path))?;
        let repaired: Vec<_> = files.iter().map(|(path, _)| read(path)).collect();
        for ((path, edited), repaired) in files.iter_mut().zip(repaired) {
            let Some(repaired) = repaired else { continue };
            let original = head.file(path).unwrap_or_default().with([]);
            let nearby = only_near_edits(&original, edited, &repaired);
            // In a file that was formatted, all that the formatter does follows from the edits.
            *edited =
                if nearby == repaired || self.was_formatted(bench, plan, head, path)? { repaired } else { nearby };
        }
        Ok(())
    }

    fn was_formatted(&mut self, bench: &Bench, plan: &Plan, head: &Head, path: &str) -> Result<bool> {
        let unformatted = match self.unformatted.take() {
            Some(known) => known,
            None => format(bench, plan, head.tree)?,
        };
        Ok(!self.unformatted.insert(unformatted).contains(path))
    }
}

/// The files that the repair steps change. One that fails is left for the gates to explain.
fn format(bench: &Bench, plan: &Plan, tree: Oid) -> Result<HashSet<String>> {
    bench.checkout.reset(tree, &plan.caches)?;
    plan.steps(StepKind::Repair).try_for_each(|(plugin, step)| bench.run(plugin, step).map(drop))?;
    Ok(bench.checkout.altered()?.into_iter().collect())
}

/// `edited`, with those changes of `repaired` that fall on lines which differ from `original`.
fn only_near_edits(original: &[u8], edited: &[u8], repaired: &[u8]) -> Vec<u8> {
    let [original, edited, repaired] =
        [original, edited, repaired].map(|bytes| bytes.split_inclusive(|&byte| byte == b'\n').collect::<Vec<_>>());
    let diff = |old: &[&[u8]], new: &[&[u8]]| similar::capture_diff_slices(Algorithm::Patience, old, new);
    let is_change = |change: &&DiffOp| change.tag() != DiffTag::Equal;
    let edits: Vec<_> = diff(&original, &edited).iter().filter(is_change).map(DiffOp::new_range).collect();
    let touches = |a: &Range<usize>, b: &Range<usize>| match a.is_empty() || b.is_empty() {
        true => a.start <= b.end && b.start <= a.end,
        false => a.start < b.end && b.start < a.end,
    };
    let lines = diff(&edited, &repaired).into_iter().flat_map(|change| {
        let is_ours = edits.iter().any(|edit| touches(edit, &change.old_range()));
        if is_ours { &repaired[change.new_range()] } else { &edited[change.old_range()] }
    });
    lines.copied().flatten().copied().collect()
}

#[cfg(test)]
mod tests {
    use super::only_near_edits;

    #[test]
    fn old_faults_of_format_are_left_alone() {
        let (original, edited) = (b"a=1\n\nb = 2\n\nc=3\n", b"a=1\n\nb=20\n\nc=3\n");
        assert_eq!(only_near_edits(original, edited, b"a = 1\n\nb = 20\n\nc = 3\n"), b"a=1\n\nb = 20\n\nc=3\n");
    }
}
