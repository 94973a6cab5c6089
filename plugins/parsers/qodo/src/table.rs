//! Reads version 1: a table with a row for each suggestion, and inline suggestions.

use prmend_sdk::markdown::{self, Block, Body};
use prmend_sdk::{Finding, Reading};

const IMPACT_CELL: &str = "</td><td align=center>";

pub fn read(body: &Body) -> Reading {
    let (mut category, mut in_new_cell) = ("", false);
    let rows = markdown::items(body.blocks(), |block| {
        let Some(line) = block.text() else {
            return block.summary().filter(|_| std::mem::take(&mut in_new_cell)).map(|title| (category, title));
        };
        let cell = line.split_once("<td rowspan").and_then(|(_, cell)| markdown::between(cell, ">", "</td>"));
        category = cell.map(|(name, _)| name).filter(|name| name.len() <= 80).unwrap_or(category);
        in_new_cell = line.ends_with("<td>");
        None
    });
    rows.into_iter().map(|((category, title), rest)| row(category, title, rest)).collect()
}

fn row(category: &str, title: &str, rest: &[Block]) -> Finding {
    let impact = rest.iter().find_map(|block| block.text()?.strip_prefix(IMPACT_CELL)).map(markdown::label);
    let mut body = Body::item("", markdown::inside(rest));
    // The diff under "Suggestion Impact" is the commit that fixed it, not the proposal.
    body.drop_sections(|section| section.starts_with("suggestion imp"));
    body.drop_lines(&["- [ ]", "- [x]", "`["]);
    let mut places = body.take_lines(|line| line.starts_with('[').then(|| crate::place(line))?).into_iter();
    let location = places.next().or_else(|| body.blocks().iter().find_map(|block| crate::place(block.summary()?)));
    Finding {
        location,
        severity_label: impact.map(level),
        labels: vec![markdown::label(category)],
        addressed: title.starts_with('✅'),
        ..crate::finding(body, Some(title.trim_start_matches('✅')))
    }
}

/// Older tables give a score out of ten.
fn level(impact: String) -> String {
    match impact.parse::<u8>() {
        Ok(9..) => "high".into(),
        Ok(7..) => "medium".into(),
        Ok(_) => "low".into(),
        Err(_) => impact,
    }
}

/// `**Suggestion:** text [category, importance: 8]` gives the category, and keeps the text.
pub fn inline_lead(line: &str) -> Option<(Vec<String>, &str)> {
    let text = line.strip_prefix("**Suggestion:**")?;
    let tagged = text.rsplit_once(" [").and_then(|(text, tag)| Some((tag.split_once(", importance")?.0, text)));
    Some(tagged.map_or((Vec::new(), text), |(category, text)| (vec![category.to_lowercase()], text)))
}
