//! One repository of a scratch checkout: the top one, or a submodule.
//!
//! We work through a git folder that no command can reach, and never run git on the `.git` that they get.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use git2::build::TreeUpdateBuilder;
use git2::{FileMode, Oid, Signature};

use super::history;
use super::sweep::Tracked;
use crate::error::Context;
use crate::git::entries::{Entry, EntryKind};
use crate::git::program::{self, Git};
use crate::git::{Extras, Head, Store, store};
use crate::{Result, digest, files};

const LOOK: &str = "look at the scratch checkout";

/// In our git folder: a digest of the `.gitattributes` files under which the files were written.
const ATTRIBUTES_DIGEST: &str = "attributes-digest";

type AnyResult<T> = Result<T, Box<dyn std::error::Error>>;

pub struct Repository {
    /// Its path in the checkout, which ends in a slash unless it is empty.
    pub prefix: String,
    pub history: PathBuf,
    pub head_tree: Oid,
    head_commit: Oid,
    store: Arc<Store>,
    tags: Vec<(String, Oid)>,
    /// Each LFS file's path, its pointer and its content.
    large_files: Vec<(String, Oid, Oid)>,
    work_tree: PathBuf,
    git_dir: PathBuf,
}

/// A tree that a repository is about to be reset to.
pub struct Target<'a> {
    repository: &'a Repository,
    tree: Oid,
    entries: Vec<Entry>,
}

impl Repository {
    pub fn open(folder: &Path, prefix: String, head: &Head, extras: &Extras) -> Result<Self> {
        let name = digest::short_id([&prefix]);
        let git_dir = if prefix.is_empty() { folder.join("git") } else { folder.join("git/modules").join(&name) };
        let repository = store::init(&git_dir, Some(&head.store.objects()), Some(&head.store.folder))?;
        let configure = || -> AnyResult<()> {
            let mut config = repository.config()?;
            config.set_bool("core.bare", false)?;
            // Git reads these two from the user's home even when it reads no other setting.
            config.set_str("core.attributesFile", "/dev/null")?;
            config.set_str("core.excludesFile", "/dev/null")?;
            // We hold the checkout's lock, so this one was left by a run that was killed.
            drop(fs::remove_file(git_dir.join("index.lock")));
            files::write_atomically(&git_dir.join("info/attributes"), b"")?;
            Ok(files::write_atomically(&git_dir.join("HEAD"), format!("{}\n", head.commit).as_bytes())?)
        };
        configure().could_not(format!("set up {}", git_dir.display()))?;

        let history = folder.join("history").join(name);
        history::copy(head, extras.tags.iter().map(|(_, id)| *id), &history)?;
        Ok(Self {
            work_tree: folder.join("tree").join(&prefix),
            prefix,
            history,
            head_tree: head.tree,
            head_commit: head.commit,
            store: Arc::clone(&head.store),
            tags: extras.tags.clone(),
            large_files: extras
                .large_files
                .iter()
                .map(|file| (file.path.clone(), file.pointer, file.content))
                .collect(),
            git_dir,
        })
    }

    fn git(&self) -> Git {
        self.store.limited(Git::isolated(&self.git_dir, &self.work_tree)).env("GIT_WORK_TREE", &self.work_tree)
    }

    pub fn list(&self, args: &[&str]) -> Result<Vec<String>> {
        Ok(self.git().run(LOOK, args)?.split_terminator('\0').map(Into::into).collect())
    }

