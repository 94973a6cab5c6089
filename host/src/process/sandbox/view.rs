//! The part of the file system that a command sees, in either mode.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

const SYSTEM: &[&str] =
    &["/usr", "/bin", "/sbin", "/lib", "/lib64", "/etc", NIX_STORE, "/sys/devices/system/cpu", "/sys/fs/cgroup"];

const NIX_STORE: &str = "/nix/store";

/// Containers keep the user's own working copy here.
const SOURCES: &str = "/usr/src";

/// These can be written as well as read.
pub const DEVICES: &[&str] = &["/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty"];

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Access {
    Hidden,
    Read,
    Write,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct View {
    /// By real path, so a folder comes before what it holds. The nearest entry above a file decides.
    pub places: BTreeMap<PathBuf, Access>,
    /// The real path behind each other name that a place is known by.
    pub aliases: BTreeMap<PathBuf, PathBuf>,
}

impl View {
    pub fn of_system() -> Self {
        let mut view = Self::default().reading(SYSTEM.iter().map(PathBuf::from));
        // Root owns the machine's secrets, and an owner needs no capability to read them.
        let secrets = if rustix::process::geteuid().is_root() { closed_to_others("/etc".as_ref()) } else { Vec::new() };
        let hidden = secrets.into_iter().chain([SOURCES.into()]).filter_map(|path| real(&path));
        view.places.extend(hidden.map(|path| (path, Access::Hidden)));
        view
    }

    /// Takes real paths.
    pub fn writing(mut self, folders: &[&Path]) -> Self {
        for folder in folders {
            self.open(folder, Access::Write);
        }
        self
    }

    pub fn reading(mut self, paths: impl IntoIterator<Item = PathBuf>) -> Self {
        for path in paths {
            // Where a command can write, it could have left a link to anywhere.
            if self.access(&path) == Access::Write {
                continue;
            }
            let Some(real) = real(&path) else { continue };
            if self.access(&real) == Access::Hidden {
                self.open(&real, Access::Read);
            }
            if real != path && path.to_str().is_some() {
                self.aliases.insert(path, real);
            }
        }
        self
    }

    /// Takes real paths, and hides those that would be readable.
    pub fn hiding<'a>(mut self, paths: impl IntoIterator<Item = &'a PathBuf>) -> Self {
        for path in paths {
            if self.access(path) == Access::Read && path.to_str().is_some() {
                self.open(path, Access::Hidden);
            }
        }
        self
    }

    fn open(&mut self, real: &Path, access: Access) {
        self.places.retain(|place, old| !place.starts_with(real) || *old == Access::Write);
        self.places.insert(real.into(), access);
    }

    fn access(&self, real: &Path) -> Access {
        real.ancestors().find_map(|folder| self.places.get(folder).copied()).unwrap_or(Access::Hidden)
    }

    pub fn shows(&self, path: &Path) -> bool {
        let is_special = ["/proc", "/dev"].iter().any(|folder| path.starts_with(folder));
        is_special || real(path).is_some_and(|real| self.access(&real) != Access::Hidden)
    }

    pub fn with(&self, wanted: Access) -> impl Iterator<Item = &Path> {
        self.places.iter().filter(move |(_, access)| **access == wanted).map(|(place, _)| place.as_path())
    }

    /// The largest trees under `place` with nothing hidden in them, since Landlock can make no exception to a rule.
    pub fn whole_parts(&self, place: &Path) -> Vec<PathBuf> {
        if !self.with(Access::Hidden).any(|hidden| hidden.starts_with(place)) {
            return vec![place.into()];
        }
        let shown = entries(place).map(|entry| entry.path()).filter(|path| self.access(path) != Access::Hidden);
        shown.flat_map(|path| self.whole_parts(&path)).collect()
    }
}

/// How many folders deep a readable place is searched for toolchains. The system's folders are large.
pub fn search_depth(place: &Path) -> usize {
    match place.to_str() {
        Some(NIX_STORE) => 0,
        Some(path) if SYSTEM.contains(&path) => 2,
        _ => 3,
    }
}

pub fn subfolders(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    entries(folder).filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir())).map(|entry| entry.path())
}

/// A plan travels as JSON, which holds only Unicode.
fn real(path: &Path) -> Option<PathBuf> {
    path.canonicalize().ok().filter(|real| real.to_str().is_some())
}

/// Less the links, which are only as readable as their targets.
fn entries(folder: &Path) -> impl Iterator<Item = fs::DirEntry> + use<> {
    let all = fs::read_dir(folder).into_iter().flatten().flatten();
    all.filter(|entry| entry.file_type().is_ok_and(|kind| !kind.is_symlink()))
}

fn closed_to_others(folder: &Path) -> Vec<PathBuf> {
    let closed_in =
        |entry: fs::DirEntry| match entry.metadata().map(|found| (found.is_dir(), found.permissions().mode())) {
            Ok((true, mode)) if mode & 0o005 == 0o005 => closed_to_others(&entry.path()),
            Ok((false, mode)) if mode & 0o004 != 0 => Vec::new(),
            _ => vec![entry.path()],
        };
    entries(folder).flat_map(closed_in).collect()
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn what_others_cannot_read_is_left_out_until_it_is_granted() {
        let temp = tempfile::tempdir().unwrap();
        let etc = temp.path().canonicalize().unwrap();
        fs::create_dir_all(etc.join("ssl/private")).unwrap();
        for file in ["hosts", "shadow", "ssl/ca.pem", "ssl/private/key"] {
            fs::write(etc.join(file), "").unwrap();
        }
        let modes =
            [("hosts", 0o644), ("shadow", 0o640), ("ssl", 0o755), ("ssl/ca.pem", 0o644), ("ssl/private", 0o710)];
        for (file, mode) in modes {
            fs::set_permissions(etc.join(file), fs::Permissions::from_mode(mode)).unwrap();
        }
        symlink("shadow", etc.join("alias")).unwrap();

        let mut view = View::default().reading([etc.clone()]);
        view.places.extend(closed_to_others(&etc).into_iter().map(|path| (path, Access::Hidden)));
        let mut parts = view.whole_parts(&etc);
        parts.sort();
        assert_eq!(parts, [etc.join("hosts"), etc.join("ssl/ca.pem")]);

        let view = view.reading([etc.join("ssl/private/key")]);
        assert!(view.shows(&etc.join("ssl/private/key")) && !view.shows(&etc.join("alias")));
    }

    #[test]
    fn a_link_in_the_checkout_opens_nothing() {
        let temp = tempfile::tempdir().unwrap();
        let root = temp.path().canonicalize().unwrap();
        fs::create_dir(root.join("checkout")).unwrap();
        symlink(&root, root.join("checkout/data")).unwrap();
        let view = View::default().writing(&[&root.join("checkout")]).reading([root.join("checkout/data")]);
        assert!(view.shows(&root.join("checkout")) && !view.shows(&root));
    }
}
