//! One module for each command: it calls the library and prints what comes back.

pub mod demo;
pub mod dismiss;
pub mod doctor;
pub mod fetch;
pub mod findings;
pub mod fix;
pub mod generate;
pub mod init;
pub mod plugin;
pub mod review;
pub mod run;
pub mod stats;
pub mod status;
pub mod verify;

use std::path::PathBuf;

use prmend::feedback::Saved;
use prmend::session::Setup;
use prmend::{Error, Result, feedback, files};

/// What the files of `--from` hold.
fn read_saved(paths: &[PathBuf], setup: &Setup) -> Result<Saved> {
    let read = |path: &PathBuf| {
        let (name, bytes) = match path.to_str() {
            Some("-") => ("standard input".into(), files::read_limited(std::io::stdin().lock(), feedback::MAX_BYTES)),
            _ => (path.display().to_string(), files::read_file(&setup.folder.join(path), feedback::MAX_BYTES)),
        };
        let unreadable =
            |error| Error::usage(format!("could not read {name}: {error}")).hint("Check the file given to --from.");
        let modified = std::fs::metadata(setup.folder.join(path)).and_then(|file| file.modified()).ok();
        let written_at = modified.and_then(|time| time.try_into().ok());
        Ok(feedback::parse_saved(&name, &bytes.map_err(unreadable)?)?.written_at(written_at))
    };
    Ok(feedback::join_saved(paths.iter().map(read).collect::<Result<_>>()?, &setup.events))
}
