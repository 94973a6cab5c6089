//! The copy of the SDK in a plugin's project.

use std::fs;
use std::path::{Path, PathBuf};

use crate::error::Context;
use crate::{Result, files};

/// Each file of the SDK and the WIT, by its path in the SDK's folder.
const SDK: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/sdk.rs"));

const FOLDER: &str = "prmend-sdk";

pub(super) fn write(project: &Path) -> Result<()> {
    for (path, text) in SDK {
        let path = project.join(FOLDER).join(path);
        files::write_atomically(&path, text.as_bytes()).could_not(format!("write {}", path.display()))?;
    }
    Ok(())
}

/// Replaces a copy whose WIT is not ours. Gives the folder that the old one was moved to, since it may hold edits.
pub fn renew_sdk(project: &Path) -> Result<Option<PathBuf>> {
    let copy = project.join(FOLDER);
    let is_current =
        |(path, text): &(&str, &str)| fs::read_to_string(copy.join(path)).is_ok_and(|old| old.lines().eq(text.lines()));
    if !copy.is_dir() || SDK.iter().filter(|(path, _)| path.ends_with(".wit")).all(is_current) {
        return Ok(None);
    }
    let old = tempfile::Builder::new().prefix("prmend-sdk.old-").tempdir_in(project).could_not("renew the SDK")?.keep();
    fs::rename(&copy, old.join(FOLDER)).could_not("renew the SDK")?;
    write(project)?;
    Ok(Some(old))
}
