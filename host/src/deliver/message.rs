//! The commit message, and reading its trailers back.

use crate::anchor::Trace;
use crate::model::{Finding, Outcome};
use crate::round::Mended;
use crate::text;

/// `Prmend-Fix: v1 <fixed|partial> <id>[,<id>…] <trace>`
const TRAILER: &str = "Prmend-Fix: v1 ";
const MAX_LISTED: usize = 100;

pub fn compose(mended: &Mended, findings: &[Finding]) -> String {
    let whole = mended.landed.iter().filter(|landed| !landed.partial);
    let fixed: Vec<_> = whole.map(|landed| &findings[landed.finding]).collect();
    let left: Vec<_> = findings.iter().filter(|f| f.outcome.remains() && f.outcome != Outcome::Proposed).collect();

    let mut message = format!("Fix {}\n", text::count(mended.landed.len(), "review finding"));
    for (heading, listed) in [("Fixed", fixed), ("Left", left)].into_iter().filter(|(_, listed)| !listed.is_empty()) {
        message += &format!("\n{heading}:\n");
        for finding in listed.iter().take(MAX_LISTED) {
            let outcome =
                if finding.outcome == Outcome::Proposed { String::new() } else { format!(", {}", finding.outcome) };
            let (place, title) = (text::plain(&finding.place(), 200), text::plain(&finding.title, 200));
            message += &format!("- {place}: {title} ({}{outcome})\n", finding.bot());
        }
        if listed.len() > MAX_LISTED {
            message += &format!("- and {} more\n", listed.len() - MAX_LISTED);
        }
    }
    message.push('\n');
    for landed in &mended.landed {
        let ids = findings[landed.finding].ids().collect::<Vec<_>>().join(",");
        message += &format!("{TRAILER}{} {ids} {}\n", if landed.partial { "partial" } else { "fixed" }, landed.trace);
    }
    message
}

/// What a commit says that it fixed: each id, whether only in part, and the change. Anyone can write this.
pub fn fixes_claimed(message: &str) -> impl Iterator<Item = (&str, bool, Trace)> {
    let trailers = message.lines().filter_map(|line| {
        let [extent, ids, trace] = line.trim().strip_prefix(TRAILER)?.split(' ').collect::<Vec<_>>()[..] else {
            return None;
        };
        Some((extent != "fixed", ids, trace.parse::<Trace>().ok()?))
    });
    trailers.flat_map(|(partial, ids, trace)| ids.split(',').map(move |id| (id, partial, trace.clone())))
}

pub fn is_ours(message: &str) -> bool {
    fixes_claimed(message).next().is_some()
}
