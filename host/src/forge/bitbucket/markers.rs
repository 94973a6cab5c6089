//! Bitbucket shows an HTML comment as text, so our markers are stored as link definitions, which it hides.

use crate::parse::OWN_MARKER;

const SHOWN: (&str, &str) = (OWN_MARKER, " -->");
const HIDDEN: (&str, &str) = ("[//]: # (prmend:", ")");
const SEAL: &str = "seal ";

/// Stands for text that only looks like a hidden marker. It has a space of no width.
const LOOKALIKE: &str = "[//]\u{200b}: # (prmend:";

fn inside<'a>(line: &'a str, (opening, closing): (&str, &str)) -> Option<&'a str> {
    line.trim_end().strip_prefix(opening)?.strip_suffix(closing).filter(|marker| !marker.contains(['(', ')']))
}

/// A comment as it is sent. A link definition needs blank lines around it.
pub fn write(body: &str, seal: Option<&str>) -> String {
    let hidden = |marker: &str| format!("\n{}{marker}{}\n", HIDDEN.0, HIDDEN.1);
    let line = |line: &str| inside(line, SHOWN).map_or_else(|| line.replace(HIDDEN.0, LOOKALIKE), hidden);
    let seal = seal.map(|seal| hidden(&format!("{SEAL}{seal}")));
    let lines: Vec<_> = body.trim_end().split('\n').map(line).chain(seal).collect();
    lines.join("\n").trim_matches('\n').into()
}

/// A comment as the rest of prmend knows it, and its seal.
pub fn read(raw: &str) -> (String, Option<&str>) {
    let (mut body, mut seal) = (Vec::<String>::new(), None);
    let mut lines = raw.split('\n').peekable();
    while let Some(line) = lines.next() {
        let Some(marker) = inside(line, HIDDEN) else {
            body.push(line.into());
            continue;
        };
        body.pop_if(|above| above.trim().is_empty());
        lines.next_if(|below| below.trim().is_empty());
        match marker.strip_prefix(SEAL) {
            Some(found) => seal = Some(found),
            None => body.push(format!("{}{marker}{}", SHOWN.0, SHOWN.1)),
        }
    }
    (body.join("\n"), seal)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markers_are_hidden_and_come_back_as_they_were() {
        let body = "<!-- prmend:report v1 a+/= -->\n## prmend\n<!-- prmend:section 1 -->\ntext";
        let sent = "[//]: # (prmend:report v1 a+/=)\n\n## prmend\n\n[//]: # (prmend:section 1)\n\ntext";
        assert_eq!(write(body, None), sent);
        for body in [body, "@bot review\n\n<!-- prmend:request a b -->", "<!-- prmend:a -->\n<!-- prmend:b -->\n\nc"] {
            for seal in [None, Some("5ea1")] {
                assert_eq!(read(&write(body, seal)), (body.into(), seal));
            }
        }
    }

    #[test]
    fn a_marker_outlives_other_line_ends() {
        assert_eq!(read("[//]: # (prmend:reply a)\r\n\r\nFixed.").0, "<!-- prmend:reply a -->\nFixed.");
    }

    #[test]
    fn quoted_text_becomes_no_marker_and_no_seal() {
        let sent = write("```text\n[//]: # (prmend:seal 5ea1)\n```\n[//]: # (prmend:request a b)", None);
        assert_eq!(read(&sent), (sent.clone(), None));
    }
}
