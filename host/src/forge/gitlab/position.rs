//! Where a note on the diff points.
//!
//! A push moves a position whose one line has survived, and GitLab does not tell where it was before.
//! So lines are paired with the commit that the position names now, which need not be the one reviewed.
//! A note that is posted on an earlier head is moved at once, and a suggestion's old text is read after that move, and
//! again at each edit.

use serde::Deserialize;

use super::comments::{Context, Note};
use super::compare::Comparison;
use super::suggestion;
use crate::Result;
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
    /// The lines that it replaced when it was stored.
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
    pub fn place(&self, note: &Note, context: &Context) -> Result<Placement> {
        let (body, written, history) = (note.body.as_deref().unwrap_or_default(), note.created_at, context.history);
        let head = self.head_sha.as_deref();
        let has_stayed = head.is_some_and(|head| history.had(head, written));
        let commit = history.only_head_until(written).filter(|only| has_stayed && Some(*only) == head);

        let replaced = self.new_line.and_then(|line| suggestion::replaced_lines(body, line));
        let hunk = replaced.and_then(|lines| hunk(note.suggestions.as_ref()?.first()?.from_content.as_deref()?, lines));
        // The lines around a moved one may have changed, so a wider suggestion needs its old text to be confirmed.
        let replaced = replaced.filter(|lines| has_stayed || lines.start == lines.end || hunk.is_some());
        let lines = replaced.or_else(|| self.commented_lines());
        let is_sure = replaced.map_or(Ok(true), |lines| self.is_same_in_overtaken_heads(lines, note, context))?;
        Ok(Placement {
            // Lines with neither a commit nor a hunk are shown, and never edited.
            anchor: Anchor {
                path: self.path().into(),
                original: commit.and(lines).filter(|_| is_sure),
                current: lines,
                current_commit: self.head_sha.clone().filter(|_| is_sure),
                hunk: hunk.filter(|_| is_sure),
                on_old_side: self.new_line.is_none() && self.old_line.is_some(),
            },
            commit: commit.map(Into::into),
            body: if replaced.is_some() { suggestion::offer(body) } else { suggestion::withhold(body) },
        })
    }

    fn path(&self) -> &str {
        self.new_path.as_deref().or(self.old_path.as_deref()).unwrap_or_default()
    }

    /// Whether a suggestion replaces these very lines, whichever head its author read.
    fn is_same_in_overtaken_heads(&self, lines: LineRange, note: &Note, context: &Context) -> Result<bool> {
        let Some((head, line)) = self.head_sha.as_deref().zip(self.new_line).filter(|_| lines.start < lines.end) else {
            return Ok(true);
        };
        for other in context.history.overtaken(head, note.created_at, note.updated_at) {
            if !Comparison::read(context.gitlab, other, head)?.is_some_and(|it| it.agrees_on(self.path(), line, lines))
            {
                return Ok(false);
            }
        }
        Ok(true)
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
