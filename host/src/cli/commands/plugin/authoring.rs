use std::path::PathBuf;

use prmend::plugin::Kind;
use prmend::session::Setup;
use prmend::{Result, authoring, text};
use serde_json::json;

use crate::cli::args::Project;
use crate::cli::render::{self, BAD, GOOD, WARN, paint};
use crate::cli::{Console, Exit};

pub fn new(name: &str, kind: Kind, setup: &Setup, console: &Console) -> Result<()> {
    let folder = authoring::scaffold(&setup.folder, name, kind)?;
    console.print_either(
        &json!({"folder": folder}),
        &format!("Made the {kind} {name}. Next:\n  cd {name}\n  prmend plugin test\n"),
    )
}

/// The project's folder, and the component.
fn built(project: &Project, setup: &Setup) -> Result<(PathBuf, PathBuf)> {
    let folder: PathBuf = setup.folder.join(&project.folder).components().collect();
    if let Some(old) = authoring::renew_sdk(&folder)? {
        let old = old.display();
        setup
            .events
            .note(format!("Renewed prmend-sdk for this release. The old copy is in {old}, which you may delete."));
    }
    let component =
        authoring::build(&folder, project.component.as_ref().map(|path| setup.folder.join(path)).as_deref())?;
    Ok((folder, component))
}

pub fn build(project: &Project, setup: &Setup, console: &Console) -> Result<()> {
    let (_, component) = built(project, setup)?;
    console.print_either(&json!({"component": component}), &format!("Built {}\n", component.display()))
}

pub fn test(project: &Project, update: bool, setup: &Setup, console: &Console) -> Result<Exit> {
    let (folder, component) = built(project, setup)?;
    let results = authoring::test(setup, &folder, &component, update)?;
    let mut out = String::new();
    for result in &results {
        let name =
            text::one_line(&result.fixture.strip_prefix(&folder).unwrap_or(&result.fixture).to_string_lossy(), 500);
        out += &match (&result.failure, result.was_updated) {
            (Some(failure), _) => format!("{} {name}\n{}", paint(BAD, "failed "), render::patch(failure.as_bytes())),
            (None, true) => format!("{} {name}\n", paint(WARN, "updated")),
            (None, false) => format!("{} {name}\n", paint(GOOD, "passed ")),
        };
    }
    let failed = results.iter().filter(|result| result.failure.is_some()).count();
    out += &format!("{} passed, {failed} failed\n", results.len() - failed);
    if failed > 0 && !update {
        out += "If the new output is right, keep it with --update.\n";
    }
    let fixtures =
        results.iter().map(|r| json!({"fixture": r.fixture, "failure": r.failure, "updated": r.was_updated}));
    console.print_either(&json!({"passed": failed == 0, "fixtures": fixtures.collect::<Vec<_>>()}), &out)?;
    Ok(Exit::done_if(failed == 0))
}
