//! Checks that a reading accounts for its comment. The host runs this on every parser's readings.
//!
//! Bots change their formats often, and a parser that does not know the new one finds nothing. So
//! each line with [`Marks`] must be explained: by a finding, by an inline comment, or by the parser
//! listing it in `known`.
//!
//! ```
//! use prmend_sdk::audit::{Posted, unaccounted};
//! use prmend_sdk::Reading;
//!
//! let gaps = |body| unaccounted(body, &Reading::default(), &Posted::default());
//! assert!(gaps("## Summary\nAdds a cache.").is_empty());
//! assert_eq!(gaps("## Musings\n- **High:** it leaks")[0].to_string(), "a severity was not read: \"High: it leaks\"");
//! ```

mod marks;
mod spread;
#[cfg(test)]
mod tests;

use std::collections::{HashMap, HashSet};
use std::fmt;

use marks::level;
pub use marks::{Marks, marks};
use spread::SpreadPlaces;

use crate::markdown::{self, Block, Body};
use crate::{Finding, LineRange, Location, Reading, Severity};

/// More would tell the reader nothing.
const MAX_GAPS: usize = 20;

/// The inline comments that a review or a summary may be speaking of.
pub struct Posted<'a> {
    /// How many came with it.
    pub count: usize,
    /// How many of those are [minor](is_minor).
    pub minor: usize,
    /// Where they point.
    pub places: Vec<Location>,
    /// Whether the pull request has a comment with this id.
    pub exists: &'a dyn Fn(&str) -> bool,
}

impl Default for Posted<'_> {
    fn default() -> Self {
        Self { count: 0, minor: 0, places: Vec::new(), exists: &|_| false }
    }
}

/// Something that a comment says, and its reading does not. Each holds the words in question.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Gap {
    /// A severity that no finding has.
    Severity(String),
    /// A file and line that no finding has.
    Place(String),
    /// A verdict against merging, with no finding to explain it.
    Objection(String),
    /// More findings are stated than were found.
    Count {
        /// The line that states them.
        line: String,
        /// How many were found.
        found: usize,
    },
}

impl fmt::Display for Gap {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Severity(line) => write!(f, "a severity was not read: \"{line}\""),
            Self::Place(line) => write!(f, "a file and line were not read: \"{line}\""),
            Self::Objection(line) => write!(f, "it says \"{line}\", and no finding explains that"),
            Self::Count { line, found } => write!(f, "it says \"{line}\", and {found} could be found"),
        }
    }
}

/// What the body of a review or a conversation comment says beyond its reading.
pub fn unaccounted(body: &str, reading: &Reading, posted: &Posted) -> Vec<Gap> {
    let lines = unknown_lines(body, reading);
    let links: HashSet<_> =
        lines.iter().filter_map(|line| linked_comment(line)).filter(|id| (posted.exists)(id)).collect();
    let listed = reading.findings.len() + links.len();
    let total = reading.findings.len() + links.len().max(posted.count);
    // A nitpick may be skipped, so it cannot stand for a verdict against merging.
    let is_skippable = |finding: &&Finding| finding.severity_label.as_deref().is_some_and(is_minor_label);
    let explains_objection = total > reading.findings.iter().filter(is_skippable).count() + posted.minor;
    let mut spread = SpreadPlaces::default();
    let mut explanations = Explanations::new(&reading.findings, &posted.places);
    let mut inline_count = reading.inline_count.map(|count| count as usize);
    let mut gaps = Vec::from_iter(reading.objection.clone().filter(|_| !explains_objection).map(Gap::Objection));

    for line in lines.into_iter().filter(|line| linked_comment(line).is_none_or(|id| !links.contains(id))) {
        let mut marks = marks(line);
        marks.places.extend(spread.next(line));
        if marks == Marks::default() || explanations.quotes(line, &marks) {
            continue;
        }
        let words = || {
            markdown::plain(markdown::heading(line).map(|(text, _)| text).or(markdown::bullet(line)).unwrap_or(line))
        };
        if marks.is_objection && !explains_objection {
            gaps.push(Gap::Objection(words()));
        }
        if let Some(stated) = marks.count {
            // The inline comments meet the count that is of them, and no other.
            let found = match inline_count.take_if(|count| *count == stated) {
                Some(_) => total,
                None if reading.inline_count.is_some() => listed,
                None => total,
            };
            if found < stated {
                gaps.push(Gap::Count { line: words(), found });
            }
        }
        // The severity beside a count is that of the findings that it counts.
        let has_stray_severity = marks.count.is_none() && !explanations.take_severities(&marks);
        let has_stray_place = !marks.places.iter().all(|place| explanations.covers(place));
        if (has_stray_severity || has_stray_place) && !explanations.has_title_in(line, &marks) {
            gaps.push(if has_stray_severity { Gap::Severity(words()) } else { Gap::Place(words()) });
        }
        if gaps.len() >= MAX_GAPS {
            break;
        }
    }
    gaps
}

