//! Reads OpenAI Codex.

#[cfg(test)]
mod tests;

use prmend_sdk::markdown::{self, Body};
use prmend_sdk::{Activity, Comment, CommentKind, Finding, Parser, Progress, Reading, ReviewState, export};

#[derive(Default)]
struct Codex;

const SUMMARY: &str = "<!-- codex-pull-request-review-summary -->";

impl Parser for Codex {
    fn parse(&self, comment: &Comment) -> Reading {
        let mut body = Body::parse(&comment.body);
        if comment.kind == CommentKind::Inline {
            let heading = body.take(heading);
            return finding(body, heading).into();
        }
        // Its coding agent writes from the same account.
        if !body.opening().starts_with("codex review") {
            return Reading::default();
        }
        let mut previous = "";
        let items = markdown::items(body.blocks(), |block| {
            let line = block.text()?;
            let link = std::mem::replace(&mut previous, line);
            Some((heading(line)?, Some(link).filter(|link| is_bare_link(link))))
        });
        let findings = items.into_iter().map(|(((heading, lead), link), rest)| {
            let mut body = Body::item(lead, rest);
            body.take_lines(|line| is_bare_link(line).then_some(()));
            Finding { location: link.and_then(markdown::permalink), ..finding(body, Some(heading)) }
        });
        findings.collect()
    }

    fn state(&self, activity: &Activity) -> ReviewState {
        // A thumbs-up may be for an earlier push, so a summary that names its commit is believed instead.
        let has_summary = activity.comments.iter().any(|comment| comment.body.contains(SUMMARY));
        activity
            .signals(|comment| signal(comment, activity))
            .reactions(|reaction| match reaction {
                "eyes" => Some(Progress::Working),
                "+1" if !has_summary => Some(activity.done()),
                _ => None,
            })
            .state(Some("@codex review"))
    }
}

struct Heading<'a> {
    priority: &'a str,
    title: &'a str,
}

fn heading(line: &str) -> Option<(Heading<'_>, &str)> {
    let (inside, rest) = markdown::bold(line)?;
    let (badge, title) = markdown::badge(inside)?;
    Some((Heading { priority: badge.strip_suffix(" Badge")?, title }, rest))
}

fn is_bare_link(line: &str) -> bool {
    line.starts_with("http") && line.contains("/blob/") && !line.contains(' ')
}

fn finding(mut body: Body, heading: Option<Heading>) -> Finding {
    body.drop_sections(|section| section.starts_with("about codex"));
    body.drop_lines(&["Useful? React with", "**Reviewed commit:**"]);
    let severity_label = heading.as_ref().map(|heading| heading.priority.to_lowercase());
    Finding { severity_label, ..body.into_finding(heading.map(|heading| heading.title)) }
}

fn signal(comment: &Comment, activity: &Activity) -> Option<Progress> {
    if comment.kind == CommentKind::Inline {
        return None;
    }
    let body = Body::parse(&comment.body);
    if comment.body.contains(SUMMARY) {
        return body.lines().find_map(summary_row);
    }
    let opening = body.opening().replace('’', "'");
    let reason = || body.lines().next().map(markdown::plain);
    let named = || Some(Progress::Done(markdown::commit_after(&comment.body, "**Reviewed commit")?.into()));
    if opening == "codex review" {
        named().or_else(|| comment.reviewed())
    } else if opening.starts_with("codex review") && opening.contains("didn't find any major issues") {
        named()
            .or_else(|| comment.reviewed())
            .or_else(|| activity.is_after_head(comment.created_at).then(|| activity.done()))
    } else if opening.starts_with("you have reached your codex usage limits") {
        Some(Progress::RateLimited(None))
    } else if opening.starts_with("codex review: something went wrong") {
        reason().map(Progress::Failed)
    } else if opening.starts_with("to use codex here") {
        reason().map(Progress::Skipped)
    } else {
        None
    }
}

/// `| Code Review | Completed | commit | trigger |`
fn summary_row(line: &str) -> Option<Progress> {
    let mut cells = line.strip_prefix('|')?.split('|').map(markdown::label);
    let (review, status, commit) = (cells.next()?, cells.next()?, cells.next()?);
    match status.split(' ').next().filter(|_| review == "code review")? {
        "completed" => markdown::commit_after(&commit, "").map(|commit| Progress::Done(commit.into())),
        "running" => Some(Progress::Working),
        "failed" => Some(Progress::Failed("its summary says that the review failed".into())),
        _ => None,
    }
}

export!(parser Codex);
