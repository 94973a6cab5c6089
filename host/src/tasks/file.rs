//! One task's Markdown file. Fields are read as people write them, and every other byte is kept.

use std::ops::Range;

/// The fields that end another's list, however they are indented.
const FIELDS: [&str; 9] =
    ["status", "assignee", "assignedto", "parent", "parenttask", "branch", "pr", "priority", "blocks"];
const LOG_HEADING: &str = "## prmend log";

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct TaskFile {
    /// From the repository's root.
    pub path: String,
    pub text: String,
}

/// Letters and digits in lower case: `In Progress by Ann` and `InProgress_By_ann` are one word.
pub fn bare(text: &str) -> String {
    text.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

pub fn is_nothing(value: &str) -> bool {
    ["", "none", "na", "unassigned", "nobody", "tbd"].contains(&bare(value).as_str())
}

/// Whether `text` holds `name` as a word of its own, and not as a part of a longer name.
pub fn mentions(text: &str, name: &str) -> bool {
    let continues = |c: char| c.is_alphanumeric() || "_-".contains(c);
    let (text, name) = (text.to_lowercase(), name.to_lowercase());
    text.match_indices(&name).any(|(at, _)| {
        let after = &text[at + name.len()..];
        !name.is_empty() && !text[..at].ends_with(continues) && !after.starts_with(continues) && !after.starts_with('/')
    })
}

impl TaskFile {
    /// Each line outside code blocks and comments, with where it starts.
    fn lines(&self) -> impl Iterator<Item = (usize, &str)> {
        let text = self.text.trim_start_matches('\u{feff}');
        let (mut at, mut in_code, mut in_comment) = (self.text.len() - text.len(), false, false);
        text.split_inclusive(['\n', '\r']).filter_map(move |line| {
            let start = at;
            at += line.len();
            in_code ^= ["```", "~~~"].iter().any(|fence| line.trim_start().starts_with(fence));
            let is_hidden = in_code || in_comment || line.trim_start().starts_with("<!--");
            in_comment =
                !in_code && if in_comment { !line.contains("-->") } else { line.rfind("<!--") > line.rfind("-->") };
            let ends_crlf = line == "\n" && self.text[..start].ends_with('\r');
            (!is_hidden && !ends_crlf).then(|| (start, line.trim_end_matches(['\r', '\n'])))
        })
    }

    /// Where the value of the first field with one of these names is, without its markup or a remark after it.
    fn find(&self, names: &[&str]) -> Option<Range<usize>> {
        let is_markup = |c: char| c.is_whitespace() || "*`\"'".contains(c);
        let mut lines = self.lines();
        let (start, line, value) = lines.find_map(|(start, line)| Some((start, line, value_of(line, names)?)))?;
        // The value may stand on the next line that has any text.
        let below = || lines.find(|(_, line)| !line.trim().is_empty()).filter(|(_, line)| !line.contains([':', '#']));
        let (end, value) = value
            .chars()
            .all(is_markup)
            .then(below)
            .flatten()
            .map_or((start + line.len(), value), |(start, line)| (start + line.len(), line));
        let value = value.trim_start().strip_prefix("__").unwrap_or(value).trim_start_matches(is_markup);
        let remarks = [" |", " (", " #", " - ", " — ", "<!--"].into_iter().filter_map(|remark| value.find(remark));
        let from = end - value.len();
        Some(from..from + value[..remarks.min().unwrap_or(value.len())].trim_end_matches(is_markup).len())
    }

    pub fn field(&self, names: &[&str]) -> Option<&str> {
        self.find(names).map(|value| &self.text[value])
    }

    pub fn status(&self) -> &str {
        self.field(&["status"]).unwrap_or_default()
    }

    pub fn assignee(&self) -> &str {
        self.field(&["assignee", "assignedto"]).unwrap_or_default()
    }

    pub fn is_done(&self) -> bool {
        bare(self.status()) == "done"
    }

    /// Its status is a word for "nobody has begun", or one of ours for a claim that failed.
    pub fn is_unclaimed(&self) -> bool {
        let status = bare(self.status());
        ["todo", "pending", "open", "ready", "new", "notstarted", "backlog"].contains(&status.as_str())
            || status.starts_with("blockedbytasknot")
    }

    /// The agent that its status names, in [`bare`] form.
    pub fn claimant(&self) -> Option<String> {
        bare(self.status()).strip_prefix("inprogressby").map(Into::into)
    }

    pub fn stem(&self) -> &str {
        let name = self.path.rsplit('/').next().unwrap_or(&self.path);
        name.rsplit_once('.').map_or(name, |(stem, _)| stem)
    }

    pub fn id(&self) -> &str {
        self.field(&["taskid", "id"]).filter(|id| !id.is_empty()).unwrap_or(self.stem())
    }

    /// Whether a dependency or a parent written like this means this task.
    pub fn answers_to(&self, name: &str) -> bool {
        let name = name.trim_start_matches(['.', '/']);
        let (folder, name) = name.rsplit_once('/').unwrap_or(("", name));
        let (name, stem) = (bare(name.trim_end_matches(".md")), self.stem());
        let starts =
            stem.match_indices(['_', '-']).map(|(at, _)| &stem[..at]).filter(|start| start.contains(char::is_numeric));
        self.path.rsplit_once('/').map_or("", |(own, _)| own).ends_with(folder)
            && [self.id(), stem]
                .into_iter()
                .chain(starts)
                .any(|own| bare(own) == name || bare(own).strip_prefix("task") == Some(&name))
    }

    /// The words of a field that may run over several lines, as a list does.
    pub fn words(&self, names: &[&str]) -> Vec<&str> {
        let mut lines = self.lines().map(|(_, line)| line);
        let Some((first, value)) = lines.find_map(|line| Some((line, value_of(line, names)?))) else {
            return Vec::new();
        };
        let indent = |line: &str| line.len() - line.trim_start().len();
        let is_item = |line: &str| item(line).len() < line.trim_start().len();
        let goes_on = |line: &&str| match line.split_once(':') {
            _ if line.starts_with('#') || line.trim().is_empty() && !is_nothing(value) => false,
            Some((name, _)) if FIELDS.contains(&bare(name).as_str()) => false,
            Some((_, rest)) => {
                indent(line) > indent(first)
                    || is_item(line) && !is_item(first)
                    || is_nothing(rest) && first.starts_with('#')
            }
            None => true,
        };
        let block = [value].into_iter().chain(lines.take_while(goes_on).map(item));
        block.filter(|line| !is_nothing(line)).flat_map(words).collect()
    }

    /// A file with no status keeps none: it may hold one in a form that we do not know.
    pub fn set_status(&mut self, status: &str) {
        self.find(&["status"]).into_iter().for_each(|value| self.text.replace_range(value, status));
    }

    /// Ticks the box of the item that is about `child`, and not of one that only mentions it.
    pub fn tick(&mut self, child: &Self) {
        let is_about_child = |line: &str| {
            words(item(line))
                .find(|word| is_reference(word) || child.answers_to(word))
                .is_some_and(|word| child.answers_to(word))
        };
        let found = self
            .lines()
            .filter(|(_, line)| is_about_child(line))
            .find_map(|(start, line)| Some(start + line.find("[ ]")?));
        found.inspect(|at| self.text.replace_range(at + 1..at + 2, "x"));
    }

    /// Adds an entry to the log at the end of the file, unless it is the last one there.
    pub fn log(&mut self, time: &str, entry: &str) {
        if !self.text.replace('\r', "").trim_end().ends_with(entry.trim_end()) {
            if !self.lines().any(|(_, line)| line == LOG_HEADING) {
                self.append(&format!("\n{LOG_HEADING}\n"));
            }
            self.append(&format!("- {time} {}\n", entry.trim_end()));
        }
    }

    fn append(&mut self, lines: &str) {
        let end = if self.text.contains("\r\n") { "\r\n" } else { "\n" };
        if !self.text.is_empty() && !self.text.ends_with('\n') {
            self.text += end;
        }
        self.text += &lines.replace('\n', end);
    }
}

/// What follows `Name:`, or a heading that is just the name.
fn value_of<'a>(line: &'a str, names: &[&str]) -> Option<&'a str> {
    let (name, value) = line.split_once(':').or_else(|| line.starts_with('#').then_some((line, "")))?;
    names.contains(&bare(name).as_str()).then_some(value)
}

/// A line without its bullet or number, and its box.
fn item(line: &str) -> &str {
    let line = line.trim_start();
    let numbered = line.trim_start_matches(|c: char| c.is_ascii_digit()).strip_prefix(['.', ')']);
    let item = line.strip_prefix(['-', '*', '+']).or(numbered).and_then(|rest| rest.strip_prefix(' ')).unwrap_or(line);
    ["[ ]", "[x]", "[X]"].into_iter().find_map(|tick| item.strip_prefix(tick)).unwrap_or(item)
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|c: char| c.is_whitespace() || "[]():;,&`*\"'".contains(c));
    words.map(|word| word.trim_end_matches('.')).filter(|word| !word.is_empty())
}

/// It looks like the name of a task, whether or not there is one.
pub fn is_reference(word: &str) -> bool {
    word.ends_with(".md")
        || word.starts_with(char::is_alphabetic) && word.contains(['_', '-']) && word.contains(char::is_numeric)
}

#[cfg(test)]
mod tests;