/// Whether an inline comment opens with a mark that rates it under a warning.
pub fn is_minor(body: &str) -> bool {
    let opening = Body::parse(body).lines().next().unwrap_or_default();
    let mut labels = marks(opening).severities;
    labels.extend(markdown::severity_tag(opening).map(|(tag, _)| tag));
    !labels.is_empty() && labels.iter().all(|label| is_minor_label(label))
}

fn is_minor_label(label: &str) -> bool {
    (level(&label.to_lowercase()) as u8) < Severity::Warning as u8
}

/// The severity that a body gives to each inline comment that it links to, by the comment's id.
pub fn linked_severities(body: &str) -> Vec<(&str, String)> {
    let rated = |line| Some((linked_comment(line)?, marks(line).severities.into_iter().next()?));
    body.lines().filter_map(rated).collect()
}

/// The id in a link to a comment on GitHub, Gitea, GitLab or Bitbucket.
fn linked_comment(line: &str) -> Option<&str> {
    let anchors = ["#discussion_r", "#issuecomment-", "#note_", "#comment-"];
    let (_, after) = anchors.iter().find_map(|anchor| line.split_once(anchor))?;
    after.split(|c: char| !c.is_ascii_digit()).next().filter(|id| !id.is_empty())
}

/// The lines that a reader sees, less those that the parser knows. Code and prompts are left out.
fn unknown_lines<'a>(body: &'a str, reading: &Reading) -> Vec<&'a str> {
    let mut known: HashMap<&str, usize> = HashMap::new();
    for passage in &reading.known {
        for line in markdown::blocks(passage).iter().filter_map(Block::visible) {
            *known.entry(line).or_default() += 1;
        }
    }
    let mut is_known = |line: &str| known.get_mut(line).filter(|left| **left > 0).map(|left| *left -= 1).is_some();
    let all = markdown::blocks(body);
    let opened = all.iter().filter_map(Block::summary).count();
    let closed = all.iter().filter(|block| **block == Block::Close).count();
    // A prompt that is never closed would take the rest of the body with it.
    let blocks = if opened > closed { all } else { Body::parse(body).blocks().to_vec() };
    blocks.iter().filter_map(Block::visible).filter(|line| !is_known(line)).collect()
}

/// The letters and digits of a line, by which it is recognised after a parser has tidied it.
fn essence(line: &str) -> String {
    markdown::plain(line).chars().filter(|c| c.is_alphanumeric()).collect()
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// What the findings of one comment can explain.
struct Explanations {
    /// Each line of their texts, with the severity of the finding that holds it.
    texts: HashMap<String, Severity>,
    titles: Vec<String>,
    /// Each finding explains one mark of its own severity.
    severities: Vec<Severity>,
    /// By the file's name, as summaries often leave out its folder. All are under the empty name too.
    places: HashMap<String, Vec<Option<LineRange>>>,
}

impl Explanations {
    fn new(findings: &[Finding], inline: &[Location]) -> Self {
        let mut this =
            Self { texts: HashMap::new(), titles: Vec::new(), severities: Vec::new(), places: HashMap::new() };
        for finding in findings {
            let label = finding.severity_label.as_deref().map(str::to_lowercase);
            let severity = label.as_deref().map_or(Severity::Warning, level);
            this.severities.extend(label.map(|_| severity));
            this.texts.extend(finding.text.lines().map(|line| (essence(line), severity)));
            this.titles.push(essence(&finding.title));
            if let Some(Location { path, lines }) = &finding.location {
                for name in [file_name(path), ""] {
                    let all = std::iter::once(*lines).chain(finding.also_at.iter().copied().map(Some));
                    this.places.entry(name.into()).or_default().extend(all);
                }
            }
        }
        for Location { path, lines } in inline {
            this.places.entry(file_name(path).into()).or_default().push(*lines);
        }
        this
    }

    /// A finding that `fix.severity` may skip cannot stand for a graver one that ran into its text.
    fn quotes(&self, line: &str, marks: &Marks) -> bool {
        let essence = essence(line);
        let holder = self.texts.get(&essence).filter(|_| !essence.is_empty());
        let is_grave = || marks.severities.iter().any(|mark| level(mark) as u8 >= Severity::Warning as u8);
        holder.is_some_and(|holder| *holder as u8 >= Severity::Warning as u8 || !is_grave())
    }

    fn take_severities(&mut self, marks: &Marks) -> bool {
        marks.severities.iter().all(|mark| {
            let wanted = level(mark);
            self.severities.iter().position(|left| *left == wanted).map(|at| self.severities.swap_remove(at)).is_some()
        })
    }

    /// The line heads one finding, and names no second one.
    fn has_title_in(&self, line: &str, marks: &Marks) -> bool {
        const SHORTEST_TITLE: usize = 4;
        let essence = essence(line);
        marks.severities.len() <= 1
            && self.titles.iter().any(|title| title.len() >= SHORTEST_TITLE && essence.contains(title))
    }

    fn covers(&self, place: &Location) -> bool {
        let mut known = self.places.get(file_name(&place.path)).into_iter().flatten();
        known.any(|lines| lines.zip(place.lines).is_none_or(|(a, b)| a.start <= b.end && b.start <= a.end))
    }
}
