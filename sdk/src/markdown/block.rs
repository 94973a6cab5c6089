//! Splits a body into lines, fences, `<details>` sections and hidden comments.

use super::fence::Fence;

/// One piece of a body. Block quotes and HTML that only lays text out are left off.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Block<'a> {
    /// A line, or what is left of it between tags. A blank line is empty.
    Text(&'a str),
    /// Fenced code.
    Fence(Fence<'a>),
    /// The start of a `<details>` section, with its summary.
    Open(&'a str),
    /// The end of one. Bots do not always balance them.
    Close,
    /// The inside of an HTML comment, trimmed.
    Hidden(&'a str),
}

impl<'a> Block<'a> {
    /// The line, trimmed, if this is text that is not blank.
    pub fn text(&self) -> Option<&'a str> {
        match self {
            Self::Text(line) if !line.is_empty() => Some(line.trim_ascii_start()),
            _ => None,
        }
    }

    /// The summary, if this starts a section.
    pub fn summary(&self) -> Option<&'a str> {
        if let Self::Open(summary) = self { Some(summary) } else { None }
    }

    /// The line or the summary, if this is either and is not blank.
    pub fn visible(&self) -> Option<&'a str> {
        self.text().or(self.summary()).filter(|line| !line.is_empty())
    }

    /// The inside, if this is an HTML comment.
    pub fn hidden(&self) -> Option<&'a str> {
        if let Self::Hidden(text) = self { Some(text) } else { None }
    }
}

/// Splits a body into its blocks. Tags count only at either end of a line, so prose can mention them.
///
/// ```
/// use prmend_sdk::markdown::{Block, blocks};
///
/// let body = "> <details><summary>More</summary>\n> Use `<details>`.\n> </details><!-- id -->";
/// assert_eq!(blocks(body), [Block::Open("More"), Block::Text("Use `<details>`."), Block::Close, Block::Hidden("id")]);
/// ```
pub fn blocks(body: &str) -> Vec<Block<'_>> {
    let rest = body.trim_start_matches('\u{feff}');
    let mut scanner = Scanner { rest, blocks: Vec::with_capacity(32), in_summary: false, comments_end: true };
    while !scanner.rest.is_empty() {
        scanner.line();
    }
    scanner.blocks
}

/// Splits blocks into items. Each starts at a block that `start` accepts, and is given with what
/// `start` made of that block and with the blocks that follow it.
///
/// ```
/// use prmend_sdk::markdown::{Block, blocks, heading, items};
///
/// let blocks = blocks("Intro\n# One\nfirst\n# Two");
/// let found = items(&blocks, |block| Some(heading(block.text()?)?.0));
/// assert_eq!(found, [("One", &[Block::Text("first")][..]), ("Two", &[])]);
/// ```
pub fn items<'a, 'b, T>(
    blocks: &'b [Block<'a>],
    mut start: impl FnMut(&Block<'a>) -> Option<T>,
) -> Vec<(T, &'b [Block<'a>])> {
    let mut items: Vec<(T, &[Block])> = Vec::new();
    for (index, block) in blocks.iter().enumerate() {
        let Some(head) = start(block) else { continue };
        if let Some((_, previous)) = items.last_mut() {
            *previous = &previous[..previous.len() - (blocks.len() - index)];
        }
        items.push((head, &blocks[index + 1..]));
    }
    items
}

/// Of the blocks that follow a [`Block::Open`], those that lie in its section.
///
/// ```
/// use prmend_sdk::markdown::{Block, blocks, inside};
///
/// assert_eq!(inside(&blocks("<details>\nin\n</details>\nout")[1..]), [Block::Text("in")]);
/// ```
pub fn inside<'a, 'b>(rest: &'b [Block<'a>]) -> &'b [Block<'a>] {
    let mut depth = 1_usize;
    let end = rest.iter().position(|block| {
        depth = depth + usize::from(block.summary().is_some()) - usize::from(*block == Block::Close);
        depth == 0
    });
    &rest[..end.unwrap_or(rest.len())]
}

const LAYOUT_TAGS: [&str; 15] =
    ["blockquote", "/blockquote", "dl", "/dl", "dd", "/dd", "br", "br/", "/br", "hr", "hr/", "p", "/p", "div", "/div"];

