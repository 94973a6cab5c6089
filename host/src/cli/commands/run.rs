//! `run` and `event`.

use std::io::Write;
use std::sync::{Arc, Mutex, PoisonError};

use anstream::adapter::strip_str;
use prmend::event::Events;
use prmend::forge::Forge;
use prmend::model::short_commit;
use prmend::pull::{self, PullRequest};
use prmend::run::{self, Ending, Ran, RunOptions};
use prmend::session::Setup;
use prmend::{Error, Result, text};
use serde_json::{Value, json};

use crate::cli::args::{RoundArgs, RunArgs};
use crate::cli::render::{self, BAD, GOOD, WARN, paint};
use crate::cli::{Console, Exit, json};

/// A pull request's number, if it came to one, and how its run ended.
type Ended = (Option<u64>, Ran);

/// An error is told at once, as other pull requests may run on for long.
fn ended(number: u64, ran: Result<Ran>, events: &Events) -> Ended {
    let ran = ran.unwrap_or_else(|error| Ending::Failed(error).into());
    if let Ending::Failed(error) = &ran.ending {
        events.fault(error.clone());
    }
    (Some(number), ran)
}

pub fn run(args: &RunArgs, mut setup: Setup, console: &Console) -> Result<Exit> {
    setup.flags.extend(args.round.layers());
    let options = RunOptions { round: args.round.options(), merge: args.merge, is_optional: args.all };
    let targets = if args.create {
        let forge = pull::connect_repository(&setup)?;
        pull::wait_out_rate_limits(&setup, &*forge)?;
        match run::create(&setup, &*forge, &options)? {
            Ok(number) => vec![(forge, number)],
            Err(ending) => return show(&[(None, ending.into())], &args.round, &setup, console),
        }
    } else {
        targets(args, &setup)?
    };
    targets.iter().try_for_each(|(forge, _)| pull::wait_out_rate_limits(&setup, &**forge))?;
    let (is_one, workers) = match &targets[..] {
        [(forge, _), _, ..] => (false, run::concurrency(&setup, &**forge)?.min(targets.len())),
        _ => (true, 1),
    };
    let (queue, results) = (Mutex::new(targets.into_iter()), Mutex::new(Vec::new()));
    let next = || queue.lock().unwrap_or_else(PoisonError::into_inner).next();
    let work = || {
        while let Some((forge, number)) = next() {
            let events = if is_one { setup.events.clone() } else { setup.events.about(format!("#{number}")) };
            let opened = PullRequest::on(Setup { events: events.clone(), ..setup.clone() }, forge, number);
            let ran = opened.and_then(|(pull, snapshot)| run::run(&pull, snapshot, &options));
            results.lock().unwrap_or_else(PoisonError::into_inner).push(ended(number, ran, &events));
        }
    };
    std::thread::scope(|scope| (0..workers).for_each(|_| drop(scope.spawn(work))));
    let mut results = results.into_inner().unwrap_or_else(PoisonError::into_inner);
    results.sort_by_key(|(number, _)| *number);
    show(&results, &args.round, &setup, console)
}

fn targets(args: &RunArgs, setup: &Setup) -> Result<Vec<(Arc<dyn Forge>, u64)>> {
    if args.all {
        let forge = pull::connect_repository(setup)?;
        pull::wait_out_rate_limits(setup, &*forge)?;
        Ok(forge
            .open_pulls(None)?
            .into_iter()
            .filter(|pull| !pull.draft)
            .map(|pull| (Arc::clone(&forge), pull.number))
            .collect())
    } else if args.prs.is_empty() {
        Ok(vec![pull::connect(setup, None)?])
    } else {
        let mut targets = args.prs.iter().map(|pr| pull::connect(setup, Some(pr))).collect::<Result<Vec<_>>>()?;
        targets.sort_by_key(|(forge, number)| (forge.id(), *number));
        targets.dedup_by_key(|(forge, number)| (forge.id(), *number));
        Ok(targets)
    }
}

pub fn event(args: &RoundArgs, mut setup: Setup, console: &Console) -> Result<Exit> {
    setup.flags.extend(args.layers());
    let result = match run::read_event(&setup.env)? {
        Ok(review) => {
            let (forge, number) = pull::connect(&setup, None)?;
            pull::wait_out_rate_limits(&setup, &*forge)?;
            let options = RunOptions { round: args.options(), ..RunOptions::default() };
            let opened = PullRequest::on(setup.clone(), forge, number);
            let ran = opened.and_then(|(pull, snapshot)| run::on_review(&pull, snapshot, &review, &options));
            ended(number, ran, &setup.events)
        }
        Err(why) => (None, Ending::Declined(why).into()),
    };
    show(&[result], args, &setup, console)
}

