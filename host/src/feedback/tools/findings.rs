//! Makes findings of a report's problems. A report gives only numbers, so a fix is made only in the text that it saw.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use super::paths::Root;
use super::replacement::{Suggestion, suggest};
use super::{Problem, Report};
use crate::anchor::{Document, MAX_FILE_BYTES};
use crate::git::Head;
use crate::model::{Account, AccountKind, Anchor, Comment, CommentKind, Finding};
use crate::parse::MAX_BODY_BYTES;
use crate::plugin::wit::types as wit;
use crate::session::Session;
use crate::{Error, digest, files, text};

/// A file as the tool saw it.
struct Seen {
    commit: String,
    text: String,
    digest: String,
}

/// Each finding once. Without a clone they have no fixes.
pub fn findings_in_reports(session: &Session, reports: &[Report]) -> Vec<Finding> {
    let setup = &session.setup;
    let head = if reports.is_empty() { None } else { session.local_head().ok().map(|(_, head)| head) };
    let folder = setup.clone.as_ref().map_or(&setup.folder, |clone| &clone.root);
    let mut findings = Vec::new();
    for report in reports {
        let tool = &report.tool;
        if report.has_failed {
            let cause = format!("the report says that {tool} failed, so findings may be missing");
            setup.events.fault(Error::outside(cause).hint(format!("Run {tool} again, and see what it prints.")));
        }
        let paths = report.problems.iter().filter_map(|problem| problem.path.as_deref());
        let root = Root::find(paths, folder, head.as_ref());
        let mut by_path: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for problem in &report.problems {
            by_path.entry(problem.path.as_deref().map(|path| root.relative(path))).or_default().push(problem);
        }
        for (path, problems) in by_path {
            let seen = path.zip(head.as_ref()).and_then(|(path, head)| {
                seen_by(report, &problems, path, head, folder).unwrap_or_else(|why| {
                    let path = text::one_line(path, 500);
                    setup.events.warn(format!("no fix of {tool} is placed in {path}, as {why}"));
                    None
                })
            });
            findings.extend(problems.into_iter().map(|problem| finding(report, problem, path, seen.as_ref())));
        }
    }
    let mut ids = HashSet::new();
    findings.retain(|finding| ids.insert(finding.id().to_owned()));
    findings
}

/// `None` if it is no text file of the repository. The error says why its lines are in doubt, and what to do.
fn seen_by(
    report: &Report,
    problems: &[&Problem],
    path: &str,
    head: &Head,
    folder: &Path,
) -> Result<Option<Seen>, &'static str> {
    let commit = match &report.revision {
        Some(revision) => head.store.commit(revision).ok_or("the clone lacks the report's commit. Fetch it")?,
        None => head.commit,
    };
    let Ok(file) = head.file_at(commit, path) else { return Ok(None) };
    let quotes: Vec<_> = problems.iter().map(|problem| is_quoted_rightly(problem, &file)).collect();
    if quotes.contains(&Some(false)) {
        return Err("the report quotes other code. Commit your changes, and make the report again");
    }
    if report.revision.is_none() && quotes.contains(&None) {
        let on_disk = files::read_file(&folder.join(path), MAX_FILE_BYTES as u64).ok();
        if on_disk.and_then(|bytes| Document::new(bytes).ok()).is_some_and(|on_disk| on_disk.lines != file.lines) {
            return Err("it has changes that are not committed. Commit them, and make the report again");
        }
        let back_then = report.time.and_then(|time| head.file_at(head.commit_at(time)?, path).ok());
        if back_then.is_some_and(|back_then| back_then.lines != file.lines) {
            return Err("a later commit changed it. Make the report again");
        }
    }
    // Columns mean nothing in text that is not UTF-8, and no region fits an empty one.
    let bytes = head.bytes_at(commit, path).unwrap_or_default();
    let digest = digest::sha256(&bytes);
    Ok(Some(Seen { commit: commit.to_string(), digest, text: String::from_utf8(bytes).unwrap_or_default() }))
}

/// `None` if the problem quotes no code.
fn is_quoted_rightly(problem: &Problem, file: &Document) -> Option<bool> {
    let quote = problem.snippet.as_ref()?.replace("\r\n", "\n");
    let quote = Some(quote.trim_start_matches('\u{feff}').trim()).filter(|quote| !quote.is_empty())?;
    let lines = problem.lines?;
    let lines = file.lines.get(lines.start as usize - 1..lines.end as usize);
    Some(lines.is_some_and(|lines| lines.join("\n").contains(quote)))
}

fn finding(report: &Report, problem: &Problem, path: Option<&str>, seen: Option<&Seen>) -> Finding {
    let rule = problem.rule.as_deref().unwrap_or_default();
    // With the file's digest in the id, a problem that outlasts our fix is not taken for the one that was fixed.
    let position = format!("{}:{}", problem.lines.map_or(0, |lines| lines.start), problem.column.unwrap_or(0));
    let version = seen.map_or("", |seen| &seen.digest);
    let id = digest::short_id([rule, path.unwrap_or_default(), &position, &problem.message, version]);

    let fix = seen.and_then(|seen| suggest(&seen.text, problem, report.column_unit));
    let lines = fix.as_ref().map(|fix| fix.lines).or(problem.lines);
    let author = Account { login: report.tool.clone(), kind: AccountKind::App };
    let comment = Comment {
        url: problem.url.clone(),
        commit: seen.map(|seen| seen.commit.clone()),
        anchor: path.map(|path| Anchor::at(path.into(), lines)),
        ..Comment::blank(id, CommentKind::Inline, author)
    };

    let mut paragraphs = vec![problem.message.clone()];
    paragraphs.extend(problem.rule.iter().map(|rule| format!("Rule: {rule}")));
    paragraphs.extend(problem.notes.iter().cloned());
    let (suggestions, diffs) = fix.map(|Suggestion { text, diff, .. }| (text, diff)).into_iter().unzip();
    let parsed = wit::Finding {
        severity_label: Some(problem.severity_label.into()),
        labels: problem.tags.clone(),
        suggestions,
        diffs,
        addressed: problem.is_closed,
        ..wit::Finding::untitled(text::head(&paragraphs.join("\n\n"), MAX_BODY_BYTES))
    };
    // Each result is a problem of its own, even beside another with the same words.
    Finding { is_titled: false, ..Finding::new(&report.tool, &comment, "", parsed) }
}
