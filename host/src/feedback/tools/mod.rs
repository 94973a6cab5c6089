//! Saved reports of tools, such as linters: SARIF, and a check's annotations. The user chose the file, so it is trusted.

mod findings;
mod paths;
mod replacement;
mod sarif;

use jiff::Timestamp;

pub use findings::findings_in_reports;
pub(super) use sarif::{Log, is_sarif};

use crate::model::{Annotation, LineRange};
use replacement::{ColumnUnit, Replacement};

/// One run of one tool.
#[derive(Default)]
pub struct Report {
    tool: String,
    /// The commit that it ran on, if it says.
    revision: Option<String>,
    /// When it ended or, failing that, when its file was written.
    pub(super) time: Option<Timestamp>,
    column_unit: Option<ColumnUnit>,
    /// The tool says that it did not finish its work.
    has_failed: bool,
    problems: Vec<Problem>,
}

#[derive(Default)]
struct Problem {
    rule: Option<String>,
    message: String,
    /// What the report says of the rule and of the fix.
    notes: Vec<String>,
    url: Option<String>,
    severity_label: &'static str,
    tags: Vec<String>,
    /// As the tool saw it: absolute, or from the repository's root.
    path: Option<String>,
    lines: Option<LineRange>,
    column: Option<u32>,
    /// The code that it is about, if the report quotes it.
    snippet: Option<String>,
    /// Its fix, if it has just one, and that edits only its own file.
    replacements: Vec<Replacement>,
    /// It is suppressed, or gone since the tool's baseline.
    is_closed: bool,
}

impl Report {
    pub(super) fn of_annotations(annotations: Vec<Annotation>) -> Self {
        let problem = |annotation: Annotation| Problem {
            message: annotation.text(),
            severity_label: annotation.severity_label(),
            lines: annotation.lines(),
            path: Some(annotation.path),
            ..Problem::default()
        };
        Self { tool: "annotations".into(), problems: annotations.into_iter().map(problem).collect(), ..Self::default() }
    }
}
