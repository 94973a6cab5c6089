//! Which finding each of the agent's edits was made for.
//!
//! A finding counts as fixed only for an edit that is plainly its own. Edits farther off, such as an import or a
//! test, go along with such a finding, and never make another look fixed.

use prmend_sdk::model::gap;
use prmend_sdk::{Edit, LineRange, Task};

const NEAR_LINES: u32 = 10;

/// Each task's edits, and those that belong to none.
pub fn share_out<'a>(tasks: &[Task], edits: &'a [Edit]) -> (Vec<Vec<Edit>>, Vec<&'a Edit>) {
    type Rule<'r> = &'r dyn Fn(&Task, bool, &Edit) -> Option<u32>;
    let rules: [Rule; 5] = [
        &|task, _, edit| distance(task, edit).filter(|lines| *lines <= NEAR_LINES),
        &|task, is_fixed, edit| distance(task, edit).filter(|_| is_fixed && task.lines.is_some()),
        &|task, _, edit| distance(task, edit).filter(|_| task.lines.is_none()),
        &|task, is_fixed, edit| is_fixed.then(|| remoteness(task, edit)),
        &|_, _, _| (tasks.len() == 1).then_some(0),
    ];
    let mut shares = vec![Vec::new(); tasks.len()];
    let mut left: Vec<_> = edits.iter().collect();
    for rule in rules {
        left.retain(|edit| {
            let scores: Vec<_> =
                tasks.iter().zip(&shares).map(|(task, share)| rule(task, !share.is_empty(), edit)).collect();
            let Some(best) = scores.iter().flatten().min() else { return true };
            // One edit may span the lines of several findings.
            let owners = shares.iter_mut().zip(&scores).filter(|(_, score)| **score == Some(*best));
            owners.take(if *best == 0 { usize::MAX } else { 1 }).for_each(|(share, _)| share.push((*edit).clone()));
            false
        });
    }
    (shares, left)
}

/// In lines; `None` in another file.
fn distance(task: &Task, edit: &Edit) -> Option<u32> {
    let edited = LineRange { start: edit.line, end: edit.line.saturating_add(edit.old.len().saturating_sub(1) as u32) };
    let nearest = task.lines.iter().chain(&task.also_at).map(|lines| gap(*lines, edited)).min();
    (task.path.as_ref() == Some(&edit.path)).then_some(nearest.unwrap_or(u32::MAX))
}

/// Less for paths that share more words, as a module and its test do.
fn remoteness(task: &Task, edit: &Edit) -> u32 {
    let words = |path: &str| path.split(|c: char| !c.is_alphanumeric()).map(str::to_lowercase).collect::<Vec<_>>();
    let own = words(task.path.as_deref().unwrap_or_default());
    u32::MAX - words(&edit.path).iter().filter(|word| own.contains(word)).count() as u32
}

#[cfg(test)]
mod tests {
    use prmend_sdk::{Category, Severity};

    use super::*;

    fn task((path, line): (&str, u32)) -> Task {
        Task {
            id: String::new(),
            bot: String::new(),
            severity: Severity::Warning,
            category: Category::Logic,
            title: String::new(),
            text: String::new(),
            path: Some(path.into()),
            lines: Some(LineRange { start: line, end: line }),
            intact: true,
            also_at: vec![],
            suggestions: vec![],
            diffs: vec![],
            attempts: vec![],
        }
    }

    /// The first lines of each finding's edits, which are two lines long.
    fn shares(findings: &[(&str, u32)], edits: &[(&str, u32)]) -> Vec<Vec<u32>> {
        let edit =
            |&(path, line): &(&str, u32)| Edit { path: path.into(), line, old: vec![String::new(); 2], new: vec![] };
        let tasks: Vec<_> = findings.iter().copied().map(task).collect();
        let (shares, _) = share_out(&tasks, &edits.iter().map(edit).collect::<Vec<_>>());
        shares.iter().map(|share| share.iter().map(|edit| edit.line).collect()).collect()
    }

    #[test]
    fn an_import_goes_with_the_finding_that_was_fixed_and_not_the_nearest() {
        assert_eq!(shares(&[("a.py", 40), ("a.py", 90)], &[("a.py", 1), ("a.py", 91)]), [vec![], vec![91, 1]]);
    }

    #[test]
    fn an_edit_of_two_findings_lines_is_both_of_theirs() {
        assert_eq!(shares(&[("a.py", 4), ("a.py", 5), ("a.py", 6)], &[("a.py", 4)]), [vec![4], vec![4], vec![]]);
    }

    #[test]
    fn a_far_edit_does_not_fix_a_finding_that_was_left_alone() {
        assert_eq!(shares(&[("a.py", 1), ("b.py", 90)], &[("a.py", 1), ("b.py", 2)]), [vec![1, 2], vec![]]);
    }

    #[test]
    fn a_test_goes_with_its_module() {
        let edits = [("tests/test_tax.py", 7), ("src/cart.py", 2), ("src/tax.py", 3)];
        assert_eq!(shares(&[("src/cart.py", 2), ("src/tax.py", 3)], &edits), [vec![2], vec![3, 7]]);
    }

    #[test]
    fn an_edit_elsewhere_fixes_only_a_lone_finding() {
        assert_eq!(shares(&[("a.py", 1), ("b.py", 1)], &[("c.py", 5)]), [[0; 0]; 2]);
        assert_eq!(shares(&[("a.py", 1)], &[("c.py", 5)]), [[5]]);
    }
}
