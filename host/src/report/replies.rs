//! Replies in the threads that were acted on, and resolves only the fixed ones.

use std::collections::{HashMap, HashSet};

use super::Ledger;
use crate::Result;
use crate::forge::Reply;
use crate::model::{CommentKind, Finding, Outcome, Pull, Snapshot, Source};
use crate::pull::PullRequest;
use crate::text::{fenced, markdown, tail};

const OUTPUT_SHOWN: usize = 1500;

/// The replies and resolutions that a pull request lacks.
struct Missing {
    replies: Vec<Reply>,
    resolutions: Vec<String>,
}

/// `outputs` has the gate's last words for the findings that failed, by their position.
///
/// A write that fails may have taken effect, so `fresh` is read again before anything is sent again. That goes on
/// while fewer are missing each time, or the batches get smaller.
pub fn answer(
    pull: &PullRequest,
    fresh: &mut Snapshot,
    findings: &[Finding],
    ledger: &Ledger,
    outputs: &HashMap<usize, String>,
) -> Result<()> {
    let mut least_left = usize::MAX;
    loop {
        let missing = find_missing(pull, fresh, findings, ledger, outputs);
        let batch_size = pull.forge.batch_size();
        let left = missing.replies.len() + missing.resolutions.len();
        let has_advanced = left < least_left;
        least_left = least_left.min(left);
        let Err(error) = send(pull, &fresh.pull, missing) else { return Ok(()) };
        let has_smaller_batches = pull.forge.batch_size() < batch_size;
        if !has_advanced && !has_smaller_batches {
            return Err(error);
        }
        pull.events().debug(format!("reading again after: {error}"));
        *fresh = pull.forge.snapshot(fresh.pull.number)?;
    }
}

/// Resolves each batch's threads after its replies, so that a failure leaves no finished thread open.
fn send(pull: &PullRequest, facts: &Pull, missing: Missing) -> Result<()> {
    let Missing { replies, mut resolutions } = missing;
    let mut unsent = replies.as_slice();
    while !unsent.is_empty() || !resolutions.is_empty() {
        let (batch, rest) = unsent.split_at(unsent.len().min(pull.forge.batch_size()));
        pull.forge.reply(facts, batch)?;
        unsent = rest;
        let is_answered = |thread: &mut String| unsent.iter().all(|reply| reply.thread_id != *thread);
        let answered: Vec<_> = resolutions.extract_if(.., is_answered).collect();
        pull.forge.resolve(facts, &answered)?;
    }
    Ok(())
}

fn find_missing(
    pull: &PullRequest,
    snapshot: &Snapshot,
    findings: &[Finding],
    ledger: &Ledger,
    outputs: &HashMap<usize, String>,
) -> Missing {
    let replies_seen = snapshot.comments.iter().filter(|comment| comment.kind == CommentKind::Reply);
    let ours = replies_seen
        .filter(|reply| reply.body.starts_with(crate::parse::OWN_MARKER) && pull.believes(snapshot, &reply.author));
    let said: HashSet<_> = ours.filter_map(|reply| reply.body.lines().next()).collect();
    let open_threads: HashSet<_> = snapshot
        .comments
        .iter()
        .filter_map(|c| c.thread.as_ref())
        .filter(|thread| !thread.resolved)
        .map(|t| &t.id)
        .collect();

    let mut replies = Vec::new();
    // One comment can hold several findings, and its thread is done only when all of them are.
    let (mut fixed_threads, mut unfinished_threads) = (Vec::new(), HashSet::new());
    for (index, finding) in findings.iter().enumerate() {
        for (source, thread) in finding.sources.iter().filter_map(|source| Some((source, source.thread.as_ref()?))) {
            let is_settled = finding.outcome == Outcome::Fixed && ledger.answered.contains(&source.id);
            if finding.outcome.remains() {
                unfinished_threads.insert(&thread.id);
            }
            if is_settled || !open_threads.contains(&thread.id) {
                continue;
            }
            let marker = format!("<!-- prmend:reply {} {} -->", source.id, finding.outcome);
            if let Some(words) =
                words(finding, source, ledger, outputs.get(&index)).filter(|_| !said.contains(marker.as_str()))
            {
                let body = pull.session.setup.secrets.redact(&format!("{marker}\n{words}")).into_owned();
                replies.push(Reply { thread_id: thread.id.clone(), body });
            }
            fixed_threads.extend((finding.outcome == Outcome::Fixed).then(|| thread.id.clone()));
        }
    }
    fixed_threads.retain(|thread| !unfinished_threads.contains(thread));
    fixed_threads.sort();
    fixed_threads.dedup();
    Missing { replies, resolutions: fixed_threads }
}

fn words(finding: &Finding, source: &Source, ledger: &Ledger, output: Option<&String>) -> Option<String> {
    let fix = ledger.fixes.get(&source.id).or_else(|| finding.ids().find_map(|id| ledger.fixes.get(id)));
    let reason = markdown(finding.reason.trim_end_matches('.'), 1000);
    Some(match (finding.outcome, fix) {
        (Outcome::Fixed, Some(fix)) => format!("Fixed in {}.", fix.commit),
        (Outcome::Manual, Some(fix)) if fix.partial => format!("Partly fixed in {}: {reason}.", fix.commit),
        (Outcome::Proposed, _) => format!("A verified fix waits in {}.", ledger.latest_stack()?),
        (Outcome::Declined, _) => format!("Not changed: {reason}."),
        (Outcome::Dismissed, _) => format!("Closed: {reason}."),
        (Outcome::Failed, _) => {
            let output =
                output.filter(|output| !output.trim().is_empty()).map(|output| fenced(tail(output, OUTPUT_SHOWN)));
            format!("Not fixed: {reason}.\n\n{}", output.unwrap_or_default())
        }
        _ => return None,
    })
}
