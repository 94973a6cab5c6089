//! A fixer's task, in words.

use super::{cut, quote};
use crate::{Attempt, Diagnostic, Edit, LineRange, Task};

const MAX_TEXT_BYTES: usize = 8000;
const MAX_OUTPUT_BYTES: usize = 4000;
const MAX_DIAGNOSTICS: usize = 20;

/// Where the finding is and what it says, quoted as untrusted data.
pub fn describe_finding(task: &Task) -> String {
    let span = |lines: &LineRange| format!("{}-{}", lines.start, lines.end);
    let mut text = format!("Title: {}\n", task.title);
    text.extend(task.path.iter().map(|path| format!("File: {path}\n")));
    let doubt = if task.intact { "" } else { " (roughly: the code may have changed since)" };
    text.extend(task.lines.iter().map(|lines| format!("Lines: {}{doubt}\n", span(lines))));
    text.extend(task.also_at.iter().map(|lines| format!("Also to be fixed at lines: {}\n", span(lines))));
    text += &format!("\n{}\n", cut(task.text.trim(), MAX_TEXT_BYTES));
    let offers = task.suggestions.iter().chain(&task.diffs).filter(|offer| !task.text.contains(offer.as_str()));
    let offers: String = offers.map(|offer| format!("\nThe reviewer suggests:\n{offer}")).collect();
    quote("finding", &(text + &cut(&offers, MAX_TEXT_BYTES)))
}

/// Each edit that was refused and why, then [`gate_output`]. Empty on a first try.
pub fn describe_attempts(task: &Task) -> String {
    if task.attempts.is_empty() {
        return String::new();
    }
    let attempts: String = task.attempts.iter().map(|attempt| quote("attempt", &describe_attempt(attempt))).collect();
    format!("These edits were tried, refused and undone. Do not repeat them.\n{attempts}{}", gate_output(task))
}

/// The end of what the gate printed for the last attempt. List it in a request's `volatile`.
pub fn gate_output(task: &Task) -> String {
    let Some(Attempt { output, .. }) = task.attempts.last() else { return String::new() };
    let end = &output[output.ceil_char_boundary(output.len().saturating_sub(MAX_OUTPUT_BYTES))..];
    if end.trim().is_empty() { String::new() } else { quote("output", end) }
}

fn describe_attempt(attempt: &Attempt) -> String {
    let edits: String = attempt.edits.iter().map(describe_edit).collect();
    // Tools that work in parallel complain in any order.
    let mut complaints: Vec<_> = attempt.diagnostics.iter().map(describe_diagnostic).collect();
    complaints.sort();
    complaints.truncate(MAX_DIAGNOSTICS);
    let complaints = complaints.concat();
    format!("{}Refused: {}\n{}", cut(&edits, MAX_TEXT_BYTES), attempt.reason, cut(&complaints, MAX_OUTPUT_BYTES))
}

fn describe_edit(edit: &Edit) -> String {
    let signed = |sign: char, lines: &[String]| lines.iter().map(|line| format!("{sign}{line}\n")).collect::<String>();
    format!("{}, line {}:\n{}{}", edit.path, edit.line, signed('-', &edit.old), signed('+', &edit.new))
}

fn describe_diagnostic(Diagnostic { path, line, message }: &Diagnostic) -> String {
    match (path, line) {
        (Some(path), Some(line)) => format!("{path}:{line}: {message}\n"),
        (Some(path), None) => format!("{path}: {message}\n"),
        (None, _) => format!("{message}\n"),
    }
}
