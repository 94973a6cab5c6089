//! The user's clone, which is only read, but for the one branch that local delivery adds.

use std::path::{Path, PathBuf};

use git2::{ErrorCode, Oid, Repository};

use super::Store;
use super::program::Git;
use crate::error::Context;
use crate::forge::{CloneInfo, LocalBranch, Remote};
use crate::{Error, Result};

#[derive(Debug, Clone)]
pub struct UserClone {
    /// The top of the working tree.
    pub root: PathBuf,
    git_dir: PathBuf,
    pub common_dir: PathBuf,
    pub info: CloneInfo,
    /// It has all of its history and all of its files, so its objects can stand in for a fetch.
    pub is_complete: bool,
}

impl UserClone {
    /// The clone that `folder` is in, if any.
    pub fn around(folder: &Path) -> Result<Option<Self>> {
        let repository = match Repository::discover(folder) {
            Err(error) if error.code() == ErrorCode::NotFound => return Ok(None),
            found => found
                .could_not("open the git repository")
                .map_err(|error| error.hint("Check that `git status` works."))?,
        };
        let Some(root) = repository.workdir() else { return Ok(None) };
        let config = repository.config().could_not("read git's settings")?;
        let names = repository.remotes().could_not("list the remotes")?;
        let remotes: Vec<_> = (names.iter().flatten())
            .filter_map(|name| {
                Some(Remote { name: name.into(), url: repository.find_remote(name).ok()?.url().ok()?.into() })
            })
            .collect();
        let is_partial =
            remotes.iter().any(|remote| config.get_bool(&format!("remote.{}.promisor", remote.name)) == Ok(true));
        let branch = repository.head().ok().filter(git2::Reference::is_branch).and_then(|head| {
            let name = head.shorthand().ok()?.to_owned();
            let setting = |key: &str| config.get_string(&format!("branch.{name}.{key}")).ok();
            Some(LocalBranch { upstream: setting("remote").zip(setting("merge")), name })
        });
        Ok(Some(Self {
            root: root.components().collect(),
            git_dir: repository.path().into(),
            common_dir: repository.commondir().into(),
            info: CloneInfo { remotes, branch },
            is_complete: !repository.is_shallow() && !is_partial,
        }))
    }

    fn open(&self) -> Result<Repository> {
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

    /// `None` if the clone lacks that branch, or the branch lacks the file.
    pub fn default_branch_file(&self, path: &str) -> Result<Option<Vec<u8>>> {
        let (repository, commit) = (self.open()?, self.default_branch_tip()?);
        let blob =
            commit.and_then(|commit| repository.revparse_single(&format!("{commit}:{path}")).ok()?.into_blob().ok());
        Ok(blob.map(|blob| blob.content().to_vec()))
    }

    /// Writes the working tree to `store`, with untracked files that are not ignored.
    pub fn copy_working_tree(&self, store: &Store) -> Result<Oid> {
        let folder = tempfile::tempdir().could_not("make a temporary folder")?;
        let (index, own_index) = (folder.path().join("index"), self.git_dir.join("index"));
        if let Ok(modified) = own_index.metadata().and_then(|metadata| metadata.modified()) {
            // Git tells edits made just after staging by the index's own time.
            let keep_time = |_| std::fs::File::options().write(true).open(&index)?.set_modified(modified);
            std::fs::copy(&own_index, &index).and_then(keep_time).could_not("copy git's index")?;
        }
        let git =
            || Git::as_user(&self.root).env("GIT_INDEX_FILE", &index).env("GIT_OBJECT_DIRECTORY", store.objects());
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
