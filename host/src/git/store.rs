//! A bare repository in the cache, which holds all that prmend fetches and builds.

mod change;
mod commit;
mod whole;

use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant};

pub use commit::{ChangedEntry, Identity, NewCommit};
use git2::build::TreeUpdateBuilder;
use git2::{DiffFormat, FileMode, Oid, Repository};

use super::UserClone;
use super::program::{Git, Setting};
use crate::error::Context;
use crate::{Result, digest, files};

/// The user's settings that say who they are and how to reach a remote.
const PASSED_ON: [&str; 13] = [
    "http.",
    "credential.",
    "url.",
    "protocol.",
    "ssh.",
    "safe.",
    "core.sshcommand",
    "core.askpass",
    "user.",
    "author.",
    "committer.",
    "gpg.",
    "commit.gpgsign",
];

/// A run that has used up its time must still push and report, so git always gets some. It is `fix.max_time`,
/// brought into this range.
const LAST_CHANCE: (Duration, Duration) = (Duration::from_secs(10), Duration::from_mins(2));

/// How much of `fix.max_time` a run had left, and when.
#[derive(Clone)]
struct TimeLimit {
    max_time: Duration,
    left: Duration,
    at: Instant,
}

impl TimeLimit {
    fn for_next_command(&self) -> Duration {
        let last_chance = self.max_time.clamp(LAST_CHANCE.0, LAST_CHANCE.1);
        self.left.saturating_sub(self.at.elapsed()).max(last_chance)
    }
}

pub struct Store {
    repository: Mutex<Repository>,
    pub(super) folder: PathBuf,
    /// The user's object folder, if this store borrows it.
    pub(super) borrowed: Option<PathBuf>,
    /// Where the user's settings apply.
    user_folder: PathBuf,
    is_anonymous: bool,
    user_settings: OnceLock<Result<Vec<Setting>>>,
    time_limit: OnceLock<TimeLimit>,
    /// Who commits where the user's settings name nobody.
    default_identity: OnceLock<Identity>,
}

impl Store {
    /// One store for each `name` and lender. `user_folder` is where the user runs git.
    pub fn open(cache: &Path, name: &str, lender: Option<&UserClone>, user_folder: &Path) -> Result<Self> {
        if let Some(clone) = lender {
            clone.check_readable()?;
        }
        let borrowed = lender.map(|clone| clone.common_dir.join("objects"));
        let key = digest::short_id([
            name.as_bytes(),
            borrowed.as_deref().map_or(&[][..], |p| p.as_os_str().as_encoded_bytes()),
        ]);
        let folder = cache.join("repositories").join(key);
        let repository = init(&folder, borrowed.as_deref(), lender.map(|clone| clone.common_dir.as_path()))?;
        Ok(Self {
            repository: Mutex::new(repository),
            folder,
            borrowed,
            user_folder: user_folder.into(),
            is_anonymous: false,
            user_settings: OnceLock::new(),
            time_limit: OnceLock::new(),
            default_identity: OnceLock::new(),
        })
    }

    /// A store for what anyone may read at `url`. It has none of the user's settings, and so none of their credentials.
    pub(super) fn anonymous(cache: &Path, url: &str) -> Result<Self> {
        let store = Self::open(cache, &format!("public {url}"), None, cache)?;
        Ok(Self { is_anonymous: true, user_settings: OnceLock::from(Ok(Vec::new())), ..store })
    }

    /// This store, with another's time limit.
    pub(super) fn limited_like(self, other: &Self) -> Self {
        Self { time_limit: other.time_limit.clone(), ..self }
    }

    /// Holds each git command in this store to what a run, which has `spent` some, has left of `max_time`.
    pub fn limit_time(&self, max_time: Duration, spent: Duration) {
        self.time_limit.get_or_init(|| TimeLimit {
            max_time,
            left: max_time.saturating_sub(spent),
            at: Instant::now(),
        });
    }

    /// Holds any git command to this store's time limit.
    pub(super) fn limited(&self, git: Git) -> Git {
        match self.time_limit.get() {
            Some(limit) => git.within(limit.for_next_command()),
            None => git,
        }
    }

    pub(super) fn repository(&self) -> MutexGuard<'_, Repository> {
        self.repository.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn objects(&self) -> PathBuf {
        self.folder.join("objects")
    }

    /// Git in this store, as the user: with their identity, credentials, proxies and SSH settings.
    pub(super) fn git(&self) -> Result<Git> {
        let git = self.plain_git().settings(self.user_settings()?.iter().cloned());
        // Git would find a password in the home's `.netrc`, or ask a program for one.
        Ok(if self.is_anonymous { git.env("HOME", &self.folder).env("GIT_ASKPASS", "") } else { git })
    }

