//! The trailers of our commits, and reading them back. Anyone can write a trailer, so none closes a finding.

use super::Parcel;
use crate::anchor::Trace;
use crate::model::CI_BOT;

/// `fixed` or `partial`, the finding's ids with commas between, and the trace of the change.
const FIX: &str = "Prmend-Fix: v1 ";
/// How many findings remained before the round, and `checks-failed` if they had.
const ROUND: &str = "Prmend-Round: v1 ";
/// A fingerprint of the commit's whole change, which tells an amended commit from a rebased one.
const CHANGE: &str = "Prmend-Change: v1 ";
/// The number of the pull request that this commit is stacked on.
const STACK: &str = "Prmend-Stack: v1 ";
/// Marks a merge that only brings a branch up to date.
pub const UPDATE_TRAILER: &str = "Prmend-Round: v1 update";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum OwnCommit {
    Round(RoundMark),
    Update,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct RoundMark {
    pub remaining: usize,
    pub had_failed_checks: bool,
}

fn values<'a>(message: &'a str, trailer: &'static str) -> impl Iterator<Item = &'a str> {
    message.lines().filter_map(move |line| line.trim().strip_prefix(trailer))
}

pub(super) fn own_commit(message: &str) -> Option<OwnCommit> {
    let mut words = values(message, ROUND).last()?.split(' ');
    Some(match words.next()?.parse() {
        Ok(remaining) => {
            OwnCommit::Round(RoundMark { remaining, had_failed_checks: words.next() == Some("checks-failed") })
        }
        Err(_) => OwnCommit::Update,
    })
}

pub(super) fn change_claimed(message: &str) -> Option<&str> {
    values(message, CHANGE).last()
}

pub(super) fn of_change(fingerprint: &str) -> String {
    format!("{CHANGE}{fingerprint}\n")
}

pub fn stacked_on(message: &str) -> Option<u64> {
    values(message, STACK).last()?.parse().ok()
}

/// What a commit says that it fixed: each id, whether only in part, and the change.
pub fn fixes_claimed(message: &str) -> impl Iterator<Item = (&str, bool, Trace)> {
    let claims = values(message, FIX).filter_map(|value| {
        let [extent, ids, trace] = value.split(' ').collect::<Vec<_>>()[..] else { return None };
        Some((extent != "fixed", ids, trace.parse::<Trace>().ok()?))
    });
    claims.flat_map(|(partial, ids, trace)| ids.split(',').map(move |id| (id, partial, trace.clone())))
}

pub(super) fn of_round(parcel: &Parcel, stacked_on: Option<u64>) -> String {
    let remaining = parcel.findings.iter().filter(|finding| finding.outcome.remains());
    let checks = if remaining.clone().any(|finding| finding.bot() == CI_BOT) { " checks-failed" } else { "" };
    let mut trailers = format!("{ROUND}{}{checks}\n", remaining.count());
    trailers.extend(stacked_on.map(|number| format!("{STACK}{number}\n")));
    for landed in &parcel.mended.landed {
        let ids = parcel.findings[landed.finding].ids().collect::<Vec<_>>().join(",");
        trailers += &format!("{FIX}{} {ids} {}\n", if landed.partial { "partial" } else { "fixed" }, landed.trace);
    }
    trailers
}
