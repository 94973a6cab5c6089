//! Formats the files that a round edited, without reformatting what it did not.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use similar::{Algorithm, DiffOp, DiffTag};

use super::{Bench, Plan};
use crate::Result;
use crate::anchor::Splice;
use crate::git::{Head, Oid};
use crate::plugin::wit::verifier_types::StepKind;
use crate::propose::Pool;

#[derive(Default)]
pub struct Repairer {
    /// The files that the formatters change in the untouched head, once that has been tried.
    unformatted: Option<HashSet<String>>,
}

/// For each file that the formatters rewrote, where it still differs from the head.
#[derive(Default)]
pub struct Repaired<'f>(HashMap<&'f str, Vec<Difference>>);

struct Difference {
    /// In the head.
    lines: Range<usize>,
    is_spacing: bool,
}

impl Repaired<'_> {
    /// Those of `fixes` of which nothing is left.
    pub fn undone(mut self, pool: &Pool, fixes: &[usize]) -> Vec<usize> {
        let splices = |fix: &usize| &pool.fix(*fix).splices;
        // Code that differs away from every fix was moved there, as an import is sorted, and may be that of any.
        self.0.retain(|path, left| {
            let edited = Vec::from_iter(fixes.iter().flat_map(splices).filter(|splice| splice.path == *path));
            left.iter().all(|it| it.is_spacing || edited.iter().any(|splice| touches(&it.lines, &splice.at)))
        });
        let is_undone = |splice: &Splice| {
            self.0.get(splice.path.as_str()).is_some_and(|left| !left.iter().any(|it| touches(&it.lines, &splice.at)))
        };
        fixes.iter().copied().filter(|fix| splices(fix).iter().all(is_undone)).collect()
    }
}

impl Repairer {
    /// Makes the edited `files` of `tree` what the repair steps leave.
    pub fn repair<'f>(
        &mut self,
        bench: &Bench,
        plan: &Plan,
        head: &Head,
        tree: Oid,
        files: &mut [(&'f str, Vec<u8>)],
    ) -> Result<Repaired<'f>> {
        let mut left = Repaired::default();
        if plan.steps(StepKind::Repair).next().is_none() {
            return Ok(left);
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
            left.0.insert(*path, differences(&lines(&original), &lines(edited)));
        }
        Ok(left)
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
    plan.steps(StepKind::Repair).try_for_each(|planned| bench.run(planned).map(drop))?;
    Ok(bench.checkout.altered()?.into_iter().collect())
}

/// `edited`, with those changes of `repaired` that fall on lines which differ from `original`.
fn only_near_edits(original: &[u8], edited: &[u8], repaired: &[u8]) -> Vec<u8> {
    let [original, edited, repaired] = [original, edited, repaired].map(lines);
    let edits: Vec<_> = changes(&original, &edited).map(|change| change.new_range()).collect();
    let kept = similar::capture_diff_slices(Algorithm::Patience, &edited, &repaired).into_iter().flat_map(|change| {
        let is_ours = edits.iter().any(|edit| touches(edit, &change.old_range()));
        if is_ours { &repaired[change.new_range()] } else { &edited[change.old_range()] }
    });
    kept.copied().flatten().copied().collect()
}

fn differences(old: &[&[u8]], new: &[&[u8]]) -> Vec<Difference> {
    let code = |lines: &[&[u8]]| Vec::from_iter(lines.concat().into_iter().filter(|byte| !byte.is_ascii_whitespace()));
    let difference = |change: DiffOp| Difference {
        lines: change.old_range(),
        is_spacing: code(&old[change.old_range()]) == code(&new[change.new_range()]),
    };
    changes(old, new).map(difference).collect()
}

fn lines(bytes: &[u8]) -> Vec<&[u8]> {
    bytes.split_inclusive(|&byte| byte == b'\n').collect()
}

fn changes(old: &[&[u8]], new: &[&[u8]]) -> impl Iterator<Item = DiffOp> + use<> {
    similar::capture_diff_slices(Algorithm::Patience, old, new).into_iter().filter(|it| it.tag() != DiffTag::Equal)
}

fn touches(a: &Range<usize>, b: &Range<usize>) -> bool {
    match a.is_empty() || b.is_empty() {
        true => a.start <= b.end && b.start <= a.end,
        false => a.start < b.end && b.start < a.end,
    }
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
