//! Turns GitLab's suggestions, whose fences say which lines they replace, into plain ones.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::model::LineRange;

/// GitLab takes no more lines than this on either side, whatever the fence says.
const FURTHEST: u32 = 100;

/// It matches more than Markdown would: an opener too many only withholds a suggestion.
static OPENER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?<marks>`{3,}|~{3,})[ \t]*suggestion(?::(?<reach>\S*)|\b)").expect("the pattern is fixed, and tested")
});

/// The lines that a note's suggestions replace, if it has any and they all agree.
///
/// A fence counts from the one line that the note hangs on, even if the note is about several.
pub fn replaced_lines(body: &str, line: u32) -> Option<LineRange> {
    let (mut agreed, mut open) = (None, None);
    for text in body.lines() {
        let bare = text.trim_matches(|c: char| c.is_whitespace() || c == '>');
        open.take_if(|marks: &mut &str| bare.starts_with(*marks) && bare.trim_matches(['`', '~']).is_empty());
        for opener in OPENER.captures_iter(text) {
            let reach = reach(opener.name("reach").map_or("", |reach| reach.as_str()))?;
            // An opener inside a suggestion is its code, which rewriting would change.
            if open.replace(opener.name("marks")?.as_str()).is_some() || *agreed.get_or_insert(reach) != reach {
                return None;
            }
        }
    }
    let (above, below) = agreed?;
    LineRange::new(line.checked_sub(above)?, line.checked_add(below)?)
}

/// Reads `-N+M`, of which either half may be left out.
fn reach(text: &str) -> Option<(u32, u32)> {
    let (above, below) = text.split_once('+').unwrap_or((text, "0"));
    let above = if above.is_empty() { "0" } else { above.strip_prefix('-')? };
    let count = |digits: &str| digits.parse().ok().filter(|lines| *lines <= FURTHEST && !digits.starts_with('+'));
    count(above).zip(count(below))
}

/// Makes each fence one that replaces the comment's lines.
pub fn offer(body: &str) -> String {
    OPENER.replace_all(body, "${marks}suggestion").into_owned()
}

/// Makes each fence one that parsers leave in the text.
pub fn withhold(body: &str) -> String {
    let explicit = |opener: &Captures| match opener.name("reach") {
        Some(_) => opener[0].to_owned(),
        None => format!("{}:-0+0", &opener[0]),
    };
    OPENER.replace_all(body, explicit).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lines(openers: &[&str]) -> Option<(u32, u32)> {
        let body: String = openers.iter().map(|opener| format!("```{opener}\r\ncode\r\n```\r\n")).collect();
        replaced_lines(&body, 200).map(|lines| (lines.start, lines.end))
    }

    #[test]
    fn a_fence_counts_from_the_commented_line() {
        assert_eq!(lines(&["suggestion"]), Some((200, 200)));
        assert_eq!(lines(&["suggestion:-2+3"]), Some((198, 203)));
        assert_eq!(lines(&["suggestion:-100"]), Some((100, 200)));
        assert_eq!(lines(&[" suggestion:+1 "]), Some((200, 201)));
        assert_eq!(lines(&["suggestion", "rust", "suggestion:-0+0"]), Some((200, 200)));
        assert_eq!(replaced_lines("> ~~~~suggestion:-1+0\n> a\n> ~~~~", 2), LineRange::new(1, 2));
    }

    #[test]
    fn doubt_gives_no_lines() {
        for reach in ["-101+0", "-0+101", "1", "-1-1", "-+1", "-1++1", "-1+", "-a", "-99999999999"] {
            assert_eq!(lines(&[&format!("suggestion:{reach}")]), None, "{reach}");
        }
        assert_eq!(lines(&["suggestion:-1+0", "suggestion"]), None);
        assert_eq!(lines(&["suggestions"]), None);
        assert_eq!(replaced_lines("```suggestion:-3+0\na\n```", 3), None);
        assert_eq!(replaced_lines("````suggestion:-0+0\n```suggestion:-0+0\n```\n````", 3), None);
    }

    #[test]
    fn only_openers_are_rewritten() {
        let body = "A suggestion:-1+0\n```suggestion:-1+0\r\na\n```\n> ~~~ suggestion\n";
        assert_eq!(offer(body), "A suggestion:-1+0\n```suggestion\r\na\n```\n> ~~~suggestion\n");
        assert_eq!(withhold(body), "A suggestion:-1+0\n```suggestion:-1+0\r\na\n```\n> ~~~ suggestion:-0+0\n");
    }
}
