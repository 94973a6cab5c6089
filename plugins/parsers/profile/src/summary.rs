//! Reads a review's body or a conversation comment: its items, its tables and what it says of itself.

use std::collections::HashMap;

use prmend_sdk::markdown::{self, Block};
use prmend_sdk::{Comment, CommentKind, Finding, Reading, Severity};

use crate::item::{self, Fields};
use crate::profile::{Pattern, Profile};
use crate::table::{Header, is_blank};

/// A line that is all bold is a heading under any with `#`.
const BOLD_LEVEL: usize = 7;
/// The level of any other line.
const TEXT_LEVEL: usize = 8;

pub fn read(profile: &Profile, comment: &Comment) -> Reading {
    let mut reading = Reading::default();
    let mut body = comment.body.clone();
    for pattern in &profile.known {
        reading.known.extend(pattern.find_iter(&body).map(|passage| passage.as_str().to_owned()));
        body = pattern.replace_all(&body, "").into_owned();
    }
    let blocks = markdown::blocks(&body);
    Scanner { profile, reading: &mut reading, section: None }.scan(&blocks);

    let commit = group(profile.commit.as_ref(), &body, "commit");
    for finding in &mut reading.findings {
        finding.commit = commit.map(Into::into);
    }
    keep_unique_keys(&mut reading.findings);

    let words = |pattern: &Option<Pattern>| Some(markdown::plain(pattern.as_ref()?.find(&body)?.as_str()));
    reading.objection = words(&profile.objection);
    reading.unread = reading.unread.take().or_else(|| Some(format!("it says \"{}\"", words(&profile.unread)?)));
    if let Some(stated) = group(profile.count.as_ref(), &body, "count").and_then(|count| count.parse::<usize>().ok()) {
        let found = reading.findings.len();
        match comment.kind {
            CommentKind::Review => reading.inline_count = u32::try_from(stated.saturating_sub(found)).ok(),
            _ => reading.expect_count("its tally", stated, found),
        }
    }
    reading
}

fn group<'a>(pattern: Option<&Pattern>, text: &'a str, name: &str) -> Option<&'a str> {
    Some(pattern?.captures(text)?.name(name)?.as_str())
}

/// A key such as a rule's name is joined with the file. One that still names two findings names neither.
fn keep_unique_keys(findings: &mut [Finding]) {
    let mut uses = HashMap::<String, usize>::new();
    for finding in findings.iter_mut() {
        let path = finding.location.as_ref().map_or("", |place| &place.path);
        let key = format!("{path} {}", finding.key.as_ref().unwrap_or(&finding.title));
        *uses.entry(key.clone()).or_default() += 1;
        finding.key = Some(key);
    }
    for finding in findings {
        finding.key.take_if(|key| uses[key.as_str()] > 1);
    }
}

/// A heading under which each list item, subheading or paragraph is a finding.
struct Section<'a> {
    fields: Fields<'a>,
    level: usize,
}

impl Section<'_> {
    fn is_minor(&self) -> bool {
        let severity = self.fields.severity.and_then(|label| Severity::from_label(&label.to_lowercase()));
        matches!(severity, Some(Severity::Nitpick | Severity::Style))
    }
}

struct Scanner<'a, 'p> {
    profile: &'p Profile,
    reading: &'p mut Reading,
    section: Option<Section<'a>>,
}

