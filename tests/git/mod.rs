//! Git goes wrong: a fetch is cut short or stalls, objects vanish, or the clone is of an unusual kind.

mod clones;
mod damage;
mod stalling;

use crate::support::Project;
use crate::support::scene::wished;

/// A pull request with one good suggestion.
fn with_one_fix() -> Project {
    let project = Project::basket();
    project.suggest(1..=1, &wished(1, 10));
    project
}
