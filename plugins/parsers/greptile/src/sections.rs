//! Reads the sections that hold comments which Greptile could not post inline.

use prmend_sdk::markdown::{self, Block, Body};
use prmend_sdk::{Finding, LineRange, Location, Reading};

pub fn read(blocks: &[Block]) -> Reading {
    let mut reading = Reading::default();
    for ((name, stated), rest) in markdown::items(blocks, section) {
        let mut previous = "---";
        let items = markdown::items(markdown::inside(rest), |block| {
            let line = block.text()?;
            let after_rule = std::mem::replace(&mut previous, line) == "---";
            numbered(block).or_else(|| bold_path(line).filter(|_| after_rule))
        });
        reading.expect_count(&name, stated, items.len());
        reading.findings.extend(items.into_iter().map(|((path, lines), rest)| {
            let location = Location { path: path.into(), lines: lines.or_else(|| lines_in_prompt(rest)) };
            Finding { location: Some(location), ..crate::finding(Body::item("", rest)) }
        }));
    }
    reading
}

fn section(block: &Block) -> Option<(String, usize)> {
    let label = markdown::label(block.summary().or_else(|| Some(markdown::heading(block.text()?)?.0))?);
    let (name, stated) = markdown::counted(&label)?;
    matches!(name, "additional comments" | "comments outside diff").then(|| (name.into(), stated))
}

/// ``1. `path`, line 3-9 ([link](…))``. An item's own lists are indented.
fn numbered<'a>(block: &Block<'a>) -> Option<(&'a str, Option<LineRange>)> {
    let Block::Text(line) = *block else { return None };
    let (path, rest) = markdown::code(markdown::bullet(line)?)?;
    let place = rest.split_once(" ([link]").map_or(rest, |(place, _)| place);
    match place.strip_prefix(", line ") {
        Some(lines) => Some((path, markdown::line_range(lines))),
        None => (place.is_empty() && !rest.is_empty()).then_some((path, None)),
    }
}

fn bold_path(line: &str) -> Option<(&str, Option<LineRange>)> {
    let (path, rest) = markdown::code(line.strip_prefix("**")?)?;
    (rest == "**").then_some((path, None))
}

fn lines_in_prompt(item: &[Block]) -> Option<LineRange> {
    item.iter().find_map(|block| {
        let Block::Fence(fence) = block else { return None };
        let mut lines = fence.lines().take(4).skip_while(|line| !line.starts_with("Path: "));
        markdown::line_range(lines.nth(1)?.strip_prefix("Line: ")?)
    })
}
