//! The user's clone, which is only read, but for the one branch that local delivery adds.

use std::path::{Path, PathBuf};
use std::sync::Once;

use git2::{ErrorCode, Oid, Repository};

use super::Store;
use super::program::{self, Git};
use crate::error::Context;
use crate::forge::{CloneInfo, LocalBranch, Remote};
use crate::{Error, Result, text};

/// Extensions that libgit2 does not know, and that change nothing in how objects and refs are read.
const HARMLESS_EXTENSIONS: [&str; 3] = ["partialclone", "noop-v1", "submodulepathconfig"];

#[derive(Debug, Clone)]
pub struct UserClone {
    /// The top of the working tree.
    pub root: PathBuf,
    git_dir: PathBuf,
    pub common_dir: PathBuf,
    pub info: CloneInfo,
    /// It has all of its history and all of its files, so its objects can stand in for a fetch.
    pub is_complete: bool,
    /// It downloads files only when they are needed.
    is_partial: bool,
}

impl UserClone {
    /// The clone that `folder` is in, if any. One that cannot be read fails only the commands that need it.
    pub fn around(folder: &Path) -> Result<Option<Self>> {
        allow_harmless_extensions();
        let repository = match Repository::discover(folder) {
            Ok(repository) => repository,
            Err(error) if error.code() == ErrorCode::NotFound => return Ok(None),
            Err(error) => return Ok(Self::unopened(folder, &error)),
        };
        let Some(root) = repository.workdir() else { return Ok(None) };
        let root: PathBuf = root.components().collect();
        let config = repository.config().could_not("read git's settings")?;
        let names = repository.remotes().could_not("list the remotes")?;
        let remotes: Vec<_> = (names.iter().flatten())
            .filter_map(|name| {
                Some(Remote { name: name.into(), url: repository.find_remote(name).ok()?.url().ok()?.into() })
            })
            .collect();
        let is_partial = config.get_string("extensions.partialclone").is_ok()
            || remotes.iter().any(|remote| config.get_bool(&format!("remote.{}.promisor", remote.name)) == Ok(true));
        let branch = repository.head().ok().filter(git2::Reference::is_branch).and_then(|head| {
            let name = head.shorthand().ok()?.to_owned();
            let setting = |key: &str| config.get_string(&format!("branch.{name}.{key}")).ok();
            Some(LocalBranch { upstream: setting("remote").zip(setting("merge")), name })
        });
        let is_sha256 = config.get_string("extensions.objectformat").is_ok_and(|format| format == "sha256");
        let unreadable = is_sha256.then(|| Self::uses_sha256(&root.display().to_string()));
        Ok(Some(Self {
            root,
            git_dir: repository.path().into(),
            common_dir: repository.commondir().into(),
            is_complete: !repository.is_shallow() && !is_partial && unreadable.is_none(),
            is_partial,
            info: CloneInfo { remotes, branch, unreadable },
        }))
    }

    /// A clone that libgit2 will not open. Only its place is known, and none of its settings is used.
    fn unopened(folder: &Path, error: &git2::Error) -> Option<Self> {
        let root: PathBuf = folder.ancestors().find(|folder| folder.join(".git").exists())?.components().collect();
        Some(Self {
            git_dir: root.join(".git"),
            common_dir: root.join(".git"),
            info: CloneInfo { unreadable: Some(why_unopened(&root, error)), ..CloneInfo::default() },
            is_complete: false,
            is_partial: false,
            root,
        })
    }

    /// The error for a repository, here or on a forge, whose objects prmend cannot read.
    pub fn uses_sha256(repository: &str) -> Error {
        Error::usage(format!("{repository} is a SHA-256 repository, and prmend reads only SHA-1 repositories")).hint(
            "`prmend findings --from FILE` needs no clone; with `--prompt` it hands the findings to a coding agent.",
        )
    }

    pub fn check_readable(&self) -> Result<()> {
        self.info.unreadable.clone().map_or(Ok(()), Err)
    }

    /// Fails if this is a partial clone that has not downloaded every file of the commit that is checked out.
    pub fn check_has_all_files(&self, store: &Store) -> Result<()> {
        if !self.is_partial || store.has_files_of(self.head()?)? {
            return Ok(());
        }
        Err(Error::usage(format!(
            "{} is a partial clone that has not downloaded every file of its commit, and gates need them all",
            self.root.display()
        ))
        .hint("Run `git sparse-checkout disable` to download them, or use a clone made without --filter."))
    }

    fn open(&self) -> Result<Repository> {
        self.check_readable()?;
        Repository::open(&self.git_dir).could_not("open the git repository")
    }

    pub fn head(&self) -> Result<Oid> {
        let no_commit = |_| Error::usage("this repository has no commit yet").hint("Commit your work first.");
        self.open()?.refname_to_id("HEAD").map_err(no_commit)
    }

    /// The default branch, as far as the clone has it.
    pub fn default_branch_tip(&self) -> Result<Option<Oid>> {
        let repository = self.open()?;
        let names =
            ["remotes/origin/HEAD", "remotes/origin/main", "remotes/origin/master", "heads/main", "heads/master"];
        let names =
            names.iter().map(|name| format!("refs/{name}")).chain(self.info.remotes.is_empty().then(|| "HEAD".into()));
        Ok(names.into_iter().find_map(|name| repository.refname_to_id(&name).ok()))
    }

