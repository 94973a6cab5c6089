//! One guarded round for a CI event.

use serde::Deserialize;

use super::escalate::{self, LABEL};
use super::{Ending, Ran, Reason, Run, RunOptions, View, sight};
use crate::environment::Environment;
use crate::model::{AccountKind, CI_BOT, Comment, CommentKind, Finding, Outcome, Snapshot, Verdict};
use crate::parse::Claims;
use crate::pull::PullRequest;
use crate::report::{Ledger, Write};
use crate::round::Options;
use crate::{Error, Result, files, fix, report};

#[derive(Deserialize)]
struct Payload {
    action: Option<String>,
    review: Option<Identified>,
}

#[derive(Deserialize)]
struct Identified {
    id: u64,
}

/// The id of the review whose submission started this job or, as the inner error, what started it instead.
pub fn read_event(env: &Environment) -> Result<Result<String, String>> {
    let path = env.get("GITHUB_EVENT_PATH").ok_or_else(|| {
        Error::usage("there is no CI event: GITHUB_EVENT_PATH is not set")
            .hint("Outside a workflow, use `prmend fix` or `prmend run`.")
    })?;
    let payload: Payload = files::read_json(path.as_ref(), crate::forge::MAX_EVENT_BYTES).map_err(|error| {
        Error::usage(format!("could not read the event, {path}: {error}")).hint("Check GITHUB_EVENT_PATH.")
    })?;
    let name = env.get("GITHUB_EVENT_NAME").unwrap_or("pull_request_review");
    Ok(match (name, payload.action.as_deref(), payload.review) {
        ("pull_request_review", Some("submitted"), Some(review)) => Ok(review.id.to_string()),
        (_, Some(action), _) => Err(format!("the event is {name} {action}, not a submitted review")),
        (_, None, _) => Err(format!("the event is {name}, not a submitted review")),
    })
}

/// The event only says which review it is. All that is judged comes from the forge, as it is now.
pub fn on_review(pull: &PullRequest, snapshot: Snapshot, review_id: &str, options: &RunOptions) -> Result<Ran> {
    if let Some(ending) = super::ruled_out(&pull.session, &*pull.forge, options)? {
        return Ok(ending.into());
    }
    let mut ran = Run::with(pull, snapshot, options, |run, snapshot| {
        let displaced = displaced_review(pull, &snapshot, review_id);
        let requests_changes = match screen(pull, &snapshot, displaced.as_deref().unwrap_or(review_id)) {
            Ok(requests_changes) => requests_changes,
            Err(why) => return Ok((Ending::Declined(why), None)),
        };
        let view = run.look(snapshot)?;
        let is_blocking = |finding: &&Finding| {
            let is_skipped_thread =
                finding.outcome == Outcome::Skipped && finding.sources.iter().any(|source| source.is_inline);
            finding.bot() != CI_BOT && (finding.outcome.remains() || requests_changes && is_skipped_thread)
        };
        let (offered, mut wanted): (Vec<_>, Vec<_>) =
            view.status.exam.findings.iter().filter(is_blocking).partition(|f| f.outcome == Outcome::Proposed);
        if displaced.is_some() {
            // Our own reply is no reason to try a finding again.
            let held = &view.status.exam.standing.held;
            wanted.retain(|finding| finding.outcome == Outcome::Open && !held.contains(finding.id()));
        }
        let why_not = match (wanted.first(), offered.first()) {
            _ if escalate::is_labelled(&view.status.exam.snapshot) => format!("it is labelled {LABEL}"),
            (Some(_), _) => return attempt(run, view, requests_changes),
            (None, Some(_)) => "a fix for each finding has been offered to the author".into(),
            (None, None) => "no finding remains".into(),
        };
        Ok((Ending::Declined(why_not), Some(view)))
    });
    if matches!(ran.ending, Ending::Merged | Ending::Closed) {
        ran.ending = Ending::Declined("the pull request is not open".into());
    }
    Ok(ran)
}

