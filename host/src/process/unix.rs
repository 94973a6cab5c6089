//! What Linux and macOS do alike.

use std::fs::{self, DirBuilder, File};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use crate::error::Context;
use crate::{Error, Result};

pub const HOME_VARIABLES: &[&str] = &["HOME"];
pub const TEMP_VARIABLES: &[&str] = &["TMPDIR"];
pub const SYSTEM_VARIABLES: &[&str] = &[];

/// A folder of this user's alone under the system's temp folder, the same on every run.
pub fn private_temp_dir() -> Result<PathBuf> {
    let path = std::env::temp_dir().join(format!("prmend-{}", rustix::process::geteuid().as_raw()));
    claim(&path)?;
    Ok(path)
}

fn claim(path: &Path) -> Result<()> {
    create_private_dir(path).could_not(format_args!("create {}", path.display()))?;
    let found = fs::symlink_metadata(path).could_not(format_args!("examine {}", path.display()))?;
    if found.is_dir() && found.uid() == rustix::process::geteuid().as_raw() && found.mode() & 0o077 == 0 {
        return Ok(());
    }
    Err(Error::outside(format!("{} is not a folder that only you can use", path.display()))
        .hint("Remove it, or point TMPDIR somewhere else"))
}

pub fn create_private_dir(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}

pub fn signal_of(status: std::process::ExitStatus) -> Option<i32> {
    std::os::unix::process::ExitStatusExt::signal(&status)
}

/// Takes from a folder every right that other users have.
pub fn close_to_others(path: &Path) -> io::Result<()> {
    let mode = fs::metadata(path)?.mode();
    if mode & 0o077 == 0 {
        return Ok(());
    }
    fs::set_permissions(path, fs::Permissions::from_mode(mode & !0o077))
}

pub fn real_path(path: &Path) -> io::Result<PathBuf> {
    path.canonicalize()
}

/// Makes `original` appear in `folder`. A link leaves no copy of a credential behind.
pub fn link(original: &Path, folder: &File, name: &Path) -> io::Result<()> {
    cap_primitives::fs::symlink_contents(original, folder, name)
}

/// A process group whose leader kills it when a pipe from us closes, which it also does when we are killed.
pub struct Group(Child);

impl Group {
    pub fn new() -> io::Result<Self> {
        let mut leader = Command::new("/bin/sh");
        leader.args(["-c", "trap '' HUP INT TERM; read line; kill -s KILL 0"]).env_clear().process_group(0);
        leader.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().map(Self)
    }

    pub fn admit(&self, command: &mut Command) {
        command.process_group(self.0.id().cast_signed());
    }

    pub fn kill(self, _first_member: &mut Child) {
        drop(self);
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        rustix::process::kill_process_group(rustix::process::Pid::from_child(&self.0), rustix::process::Signal::KILL)
            .ok();
        self.0.wait().ok();
    }
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn claims_only_a_real_folder_that_is_closed_to_others() {
        let temp = tempfile::tempdir().unwrap();
        let (ours, link) = (temp.path().join("ours"), temp.path().join("link"));
        assert_eq!((claim(&ours), claim(&ours)), (Ok(()), Ok(())));
        symlink(&ours, &link).unwrap();
        assert!(claim(&link).is_err());
        fs::set_permissions(&ours, fs::Permissions::from_mode(0o755)).unwrap();
        assert!(claim(&ours).unwrap_err().cause.contains("only you"));
    }
}
