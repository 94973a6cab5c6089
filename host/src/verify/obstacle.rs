//! What keeps one project's fixes from being verified, through no fault of theirs.

use std::path::Path;

use super::{Failure, Passed, Plan};
use crate::Error;
use crate::git::Missing;
use crate::plugin::wit::verifier_types::{Step, StepKind};

pub enum Obstacle {
    Incomplete(Gap),
    FetchFailed {
        step: Step,
        error: Error,
    },
    /// A gate fails on the untouched head.
    BrokenHead(Failure),
}

impl Obstacle {
    /// Whether it is in the way of a fix that has this plan by itself.
    pub fn stops(&self, plan: &Plan) -> bool {
        let mut steps = plan.all().map(|planned| &planned.step);
        match self {
            Self::Incomplete(gap) => steps.any(|step| gap.affects(step)),
            Self::FetchFailed { step: failed, .. } => steps.any(|step| step == failed),
            // Its arguments may name the changed files, so they differ from plan to plan.
            Self::BrokenHead(failure) => steps.any(|step| failure.gate().is_some_and(|gate| gate.name == step.name)),
        }
    }
}

/// A submodule or a large file that the checkout lacks.
#[derive(Clone)]
pub struct Gap {
    pub missing: Missing,
    /// The folder of the project that it belongs to; the root if it is in none.
    project: String,
}

impl Gap {
    /// `everything` is the plan for the whole repository.
    pub fn new(missing: Missing, everything: &Plan) -> Self {
        let folders = everything.all().map(|planned| &planned.step.dir);
        let project = folders.filter(|dir| contains(dir, &missing.path)).max_by_key(|dir| dir.len());
        Self { project: project.cloned().unwrap_or_default(), missing }
    }

    /// Whether the step may read what is missing.
    pub fn affects(&self, step: &Step) -> bool {
        contains(&step.dir, &self.missing.path) || contains(&self.project, &step.dir)
    }
}

/// The name of a waived gate without which nothing has checked this file. `plan` is that for the file alone.
///
/// Only other tests can stand in for tests, and only a build or tests for any other gate.
pub fn unchecked_for_want_of<'p>(path: &str, plan: &'p Plan, passed: &Passed) -> Option<&'p str> {
    let steps = plan.gates().map(|planned| &planned.step);
    let (ignored, counted): (Vec<_>, Vec<_>) = steps.partition(|step| passed.ignored.contains(&step.name));
    let has = |kind| counted.iter().any(|step| step.kind == kind && contains(&step.dir, path));
    let is_replaced = |step: &Step| has(StepKind::Test) || step.kind != StepKind::Test && has(StepKind::Build);
    ignored.into_iter().find(|step| !is_replaced(step)).map(|step| step.name.as_str())
}

fn contains(folder: &str, path: &str) -> bool {
    Path::new(path).starts_with(folder)
}