    /// `None` if the clone lacks that branch, or the branch lacks the file. So too if the clone cannot be read,
    /// as then nothing can be fixed or verified in it.
    pub fn default_branch_file(&self, path: &str) -> Result<Option<Vec<u8>>> {
        if self.info.unreadable.is_some() {
            return Ok(None);
        }
        let (repository, commit) = (self.open()?, self.default_branch_tip()?);
        if let Some(commit) = commit.filter(|_| self.is_partial) {
            return self.download_file(commit, path);
        }
        let blob =
            commit.and_then(|commit| repository.revparse_single(&format!("{commit}:{path}")).ok()?.into_blob().ok());
        Ok(blob.map(|blob| blob.content().to_vec()))
    }

    /// Reads a file through git, which downloads it if need be. To libgit2 it would seem not to exist.
    fn download_file(&self, commit: Oid, path: &str) -> Result<Option<Vec<u8>>> {
        let action = format!("read {path} of the default branch in this partial clone");
        let git = || Git::as_user(&self.root).brief();
        let entry = git().run(&action, ["ls-tree", &commit.to_string(), "--", path])?;
        let [_mode, "blob", id, ..] = entry.split_whitespace().collect::<Vec<_>>()[..] else { return Ok(None) };
        let output = git().output(["cat-file", "blob", id])?;
        if !output.status.success() {
            return Err(program::failure(&action, &output)
                .hint("Give git access to the remote, or use a clone made without --filter."));
        }
        Ok(Some(output.stdout))
    }

    /// Writes the working tree to `store`, with untracked files that are not ignored.
    pub fn copy_working_tree(&self, store: &Store) -> Result<Oid> {
        self.check_has_all_files(store)?;
        let folder = tempfile::tempdir().could_not("make a temporary folder")?;
        let (index, own_index) = (folder.path().join("index"), self.git_dir.join("index"));
        if let Ok(modified) = own_index.metadata().and_then(|metadata| metadata.modified()) {
            // Git tells edits made just after staging by the index's own time.
            let keep_time = |_| std::fs::File::options().write(true).open(&index)?.set_modified(modified);
            std::fs::copy(&own_index, &index).and_then(keep_time).could_not("copy git's index")?;
        }
        let git = || {
            let git = store.limited(Git::as_user(&self.root));
            git.env("GIT_INDEX_FILE", &index).env("GIT_OBJECT_DIRECTORY", store.objects())
        };
        git().run("read the working tree", ["add", "--all"])?;
        git().run("read the working tree", ["write-tree"])?.parse().could_not("read the working tree")
    }

    /// The commit at the tip of a branch, if there is such a branch.
    pub fn branch_tip(&self, name: &str) -> Result<Option<Oid>> {
        Ok(self.open()?.refname_to_id(&format!("refs/heads/{name}")).ok())
    }

    /// Adds a new branch at a commit of `store` whose parent the clone has.
    pub fn add_branch(&self, name: &str, commit: Oid, store: &Store) -> Result<()> {
        let (repository, pack) = (self.open()?, store.pack(commit)?);
        let add = || -> Result<(), Box<dyn std::error::Error>> {
            let objects = repository.odb()?;
            let mut writer = objects.packwriter()?;
            std::io::Write::write_all(&mut writer, &pack)?;
            writer.commit()?;
            Ok(repository
                .reference(&format!("refs/heads/{name}"), commit, false, "prmend: verified fixes")
                .map(drop)?)
        };
        add().could_not(format!("add the branch {name}"))
    }
}

#[expect(unsafe_code)]
fn allow_harmless_extensions() {
    static ONCE: Once = Once::new();
    // SAFETY: the list is global to libgit2. It is set once, as the program starts and before any repository is opened.
    ONCE.call_once(|| drop(unsafe { git2::opts::set_extensions(&HARMLESS_EXTENSIONS) }));
}

fn why_unopened(root: &Path, error: &git2::Error) -> Error {
    let root = root.display();
    let said = text::one_line(error.message(), 500);
    if error.code() == ErrorCode::Owner {
        let quoted = root.to_string().replace('\'', r"'\''");
        Error::usage(format!("the clone {root} belongs to another user, so git does not trust its settings")).hint(
            format!("Use a clone of your own or, if you trust that user, run `git config --global --add safe.directory '{quoted}'`."),
        )
    } else if let Some(extension) = said.strip_prefix("unsupported extension name ") {
        Error::usage(format!("the clone {root} sets {extension}, which prmend cannot read"))
            .hint("Use a fresh clone that is made without it.")
    } else {
        Error::outside(format!("could not read the clone {root}: {said}"))
            .hint("Mend what `git status` reports there, or use a fresh clone.")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn another_users_clone_is_named_as_that() {
        let refusal = git2::Error::new(ErrorCode::Owner, git2::ErrorClass::Config, "not owned by current user");
        let error = why_unopened(Path::new("/srv/shop"), &refusal);
        assert_eq!(error.cause, "the clone /srv/shop belongs to another user, so git does not trust its settings");
        assert!(error.hint.unwrap().contains("safe.directory '/srv/shop'"));
    }
}
