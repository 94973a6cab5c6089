//! Ends a round: what lands, and the outcome of everything that does not.

use std::collections::HashMap;

use super::case::{Case, Progress, still_to_do};
use crate::anchor::{Trace, Windows};
use crate::git::{Head, Oid};
use crate::model::Outcome;
use crate::propose::{Fix, Pool};
use crate::session::Session;
use crate::text;
use crate::verify::{Gate, Passed};

pub struct Mended {
    /// The tree that passed; the head's own if nothing lands.
    pub tree: Oid,
    pub landed: Vec<Landed>,
    /// The results on that tree.
    pub gates: Vec<Gate>,
    pub gate_runs: u32,
    /// For each finding whose fix failed, by position: the end of the gate's output.
    pub failures: HashMap<usize, String>,
    /// The positions of the findings that a guardrail stopped.
    pub guarded: Vec<usize>,
    /// By position: the last fix that was offered for each finding.
    pub tried: HashMap<usize, Tried>,
}

pub struct Tried {
    pub fixer: String,
    pub edits: Vec<crate::model::Edit>,
}

/// A finding whose fix is in the tree.
pub struct Landed {
    /// Its position among the findings.
    pub finding: usize,
    pub fixer: String,
    pub summary: String,
    pub paths: Vec<String>,
    pub attempts: usize,
    pub trace: Trace,
    /// Some ranges that the finding names are still to be done.
    pub partial: bool,
}

impl Mended {
    pub fn nothing(head: &Head) -> Self {
        Self {
            tree: head.tree,
            landed: Vec::new(),
            gates: Vec::new(),
            gate_runs: 0,
            failures: HashMap::new(),
            guarded: Vec::new(),
            tried: HashMap::new(),
        }
    }
}

pub fn land(
    session: &Session,
    head: &Head,
    mut cases: Vec<Case>,
    pool: &Pool,
    passed: Option<Passed>,
    gate_runs: u32,
) -> Mended {
    let config = &session.config.fix;
    let spent = if session.has_time_left() { "fix.max_gate_runs" } else { "fix.max_time" };
    let mut is_whole = true;
    for case in &mut cases {
        is_whole &= matches!(case.progress, Progress::Verified(_) | Progress::Untried | Progress::Ended);
        match case.progress {
            Progress::Untried if gate_runs < config.max_gate_runs && session.has_time_left() => {
                case.end(Outcome::Open, format!("past fix.max_fixes, which is {}: run again", config.max_fixes));
            }
            Progress::Untried | Progress::Offered(_) | Progress::Entered(_) => {
                case.end(Outcome::Open, format!("{spent} was reached before its fix was verified: run again"));
            }
            Progress::Admitted(_) => case.end(Outcome::Open, "its fix overlaps a higher-ranked one"),
            Progress::Retry => case.give_up(Vec::new()),
            Progress::Verified(_) | Progress::Ended => {}
        }
        is_whole &= !(case.has_failed_gates || case.is_unverified) || matches!(case.progress, Progress::Verified(_));
    }

    let guarded = cases.iter().filter(|case| case.is_guarded).map(|case| case.index).collect();
    let tried = cases.iter_mut().filter_map(|case| Some((case.index, case.tried.take()?))).collect();
    let mut mended = Mended { gate_runs, guarded, tried, ..Mended::nothing(head) };
    let passed = passed.filter(|_| is_whole || !config.atomic);
    let mut windows = HashMap::new();
    for mut case in cases {
        match (&case.progress, &passed) {
            (Progress::Verified(fix), Some(passed)) if passed.tree == head.tree || passed.undone.contains(fix) => {
                case.end(Outcome::Manual, "the formatter undoes its fix");
            }
            (&Progress::Verified(fix), Some(passed)) => {
                let fix = pool.fix(fix);
                let splice = fix.splices.iter().find(|splice| Some(&splice.path) == case.placed.path.as_ref());
                let splice = splice.unwrap_or(&fix.splices[0]);
                let fixed_file = || Windows::new(&head.file_at(passed.tree, &splice.path).unwrap_or_default());
                let after = windows.entry(&splice.path).or_insert_with(fixed_file);
                let trace = Trace::new(splice, &head.file(&splice.path).unwrap_or_default(), after);
                let partial = propose(&mut case, fix, passed);
                let (fixer, attempts) = (fix.fixer.clone(), case.attempts.len() + 1);
                let (summary, paths) = (fix.summary.clone(), fix.paths().map(Into::into).collect());
                mended.landed.push(Landed { finding: case.index, fixer, summary, paths, attempts, trace, partial });
            }
            (Progress::Verified(_), None) => {
                case.end(Outcome::Open, "held back by fix.atomic, since another fix did not land")
            }
            _ => mended.failures.extend(case.attempts.pop().map(|last| (case.index, last.output))),
        }
    }
    if let Some(Passed { tree, gates, .. }) = passed {
        mended.tree = tree;
        mended.gates = gates;
    }
    mended
}

/// Gives a verified fix's finding its outcome. True if the fix is partial.
fn propose(case: &mut Case, fix: &Fix, passed: &Passed) -> bool {
    let path = case.placed.path.as_deref().unwrap_or_default();
    let left: Vec<_> = case.placed.also_at.iter().filter(|lines| !fix.touches(path, **lines)).copied().collect();
    let mut reason = text::one_line(fix.summary.trim_end_matches('.'), 300);
    if passed.gates.is_empty() {
        reason += "; no gate ran";
    }
    for caveat in &passed.caveats {
        reason += &format!("; {caveat}");
    }
    if let Some(flag) = &case.flag {
        reason += &format!("; review it with care, as {flag}");
    }
    if left.is_empty() {
        case.end(Outcome::Proposed, reason);
    } else {
        case.end(Outcome::Manual, format!("{reason}; {}", still_to_do(&left)));
    }
    !left.is_empty()
}