/// Each reply of ours is a submitted review, whose job takes the place of one that waits in its concurrency group.
/// So for such a review, this gives the latest one that would have started a round.
fn displaced_review(pull: &PullRequest, snapshot: &Snapshot, review_id: &str) -> Option<String> {
    let reviews = || snapshot.comments.iter().filter(|comment| comment.kind == CommentKind::Review);
    let is_ours =
        |review: &&Comment| review.author.is(&snapshot.viewer.login) && review.author.kind == AccountKind::App;
    reviews().find(|review| review.id == review_id).filter(is_ours)?;
    let latest = reviews().rfind(|review| !is_ours(review) && screen(pull, snapshot, &review.id).is_ok())?;
    Some(latest.id.clone())
}

/// Whether the review requests changes or, as the error, the guard that declines it.
fn screen(pull: &PullRequest, snapshot: &Snapshot, review_id: &str) -> Result<bool, String> {
    let (session, facts) = (&pull.session, &snapshot.pull);
    let review =
        snapshot.comments.iter().find(|comment| comment.kind == CommentKind::Review && comment.id == review_id);
    let review = review.ok_or("the pull request has no such review")?;
    let claims = Claims::new(&session.plugins, &session.config.bots, &|_| false);
    let requests_changes = review.verdict == Some(Verdict::ChangesRequested);
    let guards = [
        (
            !claims.parsers().iter().any(|parser| claims.owns(parser, &review.author)),
            format!("{} is not a known bot", review.author.login),
        ),
        (facts.draft, "the pull request is a draft".into()),
        (facts.from_fork, "the pull request is from a fork".into()),
        (
            session.config.event.changes_requested_only && !requests_changes,
            "the review does not request changes".into(),
        ),
    ];
    guards.into_iter().find(|(declines, _)| *declines).map_or(Ok(requests_changes), |(_, why)| Err(why))
}

fn attempt(run: &mut Run, mut view: View, all_threads: bool) -> Result<(Ending, Option<View>)> {
    Ok(match one_round(run, &mut view, all_threads)? {
        Ending::Escalated(reason) => run.escalate(reason, &view)?.unwrap_or((Ending::Unfinished, None)),
        ending => (ending, None),
    })
}

fn one_round(run: &mut Run, view: &mut View, all_threads: bool) -> Result<Ending> {
    let past = view.past();
    let (pull, config, exam) = (run.pull, &run.pull.session.config, &mut view.status.exam);
    if let Some(finding) = sight::repeated(&exam.findings, &exam.ledger) {
        return Ok(Ending::Escalated(Reason::Repeated(finding.title.clone())));
    } else if let Some(why) = pull.rounds_spent(&exam.ledger, &past) {
        return Ok(Ending::Escalated(Reason::OutOfRounds(why)));
    }
    let mut attempt = 0;
    let mut count_attempt = |ledger: &mut Ledger| {
        let attempts = ledger.attempts.entry(exam.snapshot.pull.head.commit.clone()).or_default();
        attempt = attempts.saturating_add(1);
        if attempt > config.event.max_attempts {
            return Write::Nothing;
        }
        *attempts = attempt;
        Write::State
    };
    // Before the work, so that a job that is killed halfway still counts.
    if run.writes() {
        report::update(pull, &mut exam.ledger, |ledger, _| count_attempt(ledger))?;
    } else {
        count_attempt(&mut exam.ledger);
    }
    if attempt > config.event.max_attempts {
        return Ok(Ending::Escalated(Reason::OutOfAttempts));
    }
    let is_last = attempt == config.event.max_attempts;

    let fixed = fix::fix_pull(pull, pull.snapshot()?, &[], &Options { all_threads, ..run.options.round.clone() })?;
    let (is_complete, has_pushed) = (fixed.is_complete(), fixed.delivered.is_some());
    Ok(match run.after_round(fixed) {
        Some(ending) => ending,
        None if is_complete => Ending::Fixed,
        None if is_last && !has_pushed => Ending::Escalated(Reason::OutOfAttempts),
        None => Ending::Unfinished,
    })
}