    pub fn target(&self, tree: Oid) -> Result<Target<'_>> {
        Ok(Target { repository: self, tree, entries: self.store.entries(tree)? })
    }

    pub fn last_reset(&self) -> Option<SystemTime> {
        fs::metadata(self.git_dir.join("index")).and_then(|index| index.modified()).ok()
    }

    /// `None` before the first reset, and empty if the tree has no `.gitattributes`.
    fn attributes_digest(&self) -> Option<String> {
        fs::read_to_string(self.git_dir.join(ATTRIBUTES_DIGEST)).ok()
    }

    fn converts_files(&self) -> bool {
        self.attributes_digest().is_some_and(|digest| !digest.is_empty())
    }

    /// By their path in the checkout: the tracked files that differ from the tree of the last reset.
    pub fn altered(&self) -> Result<Vec<String>> {
        let mut paths = self.list(&["diff", "--name-only", "--no-renames", "--ignore-submodules", "-z"])?;
        if !paths.is_empty() && self.converts_files() {
            // Git also lists an untouched file that was committed with other line ends than its attributes ask for.
            let fresh = tempfile::tempdir_in(&self.git_dir).could_not(LOOK)?;
            let prefix = format!("--prefix={}/", fresh.path().display());
            self.git().input(paths.join("\0")).output(["checkout-index", "--stdin", "-z", &prefix])?;
            paths.retain(|path| !is_same_file(&self.work_tree.join(path), &fresh.path().join(path)));
        }
        Ok(paths.into_iter().map(|path| format!("{}{path}", self.prefix)).collect())
    }

    /// Undoes what `.gitattributes` did to a file when it was checked out.
    pub fn as_committed(&self, path: &str, bytes: Vec<u8>) -> Result<Vec<u8>> {
        if !self.converts_files() {
            return Ok(bytes);
        }
        let show = |form: &str, object: &str| {
            let output = self.git().output(["cat-file", form, object])?;
            if output.status.success() { Ok(output.stdout) } else { Err(program::failure(LOOK, &output)) }
        };
        let staged = format!(":0:{path}");
        if show("blob", &staged).is_ok_and(|blob| show("--filters", &staged) == Ok(blob)) {
            return Ok(bytes);
        }
        let blob = self.git().input(bytes).run(LOOK, ["hash-object", "-w", "--stdin", &format!("--path={path}")])?;
        show("blob", &blob)
    }
}

fn is_same_file(a: &Path, b: &Path) -> bool {
    let shape = |path: &Path| {
        let metadata = fs::symlink_metadata(path).ok().filter(fs::Metadata::is_file)?;
        Some((metadata.len(), metadata.permissions()))
    };
    shape(a).is_some() && shape(a) == shape(b) && fs::read(a).ok() == fs::read(b).ok()
}

