//! Reads the summary comment, whose parts lie between markers such as `walkthrough_start` and `walkthrough_end`.

use prmend_sdk::markdown::{self, Block, Body};
use prmend_sdk::{Finding, Reading};

/// The parts that describe the pull request or the bot, and hold no findings.
const DESCRIPTIONS: [&str; 5] =
    ["walkthrough", "change_assessment", "pre_merge_checks_walkthrough", "finishing_touch_checkbox", "tips"];

pub fn read(blocks: &[Block], reading: &mut Reading) {
    for name in DESCRIPTIONS {
        reading.know(part(blocks, name).unwrap_or_default());
    }
    let mut in_list = false;
    let items = markdown::items(blocks, |block| {
        let line = block.visible().unwrap_or_default();
        let item = markdown::bullet(line).filter(|_| in_list);
        let is_indented = matches!(block, Block::Text(text) if text.is_empty() || text.starts_with(' '));
        if item.is_none() && !is_indented {
            in_list = markdown::label(line).starts_with("retained concerns");
        }
        (!is_indented).then_some(item)
    });
    let commit = covered_commit(blocks).map(String::from);
    let concerns = items.into_iter().filter_map(|(lead, rest)| concern(lead?, rest));
    reading.findings.extend(concerns.map(|finding| Finding { commit: commit.clone(), ..finding }));
    reading.objection = blocks.iter().filter_map(Block::visible).find_map(high_risk);
}

fn part<'a, 'b>(blocks: &'b [Block<'a>], name: &str) -> Option<&'b [Block<'a>]> {
    let is_marker = |block: &Block, end| block.hidden().and_then(|marker| marker.strip_prefix(name)) == Some(end);
    let rest = &blocks[blocks.iter().position(|block| is_marker(block, "_start"))?..];
    Some(&rest[..rest.iter().position(|block| is_marker(block, "_end"))?])
}

/// `**High · security · inferred:** text`
fn concern(lead: &str, rest: &[Block]) -> Option<Finding> {
    let (header, text) = markdown::bold(lead)?;
    let mut fields = header.split(['·', '|']).map(markdown::label);
    let severity_label = fields.next();
    Some(Finding {
        severity_label,
        labels: fields.collect(),
        ..Body::item(text.trim_start_matches(':'), rest).into_finding(None)
    })
}

/// "Merge Risk: High", or the same of the security architecture.
fn high_risk(line: &str) -> Option<String> {
    let text = line.contains("isk:").then(|| markdown::plain(line))?;
    let rating = text.split('·').next()?.trim();
    let level = markdown::label(rating.split_once("isk:")?.1);
    matches!(&*level, "high" | "critical").then(|| rating.into())
}

/// The commit up to which the merge risk was assessed by a review. Some forges escape the marker's quotes.
pub fn covered_commit<'a>(blocks: &[Block<'a>]) -> Option<&'a str> {
    let marker = blocks.iter().find_map(|block| block.hidden()?.strip_prefix("final_review_risk_coverage"))?;
    let value = |key: &str| {
        let mut words = marker.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !matches!(*word, "" | "quot"));
        words.find(|word| *word == key).and_then(|_| words.next())
    };
    markdown::commit_after(value("coveredCommitId")?, "").filter(|_| value("kind") == Some("reviewed"))
}
