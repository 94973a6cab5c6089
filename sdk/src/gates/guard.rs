//! Spots a change that gets past the gates by weakening them.

use serde_json::Value;

use super::path;
use crate::Change;

/// What weakening the gates looks like in one language.
///
/// A marker is written in lower case, with a space only between two words; in the source, case and
/// spacing are free. It counts together with its arguments (up to `)` if it ends with `(`, else to
/// the end of the line), so widening a suppression adds one, and editing the code before it does not.
///
/// ```
/// use prmend_sdk::{Change, gates::Rules};
///
/// const RUBY: Rules = Rules { sources: &["rb"], suppressions: &["#rubocop:disable"], ..Rules::NONE };
/// let change = Change::new("cart.rb", "sum = 1\n", "sum = 1 # rubocop:disable all\n");
/// assert_eq!(RUBY.objection(&change, false).unwrap(), "silences a lint with `#rubocop:disable`");
/// ```
pub struct Rules {
    /// Globs for the ends of lock files' paths.
    pub lock_files: &'static [&'static str],
    /// Globs for the ends of the paths of files that only configure gates.
    pub gate_files: &'static [&'static str],
    /// The extensions of the files that the markers below apply to.
    pub sources: &'static [&'static str],
    /// Markers that silence a linter, a type checker or a formatter.
    pub suppressions: &'static [&'static str],
    /// Markers that keep tests from running.
    pub skips: &'static [&'static str],
    /// Markers that start a test.
    pub tests: &'static [&'static str],
    /// Markers that start an assertion.
    pub assertions: &'static [&'static str],
    /// What starts a line comment, and what starts and ends a block of lines that are not code.
    pub comments: [&'static str; 3],
}

impl Rules {
    /// No rules, and comments as in C. Fill in the rest with struct update syntax.
    pub const NONE: Self = Self {
        lock_files: &[],
        gate_files: &[],
        sources: &[],
        suppressions: &[],
        skips: &[],
        tests: &[],
        assertions: &[],
        comments: ["//", "/*", "*/"],
    };

    /// Completes "The fix …" if the change breaks a rule. Those on tests apply only if `holds_tests`.
    pub fn objection(&self, change: &Change, holds_tests: bool) -> Option<String> {
        let is_one_of = |globs: &[&str]| globs.iter().any(|glob| path::matches(&format!("**/{glob}"), &change.path));
        if is_one_of(self.lock_files) {
            return Some("edits a lock file".into());
        }
        if is_one_of(self.gate_files) {
            return Some("edits the gates' configuration".into());
        }
        if !self.sources.contains(&path::extension(&change.path)) {
            return None;
        }
        let [before, after] = [&change.before, &change.after].map(|text| squeeze(text));
        if let Some(marker) = self.suppressions.iter().find(|marker| adds(&before, &after, marker)) {
            return Some(format!("silences a lint with `{}`", bare(marker)));
        }
        if !holds_tests {
            return None;
        }
        if let Some(marker) = self.skips.iter().find(|marker| adds(&before, &after, marker)) {
            return Some(format!("skips tests with `{}`", bare(marker)));
        }
        let [before, after] = [&change.before, &change.after].map(|text| squeeze(&self.code(text)));
        let count = |text, markers: &[&str]| markers.iter().map(|marker| uses(text, marker).len()).sum::<usize>();
        [(self.tests, "deletes a test"), (self.assertions, "deletes an assertion from a test")]
            .into_iter()
            .find(|(markers, _)| count(&after, markers) < count(&before, markers))
            .map(|(_, objection)| objection.into())
    }

    /// The lines that are not commented out.
    fn code(&self, text: &str) -> String {
        let [comment, open, close] = self.comments;
        let mut in_block = false;
        let live = text.lines().map(str::trim_start).filter(|line| {
            let dead = in_block || line.starts_with(comment) || line.starts_with(open);
            in_block = if open == close {
                in_block ^ (line.matches(open).count() % 2 == 1)
            } else {
                (in_block || line.starts_with(open)) && !line.contains(close)
            };
            !dead
        });
        Vec::from_iter(live).join("\n")
    }
}

/// Completes "The fix …" if a manifest differs at one of these JSON pointers.
///
/// ```
/// use serde_json::json;
///
/// let (before, after) = (json!({"lint": {"strict": true}}), json!({"lint": {}, "version": 2}));
/// let objection = prmend_sdk::gates::changed_part(&before, &after, ["/lint/strict"]);
/// assert_eq!(objection.unwrap(), "edits `lint.strict`, which configures the gates");
/// ```
pub fn changed_part<'a>(before: &Value, after: &Value, parts: impl IntoIterator<Item = &'a str>) -> Option<String> {
    let part = parts.into_iter().find(|part| before.pointer(part) != after.pointer(part))?;
    Some(format!("edits `{}`, which configures the gates", part.trim_start_matches('/').replace('/', ".")))
}

impl Change {
    /// A change to one file.
    pub fn new(path: &str, before: &str, after: &str) -> Self {
        Self { path: path.into(), before: before.into(), after: after.into() }
    }
}

fn is_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

fn bare(marker: &str) -> &str {
    marker.trim_matches(['[', '(', ',', '.'])
}

/// Lower case, with only the spaces that part words and the line ends that can end a statement.
fn squeeze(text: &str) -> String {
    let mut squeezed = String::with_capacity(text.len());
    let mut spaced = false;
    for c in text.chars() {
        let is_space = c.is_whitespace() && (c != '\n' || squeezed.ends_with(['[', '(', ',']));
        if !is_space {
            if spaced && is_word(c) && squeezed.ends_with(is_word) {
                squeezed.push(' ');
            }
            squeezed.push(c.to_ascii_lowercase());
        }
        spaced = is_space;
    }
    squeezed
}

/// The arguments of each use of a marker.
fn uses<'a>(text: &'a str, marker: &str) -> Vec<&'a str> {
    let end = if marker.ends_with('(') { ')' } else { '\n' };
    let continues_a_name = |at| marker.starts_with(is_word) && text[..at].ends_with(|c| is_word(c) || c == '.');
    let starts = text.match_indices(marker).map(|(at, _)| at).filter(|at| !continues_a_name(*at));
    starts.filter_map(|at| Some(text[at + marker.len()..].split(end).next()?.trim_end_matches([',', '\n']))).collect()
}

fn adds(before: &str, after: &str, marker: &str) -> bool {
    let mut old = uses(before, marker);
    uses(after, marker).iter().any(|new| old.iter().position(|old| old == new).map(|at| old.swap_remove(at)).is_none())
}
