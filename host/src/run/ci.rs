//! Makes findings of failed checks, where they point at what the pull request changes.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::log_paths::TrackedFiles;
use crate::git::Head;
use crate::model::{Account, AccountKind, CI_BOT, Check, Comment, CommentKind, Diagnostic, Finding, LineRange};
use crate::plugin::Workspace;
use crate::plugin::wit::types as wit;
use crate::pull::PullRequest;
use crate::status::{Checks, Status};
use crate::verify::Verifiers;
use crate::{Result, text};

/// One mistake can bring hundreds of errors, and the first few tell it.
const MAX_FINDINGS_A_CHECK: usize = 10;

#[derive(Default)]
pub struct Failures {
    pub findings: Vec<Finding>,
    /// The name of a failed check that gave no finding.
    pub unrelated: Option<String>,
    /// The end of each failed check's log.
    pub logs: Vec<String>,
}

pub fn read(pull: &PullRequest, status: &Status, head: &Arc<Head>) -> Result<Failures> {
    let mut failures = Failures::default();
    if status.checks != Checks::Failed {
        return Ok(failures);
    }
    let (secrets, changed, mut silent) = (&pull.session.setup.secrets, head.changed_files(), None);
    let id = pull.forge.id();
    let files = TrackedFiles { paths: head.paths(), repository: id.rsplit('/').next().unwrap_or_default() };
    for check in &status.failed_ci {
        let report = pull.forge.check_report(check)?;
        let log = secrets.scrub(&text::printable(&report.log));
        let mut seen = BTreeSet::new();
        let mut logged = Verifiers::read_log(&pull.session, head, &files.rooted(&log))?;
        // A job's log names many files that are not at fault.
        logged.retain(|found| found.line.is_some());
        let diagnostics = report.annotations.into_iter().chain(logged);
        let placed = diagnostics.filter_map(|found| Some((files.find(found.path.as_deref()?)?, found)));
        let (own, foreign): (Vec<_>, Vec<_>) = placed
            .filter(|(path, found)| seen.insert((*path, found.line)))
            .partition(|(path, _)| changed.contains(*path));
        // A job that only sums up the others fails with them, and names no file at all.
        match (own.is_empty(), foreign.is_empty()) {
            (true, true) => silent = silent.or(Some(check.name.clone())),
            (true, false) => failures.unrelated = Some(check.name.clone()),
            (false, _) => {}
        }
        let own = own.into_iter().take(MAX_FINDINGS_A_CHECK);
        failures.findings.extend(own.map(|(path, found)| {
            finding(check, head, path, &Diagnostic { message: secrets.scrub(&found.message), ..found }, &log)
        }));
        failures.logs.push(text::tail(&log, 4000).into());
    }
    failures.unrelated = failures.unrelated.or(silent.filter(|_| failures.findings.is_empty()));
    Ok(failures)
}

fn finding(check: &Check, head: &Head, path: &str, found: &Diagnostic, log: &str) -> Finding {
    let author = Account { login: CI_BOT.into(), kind: AccountKind::App };
    let comment = Comment {
        url: check.url.clone(),
        created_at: check.updated_at,
        updated_at: check.updated_at,
        commit: Some(head.commit.to_string()),
        ..Comment::blank(format!("{}@{}", check.name, head.commit), CommentKind::Conversation, author)
    };
    let around = log
        .find(path)
        .map_or(text::tail(log, 2000), |at| text::head(&log[log.floor_char_boundary(at.saturating_sub(300))..], 2000));
    let parsed = wit::Finding {
        title: found.message.clone(),
        location: Some(wit::Location {
            path: path.into(),
            lines: found.line.and_then(|line| LineRange::new(line, line)),
        }),
        severity_label: Some("critical".into()),
        ..wit::Finding::untitled(&format!("The check {} failed: {}\n\n{around}", check.name, found.message))
    };
    Finding::new(CI_BOT, &comment, &format!("{path}:{}", found.line.unwrap_or(0)), parsed)
}