/// A word for scripts, a sentence for people, and the exit.
fn describe(ran: &Ran) -> (&'static str, String, Exit) {
    match &ran.ending {
        Ending::Ready => ("ready", "ready to merge".into(), Exit::Done),
        Ending::Queued => ("queued", "queued, for the forge to merge".into(), Exit::Done),
        Ending::Merged => ("merged", "merged".into(), Exit::Done),
        Ending::Fixed => ("fixed", "all that the review found is dealt with".into(), Exit::Done),
        Ending::Declined(why) => ("declined", format!("declined, as {why}"), Exit::Done),
        Ending::Closed => ("closed", "closed".into(), Exit::NeedsPerson),
        Ending::Unfinished => ("unfinished", "findings remain".into(), Exit::NeedsPerson),
        Ending::Rehearsed => {
            let is_done = ran.status.as_ref().is_some_and(prmend::status::Status::is_ready);
            ("dry-run", "stopped before changing anything on the forge".into(), Exit::done_if(is_done))
        }
        Ending::WaitingForAuthor(place) => {
            ("waiting", format!("waiting for the author to take {place}"), Exit::NeedsPerson)
        }
        Ending::Escalated(reason) => (
            "escalated",
            format!("a person is needed, as {reason}. Next step: {}", reason.next_step()),
            Exit::NeedsPerson,
        ),
        Ending::Failed(error) => ("error", error.to_string(), Exit::of(error)),
    }
}

fn show(results: &[Ended], args: &RoundArgs, setup: &Setup, console: &Console) -> Result<Exit> {
    let rounds: Vec<_> = results.iter().flat_map(|(_, ran)| &ran.rounds).collect();
    crate::cli::record::record(&rounds, args, setup);
    let patches = rounds.iter().filter(|round| round.delivered.is_none());
    let report: String = results.iter().map(|(number, ran)| account(*number, ran)).collect();
    if console.wants_json {
        console.print_json(
            &json!({"pulls": results.iter().map(to_json).collect::<Vec<_>>(), "warnings": console.warnings()}),
        )?;
    } else if patches.clone().any(|round| !round.patch.is_empty()) {
        patches.into_iter().try_for_each(|round| console.print_patch(&round.patch))?;
        console.note(report.trim_end());
    } else {
        console.print(if results.is_empty() { "No pull request is open, but for any drafts\n" } else { &report })?;
    }
    if let Some(path) = setup.env.get("GITHUB_STEP_SUMMARY") {
        let failed = results.iter().filter(|(_, ran)| matches!(ran.ending, Ending::Failed(_)));
        let errors: String =
            failed.map(|(number, ran)| format!("{}: {}\n", subject(*number), describe(ran).1)).collect();
        let summary =
            format!("## prmend\n{}", text::fenced(&setup.secrets.redact(&(strip_str(&report).to_string() + &errors))));
        let appended =
            prmend::files::open_for_appending(path.as_ref()).and_then(|mut file| file.write_all(summary.as_bytes()));
        appended.map_err(|error| Error::outside(format!("could not write the job summary: {error}")))?;
    }
    Ok(results.iter().map(|(_, ran)| describe(ran).2).max().unwrap_or(Exit::Done))
}

fn subject(number: Option<u64>) -> String {
    number.map_or("This run".into(), |number| format!("Pull request {number}"))
}

fn account(number: Option<u64>, ran: &Ran) -> String {
    let mut out = String::new();
    for round in &ran.rounds {
        let commit =
            round.delivered.as_ref().map(|delivered| format!(", in {}", short_commit(&delivered.commit.to_string())));
        out += &format!(
            "{}{}{}\n\n",
            render::findings(&round.findings),
            render::tally(&round.findings),
            commit.unwrap_or_default()
        );
    }
    out += &render::usage(ran.usage);
    // An error is no data, and has gone to stderr.
    if matches!(ran.ending, Ending::Failed(_)) {
        return out;
    }
    let (_, sentence, exit) = describe(ran);
    if let Some(status) = ran.status.as_ref().filter(|_| exit != Exit::Done) {
        out += &super::status::checklist(status);
    }
    let style = if exit == Exit::Done {
        GOOD
    } else if matches!(ran.ending, Ending::Escalated(_)) {
        BAD
    } else {
        WARN
    };
    out + &format!("{}: {}\n", subject(number), paint(style, &text::one_line(&sentence, 4000)))
}

fn to_json((number, ran): &Ended) -> Value {
    let (ending, detail, _) = describe(ran);
    json!({
        "number": number,
        "ending": ending,
        "reason": if let Ending::Escalated(reason) = &ran.ending { Some(reason.code()) } else { None },
        "detail": detail,
        "rounds": ran.rounds.iter().map(json::Round::new).collect::<Vec<_>>(),
        "usage": ran.usage,
        "blockers": ran.status.as_ref().map(|status| &status.blockers),
    })
}
