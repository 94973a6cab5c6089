//! Applies the fix that a comment gives: its `suggestion` fence or, where that is absent or does
//! not line up with the commented lines, its `diff` block.

mod alignment;
mod diff;
#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::ops::Range;

use prmend_sdk::{Edit, Fix, Fixer, Proposal, Task, workspace};

#[derive(Default)]
struct Suggestion;

prmend_sdk::export!(fixer Suggestion);

/// New lines for a range of a file's lines, which count from 0.
#[derive(Debug, Clone, PartialEq, Eq)]
struct Replacement<'a> {
    at: Range<usize>,
    lines: Vec<&'a str>,
}

impl Fixer for Suggestion {
    fn propose(&self, tasks: &[Task]) -> Vec<Proposal> {
        let mut by_path: HashMap<&str, Vec<usize>> = HashMap::new();
        for (index, task) in tasks.iter().enumerate() {
            let gives_fix = !task.suggestions.is_empty() || !task.diffs.is_empty();
            if let Some(path) = task.path.as_deref().filter(|_| gives_fix && task.intact && task.attempts.is_empty()) {
                by_path.entry(path).or_default().push(index);
            }
        }
        let mut proposals = vec![Proposal::Pass(None); tasks.len()];
        for (path, indices) in by_path {
            let text = workspace::read(path);
            let file = text.as_ref().map(|text| text.lines().collect::<Vec<_>>());
            for index in indices {
                let fix = file.as_ref().map_err(ToString::to_string).and_then(|file| fix(&tasks[index], path, file));
                proposals[index] = fix.map_or_else(|reason| Proposal::Pass(Some(reason)), Proposal::Fix);
            }
        }
        proposals
    }
}

fn fix(task: &Task, path: &str, file: &[&str]) -> Result<Fix, String> {
    let range = task.lines.map(|lines| (lines.start as usize).saturating_sub(1)..lines.end as usize);
    let range = range.filter(|range| file.get(range.clone()).is_some()).ok_or("its lines are not in the file")?;
    let (replacements, source) = choose(&task.suggestions, &task.diffs, path, file, range)?;
    let owned = |lines: &[&str]| lines.iter().map(ToString::to_string).collect();
    let edit = |Replacement { at, lines }| Edit {
        path: path.into(),
        line: at.start as u32 + 1,
        old: owned(&file[at]),
        new: owned(&lines),
    };
    Ok(Fix { edits: replacements.into_iter().map(edit).collect(), summary: format!("applied its {source}") })
}

/// What to replace, and which part of the comment says so.
fn choose<'a>(
    suggestions: &'a [String],
    diffs: &'a [String],
    path: &str,
    file: &[&str],
    range: Range<usize>,
) -> Result<(Vec<Replacement<'a>>, &'static str), String> {
    if suggestions.iter().any(|other| *other != suggestions[0]) {
        return Err("the comment offers several suggestions to choose from".into());
    }
    let by_diff = match diffs {
        [] => Err("there is no diff to go by"),
        [only] => diff::place(only, path, file, &range),
        _ => Err("the comment has several diffs, which may be alternatives"),
    };
    let Some(suggestion) = suggestions.first() else { return Ok((by_diff?, "diff")) };
    let suggested = Replacement { at: range, lines: suggestion.lines().collect() };
    let hunks = by_diff.as_deref().unwrap_or_default();
    match alignment::fault(&suggested, file, diffs, hunks) {
        None if alignment::is_part_of(&suggested, file, hunks) => Ok((by_diff?, "diff")),
        None => Ok((vec![suggested], "suggestion")),
        Some(fault) => Ok((by_diff.map_err(|why| format!("its suggestion {fault}, and {why}"))?, "diff")),
    }
}

/// A line such as `// ... rest unchanged`, which stands for code that was left out.
fn is_elision(line: &str) -> bool {
    let line = line.trim().to_lowercase();
    let words = line.trim_start_matches(['/', '#', '*', '-', ';', '<', '!', '{', '(', '[', ' ']);
    let has_dots = words.starts_with("...") || words.starts_with('…');
    let stands_in = ["rest of ", "existing code", "remaining code", "unchanged", "same as before"];
    let says_so = stands_in.iter().any(|phrase| words.trim_start_matches(['.', '…', ' ', '(']).starts_with(phrase));
    is_comment(&line) && (has_dots || says_so) || has_dots && says_so || line == "…"
}

fn is_comment(trimmed: &str) -> bool {
    ["//", "#", "/*", "{/*", "<!--", "--", ";"].iter().any(|leader| trimmed.starts_with(leader))
}
