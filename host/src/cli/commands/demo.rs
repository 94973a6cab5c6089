use prmend::round::Options;
use prmend::session::{Session, Setup};
use prmend::verify::Unconfined;
use prmend::{Result, demo, fix};

use super::fix::{local_delivery, run_if_enabled};
use crate::cli::{Console, Exit};

pub fn run(setup: Setup, console: &Console) -> Result<Exit> {
    let mut setup = demo::make_project(setup)?;
    setup.flags.push(local_delivery());
    let (folder, review) = (setup.folder.display().to_string(), demo::REVIEW_FILE);
    console.note(&format!("Made a small project, with a saved review, in {folder}"));
    console.note(&format!("Running there: prmend fix --from {review}"));

    let (session, options) = (Session::local(setup)?, Options::default());
    let saved = super::read_saved(&[review.into()], &session.setup)?;
    run_if_enabled(&session, &Default::default(), console, || {
        fix::fix_saved(&session, &saved, &options, Unconfined::Allowed)
    })?;
    console.note(&format!("To look around: git -C {folder} log --all --patch"));
    Ok(Exit::Done)
}
