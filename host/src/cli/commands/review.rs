use prmend::llm::Usage;
use prmend::pull::PullRequest;
use prmend::review::{self, Review};
use prmend::session::Setup;
use prmend::{Result, fix, round, text};
use serde::Serialize;

use crate::cli::args::ReviewArgs;
use crate::cli::{Console, Exit, json, render};

#[derive(Serialize)]
struct Report<'a> {
    #[serde(flatten)]
    findings: json::Findings<'a>,
    posted: usize,
    usage: Usage,
}

pub fn run(args: &ReviewArgs, mut setup: Setup, console: &Console) -> Result<Exit> {
    setup.flags.extend(args.round.layers());
    let (pull, snapshot) = PullRequest::open(setup, args.pull.pr.as_deref())?;
    let (session, options) = (&pull.session, args.round.options());
    let review_and_post = || -> Result<(Review, usize)> {
        let review = review::review(&pull, &snapshot)?;
        let posted = if args.post { review::post(&pull, &snapshot, &review)? } else { 0 };
        Ok((review, posted))
    };
    if args.fix || !session.config.enabled {
        return super::fix::run_if_enabled(session, &args.round, console, || {
            let (review, _) = review_and_post()?;
            let snapshot = pull.snapshot()?;
            let unposted = review.unposted(&pull, &snapshot);
            fix::fix_pull(&pull, snapshot, &unposted, &options)
        });
    }

    let (Review { mut findings, head }, posted) = review_and_post()?;
    if console.wants_json {
        round::assign_routes(session, Some(&head), &Default::default(), &mut findings)?;
        let findings = json::Findings::new(&findings, console.warnings());
        console.print_json(&Report { findings, posted, usage: session.usage() })?;
    } else {
        let posted = if args.post { format!(" Posted {}.", text::count(posted, "new comment")) } else { String::new() };
        let (list, tally, usage) =
            (render::findings(&findings), render::tally(&findings), render::usage(session.usage()));
        console.print(&format!("{list}{tally}.{posted}\n{usage}"))?;
    }
    Ok(Exit::Done)
}