impl<'a> Scanner<'a, '_> {
    fn scan(&mut self, mut blocks: &[Block<'a>]) {
        while let Some((block, rest)) = blocks.split_first() {
            if *block == Block::Close {
                self.section = None;
            }
            let taken = block.text().map_or(0, |line| self.line(line, rest));
            blocks = &rest[taken..];
        }
    }

    /// Reads whatever starts at this line, and gives how many of the blocks after it belong to that.
    fn line(&mut self, line: &'a str, rest: &[Block<'a>]) -> usize {
        // A numbered title in bold is an item, and no heading.
        self.section.take_if(|section| is_rule(line) || ends(section.level, line) && list_kind(line).is_none());
        // What is listed under a new heading must not pass for more nitpicks.
        let heads_list =
            level(line) == BOLD_LEVEL && rest.iter().find_map(Block::visible).and_then(list_kind).is_some();
        self.section.take_if(|section| heads_list && list_kind(line).is_none() && section.is_minor());
        if let Some((fields, _)) = start(&self.profile.sections, line) {
            self.section = Some(Section { fields, level: level(line) });
            self.reading.known.push(line.into());
            return 0;
        }
        if let Some(header) = Header::read(self.profile, line) {
            return self.table(&header, rest);
        }
        let (fields, lead) = match (start(&self.profile.items, line), &self.section) {
            (Some((mut fields, lead)), section) => {
                fields.severity = fields.severity.or(section.as_ref().and_then(|section| section.fields.severity));
                (fields, lead)
            }
            (None, Some(section)) => (section.fields.clone(), line),
            (None, None) => return 0,
        };
        let length = self.item_length(line, rest);
        self.item(fields, markdown::bullet(lead).unwrap_or(lead), &rest[..length]);
        self.reading.known.push(line.into());
        length
    }

    fn is_noise(&self, line: &str) -> bool {
        self.profile.noise.iter().any(|pattern| pattern.find(line).is_some_and(|noise| noise.len() == line.len()))
    }

    fn item(&mut self, fields: Fields<'a>, lead: &'a str, rest: &[Block<'a>]) {
        let has_code = rest.iter().any(|block| matches!(block, Block::Fence(_)));
        let mut lines = fields.title.into_iter().chain([lead]).chain(rest.iter().filter_map(Block::text));
        let is_empty = lines.all(|line| is_blank(line) || self.is_noise(line));
        if has_code || fields.path.or(fields.location).is_some() || !is_empty {
            self.reading.findings.push(item::listed(self.profile, fields, lead, rest));
        }
    }

    /// An item runs to the next one, or to the end of the heading, list or `<details>` that it is in.
    fn item_length(&self, first: &str, rest: &[Block]) -> usize {
        let own_level = level(first);
        let is_paragraph = own_level == TEXT_LEVEL && list_kind(first).is_none();
        let is_sibling =
            |line: &str| list_kind(line).is_some_and(|kind| is_paragraph || list_kind(first) == Some(kind));
        let mut depth = 0_usize;
        let end = rest.iter().position(|block| match *block {
            Block::Open(_) => {
                depth += 1;
                false
            }
            Block::Close if depth == 0 => true,
            Block::Close => {
                depth -= 1;
                false
            }
            Block::Text(indented) => {
                let line = indented.trim_start();
                is_rule(line)
                    || ends(own_level, indented)
                    || is_sibling(indented)
                    || self.profile.items.iter().chain(&self.profile.sections).any(|pattern| pattern.is_match(line))
                    || Header::read(self.profile, line).is_some()
            }
            Block::Fence(_) | Block::Hidden(_) => false,
        });
        end.unwrap_or(rest.len())
    }

    fn table(&mut self, header: &Header, rest: &[Block<'a>]) -> usize {
        let fields = self.section.as_ref().map(|section| section.fields.clone()).unwrap_or_default();
        let rows: Vec<_> = rest.iter().map_while(|block| block.text().filter(|line| line.contains('|'))).collect();
        for row in &rows {
            match header.row(self.profile, &fields, row) {
                Ok(finding) => {
                    self.reading.findings.extend(finding);
                    self.reading.known.push((*row).into());
                }
                Err(cause) => self.reading.unread = Some(cause),
            }
        }
        rows.len()
    }
}

/// The fields of the first pattern that matches the line, and the rest of the line.
fn start<'a>(patterns: &[Pattern], line: &'a str) -> Option<(Fields<'a>, &'a str)> {
    let mut fields = Fields::default();
    let (_, rest) = patterns.iter().find_map(|pattern| fields.take(pattern, line))?;
    Some((fields, rest))
}

/// Whether the line is a heading that ends what began at this level.
fn ends(began: usize, line: &str) -> bool {
    level(line) <= began.min(BOLD_LEVEL)
}

fn level(line: &str) -> usize {
    let hashes = line.bytes().take_while(|&byte| byte == b'#').count();
    if hashes > 0 && markdown::heading(line).is_some() {
        return hashes;
    }
    let is_bold = markdown::bold(line).is_some_and(|(_, rest)| matches!(rest, "" | ":"));
    if is_bold { BOLD_LEVEL } else { TEXT_LEVEL }
}

#[derive(PartialEq, Eq)]
enum ListKind {
    Bulleted,
    Numbered,
}

/// The list that this line is an item of. Its number may be part of a bold title.
fn list_kind(line: &str) -> Option<ListKind> {
    let line = line.strip_prefix("**").unwrap_or(line);
    markdown::bullet(line)?;
    Some(if line.starts_with(|c: char| c.is_ascii_digit()) { ListKind::Numbered } else { ListKind::Bulleted })
}

fn is_rule(line: &str) -> bool {
    matches!(line, "---" | "___" | "***")
}
