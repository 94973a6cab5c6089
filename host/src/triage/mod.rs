//! Rates findings, merges duplicates, ranks them, and finds which are already closed.

mod merge;
mod rate;
mod recover;
mod removed;
mod standing;

use std::cmp::Reverse;

pub use merge::normalised;
pub use recover::recover_fixes;
pub use removed::restore_removed;
pub use standing::{Evidence, Standing, close_by_threads, skip_below};

use crate::event::Events;
use crate::model::{Comment, Finding};
use crate::parse::{self, Claims, Feed, Parsed};
use crate::plugin::{Kind, Plugins};

/// The findings in these comments and `others`: rated, merged and in the order to fix them.
pub fn findings(
    comments: &[Comment],
    feed: Feed,
    others: Vec<Finding>,
    claims: &Claims,
    plugins: &Plugins,
    events: &Events,
) -> Parsed {
    let mappers: Vec<_> = plugins.of_kind(Kind::Mapper).collect();
    let Parsed { mut findings, mut faults } = parse::parse(comments, feed, claims, &mappers, events);
    findings.extend(others);
    faults.extend(plugins.refused.iter().map(|refused| refused.fault.clone()));
    faults.extend(rate::rate(&mut findings, plugins));
    merge::merge(&mut findings);
    findings.sort_by_cached_key(|finding| Reverse(finding.score()));
    Parsed { findings, faults }
}
