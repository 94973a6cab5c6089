//! A round on a pull request: push first, and only then say so.

use super::{Delivered, Fixed};
use crate::anchor::Locator;
use crate::config::Delivery;
use crate::git::{Head, Pushed};
use crate::model::{Finding, Outcome, Pull, PullState, Snapshot, short_commit};
use crate::parse::Progress;
use crate::pull::{Examination, PullRequest};
use crate::report::{self, FixRecord, Reports, RoundSummary};
use crate::round::{self, Mended, Mode, Options, Subject};
use crate::verify::{Scope, Unconfined};
use crate::{Error, Result, deliver, triage};

/// `others` are findings from elsewhere than the pull request's comments. If the head moves
/// meanwhile, the round is done over once.
pub fn fix_pull(pull: &PullRequest, snapshot: Snapshot, others: &[Finding], options: &Options) -> Result<Fixed> {
    let first_head = snapshot.pull.head.clone();
    if let Some(fixed) = try_round(pull, snapshot, others, options)? {
        return Ok(fixed);
    }
    pull.events().note("The branch changed during the round, so the round starts again");
    let snapshot = pull.snapshot()?;
    let could_land = snapshot.pull.state == PullState::Open && snapshot.pull.head.commit != first_head.commit;
    let redone = if could_land { try_round(pull, snapshot, others, options)? } else { None };
    redone.ok_or_else(|| {
        Error::outside(format!("nothing was pushed, as the branch {} has moved or was deleted", first_head.name))
            .hint("Run again once it is still.")
    })
}

/// `None` if the branch is no longer where it was examined.
fn try_round(pull: &PullRequest, snapshot: Snapshot, others: &[Finding], options: &Options) -> Result<Option<Fixed>> {
    let session = &pull.session;
    let delivery = (options.mode == Mode::Deliver).then_some(session.config.fix.deliver);
    let clone = (delivery == Some(Delivery::Local)).then(|| session.clone_of_user()).transpose()?;
    if delivery == Some(Delivery::Push) && snapshot.pull.state != PullState::Open {
        return Err(
            Error::usage(format!("pull request {} is not open", pull.number)).hint("Reopen it, or pass --dry-run.")
        );
    }
    let (mut exam, head) = pull.examine_code(snapshot, others.to_vec())?;
    let mended = mend(pull, &mut exam, &head, options)?;

    let branch = exam.snapshot.pull.head.name.clone();
    let delivered = match (delivery.filter(|_| !mended.landed.is_empty()), clone) {
        (None, _) => None,
        (Some(_), Some(clone)) => {
            let (branch, commit) = deliver::to_local_branch(clone, &branch, &head, &mended, &exam.findings)?;
            Some(Delivered { commit, branch })
        }
        (Some(_), None) => {
            let commit = deliver::commit(&head, &mended, &exam.findings)?;
            pull.events().stage(format!("Pushing to {branch}"));
            match head.store.push(&pull.endpoint(&exam.snapshot.pull.head)?, &branch, Some(head.commit), commit)? {
                Pushed::Landed => Some(Delivered { commit, branch }),
                Pushed::Stale => return Ok(None),
            }
        }
    };
    if delivery == Some(Delivery::Push) {
        let commit = delivered.as_ref().map(|delivered| delivered.commit.to_string());
        commit.iter().for_each(|commit| record_landing(&mut exam, &mended, commit));
        // The commit is pushed, and the next run sends whatever is missing here.
        tell(pull, &exam, &mended, commit.as_deref()).unwrap_or_else(|error| pull.events().fault(error));
    }
    Fixed::new(&head, mended, exam.findings, delivered).map(Some)
}

