//! Has the verifiers judge each fix of one file alone.
//!
//! A verifier compares a whole file before and after, mostly by counting. If it saw two fixes at once, the assertion
//! that one adds would make up for the one that the other deletes.

use rayon::prelude::*;

use crate::Result;
use crate::anchor::{Document, Splice};
use crate::plugin::wit::verifier_types::{Change, Inspection};

/// While a copy of the file for each fix comes to no more than this, the fixes are simply judged one by one.
const CHEAP_BYTES: usize = 8 << 20;
/// About how much text goes into one call of a plugin.
const CALL_BYTES: usize = 256 << 10;

/// Gives one inspection for each change.
type Inspect<'a> = &'a (dyn Fn(&[Change]) -> Result<Vec<Inspection>> + Sync);

/// What the verifiers see in each fix, which is given as its splices of this file.
pub fn inspect_each(path: &str, file: &Document, fixes: &[&[Splice]], inspect: Inspect) -> Result<Vec<Inspection>> {
    Inspector { path, lines: &file.lines, before: file.text(), inspect, cheap_bytes: CHEAP_BYTES }.each(fixes)
}

struct Inspector<'a> {
    path: &'a str,
    lines: &'a [String],
    before: String,
    inspect: Inspect<'a>,
    cheap_bytes: usize,
}

impl Inspector<'_> {
    fn each(&self, fixes: &[&[Splice]]) -> Result<Vec<Inspection>> {
        if fixes.len() <= 2 || fixes.len().saturating_mul(self.before.len()) <= self.cheap_bytes {
            return self.one_by_one(fixes);
        }
        let seen = self.removals_then_additions(fixes)?;
        if seen.iter().any(|seen| seen.is_test) {
            // In a test, an added line can undo lines that stay: it may open a comment, or return early.
            self.one_by_one(fixes)
        } else if seen.iter().all(|seen| seen.objection.is_none()) {
            Ok(vec![Inspection { is_test: false, objection: None }; fixes.len()])
        } else {
            let (first, second) = fixes.split_at(fixes.len() / 2);
            Ok([self.each(first)?, self.each(second)?].concat())
        }
    }

    fn one_by_one(&self, fixes: &[&[Splice]]) -> Result<Vec<Inspection>> {
        let fixes_per_call = (CALL_BYTES / self.before.len().max(1)).max(1);
        let call = |fixes: &[&[Splice]]| {
            let alone = |fix: &&[Splice]| self.change(self.before.clone(), self.text_with(*fix));
            (self.inspect)(&fixes.iter().map(alone).collect::<Vec<_>>())
        };
        let inspections: Vec<_> = fixes.par_chunks(fixes_per_call).map(call).collect::<Result<_>>()?;
        Ok(inspections.concat())
    }

    /// Judges many fixes in two steps, so that none can make up for another. The first step only takes out the lines
    /// that they replace, and the second only puts in their new lines. If neither draws an objection, no fix removes
    /// what must stay, and none adds what is forbidden.
    fn removals_then_additions(&self, fixes: &[&[Splice]]) -> Result<Vec<Inspection>> {
        // The lines between two splices of one fix go too, since the fix may have put them in a comment.
        let removal = |fix: &&[Splice]| {
            let at = fix.first()?.at.start..fix.last()?.at.end;
            Some(Splice { path: self.path.into(), claim: at.clone(), at, lines: Vec::new() })
        };
        let removals: Vec<_> = fixes.iter().filter_map(removal).collect();
        let stripped = self.text_with(&removals);
        let after = self.text_with(fixes.iter().copied().flatten());
        let steps = [self.change(self.before.clone(), stripped.clone()), self.change(stripped, after)];
        let inspections: Vec<_> = steps.par_chunks(1).map(self.inspect).collect::<Result<_>>()?;
        Ok(inspections.concat())
    }

    fn change(&self, before: String, after: String) -> Change {
        Change { path: self.path.into(), before, after }
    }

    /// The file's text with these splices. Where two overlap, the new lines of both are there.
    fn text_with<'s>(&self, splices: impl IntoIterator<Item = &'s Splice>) -> String {
        let mut splices: Vec<_> = splices.into_iter().collect();
        splices.sort_by_key(|splice| (splice.at.start, splice.at.end));
        let mut text = String::with_capacity(self.before.len());
        let mut write = |lines: &[String]| text.extend(lines.iter().flat_map(|line| [line, "\n"]));
        let mut next = 0;
        for splice in splices {
            write(&self.lines[next..splice.at.start.max(next)]);
            write(&splice.lines);
            next = next.max(splice.at.end);
        }
        write(&self.lines[next..]);
        text
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering};

    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// A verifier that wants no fewer assertions and no more suppressions.
    fn count(changes: &[Change]) -> Result<Vec<Inspection>> {
        let judge = |change: &Change| {
            let trend = |word| change.after.matches(word).count().cmp(&change.before.matches(word).count());
            let is_weaker = trend("assert").is_lt() || trend("noqa").is_gt();
            Inspection { is_test: false, objection: is_weaker.then(|| "weakens the gates".into()) }
        };
        Ok(changes.iter().map(judge).collect())
    }

    fn replacing(at: std::ops::Range<usize>, lines: &[&str]) -> [Splice; 1] {
        [Splice { path: "a".into(), claim: at.clone(), at, lines: lines.iter().map(ToString::to_string).collect() }]
    }

    fn word() -> impl Strategy<Value = &'static str> {
        prop_oneof![4 => Just("code"), 1 => Just("assert"), 1 => Just("noqa")]
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn a_fix_among_others_is_judged_as_it_is_alone(
            words in prop::collection::vec(word(), 20),
            edits in prop::collection::vec((0..18_usize, 0..3_usize, prop::collection::vec(word(), 0..3)), 1..10),
        ) {
            let file = Document::new(words.join("\n").into_bytes()).unwrap();
            let fixes: Vec<_> = edits.iter().map(|(start, old, new)| replacing(*start..start + old, new)).collect();
            let fixes: Vec<_> = fixes.iter().map(|fix| &fix[..]).collect();
            let alone = |fix: &&[Splice]| {
                Change { path: "a".into(), before: file.text(), after: String::from_utf8(file.with(*fix)).unwrap() }
            };
            let expected = count(&fixes.iter().map(alone).collect::<Vec<_>>()).unwrap();
            for cheap_bytes in [0, CHEAP_BYTES] {
                let inspector =
                    Inspector { path: "a", lines: &file.lines, before: file.text(), inspect: &count, cheap_bytes };
                prop_assert_eq!(&inspector.each(&fixes).unwrap(), &expected);
            }
        }
    }

    #[test]
    fn many_harmless_fixes_of_a_large_file_take_two_inspections() {
        let file = Document::new("code\n".repeat(50_000).into_bytes()).unwrap();
        let fixes: Vec<_> = (0..1000).map(|fix| replacing(fix * 50..fix * 50 + 1, &["other"])).collect();
        let fixes: Vec<_> = fixes.iter().map(|fix| &fix[..]).collect();
        let inspected = AtomicUsize::new(0);
        let inspect = |changes: &[Change]| {
            inspected.fetch_add(changes.len(), Ordering::Relaxed);
            count(changes)
        };
        assert_eq!(inspect_each("a", &file, &fixes, &inspect).unwrap().len(), 1000);
        assert_eq!(inspected.into_inner(), 2);
    }
}
