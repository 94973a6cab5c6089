//! After the push: answers the threads, writes the report, and sends the notices.

use super::stack::Stack;
use super::{Delivered, recheck};
use crate::error::ErrorKind;
use crate::git::{Head, Oid};
use crate::model::{Finding, Outcome, PullState, Snapshot, short_commit};
use crate::notify::{self, Notice};
use crate::parse::Progress;
use crate::pull::{Examination, PullRequest};
use crate::report::{self, FixRecord, Ledger, Reports, RoundSummary, Write};
use crate::round::{Landed, Mended};
use crate::{Error, Result, text};

/// Answers for fixes that are in the head and have had no answer, and deletes the branches that brought them.
/// True if there were any.
pub fn catch_up(pull: &PullRequest, exam: &mut Examination, head: &Head) -> Result<bool> {
    let is_behind = fixed(&exam.findings).flat_map(Finding::ids).any(|id| !exam.ledger.answered.contains(id));
    if is_behind {
        let _turn = pull.take_turn()?;
        if !exam.ledger.stacks.is_empty() {
            Stack::find(pull, exam, head, true)?;
        }
        publish(pull, exam, pull.snapshot()?, &Mended::nothing(head), None)?;
    }
    Ok(is_behind)
}

fn fixed(findings: &[Finding]) -> impl Iterator<Item = &Finding> {
    findings.iter().filter(|finding| finding.outcome == Outcome::Fixed)
}

/// Tells the pull request what a round came to. A failure is only reported, since the next run sends what is missing.
///
/// Gives an error if what was delivered came after the pull request was merged or closed.
pub fn after_round(
    pull: &PullRequest,
    exam: &mut Examination,
    head: &Head,
    mended: &Mended,
    delivered: Option<&Delivered>,
) -> Option<Error> {
    if exam.findings.is_empty() {
        return None;
    }
    // A person may have acted since the last reading.
    let fresh = pull.snapshot();
    if let Some(delivered) = delivered {
        if let Ok(fresh) = &fresh
            && recheck::came_too_late(pull, &fresh.pull, head, mended, delivered)
        {
            return Some(report_too_late(pull, exam, mended, delivered, fresh.pull.state));
        }
        record_delivery(exam, mended, delivered);
    }
    if let Err(error) = fresh.and_then(|fresh| publish(pull, exam, fresh, mended, delivered)) {
        pull.events().fault(error);
    }
    None
}

/// Leaves the findings open and their threads as they are, and says in the report where the fixes are.
fn report_too_late(
    pull: &PullRequest,
    exam: &mut Examination,
    mended: &Mended,
    delivered: &Delivered,
    state: PullState,
) -> Error {
    let Delivered { commit, branch, .. } = delivered;
    let (what_happened, next_step) = match state {
        PullState::Merged => ("missed the merge", format!("Open a new pull request with that commit, {commit}.")),
        _ => ("came after the pull request was closed", "Reopen it, and run again.".into()),
    };
    let the_fix = format!("the fix in {} on the branch {branch} {what_happened}", short_commit(&commit.to_string()));

    let mut left = Vec::new();
    for (index, finding) in exam.findings.iter_mut().enumerate() {
        if finding.outcome == Outcome::Proposed || mended.landed.iter().any(|landed| landed.finding == index) {
            finding.settle(Outcome::Open, &the_fix);
            left.push(&*finding);
        }
    }
    let section = report::too_late_section(&the_fix, &next_step, &left);
    let error = Error { kind: ErrorKind::Blocked, cause: the_fix, hint: Some(next_step) };
    pull.events().fault(error.clone());
    if let Err(error) = report::update(pull, &mut exam.ledger, |_, _| Write::Section(section.clone())) {
        pull.events().fault(error);
    }
    error
}

/// Answers the threads and writes the report. The report is written even if answering fails.
fn publish(
    pull: &PullRequest,
    exam: &mut Examination,
    mut fresh: Snapshot,
    mended: &Mended,
    delivered: Option<&Delivered>,
) -> Result<()> {
    if fresh.pull.state != PullState::Open && delivered.is_none() {
        return Ok(());
    }
    pull.events().stage("Answering on the pull request");
    let mut ledger = exam.ledger.clone();
    ledger.merge(Reports::read(pull, &fresh)?.ledger);
    for finding in exam.findings.iter_mut().filter(|finding| finding.outcome.remains()) {
        if let Some(dismissal) = ledger.dismissal_of(finding) {
            finding.settle(Outcome::Dismissed, dismissal.to_string());
        }
    }

    let answered = report::answer(pull, &mut fresh, &exam.findings, &ledger, &mended.failures);
    if answered.is_ok() {
        ledger.answered.extend(fixed(&exam.findings).flat_map(Finding::ids).map(String::from));
    }
    let written = report::update(pull, &mut ledger, |ledger, stored| {
        match section(exam, ledger, mended, delivered, &stored.ledger, !stored.has_own()) {
            Some(section) => Write::Section(section),
            None if ledger.answered != stored.ledger.answered => Write::State,
            None => Write::Nothing,
        }
    });
    exam.ledger = ledger;
    if matches!(written?, Write::Section(_)) {
        send_notices(pull, exam, mended, delivered);
    }
    answered
}

