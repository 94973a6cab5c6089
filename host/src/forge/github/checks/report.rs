//! A failed check's annotations, and its job's log.

use serde::Deserialize;

use crate::Result;
use crate::forge::CheckReport;
use crate::forge::client::FaultKind::{Forbidden, NotFound, Other, Passing, Refused};
use crate::forge::client::Tolerate;
use crate::forge::github::{GitHub, UNAVAILABLE};
use crate::model::{Check, Diagnostic};

#[derive(Deserialize)]
struct Annotation {
    path: String,
    start_line: Option<u32>,
    annotation_level: Option<String>,
    message: Option<String>,
}

pub fn report(github: &GitHub, check: &Check) -> Result<CheckReport> {
    let Some(id) = &check.id else { return Ok(CheckReport::default()) };
    let annotations = github.client.list::<Annotation>(github.url(&["check-runs", id, "annotations"]));
    let failures = annotations.tolerate(UNAVAILABLE)?.into_iter().flatten();
    let annotations = failures
        .filter(|annotation| annotation.annotation_level.as_deref() == Some("failure"))
        .map(|found| Diagnostic {
            path: Some(found.path),
            line: found.start_line,
            message: found.message.unwrap_or_default(),
        })
        .collect();
    // An Actions check run's id is its job's. Any other has no log here, and nor has a job that never started.
    let log = github.client.log(&github.url(&["actions", "jobs", id, "logs"]));
    let log = log.tolerate(&[Forbidden, NotFound, Passing, Refused, Other])?.unwrap_or_default();
    Ok(CheckReport { annotations, log: log.lines().flat_map(|line| [without_stamp(line), "\n"]).collect() })
}

/// Actions puts the time before each line, and a tag before those that it shows as errors.
fn without_stamp(line: &str) -> &str {
    let stamped =
        line.trim_start_matches('\u{feff}').split_once(' ').filter(|(time, _)| time.parse::<jiff::Timestamp>().is_ok());
    stamped.map_or(line, |(_, rest)| rest).trim_start_matches("##[error]")
}