fn mend(pull: &PullRequest, exam: &mut Examination, head: &std::sync::Arc<Head>, options: &Options) -> Result<Mended> {
    let config = &pull.session.config.fix;
    // Our own pushes draw new reviews, so only a person's push starts the count again.
    let rounds = head.history().iter().take_while(|commit| deliver::is_ours(&commit.message)).count();
    if rounds >= config.max_rounds as usize && config.deliver == Delivery::Push {
        triage::skip_below(&mut exam.findings, config.severity);
        for finding in exam.findings.iter_mut().filter(|finding| finding.outcome == Outcome::Open) {
            finding.settle(
                Outcome::Manual,
                format!("fix.max_rounds is spent: {rounds} rounds in a row with no push by a person"),
            );
        }
        return Ok(Mended::nothing(head));
    }
    let (locator, scope) = (Locator::new(head, &exam.findings), scope(pull, &exam.snapshot.pull));
    let subject = Subject { head, locator: &locator, standing: &exam.standing, scope: &scope };
    round::mend(&pull.session, &subject, &mut exam.findings, options)
}

fn scope(pull: &PullRequest, facts: &Pull) -> Scope {
    let unconfined = if facts.from_fork { Unconfined::Never } else { Unconfined::IfUserAgrees };
    Scope { repository: pull.forge.id(), pull: Some(facts.number), unconfined }
}

fn record_landing(exam: &mut Examination, mended: &Mended, commit: &str) {
    for landed in &mended.landed {
        let finding = &mut exam.findings[landed.finding];
        let record = FixRecord { commit: commit.into(), trace: landed.trace.clone(), partial: landed.partial };
        exam.ledger.fixes.extend(finding.ids().map(|id| (id.into(), record.clone())));
        if !landed.partial {
            finding.settle(Outcome::Fixed, format!("{}, in {}", finding.reason, short_commit(commit)));
        }
    }
}

/// Answers the threads, then writes the report. The report is written even if answering fails.
fn tell(pull: &PullRequest, exam: &Examination, mended: &Mended, pushed: Option<&str>) -> Result<()> {
    if exam.findings.is_empty() {
        return Ok(());
    }
    pull.events().stage("Answering on the pull request");
    // The round may have taken long, and a person may have acted since it began.
    let mut fresh = pull.snapshot()?;
    let reports = Reports::read(pull, &fresh)?;
    let (stored, is_first) = (reports.ledger.clone(), !reports.has_own());
    let mut ledger = exam.ledger.clone();
    ledger.merge(stored.clone());

    let answer = |snapshot: &Snapshot| report::answer(pull, snapshot, &exam.findings, &ledger, &mended.failures);
    let answered = report::write_carefully(pull, &mut fresh, answer);
    let fixed = || exam.findings.iter().filter(|finding| finding.outcome == Outcome::Fixed);
    if answered.is_ok() {
        ledger.answered.extend(fixed().flat_map(Finding::ids).map(String::from));
    }

    let examined = &exam.snapshot.pull.head.commit;
    let is_unreported = |finding: &Finding| finding.ids().any(|id| ledger.fixes.get(id) != stored.fixes.get(id));
    let findings: Vec<_> = exam.findings.iter().filter(|f| f.outcome != Outcome::Fixed || is_unreported(f)).collect();
    let recovered = fixed().filter(|finding| is_unreported(finding)).find_map(|finding| ledger.fixes.get(finding.id()));
    let commit = pushed.map(String::from).or(recovered.map(|fix| fix.commit.clone()));
    let has_new_outcome = ledger.record_tries(pushed.unwrap_or(examined), &exam.findings);
    let has_first_words = is_first && findings.iter().any(|f| f.outcome.remains() || f.outcome == Outcome::Skipped);

    let mut section = String::new();
    if commit.is_some() || has_new_outcome || has_first_words {
        ledger.rounds += 1;
        section = report::round_section(&RoundSummary {
            number: ledger.rounds,
            examined,
            commit: commit.as_deref(),
            gates: &mended.gates,
            gate_runs: mended.gate_runs,
            findings,
            still_working: exam
                .bots
                .iter()
                .filter(|state| !state.required && state.progress == Progress::Working)
                .collect(),
        });
    }
    if !section.is_empty() || ledger.answered != stored.answered {
        let section = pull.session.setup.secrets.redact(&section);
        report::write_carefully(pull, &mut fresh, |snapshot| report::publish(pull, snapshot, &ledger, &section))?;
    }
    answered
}