/// What the state holds of each of these fixes in `commit`, by finding id.
pub fn fix_records(findings: &[Finding], fixes: &[Landed], commit: Oid) -> Vec<(String, FixRecord)> {
    let mut records = Vec::new();
    for landed in fixes {
        let record = FixRecord { commit: commit.to_string(), trace: landed.trace.clone(), partial: landed.partial };
        records.extend(findings[landed.finding].ids().map(|id| (id.into(), record.clone())));
    }
    records
}

fn record_delivery(exam: &mut Examination, mended: &Mended, delivered: &Delivered) {
    let records = fix_records(&exam.findings, &mended.landed, delivered.commit);
    if let Some(url) = &delivered.stack {
        exam.ledger.stacks.insert(delivered.branch.clone(), url.clone());
        exam.ledger.proposals.extend(records);
        return;
    }
    exam.ledger.fixes.extend(records);
    let commit = delivered.commit.to_string();
    for landed in mended.landed.iter().filter(|landed| !landed.partial) {
        let finding = &mut exam.findings[landed.finding];
        finding.settle(Outcome::Fixed, format!("{}, in {}", finding.reason, short_commit(&commit)));
    }
}

/// Counts the round and words it, unless the report would say nothing new.
fn section(
    exam: &Examination,
    ledger: &mut Ledger,
    mended: &Mended,
    delivered: Option<&Delivered>,
    stored: &Ledger,
    is_first: bool,
) -> Option<String> {
    let examined = &exam.snapshot.pull.head.commit;
    let pushed = delivered.filter(|delivered| delivered.stack.is_none()).map(|delivered| delivered.commit.to_string());
    let has_new_outcome = ledger.record_tries(pushed.as_ref().unwrap_or(examined), &exam.findings);

    let new_fix = |finding: &Finding| {
        finding.ids().find_map(|id| ledger.fixes.get(id).filter(|_| !stored.fixes.contains_key(id)))
    };
    let is_old = |finding: &Finding| {
        finding.outcome == Outcome::Fixed && finding.ids().all(|id| ledger.fixes.get(id) == stored.fixes.get(id))
    };
    let findings: Vec<_> = exam.findings.iter().filter(|finding| !is_old(finding)).collect();
    let stacked = delivered.filter(|_| ledger.proposals != stored.proposals);
    let commit = stacked
        .map(|stacked| stacked.commit.to_string())
        // Two processes can make the very same commit, and then each finds that its push has landed.
        .or(pushed.filter(|commit| stored.fixes.values().all(|fix| fix.commit != *commit)))
        .or_else(|| Some(findings.iter().copied().find_map(new_fix)?.commit.clone()));
    let has_first_words = is_first && findings.iter().any(|f| f.outcome.remains() || f.outcome == Outcome::Skipped);
    (commit.is_some() || has_new_outcome || has_first_words).then(|| {
        ledger.rounds += 1;
        report::round_section(&RoundSummary {
            number: ledger.rounds,
            examined,
            commit: commit.as_deref(),
            stack: stacked.and_then(|stacked| stacked.stack.as_deref()),
            gates: &mended.gates,
            gate_runs: mended.gate_runs,
            findings,
            still_working: exam
                .bots
                .iter()
                .filter(|state| !state.required && state.progress == Progress::Working)
                .collect(),
        })
    })
}

fn send_notices(pull: &PullRequest, exam: &Examination, mended: &Mended, delivered: Option<&Delivered>) {
    let send = |notice, words: String| notify::send(&pull.session, &exam.snapshot.pull, notice, &words);
    if let Some(Delivered { commit, branch, .. }) = delivered.filter(|_| !mended.landed.is_empty()) {
        let fixes = text::count(mended.landed.len(), "verified fix");
        send(Notice::Fix, format!("pushed {fixes} to {branch} in {}", short_commit(&commit.to_string())));
    }
    let is_left = |outcome: Outcome| outcome == Outcome::Skipped || outcome.remains() && outcome != Outcome::Proposed;
    let left: Vec<_> =
        exam.findings.iter().filter(|f| is_left(f.outcome)).map(|f| format!("{} ({})", f.place(), f.outcome)).collect();
    if !left.is_empty() {
        send(Notice::Skip, format!("left {}: {}", text::count(left.len(), "finding"), left.join(", ")));
    }
}
