//! Turns the blocks of one comment or item into a finding.

use super::{Block, Fence, badge, blocks, bold, first_sentence, label, plain};
use crate::Finding;

/// How bots head the sections that repeat a finding as instructions for a coding agent.
const PROMPTS: [&str; 8] = [
    "agent prompt",
    "ai prompt",
    "fix all issues with ai",
    "prompt for agent",
    "prompt for ai",
    "prompt for all review comments",
    "prompt to fix",
    "prompt for llm",
];

/// The text of one finding. Take its labels and title off the front, drop its noise, and call
/// [`into_finding`](Self::into_finding). Sections that hold a prompt are dropped from the start.
///
/// ```
/// use prmend_sdk::markdown::{Body, heading};
///
/// let mut body = Body::parse("## Leak\nClose the file.\n<details><summary>🔧 Log</summary>\nok\n</details>\nRate us!");
/// let title = body.take(heading);
/// body.drop_sections(|label| label == "log");
/// assert_eq!(body.take_lines(|line| line.strip_prefix("Rate ")), ["us!"]);
/// let finding = body.into_finding(title);
/// assert_eq!((&*finding.title, &*finding.text), ("Leak", "Close the file."));
/// ```
#[derive(Debug, Clone)]
pub struct Body<'a>(Vec<Block<'a>>);

impl<'a> Body<'a> {
    /// Reads a whole comment.
    pub fn parse(text: &'a str) -> Self {
        Self::without_prompts(blocks(text))
    }

    /// An item of a longer comment: what is left of its first line, and the blocks that follow.
    pub fn item(lead: &'a str, rest: &[Block<'a>]) -> Self {
        Self::without_prompts([&[Block::Text(lead.trim_ascii())], rest].concat())
    }

    fn without_prompts(blocks: Vec<Block<'a>>) -> Self {
        let mut body = Self(blocks);
        body.drop_sections(|label| PROMPTS.iter().any(|prompt| label.starts_with(prompt)));
        body
    }

    /// The blocks that are left.
    pub fn blocks(&self) -> &[Block<'a>] {
        &self.0
    }

    /// The lines of text that are left and not blank, trimmed.
    pub fn lines(&self) -> impl Iterator<Item = &'a str> {
        self.0.iter().filter_map(Block::text)
    }

    /// The first line as a [`label`], by which to tell what kind of comment this is.
    pub fn opening(&self) -> String {
        self.lines().map(label).find(|line| !line.is_empty()).unwrap_or_default()
    }

    /// Offers the first line to `read`, which gives a value and the part of the line to keep.
    pub fn take<T>(&mut self, read: impl FnOnce(&'a str) -> Option<(T, &'a str)>) -> Option<T> {
        let block = self.0.iter_mut().find(|block| block.text().is_some())?;
        let (value, rest) = read(block.text()?)?;
        *block = Block::Text(rest.trim_ascii());
        Some(value)
    }

    /// Takes out every line that `read` makes something of.
    pub fn take_lines<T>(&mut self, mut read: impl FnMut(&'a str) -> Option<T>) -> Vec<T> {
        let mut values = Vec::new();
        self.0.retain(|block| block.text().and_then(&mut read).map(|value| values.push(value)).is_none());
        values
    }

    /// Takes all the [`badge`]s that open the text, and gives their names in lower case.
    pub fn take_badges(&mut self) -> Vec<String> {
        let mut names = Vec::new();
        for block in &mut self.0 {
            while let Some(line) = block.text() {
                let Some((name, rest)) = badge(line) else { return names };
                names.push(name.to_lowercase());
                *block = Block::Text(rest);
            }
        }
        names
    }

    /// Takes the first line if it is all bold, and gives its text.
    pub fn take_bold_line(&mut self) -> Option<&'a str> {
        self.take(|line| bold(line).filter(|(_, rest)| rest.is_empty()))
    }

    /// Drops the lines that start with any of these.
    pub fn drop_lines(&mut self, starts: &[&str]) {
        self.take_lines(|line| starts.iter().any(|start| line.starts_with(start)).then_some(()));
    }

    /// Drops the `<details>` sections for whose summary, as a [`label`], `unwanted` holds.
    pub fn drop_sections(&mut self, unwanted: impl Fn(&str) -> bool) {
        let mut depth = 0_usize;
        self.0.retain(|block| {
            let inside = depth > 0;
            match block {
                Block::Open(summary) if inside || unwanted(&label(summary)) => depth += 1,
                Block::Close if inside => depth -= 1,
                _ => {}
            }
            !inside && depth == 0
        });
    }

    /// Makes the finding. Without a title, the first sentence is used, if there is one.
    ///
    /// Its `suggestion` and `diff` fences move from the text to their own fields. If the end of any
    /// such fence is in doubt, all of that kind stay in the text, so that none is applied in part.
    pub fn into_finding(self, title: Option<&str>) -> Finding {
        let fences =
            || self.0.iter().filter_map(|block| if let Block::Fence(fence) = block { Some(fence) } else { None });
        // A bare fence left open is the sign that an earlier one was closed too soon.
        let proposals = |language: &str| match fences().any(|f| !f.whole && [language, ""].contains(&f.language)) {
            true => Vec::new(),
            false => fences().filter(|fence| fence.language == language).map(Fence::code).collect(),
        };
        let (suggestions, diffs) = (proposals("suggestion"), proposals("diff"));
        let text = self.prose(|fence| match fence.language {
            "suggestion" => suggestions.is_empty(),
            "diff" => diffs.is_empty(),
            _ => true,
        });
        let title = title.map(plain).filter(|title| !title.is_empty()).or_else(|| self.opening_sentence());
        Finding { text, suggestions, diffs, ..Finding::new(title.unwrap_or_default()) }
    }

    fn opening_sentence(&self) -> Option<String> {
        self.lines().map(first_sentence).find(|sentence| sentence.contains(char::is_alphanumeric))
    }

    fn prose(&self, keep: impl Fn(&Fence) -> bool) -> String {
        let mut text = String::new();
        let mut gap = "";
        for block in &self.0 {
            match block {
                Block::Text(line) if !is_decoration(line.trim_ascii_start()) => text.extend([gap, line]),
                Block::Fence(fence) if keep(fence) => {
                    text.extend([gap, fence.marks, fence.language, "\n", &fence.code(), fence.marks]);
                }
                _ => {
                    gap = if text.is_empty() { "" } else { "\n\n" };
                    continue;
                }
            }
            gap = "\n";
        }
        text
    }
}

/// A blank line, a rule, or nothing but images and the links around them.
fn is_decoration(line: &str) -> bool {
    matches!(line, "" | "---" | "___" | "__") || (line.starts_with(['<', '[', '!']) && plain(line).is_empty())
}
