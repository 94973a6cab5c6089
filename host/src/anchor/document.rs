//! A text file as lines, which remembers its bytes.

use std::ops::Range;

use super::Splice;

pub const MAX_FILE_BYTES: usize = 16 << 20;

const BOM: &[u8] = "\u{feff}".as_bytes();

#[derive(Debug, PartialEq, Eq)]
pub struct Document {
    bytes: Vec<u8>,
    /// Each line's bytes, with its line end.
    spans: Vec<Range<usize>>,
    /// Each line without its line end. Bytes that are not UTF-8 read as U+FFFD.
    pub lines: Vec<String>,
    pub is_utf8: bool,
}

impl Default for Document {
    fn default() -> Self {
        Self { bytes: Vec::new(), spans: Vec::new(), lines: Vec::new(), is_utf8: true }
    }
}

impl Document {
    /// The error completes "the file …".
    pub fn new(bytes: Vec<u8>) -> Result<Self, &'static str> {
        if bytes.contains(&0) {
            return Err("is binary, or UTF-16");
        }
        let mut at = if bytes.starts_with(BOM) { BOM.len() } else { 0 };
        let spans: Vec<_> = (bytes[at..].split_inclusive(|&byte| byte == b'\n'))
            .map(|line| {
                at += line.len();
                at - line.len()..at
            })
            .collect();
        let lines =
            spans.iter().map(|span| String::from_utf8_lossy(split_end(&bytes[span.clone()]).0).into()).collect();
        Ok(Self { is_utf8: std::str::from_utf8(&bytes).is_ok(), bytes, spans, lines })
    }

    /// The text as plugins see it.
    pub fn text(&self) -> String {
        self.lines.iter().flat_map(|line| [line, "\n"]).collect()
    }

    /// The file with these splices, which are in order and do not overlap. All other bytes stay.
    pub fn with<'a>(&self, splices: impl IntoIterator<Item = &'a Splice>) -> Vec<u8> {
        let mut out = self.bytes[..self.spans.first().map_or(self.bytes.len(), |first| first.start)].to_vec();
        let mut last_end = 0;
        let mut write = |content: &[u8], near: usize| {
            let end = self.line_end(near);
            out.extend([content, end].into_iter().flatten());
            last_end = end.len();
        };
        let mut next = 0;
        for splice in splices {
            (next..splice.at.start).for_each(|line| write(self.content(line), line));
            // Lines that the splice leaves alone keep their own bytes.
            for change in super::follow::diff(&self.lines[splice.at.clone()], &splice.lines) {
                let (tag, old, new) = change.as_tag_tuple();
                let first = splice.at.start + old.start;
                match tag {
                    similar::DiffTag::Equal => {
                        (first..first + old.len()).for_each(|line| write(self.content(line), line))
                    }
                    _ => splice.lines[new].iter().for_each(|line| write(line.as_bytes(), first)),
                }
            }
            next = splice.at.end;
        }
        (next..self.lines.len()).for_each(|line| write(self.content(line), line));
        if !self.lines.is_empty() && !self.bytes.ends_with(b"\n") {
            out.truncate(out.len() - last_end);
        }
        out
    }

    fn content(&self, line: usize) -> &[u8] {
        split_end(&self.bytes[self.spans[line].clone()]).0
    }

    /// This line's end or, if it has none, that of the line before.
    fn line_end(&self, line: usize) -> &[u8] {
        let spans = self.spans.iter().take(line + 1).rev();
        spans.map(|span| split_end(&self.bytes[span.clone()]).1).find(|end| !end.is_empty()).unwrap_or(b"\n")
    }
}

fn split_end(line: &[u8]) -> (&[u8], &[u8]) {
    let content = line.strip_suffix(b"\r\n").or_else(|| line.strip_suffix(b"\n")).unwrap_or(line);
    line.split_at(content.len())
}
