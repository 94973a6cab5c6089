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

/// Each edit that was refused, followed by its part of [`refusals`]. Empty on a first try.
pub fn describe_attempts(task: &Task) -> String {
    let describe = |(attempt, refusal): (&Attempt, String)| {
        let edits: String = attempt.edits.iter().map(describe_edit).collect();
        let edits = quote("edit", &cut(&edits, MAX_TEXT_BYTES));
        format!("This edit was tried, refused and undone. Do not repeat it.\n{edits}{refusal}\n")
    };
    task.attempts.iter().zip(refusals(task)).map(describe).collect()
}

/// Why each attempt was refused, and the end of the gate's output for the last.
///
/// Tools print timings, and complain in any order, so list these in a request's `volatile`.
pub fn refusals(task: &Task) -> Vec<String> {
    let describe = |(number, Attempt { reason, diagnostics, output, .. }): (usize, &Attempt)| {
        let complaints: String = diagnostics.iter().take(MAX_DIAGNOSTICS).map(describe_diagnostic).collect();
        let shown = if number == task.attempts.len() { MAX_OUTPUT_BYTES } else { 0 };
        let end = &output[output.ceil_char_boundary(output.len().saturating_sub(shown))..];
        quote("refusal", &format!("{reason}\n{}{end}", cut(&complaints, MAX_OUTPUT_BYTES))).trim_end().into()
    };
    (1..).zip(&task.attempts).map(describe).collect()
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
