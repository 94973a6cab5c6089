//! After the push: answers the threads, writes the report, and sends the notices.

use super::Delivered;
use super::stack::Stack;
use crate::git::Head;
use crate::model::{Finding, Outcome, Snapshot, short_commit};
use crate::notify::{self, Notice};
use crate::parse::Progress;
use crate::pull::{Examination, PullRequest};
use crate::report::{self, FixRecord, Ledger, Reports, RoundSummary};
use crate::round::Mended;
use crate::{Result, text};

/// Answers for fixes that are in the head and have had no answer, and deletes the branches that brought them.
/// True if there were any.
pub fn catch_up(pull: &PullRequest, exam: &mut Examination, head: &Head) -> Result<bool> {
    let is_behind = fixed(&exam.findings).flat_map(Finding::ids).any(|id| !exam.ledger.answered.contains(id));
    if is_behind {
        let _turn = pull.take_turn()?;
        if !exam.ledger.stacks.is_empty() {
            Stack::find(pull, exam, head, true)?;
        }
        tell(pull, exam, &Mended::nothing(head), None)?;
    }
    Ok(is_behind)
}

fn fixed(findings: &[Finding]) -> impl Iterator<Item = &Finding> {
    findings.iter().filter(|finding| finding.outcome == Outcome::Fixed)
}

/// The report is written even if answering fails.
pub fn tell(pull: &PullRequest, exam: &mut Examination, mended: &Mended, delivered: Option<&Delivered>) -> Result<()> {
    if exam.findings.is_empty() {
        return Ok(());
    }
    delivered.inspect(|delivered| record_delivery(exam, mended, delivered));
    pull.events().stage("Answering on the pull request");
    // The round may have taken long, and a person may have acted since it began.
    let mut fresh = pull.snapshot()?;
    let reports = Reports::read(pull, &fresh)?;
    let (stored, is_first) = (reports.ledger.clone(), !reports.has_own());
    exam.ledger.merge(stored.clone());

    let answer = |snapshot: &Snapshot| report::answer(pull, snapshot, &exam.findings, &exam.ledger, &mended.failures);
    let answered = report::write_carefully(pull, &mut fresh, answer);
    if answered.is_ok() {
        exam.ledger.answered.extend(fixed(&exam.findings).flat_map(Finding::ids).map(String::from));
    }
    let section = section(exam, mended, delivered, &stored, is_first);
    if section.is_some() || exam.ledger.answered != stored.answered {
        report::record(pull, &mut fresh, &exam.ledger, section.as_deref().unwrap_or_default())?;
    }
    if section.is_some() {
        send_notices(pull, exam, mended, delivered);
    }
    answered
}

fn record_delivery(exam: &mut Examination, mended: &Mended, delivered: &Delivered) {
    let (commit, ledger) = (delivered.commit.to_string(), &mut exam.ledger);
    ledger.stacks.extend(delivered.stack.clone().map(|url| (delivered.branch.clone(), url)));
    let records = if delivered.stack.is_some() { &mut ledger.proposals } else { &mut ledger.fixes };
    for landed in &mended.landed {
        let finding = &mut exam.findings[landed.finding];
        let record = FixRecord { commit: commit.clone(), trace: landed.trace.clone(), partial: landed.partial };
        records.extend(finding.ids().map(|id| (id.into(), record.clone())));
        if !landed.partial && delivered.stack.is_none() {
            finding.settle(Outcome::Fixed, format!("{}, in {}", finding.reason, short_commit(&commit)));
        }
    }
}

/// Counts the round and words it, unless the report would say nothing new.
fn section(
    exam: &mut Examination,
    mended: &Mended,
    delivered: Option<&Delivered>,
    stored: &Ledger,
    is_first: bool,
) -> Option<String> {
    let (ledger, examined) = (&mut exam.ledger, &exam.snapshot.pull.head.commit);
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
