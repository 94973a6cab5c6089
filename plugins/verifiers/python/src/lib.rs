//! Gates for Python: Ruff, mypy and pytest, where a project uses them.

mod diagnose;
mod environment;
mod inspect;
mod plan;
mod project;
#[cfg(test)]
mod tests;

use prmend_sdk::gates::Tree;
use prmend_sdk::{Change, Diagnostic, Inspection, Plan, Step, Verifier, export};

#[derive(Default)]
struct Python;

impl Verifier for Python {
    fn plan(&self, changed: Option<&[String]>) -> Result<Plan, String> {
        Ok(plan::plan(&Tree::head()?, changed))
    }

    fn install(&self) -> Result<Plan, String> {
        Ok(plan::install(&Tree::head()?))
    }

    fn diagnose(&self, step: Option<&Step>, output: &str) -> Vec<Diagnostic> {
        diagnose::diagnose(&Tree::head().unwrap_or_default(), step, output)
    }

    fn inspect(&self, change: &Change) -> Inspection {
        inspect::inspect(change)
    }
}

export!(verifier Python);
