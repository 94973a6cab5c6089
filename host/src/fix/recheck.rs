//! A round takes long, so the pull request is read again just before the push, and once more after it.

use super::{Delivered, Outdated, tell};
use crate::anchor::{Presence, Windows};
use crate::git::{Head, Oid};
use crate::model::{Finding, Pull, PullState, same_commit};
use crate::pull::{Examination, PullRequest};
use crate::report::Reports;
use crate::round::{Landed, Mended};
use crate::{Error, Result, text};

/// Why the round's work must not be pushed, if anything has happened since it began.
/// Fails if the state could not record `commit`.
pub fn before_push(
    pull: &PullRequest,
    exam: &Examination,
    mended: &Mended,
    commit: Option<Oid>,
    is_stacked: bool,
) -> Result<Option<Outdated>> {
    let fresh = pull.snapshot()?;
    if fresh.pull.state != PullState::Open {
        return Ok(Some(Outdated::NotOpen(fresh.pull.state)));
    }
    let reports = Reports::read(pull, &fresh)?;
    let resolved = pull.resolved_threads(&fresh);
    let is_newly_resolved = |finding: &Finding| {
        let threads = finding.sources.iter().filter_map(|source| source.thread.as_ref());
        let were_open: Vec<_> = threads.filter(|thread| !thread.resolved).collect();
        !were_open.is_empty() && were_open.iter().all(|thread| resolved.contains(thread.id.as_str()))
    };
    let mut fixed = mended.landed.iter().map(|landed| &exam.findings[landed.finding]);
    if fixed.any(|finding| reports.ledger.dismissal_of(finding).is_some() || is_newly_resolved(finding)) {
        return Ok(Some(Outdated::Dismissed));
    }
    if let Some(commit) = commit {
        check_room(pull, &reports, exam, &mended.landed, commit, is_stacked)?;
    }
    Ok(None)
}

/// Fails if the report comment could not hold the record of `fixes`.
fn check_room(
    pull: &PullRequest,
    reports: &Reports,
    exam: &Examination,
    fixes: &[Landed],
    commit: Oid,
    is_stacked: bool,
) -> Result<()> {
    let has_room_for = |count: usize| {
        let mut ledger = exam.ledger.clone();
        ledger.merge(reports.ledger.clone());
        let records = tell::fix_records(&exam.findings, &fixes[..count], commit);
        ledger.answered.extend(records.iter().map(|(id, _)| id.clone()));
        if is_stacked {
            ledger.proposals.extend(records.clone());
        }
        ledger.fixes.extend(records);
        reports.has_room_for(pull, &ledger)
    };
    if has_room_for(fixes.len())? {
        return Ok(());
    }
    let fewer: Vec<_> = (1..fixes.len()).collect();
    let hint = match fewer.partition_point(|&count| has_room_for(count).unwrap_or(false)) {
        0 => "Split this pull request into smaller ones.".into(),
        room => {
            format!("Split this pull request into smaller ones, or set fix.max_fixes to {room} for a part of them.")
        }
    };
    let fixes = text::count(fixes.len(), "fix");
    Err(Error::outside(format!("nothing was pushed, as the record of {fixes} would not fit in the report comment"))
        .hint(hint))
}

/// Whether the pull request, which is as `now` says, was closed or merged without what was `delivered`.
pub fn came_too_late(pull: &PullRequest, now: &Pull, head: &Head, mended: &Mended, delivered: &Delivered) -> bool {
    match now.state {
        PullState::Open => false,
        PullState::Merged if delivered.stack.is_none() => {
            // The base is asked first, as a forge may name a head that came during or after the merge.
            let in_base = base_has_fixes(pull, now, head, mended, delivered.commit).unwrap_or_else(|error| {
                pull.events().debug(error.to_string());
                None
            });
            !in_base.unwrap_or_else(|| merged_head_has(pull, now, delivered.commit))
        }
        PullState::Merged | PullState::Closed => true,
    }
}

/// `None` if the base's files do not tell.
fn base_has_fixes(pull: &PullRequest, now: &Pull, head: &Head, mended: &Mended, commit: Oid) -> Result<Option<bool>> {
    let base = head.at(pull.base_tip(now, head)?)?;
    if base.descends_from(&commit.to_string()) {
        return Ok(Some(true));
    }
    // A squash or a rebase makes new commits.
    let mut are_all_there = true;
    for landed in &mended.landed {
        let file = base.file(&landed.trace.path).unwrap_or_default();
        match landed.trace.presence(&mut Windows::new(&file)) {
            Some(Presence::Present) => {}
            Some(Presence::TakenBack) => return Ok(Some(false)),
            None => are_all_there = false,
        }
    }
    Ok(are_all_there.then_some(true))
}

fn merged_head_has(pull: &PullRequest, merged: &Pull, commit: Oid) -> bool {
    let commit = commit.to_string();
    same_commit(&merged.head.commit, &commit) || pull.head(merged, &[]).is_ok_and(|head| head.descends_from(&commit))
}
