//! One finding of our own, and the comment that carries it.

use std::collections::HashMap;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::{Deserialize, Serialize};

use crate::git::Head;
use crate::model::{Account, AccountKind, Anchor, Comment, CommentKind, Finding, LineRange};
use crate::plugin::wit::types as wit;
use crate::secrets::Secrets;
use crate::{digest, text, triage};

const BOT: &str = "prmend";
/// Only at the very start of a comment, where no quoted text can be.
const OPENING: &str = "<!-- prmend:finding ";

const MAX_TEXT_BYTES: usize = 3000;
const MAX_LABEL_BYTES: usize = 60;
const MAX_LABELS: usize = 8;

/// The comment's marker holds all of this, since what it shows is escaped past reading back.
#[derive(Serialize, Deserialize)]
pub struct Remark {
    id: String,
    commit: Option<String>,
    path: Option<String>,
    lines: Option<LineRange>,
    title: String,
    text: String,
    severity: Option<String>,
    labels: Vec<String>,
    suggestions: Vec<String>,
}

impl Remark {
    /// The id comes from the code and not its line numbers, so it outlives a push. `twins` counts equal ones.
    pub fn new(found: wit::Finding, head: &Head, secrets: &Secrets, twins: &mut HashMap<String, usize>) -> Self {
        let line = |words: &str, bytes| text::one_line(&secrets.scrub(words), bytes);
        let path = found.location.as_ref().map(|at| text::head(&secrets.redact(&at.path), 1000).to_owned());
        let code_at = |lines: LineRange| {
            let file = head.file(path.as_ref()?).ok()?;
            Some((lines, file.lines.get((lines.start as usize).checked_sub(1)?..lines.end as usize)?.join("\n")))
        };
        let (lines, code) = found.location.and_then(|at| code_at(at.lines?)).unzip();
        let title = line(&found.title, 300);
        let content = digest::short_id([
            BOT,
            path.as_deref().unwrap_or_default(),
            &triage::normalised(&title),
            &code.unwrap_or_default(),
        ]);
        let twin = twins.entry(content.clone()).and_modify(|count| *count += 1).or_default();
        let is_whole = |code: &String| code.len() <= MAX_TEXT_BYTES && !secrets.found_in(code);
        Self {
            id: digest::short_id([content, twin.to_string()]),
            commit: Some(head.commit.to_string()),
            path,
            lines,
            title,
            text: text::head(&secrets.scrub(&found.text), MAX_TEXT_BYTES).into(),
            severity: found.severity_label.map(|label| line(&label, MAX_LABEL_BYTES)),
            labels: found.labels.iter().take(MAX_LABELS).map(|label| line(label, MAX_LABEL_BYTES)).collect(),
            suggestions: found.suggestions.into_iter().filter(is_whole).take(2).collect(),
        }
    }

    pub fn read(body: &str) -> Option<Self> {
        let (_id, data) = body.strip_prefix(OPENING)?.split_once(" -->")?.0.split_once(' ')?;
        serde_json::from_slice(&BASE64_STANDARD.decode(data).ok()?).ok()
    }

    /// It has the same id whether or not it was posted.
    pub fn into_finding(self, comment: Option<&Comment>) -> Finding {
        let parsed = wit::Finding {
            title: self.title,
            location: self.path.map(|path| wit::Location { path, lines: self.lines }),
            severity_label: self.severity,
            labels: self.labels,
            suggestions: self.suggestions,
            ..wit::Finding::untitled(&self.text)
        };
        let comment = comment.cloned().unwrap_or_else(|| unposted(&self.id));
        // Not every forge keeps a comment's commit or its first line, and we know both.
        let is_as_posted = |anchor: &Anchor| comment.commit == self.commit && anchor.original == self.lines;
        let anchor = comment.anchor.clone().filter(is_as_posted);
        let parsed = wit::Finding { location: parsed.location.filter(|_| anchor.is_none()), ..parsed };
        let mut finding = Finding::new(BOT, &Comment { commit: self.commit, anchor, ..comment }, "", parsed);
        finding.sources[0].id = self.id;
        finding
    }
}

fn unposted(id: &str) -> Comment {
    Comment::blank(id.into(), CommentKind::Review, Account { login: BOT.into(), kind: AccountKind::Unknown })
}

pub fn comment(finding: &Finding) -> String {
    let remark = Remark {
        id: finding.id().into(),
        commit: finding.commit.clone(),
        path: finding.path().map(Into::into),
        lines: finding.lines(),
        title: finding.title.clone(),
        text: finding.text.clone(),
        severity: finding.severity_label.clone(),
        labels: finding.labels.clone(),
        suggestions: finding.suggestions.clone(),
    };
    let data = BASE64_STANDARD.encode(serde_json::json!(remark).to_string());
    let (title, place) = (text::markdown(&finding.title, 400), text::markdown(&finding.place(), 400));
    let (rating, words) = (finding.rating, text::markdown(&finding.text, MAX_TEXT_BYTES));
    let code: String =
        finding.suggestions.iter().map(|code| format!("\n\nSuggested:\n{}", text::fenced(code))).collect();
    format!(
        "{OPENING}{} {data} -->\n**{title}**\n\nAt {place} ({}, {}): {words}{code}",
        remark.id, rating.severity, rating.category
    )
}
