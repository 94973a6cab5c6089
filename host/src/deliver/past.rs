//! Tells prmend's commits from a person's, to count the rounds since a person last pushed.

use super::trailers::{self, OwnCommit};
use crate::Result;
use crate::error::Context;
use crate::git::{Head, Oid, PastCommit};
use crate::report::Ledger;

/// Words in the names of CI jobs. A job's commit does not reset the round limit.
const JOB_WORDS: [&str; 5] = ["bot", "ci", "action", "actions", "pipelines"];

/// What has been pushed since a person last did. Caps count this, so none of our pushes resets one.
pub struct Past {
    /// Newest first.
    pub own: Vec<OwnCommit>,
    pub persons_commit: String,
}

impl Past {
    pub fn of(head: &Head, ledger: &Ledger) -> Self {
        let mut past = Self { own: Vec::new(), persons_commit: head.commit.to_string() };
        for commit in head.history() {
            // A bot may have opened the pull request, and what lies below that is the trailers of others.
            let opens_the_branch = || head.shares_with_base(&commit.parent) && !head.shares_with_base(&commit.id);
            match trailers::own_commit(&commit.message) {
                Some(own) if is_amended_by_a_person(head, ledger, &commit, own) => {
                    past.persons_commit = commit.id;
                    break;
                }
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

/// Whether a commit with our trailers holds another change than the one that we made.
fn is_amended_by_a_person(head: &Head, ledger: &Ledger, commit: &PastCommit, own: OwnCommit) -> bool {
    // Amending keeps the author, so only the committer tells who did it.
    let [_author, committer] = &commit.makers;
    // In doubt it is ours, so that the caps hold.
    !is_job(committer) && !has_our_change(head, ledger, commit, own).unwrap_or(true)
}

fn has_our_change(head: &Head, ledger: &Ledger, commit: &PastCommit, own: OwnCommit) -> Result<bool> {
    let store = &head.store;
    let id: Oid = commit.id.parse().could_not("read a commit's id")?;
    let parent: Oid = commit.parent.parse().could_not("read a commit's id")?;
    if own == OwnCommit::Update {
        return store.is_plain_merge(id);
    }
    if let Some(claimed) = trailers::change_claimed(&commit.message) {
        return Ok(store.fingerprint(parent, id)? == claimed);
    }
    // Commits of the first release have no fingerprint, so the state tells whether one was rewritten.
    let recorded = recorded_commits(ledger, commit);
    Ok(recorded.is_empty() || recorded.contains(&commit.id.as_str()))
}

/// The commits in which, by the state, we made the fixes that this commit names.
fn recorded_commits<'a>(ledger: &'a Ledger, commit: &PastCommit) -> Vec<&'a str> {
    let mut commits = Vec::new();
    for (id, _, trace) in trailers::fixes_claimed(&commit.message) {
        let records = [&ledger.proposals, &ledger.fixes].into_iter().filter_map(|records| records.get(id));
        commits.extend(records.filter(|record| record.trace == trace).map(|record| record.commit.as_str()));
    }
    commits
}

fn is_job((name, address): &(String, String)) -> bool {
    let mailbox = address.split('@').next().unwrap_or_default();
    let mut words = [name, mailbox].into_iter().flat_map(|text| text.split(|c: char| !c.is_alphanumeric()));
    words.any(|word| JOB_WORDS.iter().any(|known| known.eq_ignore_ascii_case(word)))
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
