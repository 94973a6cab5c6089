//! Where a note on the diff points.
//!
//! A push moves a position whose one line has survived, and GitLab does not tell where it was before.
//! So lines are paired with the commit that the position names now, which need not be the one reviewed.

use jiff::Timestamp;
use serde::Deserialize;

use super::history::History;
use super::suggestion;
use crate::model::{Anchor, LineRange};

#[derive(Deserialize)]
pub struct Position {
    head_sha: Option<String>,
    new_path: Option<String>,
    old_path: Option<String>,
    new_line: Option<u32>,
    old_line: Option<u32>,
    line_range: Option<Span>,
}

#[derive(Deserialize)]
struct Span {
    start: Option<End>,
    end: Option<End>,
}

#[derive(Deserialize)]
struct End {
    new_line: Option<u32>,
}

/// GitLab's own reading of a fence, which older servers do not give.
#[derive(Deserialize)]
pub struct Suggestion {
    /// The lines that it replaced when it was written.
    from_content: Option<String>,
}

pub struct Placement {
    pub anchor: Anchor,
    /// The commit that the note was written about, if that is certain.
    pub commit: Option<String>,
    /// With plain suggestion fences if, and only if, they replace the anchor's lines.
    pub body: String,
}

impl Position {
    pub fn place(&self, body: &str, suggestions: &[Suggestion], written: Timestamp, history: &History) -> Placement {
        let head = self.head_sha.as_deref();
        let has_stayed = head.is_some_and(|head| history.had(head, written));
        let commit = history.only_head_until(written).filter(|only| has_stayed && Some(*only) == head);

        let replaced = self.new_line.and_then(|line| suggestion::replaced_lines(body, line));
        let hunk = replaced.and_then(|lines| hunk(suggestions.first()?.from_content.as_deref()?, lines));
        // The lines around a moved one may have changed, so a wider suggestion needs its old text to be confirmed.
        let replaced = replaced.filter(|lines| has_stayed || lines.start == lines.end || hunk.is_some());
        let lines = replaced.or_else(|| self.commented_lines());
        Placement {
            anchor: Anchor {
                path: self.new_path.clone().or_else(|| self.old_path.clone()).unwrap_or_default(),
                original: commit.and(lines),
                current: lines,
                current_commit: self.head_sha.clone(),
                hunk,
                on_old_side: self.new_line.is_none() && self.old_line.is_some(),
            },
            commit: commit.map(Into::into),
            body: if replaced.is_some() { suggestion::offer(body) } else { suggestion::withhold(body) },
        }
    }

    fn commented_lines(&self) -> Option<LineRange> {
        let line = self.new_line.or(self.old_line)?;
        // Older servers move the line and leave the range behind.
        let range = self.line_range.as_ref().and_then(|Span { start, end }| {
            let end = end.as_ref()?.new_line.filter(|end| Some(*end) == self.new_line)?;
            LineRange::new(start.as_ref()?.new_line?, end)
        });
        range.or(LineRange::new(line, line))
    }
}

/// A hunk that says that `lines` read as `text`.
fn hunk(text: &str, lines: LineRange) -> Option<String> {
    let (start, count) = (lines.start, (lines.end - lines.start) as usize + 1);
    let body: Vec<_> = text.lines().map(|line| format!("\n {line}")).collect();
    (body.len() == count).then(|| format!("@@ -{start},{count} +{start},{count} @@{}", body.concat()))
}