impl Target<'_> {
    fn attributes_digest(&self) -> String {
        let files = self.entries.iter().filter(|entry| entry.is_attributes_file());
        let parts: Vec<_> = files.flat_map(|entry| [&entry.path[..], entry.id.as_bytes()]).collect();
        if parts.is_empty() { String::new() } else { digest::short_id(parts) }
    }

    /// Each of its paths in the checkout, and what belongs there.
    pub fn tracked(&self) -> impl Iterator<Item = (Vec<u8>, Tracked)> {
        // Git does not write a file again only because its attributes have changed.
        let is_current = self.repository.attributes_digest() == Some(self.attributes_digest());
        self.entries.iter().map(move |entry| {
            let tracked = match entry.kind {
                EntryKind::Folder | EntryKind::Submodule => Tracked::Folder,
                EntryKind::File | EntryKind::SymbolicLink if is_current => Tracked::File,
                EntryKind::File | EntryKind::SymbolicLink => Tracked::StaleFile,
            };
            ([self.repository.prefix.as_bytes(), &entry.path].concat(), tracked)
        })
    }

    /// Writes the files that differ, and a new `.git`. `ignored` are patterns from the checkout's root.
    pub fn write(&self, ignored: &str) -> Result<()> {
        const ACTION: &str = "reset the scratch checkout";
        let repository = self.repository;
        let ignored = if repository.prefix.is_empty() { ignored } else { "" };
        let digest_file = repository.git_dir.join(ATTRIBUTES_DIGEST);
        // If we are stopped now, the next run writes every file again.
        drop(fs::remove_file(&digest_file));
        let files = self.with_large_files().could_not(ACTION)?;
        repository.git().run(ACTION, ["read-tree", "--reset", "-u", &files.to_string()])?;
        files::write_atomically(&digest_file, self.attributes_digest().as_bytes()).could_not(ACTION)?;
        files::write_atomically(&repository.git_dir.join("info/exclude"), ignored.as_bytes()).could_not(ACTION)?;
        self.write_dot_git(ignored).could_not(ACTION)
    }

    /// The LFS files whose pointer this tree leaves as the head has it.
    fn large_files(&self) -> impl Iterator<Item = &(String, Oid, Oid)> {
        let repository = self.repository;
        repository.large_files.iter().filter(move |(path, pointer, _)| {
            let store = repository.store.repository();
            let entry = store.find_tree(self.tree).and_then(|tree| tree.get_path(Path::new(path)));
            entry.is_ok_and(|entry| entry.id() == *pointer)
        })
    }

    /// The tree with each LFS file's content in the place of its pointer.
    fn with_large_files(&self) -> AnyResult<Oid> {
        let large_files: Vec<_> = self.large_files().collect();
        if large_files.is_empty() {
            return Ok(self.tree);
        }
        let store = self.repository.store.repository();
        let tree = store.find_tree(self.tree)?;
        let mut update = TreeUpdateBuilder::new();
        for (path, _, content) in large_files {
            let is_executable = tree.get_path(Path::new(path))?.filemode() == i32::from(FileMode::BlobExecutable);
            update.upsert(path, *content, if is_executable { FileMode::BlobExecutable } else { FileMode::Blob })?;
        }
        Ok(update.create_updated(&store, &tree)?)
    }

    /// The head itself or, for another tree, a throw-away commit on top of it.
    fn commit(&self) -> AnyResult<Oid> {
        let store = self.repository.store.repository();
        let head = store.find_commit(self.repository.head_commit)?;
        if head.tree_id() == self.tree {
            return Ok(head.id());
        }
        // With the head's time, one tree always gives one commit.
        let author = Signature::new("prmend", "prmend@localhost", &head.time())?;
        Ok(store.commit(None, &author, &author, "Try fixes\n", &store.find_tree(self.tree)?, &[&head])?)
    }

    fn write_dot_git(&self, ignored: &str) -> AnyResult<()> {
        /// The flag of an index entry that git takes to be unchanged.
        const ASSUME_UNCHANGED: u16 = 0x8000;
        let repository = self.repository;
        let dot_git = repository.work_tree.join(".git");
        let mut options = git2::RepositoryInitOptions::new();
        let visible =
            git2::Repository::init_opts(&repository.work_tree, options.no_reinit(true).external_template(false))?;

        let commit = self.commit()?;
        if commit != repository.head_commit {
            let objects = visible.odb()?;
            let mut pack = objects.packwriter()?;
            pack.write_all(&repository.store.pack(commit)?)?;
            pack.commit()?;
        }
        let tags: String = repository.tags.iter().map(|(name, id)| format!("{id} {name}\n")).collect();
        fs::write(dot_git.join("objects/info/alternates"), repository.history.as_os_str().as_encoded_bytes())?;
        fs::write(dot_git.join("HEAD"), format!("{commit}\n"))?;
        fs::write(dot_git.join("packed-refs"), tags)?;
        fs::write(dot_git.join("info/exclude"), ignored)?;
        if let Ok(ends) = fs::read(repository.git_dir.join("shallow")) {
            fs::write(dot_git.join("shallow"), ends)?;
        }

        let index_file = dot_git.join("index");
        fs::copy(repository.git_dir.join("index"), &index_file)?;
        let large_files: Vec<_> = self.large_files().collect();
        if !large_files.is_empty() {
            // As in a clone, the index has the pointer. No filter is here to tell git that the content matches it.
            let mut index = git2::Index::open(&index_file)?;
            for (path, pointer, _) in large_files {
                let entry = index.get_path(Path::new(path), 0).ok_or("a large file is not in the index")?;
                index.add(&git2::IndexEntry { id: *pointer, flags: entry.flags | ASSUME_UNCHANGED, ..entry })?;
            }
            index.write()?;
        }
        // Git tells edits made just after a checkout by the index's own time.
        let written = repository.last_reset().unwrap_or_else(SystemTime::now);
        Ok(File::options().write(true).open(index_file)?.set_modified(written)?)
    }
}