struct Scanner<'a> {
    rest: &'a str,
    blocks: Vec<Block<'a>>,
    /// A `<summary>` has opened, and its text is still to come.
    in_summary: bool,
    /// False once a search for `-->` has failed, so that it is not repeated.
    comments_end: bool,
}

impl<'a> Scanner<'a> {
    fn line(&mut self) {
        let source = self.rest;
        let (line, rest) = split_line(source);
        let (quotes, text) = unquote(line, usize::MAX);
        self.rest = rest;
        if let Some(fence) = Fence::read(text, quotes, &mut self.rest) {
            self.blocks.push(Block::Fence(fence));
        } else if text.trim_ascii_start().starts_with('<') {
            self.tags(text, &source[line.len() - text.len()..]);
        } else {
            self.text(text);
        }
    }

    /// Reads the tags that open `line`. `source` starts where `line` does, and runs to the body's end.
    fn tags(&mut self, mut line: &'a str, mut source: &'a str) {
        loop {
            source = &source[line.len() - line.trim_ascii_start().len()..];
            line = line.trim_ascii_start();
            let Some(length) = self.comment(source).or_else(|| self.tag(line)) else { break };
            source = &source[length..];
            (line, self.rest) = line.get(length..).map_or_else(|| split_line(source), |line| (line, self.rest));
        }
        if !line.is_empty() {
            self.text(line);
        }
    }

    /// Reads an HTML comment, which may span lines, and gives its length.
    fn comment(&mut self, source: &'a str) -> Option<usize> {
        let inside = source.strip_prefix("<!--").filter(|_| self.comments_end)?;
        let end = memchr::memchr_iter(b'>', inside.as_bytes()).find(|&at| inside[..at].ends_with("--"));
        self.comments_end = end.is_some();
        self.blocks.push(Block::Hidden(inside[..end? - "--".len()].trim_ascii()));
        Some("<!--".len() + end? + ">".len())
    }

    /// Reads a tag that gives structure or layout, and gives its length.
    fn tag(&mut self, line: &'a str) -> Option<usize> {
        let (tag, after) = line.strip_prefix('<')?.split_once('>')?;
        let mut length = line.len() - after.len();
        match tag.split(' ').next()? {
            "details" => self.blocks.push(Block::Open("")),
            "/details" => self.blocks.push(Block::Close),
            "summary" => {
                let summary = after.split_once("</summary>").map_or(after, |(summary, _)| summary);
                length += summary.len();
                self.summarise(summary);
            }
            "/summary" => self.in_summary = false,
            name if LAYOUT_TAGS.contains(&name) => {}
            _ => return None,
        }
        Some(length)
    }

    fn summarise(&mut self, summary: &'a str) {
        while self.blocks.last() == Some(&Block::Text("")) {
            self.blocks.pop();
        }
        let summary = summary.trim_ascii();
        self.in_summary = summary.is_empty();
        match self.blocks.last_mut() {
            Some(Block::Open(slot @ "")) => *slot = summary,
            _ => self.blocks.push(Block::Text(summary)),
        }
    }

    fn text(&mut self, line: &'a str) {
        let mut line = line.trim_ascii_end();
        if self.in_summary {
            return self.summarise(line.trim_end_matches("</summary>"));
        }
        let mut closes = 0;
        while let Some(before) = line.strip_suffix("</details>") {
            line = before.trim_end_matches("</blockquote>").trim_ascii_end();
            closes += 1;
        }
        self.blocks.push(Block::Text(line));
        self.blocks.extend(std::iter::repeat_n(Block::Close, closes));
    }
}

/// The first line without its line end, and the text after it.
pub(super) fn split_line(text: &str) -> (&str, &str) {
    let (line, rest) = memchr::memchr(b'\n', text.as_bytes()).map_or((text, ""), |at| (&text[..at], &text[at + 1..]));
    (line.strip_suffix('\r').unwrap_or(line), rest)
}

/// Takes up to `most` levels of block quote off a line, and says how many there were.
pub(super) fn unquote(mut line: &str, most: usize) -> (usize, &str) {
    let mut levels = 0;
    while levels < most
        && let Some(inside) = line.trim_ascii_start().strip_prefix('>')
    {
        line = inside.strip_prefix(' ').unwrap_or(inside);
        levels += 1;
    }
    (levels, line)
}
