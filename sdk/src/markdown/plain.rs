//! Takes the markup out of a line.

/// Only these count as HTML, so that `Vec<String>` stays as it is.
const TAGS: [&str; 24] = [
    "a",
    "b",
    "br",
    "code",
    "del",
    "em",
    "h1",
    "h2",
    "h3",
    "h4",
    "i",
    "img",
    "ins",
    "p",
    "picture",
    "pre",
    "s",
    "source",
    "strong",
    "sub",
    "sup",
    "td",
    "tr",
    "relative-time",
];
const ENTITIES: [(&str, char); 7] =
    [("amp;", '&'), ("lt;", '<'), ("gt;", '>'), ("quot;", '"'), ("#x27;", '\''), ("#39;", '\''), ("nbsp;", ' ')];
const NO_BREAK_SPACE: char = '\u{a0}';
const LONGEST_SENTENCE: usize = 160;

/// The line as a reader sees it: no bold, tags, images, link targets or backticks, and single spaces.
///
/// ```
/// let line = "**![P1](p.svg) Use [`Vec<T>`](https://example.com) &amp;\u{a0} <b>drop</b> `**a`**";
/// assert_eq!(prmend_sdk::markdown::plain(line), "Use Vec<T> & drop **a");
/// ```
pub fn plain(line: &str) -> String {
    let mut text = String::with_capacity(line.len().min(256));
    let mut brackets = Vec::new();
    let mut rest = line;
    while let Some(at) =
        rest.bytes().position(|byte| matches!(byte, b'`' | b'*' | b'~' | b'<' | b'&' | b'[' | b']' | b'\\'))
    {
        push(&mut text, &rest[..at]);
        let (mark, after) = rest[at..].split_at(1);
        let read = match mark {
            "`" => Some(code_span(&rest[at..], &mut text)),
            "*" | "~" => after.strip_prefix(mark),
            "<" => tag(after, &mut text),
            "&" => ENTITIES.iter().find_map(|&(name, c)| after.strip_prefix(name).inspect(|_| text.push(c))),
            "[" => {
                brackets.push(text.len());
                None
            }
            "]" => link(after, &mut brackets, &mut text),
            _ => after.strip_prefix(|c: char| c.is_ascii_punctuation()).inspect(|_| text.push_str(&after[..1])),
        };
        rest = read.unwrap_or_else(|| {
            text.push_str(mark);
            after
        });
    }
    push(&mut text, rest);
    text.truncate(text.trim_end().len());
    text
}

/// Adds a piece, with one space for each run of white space. Words that need no change are copied together.
fn push(text: &mut String, mut piece: &str) {
    while !piece.is_empty() {
        let words = piece.trim_start_matches(|c: char| c.is_ascii_whitespace() || c == NO_BREAK_SPACE);
        if words.len() < piece.len() && !text.is_empty() && !text.ends_with(' ') {
            text.push(' ');
        }
        let bytes = words.as_bytes();
        let needs_change = |at: usize| match bytes[at] {
            b'!'..0xc2 | 0xc3.. => false,
            b' ' => bytes.get(at + 1) == Some(&b' '),
            0xc2 => words[at..].starts_with(NO_BREAK_SPACE),
            byte => byte.is_ascii_whitespace(),
        };
        let (run, rest) = words.split_at((0..bytes.len()).find(|&at| needs_change(at)).unwrap_or(bytes.len()));
        text.push_str(run);
        piece = rest;
    }
}

/// Copies the inline code that starts `source`, and gives the rest. Unclosed, it runs to the end.
fn code_span<'a>(source: &'a str, text: &mut String) -> &'a str {
    let inside = source.trim_start_matches('`');
    let ticks = &source[..source.len() - inside.len()];
    let (code, rest) = inside.split_once(ticks).unwrap_or((inside, ""));
    push(text, code);
    rest
}

fn tag<'a>(after: &'a str, text: &mut String) -> Option<&'a str> {
    let end = after.bytes().position(|byte| matches!(byte, b'<' | b'>'))?;
    let name = after[..end].trim_matches('/').split(' ').next()?;
    let rest = after[end..].strip_prefix('>').filter(|_| TAGS.contains(&name))?;
    push(text, if name == "br" { " " } else { "" });
    Some(rest)
}

/// After a `]`: drops the link's target and its `[`, or the whole of an image.
fn link<'a>(after: &'a str, brackets: &mut Vec<usize>, text: &mut String) -> Option<&'a str> {
    let open = brackets.pop()?;
    let target = after.strip_prefix('(')?;
    let rest = target[target.find([')', ']'])?..].strip_prefix(')')?;
    if text[..open].ends_with('!') {
        text.truncate(open - 1);
    } else {
        text.remove(open);
        // Links hold images, but not other links.
        brackets.clear();
    }
    Some(rest)
}

/// The line as words to compare: [`plain`], in lower case, and without emoji or emphasis around it.
///
/// ```
/// use prmend_sdk::markdown::label;
///
/// assert_eq!(label("_🟠 Major_"), "major");
/// assert_eq!(label("<b>:broom: Nitpick comments (2)</b>"), "nitpick comments (2)");
/// ```
pub fn label(line: &str) -> String {
    let text = plain(line);
    let words = text.trim_start_matches('_');
    let shortcode = words.strip_prefix(':').and_then(|code| code.split_once(": "));
    // Signs and emoji first: Unicode's tables are slow, and count the information sign as a letter.
    let is_ornament =
        |c| matches!(c, '\u{2000}'..'\u{2c00}' | '\u{fe0f}' | '\u{1f000}'..'\u{20000}') || !c.is_alphanumeric();
    let words = shortcode.map_or(words, |(_, words)| words).trim_start_matches(is_ornament);
    words.trim_end_matches(|c| c != ')' && is_ornament(c)).to_ascii_lowercase()
}

/// The line's first sentence as [`plain`] text, cut short if it is very long.
///
/// ```
/// let line = "Check `a.len()` first, e.g. with a guard. It may be empty.";
/// assert_eq!(prmend_sdk::markdown::first_sentence(line), "Check a.len() first, e.g. with a guard.");
/// ```
pub fn first_sentence(line: &str) -> String {
    let line = super::heading(line).map(|(text, _)| text).or_else(|| super::bullet(line)).unwrap_or(line);
    let mut in_code = false;
    let end = line.char_indices().find_map(|(at, c)| {
        in_code ^= c == '`';
        let (sentence, rest) = line.split_at(at + c.len_utf8());
        let ends = match c {
            '.' | '?' | '!' => {
                rest.trim_start_matches('*').starts_with(' ')
                    && !["e.g.", "i.e.", " vs.", " etc.", ".."].iter().any(|short| sentence.ends_with(short))
            }
            _ => matches!(c, '。' | '？' | '！'),
        };
        (ends && !in_code).then_some(sentence)
    });
    let mut sentence = plain(end.unwrap_or(line));
    if let Some((cut, _)) = sentence.char_indices().nth(LONGEST_SENTENCE) {
        sentence.truncate(sentence[..cut].rfind(' ').filter(|&space| space > cut / 2).unwrap_or(cut));
        sentence.push('…');
    }
    sentence
}
