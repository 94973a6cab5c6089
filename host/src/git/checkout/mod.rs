//! A scratch checkout, in which untrusted commands run.
//!
//! After each reset it holds what a fresh clone of the tree under test would, and the caches that were declared.
//!
//! | In its folder | Holds | Commands may |
//! |---|---|---|
//! | `tree` | The files, with a `.git` that each reset makes anew | write |
//! | `home` | Their private home | write |
//! | `history` | The objects that the head reaches, and no others | read |
//! | `git` | The repositories through which we write and compare the files | not see |

mod history;
mod repository;
mod sweep;

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use git2::Oid;

use self::repository::Repository;
use self::sweep::{Kept, Sweeper};
use super::{Extras, Head};
use crate::anchor::MAX_FILE_BYTES;
use crate::error::Context;
use crate::{Result, files};

/// How long a checkout that nobody opens is kept.
const KEPT_FOR: Duration = Duration::from_hours(30 * 24);

pub struct Checkout {
    pub tree: PathBuf,
    /// The commands' private home, which keeps what they download.
    pub home: PathBuf,
    /// What git must read to work in the checkout.
    pub git_folders: Vec<PathBuf>,
    top: Repository,
    /// At any depth, each before those inside it.
    submodules: Vec<Repository>,
    sweeper: Sweeper,
    kept: Mutex<Kept>,
    _lock: File,
}

impl Checkout {
    /// A checkout with no tags, submodules or LFS content.
    pub fn open(folder: &Path, head: &Head, on_wait: impl FnOnce()) -> Result<Self> {
        Self::open_with(folder, head, &Extras::default(), on_wait)
    }

    /// Waits for any other process that is using `folder`.
    pub fn open_with(folder: &Path, head: &Head, extras: &Extras, on_wait: impl FnOnce()) -> Result<Self> {
        let action = format!("set up the scratch checkout {}", folder.display());
        let lock = files::lock(&folder.join("lock"), on_wait).could_not(&action)?;
        let tree = folder.join("tree");
        fs::create_dir_all(&tree).could_not(&action)?;
        let top = Repository::open(folder, String::new(), head, extras)?;
        let mut submodules = Vec::new();
        let mut pending = vec![(String::new(), extras)];
        while let Some((prefix, extras)) = pending.pop() {
            for submodule in &extras.submodules {
                let prefix = format!("{prefix}{}/", submodule.path);
                submodules.push(Repository::open(folder, prefix.clone(), &submodule.head, &submodule.extras)?);
                pending.push((prefix, &submodule.extras));
            }
        }
        Ok(Self {
            sweeper: Sweeper::new(&tree, &folder.join("git")).could_not(&action)?,
            tree,
            home: folder.join("home"),
            git_folders: submodules.iter().chain([&top]).map(|repository| repository.history.clone()).collect(),
            top,
            submodules,
            kept: Mutex::default(),
            _lock: lock,
        })
    }

    /// Empties the checkouts in `parent` that have long been unused. What cannot be removed is left for next time.
    pub fn prune(parent: &Path) {
        for folder in fs::read_dir(parent).into_iter().flatten().flatten().map(|entry| entry.path()) {
            // Each opening writes this file, so its folder goes last.
            let opened = || fs::metadata(folder.join("git/HEAD")).ok()?.modified().ok();
            let is_unused = || opened().and_then(|time| time.elapsed().ok()).is_some_and(|age| age > KEPT_FOR);
            // The lock file stays, as another process may be waiting on it.
            if is_unused()
                && let Ok(lock) = File::options().write(true).open(folder.join("lock"))
                && lock.try_lock().is_ok()
                && is_unused()
                && let Ok(sweeper) = Sweeper::new(&folder, &folder.join("git"))
            {
                drop(["tree", "home", "history", "git"].iter().try_for_each(|part| sweeper.remove(&folder.join(part))));
            }
        }
    }

