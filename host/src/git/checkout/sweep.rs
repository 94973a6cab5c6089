//! Removes from a checkout whatever a fresh clone would not hold. It follows no symbolic link.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::fs::{self, Permissions};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use walkdir::WalkDir;

/// What belongs at a tracked path.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Tracked {
    Folder,
    /// Git finds out whether it has changed.
    File,
    /// It must be written again.
    StaleFile,
}

/// Paths from the checkout's root, with slashes.
pub type TrackedPaths = HashMap<Vec<u8>, Tracked>;

/// The untracked paths that stay.
#[derive(Default)]
pub struct Kept {
    caches: BTreeSet<String>,
    /// The caches that have yet to be checked for times in the future.
    unchecked: HashSet<Vec<u8>>,
    /// Each stays with all that it holds.
    paths: HashSet<Vec<u8>>,
    /// These folders stay, and are swept inside.
    folders: HashSet<Vec<u8>>,
}

impl Kept {
    pub fn add_cache(&mut self, path: &str) {
        let path = path.trim_start_matches("./").trim_matches('/');
        if !path.contains('\n') && self.caches.insert(path.into()) {
            self.unchecked.insert(path.into());
            self.add(path.into());
        }
    }

    fn add(&mut self, path: Vec<u8>) {
        let slashes = (0..path.len()).filter(|&at| path[at] == b'/');
        self.folders.extend(slashes.map(|at| path[..at].to_vec()));
        self.paths.insert(path);
    }

    /// The caches, as lines of a file that git ignores paths by.
    pub fn as_patterns(&self) -> String {
        self.caches.iter().map(|path| format!("/{path}\n")).collect()
    }
}

/// What a walk finds at a path that is not as a fresh clone has it.
enum Found {
    /// It is in the place of a tracked file or folder.
    InTheWay,
    Untracked,
    Kept,
}

pub struct Sweeper {
    root: PathBuf,
    /// Those of a folder that git has just made.
    folder_permissions: Permissions,
}

impl Sweeper {
    /// `sample` is a folder that git has made, and that no command can change.
    pub fn new(root: &Path, sample: &Path) -> io::Result<Self> {
        Ok(Self { root: root.into(), folder_permissions: fs::metadata(sample.join("refs"))?.permissions() })
    }

    /// True if anything untracked was kept.
    pub fn sweep(&self, tracked: &TrackedPaths, kept: &mut Kept) -> io::Result<bool> {
        let mut has_kept = false;
        for (found, path, file) in self.walk(tracked, kept)? {
            match found {
                // A tool would take such a cache to be newer than any fix.
                Found::Kept if kept.unchecked.contains(&path) && is_from_the_future(&file) => self.remove(&file)?,
                Found::Kept => has_kept = true,
                Found::InTheWay | Found::Untracked => self.remove(&file)?,
            }
        }
        kept.unchecked.clear();
        Ok(has_kept)
    }

    /// Keeps the untracked files that are there now, and none that is later put beside them.
    pub fn keep_untracked(&self, tracked: &TrackedPaths, kept: &mut Kept) -> io::Result<()> {
        for (found, path, file) in self.walk(tracked, kept)? {
            if !matches!(found, Found::Untracked) || file.ends_with(".git") {
                continue;
            }
            for entry in WalkDir::new(&file).follow_root_links(false) {
                let entry = entry?;
                let below = entry.path().strip_prefix(&file).map_err(io::Error::other)?;
                let path = below.iter().fold(path.clone(), |path, name| join(&path, name.as_encoded_bytes()));
                if entry.file_type().is_dir() {
                    kept.folders.insert(path);
                } else {
                    kept.paths.insert(path);
                }
            }
        }
        Ok(())
    }

    /// Also gives each folder that stays the permissions of a new one.
    fn walk(&self, tracked: &TrackedPaths, kept: &Kept) -> io::Result<Vec<(Found, Vec<u8>, PathBuf)>> {
        let mut findings = Vec::new();
        let mut folders = vec![(Vec::new(), self.root.clone(), false)];
        while let Some((prefix, folder, is_in_cache)) = folders.pop() {
            self.unlock(&folder)?;
            for entry in fs::read_dir(&folder)? {
                let entry = entry?;
                let path = join(&prefix, entry.file_name().as_encoded_bytes());
                let is_folder = entry.file_type()?.is_dir();
                let is_kept = entry.file_name() != ".git" && (is_in_cache || kept.paths.contains(&path));
                let found = match tracked.get(&path) {
                    Some(Tracked::File) if !is_folder && !entry.metadata()?.permissions().readonly() => continue,
                    Some(Tracked::Folder) if is_folder => None,
                    Some(_) => Some(Found::InTheWay),
                    None if is_kept => Some(Found::Kept),
                    None if is_folder && kept.folders.contains(&path) => None,
                    None => Some(Found::Untracked),
                };
                match found {
                    Some(found) => findings.push((found, path, entry.path())),
                    None => folders.push((path, entry.path(), is_kept)),
                }
            }
        }
        Ok(findings)
    }

    fn unlock(&self, folder: &Path) -> io::Result<()> {
        if fs::symlink_metadata(folder)?.permissions() == self.folder_permissions {
            return Ok(());
        }
        fs::set_permissions(folder, self.folder_permissions.clone())
    }

    /// Removes a file or a folder, even one that a command has made read-only.
    pub fn remove(&self, path: &Path) -> io::Result<()> {
        match fs::symlink_metadata(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
            Ok(metadata) if metadata.is_dir() => fs::remove_dir_all(path).or_else(|_| {
                self.unlock_all(path)?;
                fs::remove_dir_all(path)
            }),
            _ => fs::remove_file(path),
        }
    }

    fn unlock_all(&self, top: &Path) -> io::Result<()> {
        let mut folders = vec![top.to_owned()];
        while let Some(folder) = folders.pop() {
            self.unlock(&folder)?;
            for entry in fs::read_dir(folder)? {
                let entry = entry?;
                folders.extend(entry.file_type()?.is_dir().then(|| entry.path()));
            }
        }
        Ok(())
    }
}

fn join(folder: &[u8], name: &[u8]) -> Vec<u8> {
    if folder.is_empty() { name.into() } else { [folder, b"/", name].concat() }
}

fn is_from_the_future(cache: &Path) -> bool {
    let soon = SystemTime::now() + Duration::from_secs(1);
    let entries = WalkDir::new(cache).follow_root_links(false).into_iter().flatten();
    entries.filter_map(|entry| entry.metadata().ok()?.modified().ok()).any(|modified| modified > soon)
}
