//! Results as a person reads them. The console strips the colours where they are not wanted.

use std::collections::{BTreeMap, HashMap};
use std::fmt::Write;

use anstyle::{AnsiColor, Style};
use prmend::llm::Usage;
use prmend::model::{Finding, Outcome, Severity};
use prmend::text::{self, count, one_line};

pub const BAD: Style = AnsiColor::Red.on_default().bold();
pub const WARN: Style = AnsiColor::Yellow.on_default();
pub const GOOD: Style = AnsiColor::Green.on_default();
pub const DIM: Style = Style::new().dimmed();
pub const BOLD: Style = Style::new().bold();

/// A line on what the model cost, if it was asked.
pub fn usage(usage: Usage) -> String {
    if usage == Usage::default() {
        return String::new();
    }
    let requests = text::count(usage.requests as usize, "request");
    format!(
        "The model used {} tokens in {requests}; {} more came from the cache.\n",
        usage.total_tokens, usage.cached_replies
    )
}

pub fn paint(style: Style, text: &str) -> String {
    format!("{style}{text}{style:#}")
}

fn severity_style(severity: Severity) -> Style {
    match severity {
        Severity::Critical => BAD,
        Severity::Warning => WARN,
        Severity::Style | Severity::Nitpick => DIM,
    }
}

fn outcome_style(outcome: Outcome) -> Style {
    match outcome {
        Outcome::Fixed | Outcome::Proposed => GOOD,
        Outcome::Failed => BAD,
        Outcome::Open | Outcome::Declined | Outcome::Manual => WARN,
        Outcome::Addressed | Outcome::Dismissed | Outcome::Skipped => DIM,
    }
}

/// Grouped by file, the file with the first finding first.
pub fn findings(findings: &[Finding]) -> String {
    let mut first_seen = HashMap::new();
    let mut files: BTreeMap<usize, Vec<&Finding>> = BTreeMap::new();
    for (index, finding) in findings.iter().enumerate() {
        files.entry(*first_seen.entry(finding.path()).or_insert(index)).or_default().push(finding);
    }
    let mut out = String::new();
    for group in files.into_values() {
        let _ = writeln!(out, "{}", paint(BOLD, &one_line(group[0].path().unwrap_or("(no file)"), 500)));
        for finding in group {
            let (severity, outcome) = (finding.rating.severity, finding.outcome);
            let lines = finding.lines().map(|lines| lines.to_string()).unwrap_or_default();
            let (severity, title) = (paint(severity_style(severity), &format!("{severity:<8}")), &finding.title);
            let origin = paint(DIM, &format!("[{} {}]", finding.bots().join("+"), finding.id()));
            let _ = writeln!(out, "  {lines:>7}  {severity}  {title} {origin}");
            if finding.was_judged() {
                let outcome = paint(outcome_style(outcome), &format!("{outcome:<8}"));
                let _ = writeln!(out, "           {outcome}  {}", one_line(&finding.reason, 1000));
            }
        }
        out.push('\n');
    }
    out
}

/// Such as "4 findings: 3 fixed, 1 failed".
pub fn tally(findings: &[Finding]) -> String {
    let mut counts: BTreeMap<Outcome, usize> = BTreeMap::new();
    findings.iter().for_each(|finding| *counts.entry(finding.outcome).or_default() += 1);
    let parts: Vec<_> =
        counts.into_iter().map(|(outcome, n)| paint(outcome_style(outcome), &format!("{n} {outcome}"))).collect();
    if parts.is_empty() {
        "No findings".into()
    } else {
        format!("{}: {}", count(findings.len(), "finding"), parts.join(", "))
    }
}

pub fn patch(patch: &[u8]) -> String {
    let style = |line: &str| match line.as_bytes().first() {
        _ if line.starts_with("+++ ") || line.starts_with("--- ") || line.starts_with("diff ") => BOLD,
        Some(b'+') => GOOD,
        Some(b'-') => AnsiColor::Red.on_default(),
        Some(b'@') => AnsiColor::Cyan.on_default(),
        _ => Style::new(),
    };
    text::printable(&String::from_utf8_lossy(patch)).lines().map(|line| paint(style(line), line) + "\n").collect()
}

/// A command's output, set off so that a CI system reads no command of its own into it.
pub fn output(output: &str) -> String {
    text::printable(output).lines().map(|line| format!("  {} {line}\n", paint(DIM, "|"))).collect()
}