    fn kept(&self) -> MutexGuard<'_, Kept> {
        self.kept.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Makes the checkout a fresh clone of `tree`, rewriting only what differs. `caches` stay from now on.
    pub fn reset(&self, tree: Oid, caches: &[String]) -> Result<()> {
        const ACTION: &str = "reset the scratch checkout";
        let reset = || -> Result<()> {
            let mut kept = self.kept();
            for cache in caches {
                kept.add_cache(cache);
            }
            let submodules = self.submodules.iter().map(|submodule| (submodule, submodule.head_tree));
            let trees = [(&self.top, tree)].into_iter().chain(submodules);
            let targets = trees.map(|(repository, tree)| repository.target(tree)).collect::<Result<Vec<_>>>()?;
            let tracked = targets.iter().flat_map(repository::Target::tracked).collect();
            if self.sweeper.sweep(&tracked, &mut kept).could_not(ACTION)? {
                self.outwait_build_output();
            }
            targets.iter().try_for_each(|target| target.write(&kept.as_patterns()))
        };
        reset().map_err(|error| error.hint(format!("Delete {}, and run again.", self.tree.display())))
    }

    /// Keeps each untracked file that is there now for as long as the checkout is open. A fetch step leaves those.
    pub fn keep_untracked(&self, tree: Oid) -> Result<()> {
        let submodules = self.submodules.iter().map(|submodule| submodule.target(submodule.head_tree));
        let targets = submodules.chain([self.top.target(tree)]).collect::<Result<Vec<_>>>()?;
        let tracked = targets.iter().flat_map(repository::Target::tracked).collect();
        self.sweeper.keep_untracked(&tracked, &mut self.kept()).could_not("look at the scratch checkout")
    }

    /// Some tools know a file by its size and the second in which it was written. Were it written twice
    /// in one second, they would test what they had compiled from the tree before.
    fn outwait_build_output(&self) {
        /// A second, and a little for file times that lag behind the clock.
        const TICK: Duration = Duration::from_millis(1020);
        let last_reset = self.top.last_reset().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
        let second = UNIX_EPOCH + Duration::from_secs(last_reset.map_or(0, |time| time.as_secs()));
        if let Ok(left) = (second + TICK).duration_since(SystemTime::now()) {
            std::thread::sleep(left.min(TICK));
        }
    }

    /// The tracked files that differ from the tree of the last reset.
    pub fn altered(&self) -> Result<Vec<String>> {
        let mut altered = self.top.altered()?;
        for submodule in &self.submodules {
            // A command may have put a link in the place of its folder.
            match self.real_path(submodule.prefix.trim_end_matches('/')).filter(|folder| folder.is_dir()) {
                Some(_) => altered.extend(submodule.altered()?),
                None => altered.push(submodule.prefix.clone()),
            }
        }
        Ok(altered)
    }

    /// The files that are neither tracked nor ignored.
    pub fn added(&self) -> Result<Vec<String>> {
        self.top.list(&["ls-files", "--others", "--exclude-standard", "-z"])
    }

    /// Git's summary of each tracked file that was deleted, or whose mode or type was changed.
    pub fn reshaped(&self) -> Result<Vec<String>> {
        let summary = self.top.list(&["diff", "--summary", "--no-renames", "--ignore-submodules"])?;
        Ok(summary.concat().lines().map(Into::into).collect())
    }

    /// A regular file's bytes, as they would be committed. A command may have left a link there, which is never followed.
    pub fn read(&self, path: &str) -> Option<Vec<u8>> {
        let file = self.real_path(path).filter(|file| file.is_file())?;
        self.top.as_committed(path, files::read_file(&file, MAX_FILE_BYTES as u64).ok()?).ok()
    }

    /// `None` if the way there leads through a symbolic link.
    fn real_path(&self, path: &str) -> Option<PathBuf> {
        let expected = self.tree.canonicalize().ok()?.join(path);
        (expected.canonicalize().ok()? == expected).then_some(expected)
    }
}

#[cfg(all(test, unix))]
mod tests;
