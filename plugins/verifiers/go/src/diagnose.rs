//! Reads the output of gofmt, the compiler, vet and the tests.

use prmend_sdk::gates::{Tree, scan};
use prmend_sdk::{Diagnostic, Step};

pub fn diagnose(tree: &Tree, step: Option<&Step>, output: &str) -> Vec<Diagnostic> {
    // A stack frame ends with an offset, which is no message.
    let lines = output.lines().map(|line| line.split_once(" +0x").map_or(line, |(frame, _)| frame));
    let mut found = scan(tree, step.map_or("", |step| &step.dir), &Vec::from_iter(lines).join("\n"));
    match step {
        Some(step) if step.program == "gofmt" => {
            found
                .iter_mut()
                .filter(|found| found.line.is_none())
                .for_each(|file| file.message = "is not formatted".into());
        }
        _ => found.retain(|found| {
            found.line.is_some() && found.path.as_ref().is_some_and(|path| step.is_some() || path.ends_with(".go"))
        }),
    }
    found
}
