//! A scratch checkout, in which untrusted commands run. Its git directory is outside it.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use git2::Oid;

use super::program::Git;
use super::{Head, store};
use crate::anchor::MAX_FILE_BYTES;
use crate::error::Context;
use crate::{Result, files};

/// Files are written exactly as they are committed, so the tree that passes is the tree that lands.
const NO_CONVERSIONS: &str = "* -text -ident -filter -working-tree-encoding\n";

/// How long a checkout that nobody opens is kept.
const KEPT_FOR: Duration = Duration::from_hours(30 * 24);

pub struct Checkout {
    pub tree: PathBuf,
    /// The commands' private home, which keeps their caches.
    pub home: PathBuf,
    git_dir: PathBuf,
    /// What git must read to work in the checkout.
    pub git_folders: Vec<PathBuf>,
    _lock: File,
}

impl Checkout {
    /// Waits for any other process that is using `folder`.
    pub fn open(folder: &Path, head: &Head, on_wait: impl FnOnce()) -> Result<Self> {
        let action = format!("set up the scratch checkout {}", folder.display());
        let lock = files::lock(&folder.join("lock"), on_wait).could_not(&action)?;
        let (tree, home, git_dir) = (folder.join("tree"), folder.join("home"), folder.join("git"));
        let repository = store::init(&git_dir, Some(&head.store.objects()), Some(&head.store.folder))?;
        let configure = || -> Result<(), Box<dyn std::error::Error>> {
            repository.config()?.set_bool("core.bare", false)?;
            fs::create_dir_all(&tree)?;
            // We hold the lock, so this one was left by a run that was killed.
            drop(fs::remove_file(git_dir.join("index.lock")));
            files::write_atomically(&git_dir.join("info/attributes"), NO_CONVERSIONS.as_bytes())?;
            Ok(files::write_atomically(&git_dir.join("HEAD"), format!("{}\n", head.commit).as_bytes())?)
        };
        configure().could_not(&action)?;
        let git_folders =
            [git_dir.clone(), head.store.objects()].into_iter().chain(head.store.borrowed.clone()).collect();
        Ok(Self { tree, home, git_dir, git_folders, _lock: lock })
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
            {
                let parts = ["tree", "home", "git"].map(|part| folder.join(part));
                drop(parts.iter().filter(|part| part.exists()).try_for_each(fs::remove_dir_all));
            }
        }
    }

    fn git(&self) -> Git {
        Git::isolated(&self.git_dir, &self.tree).env("GIT_WORK_TREE", &self.tree)
    }

    /// Makes the files those of `tree`, rewriting only what differs. Ignored files and `caches` stay.
    pub fn reset(&self, tree: Oid, caches: &[String]) -> Result<()> {
        const ACTION: &str = "reset the scratch checkout";
        let kept: String = caches.iter().filter(|path| !path.contains('\n')).map(|path| format!("/{path}\n")).collect();
        files::write_atomically(&self.git_dir.join("info/exclude"), kept.as_bytes()).could_not(ACTION)?;
        let reset = || {
            self.outwait_build_output()?;
            self.git().run(ACTION, ["read-tree", "--reset", "-u", &tree.to_string()])?;
            self.git().run(ACTION, ["clean", "-ffdq"])
        };
        reset().map_err(|error| error.hint(format!("Delete {}, and run again.", self.tree.display())))?;
        let pointer = self.tree.join(".git");
        drop(fs::remove_dir_all(&pointer).or_else(|_| fs::remove_file(&pointer)));
        let text = [b"gitdir: ", self.git_dir.as_os_str().as_encoded_bytes(), b"\n"].concat();
        files::write_atomically(&pointer, &text).could_not(ACTION)
    }

    /// Some tools know a file by its size and the second in which it was written. Were it written twice
    /// in one second, they would test what they had compiled from the tree before.
    fn outwait_build_output(&self) -> Result<()> {
        /// A second, and a little for file times that lag behind the clock.
        const TICK: Duration = Duration::from_millis(1020);
        let last_reset = fs::metadata(self.git_dir.join("index")).and_then(|index| index.modified()).ok();
        let second = last_reset.and_then(|time| time.duration_since(UNIX_EPOCH).ok()).map_or(0, |time| time.as_secs());
        let left = || (UNIX_EPOCH + Duration::from_secs(second) + TICK).duration_since(SystemTime::now());
        let ignored = ["ls-files", "--others", "--ignored", "--exclude-standard", "--directory", "-z"];
        if left().is_ok() && !self.list(&ignored)?.is_empty() {
            std::thread::sleep(left().unwrap_or_default().min(TICK));
        }
        Ok(())
    }

    /// The tracked files that differ from the tree of the last reset.
    pub fn altered(&self) -> Result<Vec<String>> {
        self.list(&["diff", "--name-only", "--no-renames", "--ignore-submodules", "-z"])
    }

    /// The files that are neither tracked nor ignored.
    pub fn added(&self) -> Result<Vec<String>> {
        self.list(&["ls-files", "--others", "--exclude-standard", "-z"])
    }

    /// Git's summary of each tracked file that was deleted, or whose mode or type was changed.
    pub fn reshaped(&self) -> Result<Vec<String>> {
        let summary = self
            .git()
            .run("look at the scratch checkout", ["diff", "--summary", "--no-renames", "--ignore-submodules"])?;
        Ok(summary.lines().map(Into::into).collect())
    }

    /// Undoes whatever an unconfined command has staged, and leaves the files as they are.
    pub fn unstage(&self, tree: Oid) -> Result<()> {
        self.git().run("look at the scratch checkout", ["read-tree", "--reset", &tree.to_string()]).map(drop)
    }

    fn list(&self, args: &[&str]) -> Result<Vec<String>> {
        Ok(self.git().run("look at the scratch checkout", args)?.split_terminator('\0').map(Into::into).collect())
    }

    /// A regular file's bytes. A command may have left a link there, which is never followed.
    pub fn read(&self, path: &str) -> Option<Vec<u8>> {
        let expected = self.tree.canonicalize().ok()?.join(path);
        let is_plain = expected.canonicalize().ok()? == expected && expected.is_file();
        is_plain.then(|| files::read_file(&expected, MAX_FILE_BYTES as u64).ok())?
    }
}