    /// Git in this store, with none of the user's settings.
    fn plain_git(&self) -> Git {
        // The clone's commit graph may list commits that it has since pruned.
        let no_graph = ("core.commitGraph".into(), "false".into());
        self.limited(Git::isolated(&self.folder, &self.user_folder)).settings([no_graph])
    }

    fn user_settings(&self) -> Result<&[Setting]> {
        let read = || {
            let git = self.limited(Git::as_user(&self.user_folder)).brief();
            let listing = git.run("read git's settings", ["config", "--list", "-z"])?;
            let settings = listing.split('\0').map(|entry| entry.split_once('\n').unwrap_or((entry, "true")));
            let passed_on = settings.filter(|(key, _)| PASSED_ON.iter().any(|prefix| key.starts_with(prefix)));
            Ok(passed_on.map(|(key, value)| (key.into(), value.into())).collect())
        };
        self.user_settings.get_or_init(read).as_deref().map_err(Clone::clone)
    }

    /// The commit with this full or shortened id, if the store has it. See also [`Self::whole_commit`].
    pub fn commit(&self, id: &str) -> Option<Oid> {
        (id.len() >= 7).then(|| self.repository().find_commit_by_prefix(id).ok().map(|commit| commit.id()))?
    }

    /// The tree `base` with these files written over it. Each keeps its mode.
    pub fn tree_with<'a>(&self, base: Oid, files: impl IntoIterator<Item = (&'a str, Vec<u8>)>) -> Result<Oid> {
        let repository = self.repository();
        let build = || {
            let (base, mut update) = (repository.find_tree(base)?, TreeUpdateBuilder::new());
            for (path, bytes) in files {
                let mode = base.get_path(Path::new(path)).map(|entry| entry.filemode());
                let is_executable = mode == Ok(FileMode::BlobExecutable.into());
                update.upsert(
                    path,
                    repository.blob(&bytes)?,
                    if is_executable { FileMode::BlobExecutable } else { FileMode::Blob },
                )?;
            }
            update.create_updated(&repository, &base)
        };
        build().could_not("write the edited files")
    }

    /// A patch that `git apply` takes.
    pub fn patch(&self, from: Oid, to: Oid) -> Result<Vec<u8>> {
        let repository = self.repository();
        let mut patch = Vec::new();
        let mut print = || {
            let (from, to) = (repository.find_tree(from)?, repository.find_tree(to)?);
            let diff = repository.diff_tree_to_tree(
                Some(&from),
                Some(&to),
                Some(git2::DiffOptions::new().force_text(true)),
            )?;
            diff.print(DiffFormat::Patch, |_, _, line| {
                patch.extend(matches!(line.origin(), '+' | '-' | ' ').then_some(line.origin() as u8));
                patch.extend(line.content());
                true
            })
        };
        print().could_not("make the patch")?;
        Ok(patch)
    }

    /// The objects that a commit adds to its parents'.
    pub(super) fn pack(&self, commit: Oid) -> Result<Vec<u8>> {
        let repository = self.repository();
        let pack = || -> Result<_, git2::Error> {
            let (mut walk, mut builder, mut pack) =
                (repository.revwalk()?, repository.packbuilder()?, git2::Buf::new());
            walk.push(commit)?;
            repository.find_commit(commit)?.parent_ids().try_for_each(|parent| walk.hide(parent))?;
            builder.insert_walk(&mut walk)?;
            builder.write_buf(&mut pack).map(|()| pack.to_vec())
        };
        pack().could_not("pack the commit")
    }
}

/// Makes or opens a bare repository that also reads the objects in `borrowed`.
pub(super) fn init(folder: &Path, borrowed: Option<&Path>, shallow_like: Option<&Path>) -> Result<Repository> {
    let init = || -> Result<_, Box<dyn std::error::Error>> {
        let _one_at_a_time = files::lock(&folder.join("init.lock"), || ())?;
        if Repository::open_bare(folder).is_err() {
            Repository::init_opts(folder, git2::RepositoryInitOptions::new().bare(true).external_template(false))?;
        }
        if let Some(objects) = borrowed {
            files::write_atomically(&folder.join("objects/info/alternates"), objects.as_os_str().as_encoded_bytes())?;
        }
        // A shallow lender's history ends early, and git must know where.
        match shallow_like.and_then(|git_dir| std::fs::read(git_dir.join("shallow")).ok()) {
            Some(ends) => files::write_atomically(&folder.join("shallow"), &ends)?,
            None => drop(std::fs::remove_file(folder.join("shallow"))),
        }
        Ok(Repository::open_bare(folder)?)
    };
    init()
        .could_not(format!("set up {}", folder.display()))
        .map_err(|e| e.hint("Make it writable, or set XDG_CACHE_HOME."))
}
