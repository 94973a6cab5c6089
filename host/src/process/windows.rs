//! The Windows counterpart of `unix.rs`.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};

use cap_primitives::fs::OpenOptions;

use crate::Result;
use crate::error::Context;

pub const HOME_VARIABLES: &[&str] = &["HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA"];
pub const TEMP_VARIABLES: &[&str] = &["TMPDIR", "TEMP", "TMP"];
pub const SYSTEM_VARIABLES: &[&str] =
    &["SystemRoot", "SystemDrive", "windir", "ComSpec", "PATHEXT", "ProgramData", "ProgramFiles", "ProgramFiles(x86)"];

/// A folder of this user's under the temp folder, which Windows already keeps for each user.
pub fn private_temp_dir() -> Result<PathBuf> {
    let path = std::env::temp_dir().join("prmend");
    create_private_dir(&path).could_not(format_args!("create {}", path.display()))?;
    Ok(path)
}

pub fn create_private_dir(path: &Path) -> io::Result<()> {
    fs::create_dir_all(path)
}

pub fn signal_of(_status: std::process::ExitStatus) -> Option<i32> {
    None
}

/// A user's own folders are closed to others already.
pub fn close_to_others(_path: &Path) -> io::Result<()> {
    Ok(())
}

/// Many programs refuse the `\\?\` form that canonicalising gives here.
pub fn real_path(path: &Path) -> io::Result<PathBuf> {
    fs::metadata(path).and_then(|_| std::path::absolute(path))
}

/// Copies a file into `folder`, as a symlink takes a privilege here. A folder stays where it is.
pub fn link(original: &Path, folder: &File, name: &Path) -> io::Result<()> {
    if original.is_file() {
        let mut copy = cap_primitives::fs::open(folder, name, OpenOptions::new().write(true).create_new(true))?;
        io::copy(&mut File::open(original)?, &mut copy)?;
    }
    Ok(())
}

pub struct Group;

impl Group {
    pub fn new() -> io::Result<Self> {
        Ok(Self)
    }

    pub fn admit(&self, _command: &mut Command) {}

    pub fn kill(self, first_member: &mut Child) {
        if !super::watch::has_exited(first_member) {
            Command::new("taskkill").args(["/T", "/F", "/PID", &first_member.id().to_string()]).output().ok();
        }
    }
}
