//! The trailers of our commits, and reading them back. Anyone can write a trailer, so none closes a finding.

use super::Parcel;
use crate::anchor::Trace;
use crate::git::Head;
use crate::model::CI_BOT;

/// `fixed` or `partial`, the finding's ids with commas between, and the trace of the change.
const FIX: &str = "Prmend-Fix: v1 ";
/// How many findings remained before the round, and `checks-failed` if they had.
const ROUND: &str = "Prmend-Round: v1 ";
/// The number of the pull request that this commit is stacked on.
const STACK: &str = "Prmend-Stack: v1 ";
/// Marks a merge that only brings a branch up to date.
pub const UPDATE_TRAILER: &str = "Prmend-Round: v1 update";

/// Words in the names of jobs. They commit in answer to a push, ours too, so theirs is no person's.
const JOB_WORDS: [&str; 5] = ["bot", "ci", "action", "actions", "pipelines"];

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

/// What has been pushed since a person last did. Caps count this, so none of our pushes resets one.
pub struct Past {
    /// Newest first.
    pub own: Vec<OwnCommit>,
    pub persons_commit: String,
}

impl Past {
    pub fn of(head: &Head) -> Self {
        let mut past = Self { own: Vec::new(), persons_commit: head.commit.to_string() };
        for commit in head.history() {
            // A bot may have opened the pull request, and what lies below that is the trailers of others.
            let opens_the_branch = || head.shares_with_base(&commit.parent) && !head.shares_with_base(&commit.id);
            match own_commit(&commit.message) {
                Some(own) => {
                    past.own.push(own);
                    past.persons_commit = commit.parent;
                }
                None if commit.makers.iter().any(is_job) && !opens_the_branch() => {}
                None => break,
            }
        }
        past
    }
}

fn is_job((name, address): &(String, String)) -> bool {
    let mailbox = address.split('@').next().unwrap_or_default();
    let mut words = [name, mailbox].into_iter().flat_map(|text| text.split(|c: char| !c.is_alphanumeric()));
    words.any(|word| JOB_WORDS.iter().any(|known| known.eq_ignore_ascii_case(word)))
}

fn values<'a>(message: &'a str, trailer: &'static str) -> impl Iterator<Item = &'a str> {
    message.lines().filter_map(move |line| line.trim().strip_prefix(trailer))
}

fn own_commit(message: &str) -> Option<OwnCommit> {
    let mut words = values(message, ROUND).last()?.split(' ');
    Some(match words.next()?.parse() {
        Ok(remaining) => {
            OwnCommit::Round(RoundMark { remaining, had_failed_checks: words.next() == Some("checks-failed") })
        }
        Err(_) => OwnCommit::Update,
    })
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_job_is_told_by_a_word_of_its_name_or_mailbox() {
        let is_job = |(name, address): (&str, &str)| is_job(&(name.into(), address.into()));
        let jobs = [("tidy[bot]", ""), ("GitLab CI", ""), ("Tidy", "project_7_bot_1f@a.test"), ("", "actions@a.test")];
        assert_eq!(jobs.map(is_job), [true; 4]);
        assert_eq!([("Marcia Abbot", "botha@a.test"), ("Ann", "ann@ci.test")].map(is_job), [false; 2]);
    }
}
