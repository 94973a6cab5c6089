//! Fixes made by a scripted model.

mod faults;
mod fixing;
mod guardrails;
mod providers;

use crate::doubles::model::{Answer, Model};
use crate::support::{FILE, Finding, Invocation, Project, Run, values};

/// Made up.
const KEY: &str = "made-up-key-0f-the-model";

/// Points a run at the model.
pub fn with_model(invocation: Invocation, model: &Model) -> Invocation {
    let invocation = invocation.env("PRMEND_LLM_BASE_URL", &model.url()).env("PRMEND_LLM_MODEL", "scripted");
    invocation.env("PRMEND_LLM_API_KEY_ENV", "MODEL_KEY").env("MODEL_KEY", KEY)
}

fn fix(project: &Project, model: &Model) -> Invocation {
    with_model(project.on_pull("fix"), model)
}

/// A finding with no suggestion, on a line of the basket.
pub fn raise(project: &Project, line: u32) -> u64 {
    project.raise(line..=line, Finding::titled(&format!("Line {line} is too low.")))
}

/// The fix for the finding of [`raise`] that a prompt is about.
fn mend(prompt: &str) -> Answer {
    let line = (1..=9).find(|line| prompt.contains(&format!("Line {line} is"))).unwrap();
    Answer::fix(FILE, &format!("value_{line} = {line}"), &format!("value_{line} = {line}0"))
}

/// The basket, with these lines mended.
pub fn mended(lines: &[u32]) -> String {
    lines.iter().fold(values(1..=9), |text, line| text.replace(&format!("= {line}\n"), &format!("= {line}0\n")))
}

fn usage(run: &Run, key: &str) -> u64 {
    run.json()["usage"][key].as_u64().unwrap_or_else(|| panic!("no usage.{key}: {run}"))
}
