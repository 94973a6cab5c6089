//! `--deliver stacked`: a pull request onto the author's branch, which stays as it is.

mod deciding;
mod opening;
mod wording;

use crate::support::scene::reviews_head;
use crate::support::{Invocation, PR, Project};

/// The number that the first stacked pull request gets.
const STACKED: u64 = PR + 1;

/// CodeRabbit wants the first value changed.
fn reviewed(config: &str) -> Project {
    let project = Project::unattended(config).with_green_ci();
    reviews_head(&mut project.github.state(), PR, "COMMENTED", &[(1, 10)]);
    project
}

fn stack(project: &Project) -> Invocation {
    project.on_pull("fix").args(&["--deliver", "stacked"])
}

/// The branches that prmend has made.
fn ours(project: &Project) -> Vec<String> {
    project.remote.branches().into_iter().filter(|name| !["main", "topic"].contains(&name.as_str())).collect()
}
