//! Finds where fenced code ends, and whether that is certain.

use super::block::{split_line, unquote};

/// Fenced code.
///
/// ```
/// use prmend_sdk::markdown::{Block, blocks};
///
/// let [Block::Fence(fence)] = blocks("> ```rust\n> let a = 1;\n> ```")[..] else { panic!() };
/// assert_eq!((fence.language, fence.whole, &*fence.code()), ("rust", true, "let a = 1;\n"));
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Fence<'a> {
    /// The first word after the opening marks, or nothing.
    pub language: &'a str,
    /// False if it was never closed, or could be read in another way.
    pub whole: bool,
    pub(super) marks: &'a str,
    source: &'a str,
    quotes: usize,
    indent: usize,
}

/// A line that could open or close a fence.
struct Edge<'a> {
    indent: usize,
    marks: &'a str,
    language: &'a str,
}

impl<'a> Edge<'a> {
    fn parse(line: &'a str) -> Option<Self> {
        let text = line.trim_ascii_start();
        let mark = *text.as_bytes().first().filter(|mark| matches!(mark, b'`' | b'~'))?;
        let (marks, info) = text.split_at(text.bytes().take_while(|&byte| byte == mark).count());
        let language = info.split_ascii_whitespace().next().unwrap_or_default();
        (marks.len() >= 3 && !info.contains('`')).then_some(Self { indent: line.len() - text.len(), marks, language })
    }
}

impl<'a> Fence<'a> {
    /// The lines inside, without the fence's own quoting and indentation.
    pub fn lines(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        let Self { quotes, indent, .. } = *self;
        self.source.lines().map(move |line| {
            let line = unquote(line, quotes).1;
            &line[line.bytes().take(indent).take_while(|byte| matches!(byte, b' ' | b'\t')).count()..]
        })
    }

    /// The lines inside, each ending in `\n`.
    pub fn code(&self) -> String {
        let mut code = String::with_capacity(self.source.len());
        self.lines().for_each(|line| code.extend([line, "\n"]));
        code
    }

    /// If `line` opens a fence, takes the fence off the front of `rest`.
    pub(super) fn read(line: &'a str, quotes: usize, rest: &mut &'a str) -> Option<Self> {
        let Edge { indent, marks, language } = Edge::parse(line)?;
        let mut fence = Self { language, whole: false, marks, source: rest, quotes, indent };
        let (mut inner, mut nested, mut certain) = (0_usize, false, true);
        let unread = loop {
            let Some((line, after)) = fence.next_line(rest).filter(|(line, _)| !fence.is_cut_off_by(line)) else {
                break rest.len();
            };
            let unread = std::mem::replace(rest, after).len();
            let Some(edge) = fence.edge(line) else {
                // If the code is not indented with its fence, its own indentation cannot be told.
                certain &= line.bytes().take(indent).all(|byte| byte.is_ascii_whitespace()) || language != "suggestion";
                continue;
            };
            if !edge.language.is_empty() {
                inner += usize::from(language != "diff");
                continue;
            }
            // Bots nest fences of one length, so a closing line may belong to a fence inside.
            let next = (inner > 0 || language == "suggestion").then(|| fence.next_edge(after)).flatten();
            match next {
                Some(_) if inner > 0 => (inner, nested) = (inner - 1, true),
                Some(Edge { language: "", .. }) => certain = false,
                _ => {
                    fence.whole = certain && !(nested && inner > 0);
                    break unread;
                }
            }
        };
        fence.source = &fence.source[..fence.source.len() - unread];
        Some(fence)
    }

    /// The next line and the text after it, unless the text or the fence's block quote has ended.
    fn next_line(&self, text: &'a str) -> Option<(&'a str, &'a str)> {
        let (line, rest) = split_line(text);
        let (quotes, line) = unquote(line, self.quotes);
        (!text.is_empty() && quotes == self.quotes).then_some((line, rest))
    }

    /// The line as an edge of this fence's kind. In a diff, an indented one is a context line.
    fn edge(&self, line: &'a str) -> Option<Edge<'a>> {
        let slack = if self.language == "diff" { 0 } else { 3 };
        Edge::parse(line).filter(|edge| edge.marks.starts_with(self.marks) && edge.indent <= self.indent + slack)
    }

    /// The next edge, if it comes before any section, marker or other suggestion.
    fn next_edge(&self, mut text: &'a str) -> Option<Edge<'a>> {
        loop {
            let (line, rest) = self.next_line(text)?;
            if let Some(edge) = self.edge(line) {
                return (edge.language != "suggestion" || self.language != "suggestion").then_some(edge);
            }
            if ["<details", "</details", "</blockquote", "<!--"].iter().any(|tag| line.trim_ascii().starts_with(tag)) {
                return None;
            }
            text = rest;
        }
    }

    /// No line of a diff starts with a tag, so a diff that was left open ends with its section.
    fn is_cut_off_by(&self, line: &str) -> bool {
        self.language == "diff"
            && matches!(
                line.get(self.indent..).map(str::trim_ascii_end),
                Some("</details>" | "</blockquote></details>")
            )
    }
}
