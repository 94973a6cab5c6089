//! The commit under examination: its files, its past, and what it changes.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use git2::{Delta, DiffFindOptions, Oid};

use super::Store;
use super::entries::EntryKind;
use crate::Result;
use crate::anchor::{Document, MAX_FILE_BYTES};
use crate::error::Context;
use crate::plugin::Workspace;

/// More than a forge shows of a pull request.
const MAX_HISTORY: usize = 250;

/// A file's lines or, completing "the file …", why there are none.
type Loaded = Result<Arc<Document>, &'static str>;

pub struct Head {
    pub store: Arc<Store>,
    pub commit: Oid,
    pub tree: Oid,
    /// Where the pull request leaves its base; `None` without a pull request.
    pub(super) fork_point: Option<Oid>,
    paths: OnceLock<Result<Vec<String>>>,
    commits: Memo<String, Option<Oid>>,
    files: Memo<(Oid, String), Loaded>,
    renames: Memo<Oid, Arc<HashMap<String, String>>>,
}

pub struct PastCommit {
    pub id: String,
    pub parent: String,
    /// The name and address of its author, and of its committer.
    pub makers: [(String, String); 2],
    pub message: String,
}

struct Memo<K, V>(Mutex<HashMap<K, V>>);

impl<K: std::hash::Hash + Eq, V: Clone> Memo<K, V> {
    fn new() -> Self {
        Self(Mutex::new(HashMap::new()))
    }

    fn get(&self, key: K, compute: impl FnOnce() -> V) -> V {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).entry(key).or_insert_with(compute).clone()
    }
}

impl Head {
    pub fn new(store: Arc<Store>, commit: Oid, base: Option<Oid>) -> Result<Self> {
        let tree = store.repository().find_commit(commit).could_not(format!("read the commit {commit}"))?.tree_id();
        let fork_point = base.and_then(|base| store.repository().merge_base(base, commit).ok());
        let (commits, files, renames) = (Memo::new(), Memo::new(), Memo::new());
        Ok(Self { store, commit, tree, fork_point, paths: OnceLock::new(), commits, files, renames })
    }

    /// The same head with other content, such as the working tree's.
    pub fn with_tree(self, tree: Oid) -> Self {
        Self { tree, paths: OnceLock::new(), ..self }
    }

    /// Another commit of the same pull request.
    pub fn at(&self, commit: Oid) -> Result<Self> {
        Self::new(Arc::clone(&self.store), commit, self.fork_point)
    }

    fn resolve(&self, commit: &str) -> Option<Oid> {
        self.commits.get(commit.into(), || self.store.commit(commit))
    }

    pub fn knows(&self, commit: &str) -> bool {
        self.resolve(commit).is_some()
    }

    pub fn descends_from(&self, commit: &str) -> bool {
        let is_ancestor =
            |id| id == self.commit || self.store.repository().graph_descendant_of(self.commit, id) == Ok(true);
        self.resolve(commit).is_some_and(is_ancestor)
    }

    /// Whether the pull request's base has this commit too.
    pub fn shares_with_base(&self, commit: &str) -> bool {
        self.fork_point.is_some_and(|base| self.at(base).is_ok_and(|base| base.descends_from(commit)))
    }

    /// The regular files, sorted. Those whose path is not UTF-8 are left out, as no comment can name them.
    pub fn file_paths(&self) -> Result<&[String]> {
        let list = || {
            let files = self.store.entries(self.tree)?.into_iter().filter(|entry| entry.kind == EntryKind::File);
            let mut paths: Vec<_> = files.filter_map(|entry| String::from_utf8(entry.path).ok()).collect();
            paths.sort_unstable();
            Ok(paths)
        };
        self.paths.get_or_init(list).as_deref().map_err(Clone::clone)
    }

    /// Whether anything at all has this path.
    pub fn has(&self, path: &str) -> bool {
        self.mode(self.tree, path).is_some()
    }

    /// Whether a file could be added here: nothing is in the way, such as a symbolic link to a folder.
    pub fn has_room_for(&self, path: &str) -> bool {
        let mut folders = path.match_indices('/').map(|(at, _)| self.mode(self.tree, &path[..at]));
        !self.has(path)
            && folders.all(|mode| mode.is_none_or(|(mode, _)| EntryKind::of_mode(mode) == EntryKind::Folder))
    }

    pub(super) fn mode(&self, tree: Oid, path: &str) -> Option<(i32, Oid)> {
        // git2 panics on some paths that no tree can hold.
        let is_plain = !path.split('/').any(|part| matches!(part, "" | "." | "..")) && !path.contains('\0');
        let repository = self.store.repository();
        let tree = repository.find_object(tree, None).ok().filter(|_| is_plain)?.peel_to_tree().ok()?;
        tree.get_path(Path::new(path)).ok().map(|entry| (entry.filemode(), entry.id()))
    }

    pub fn file(&self, path: &str) -> Loaded {
        self.file_at(self.tree, path)
    }

    pub fn file_in(&self, commit: &str, path: &str) -> Loaded {
        match self.resolve(commit).ok_or("is in a commit that is gone")? {
            commit if commit == self.commit => self.file(path),
            commit => self.file_at(commit, path),
        }
    }

    /// A file of any tree or commit in the store.
    pub fn file_at(&self, tree: Oid, path: &str) -> Loaded {
        self.files.get((tree, path.into()), || self.load(tree, path).map(Arc::new))
    }

    fn load(&self, tree: Oid, path: &str) -> Result<Document, &'static str> {
        Document::new(self.bytes_at(tree, path)?)
    }

    /// The error completes "the file …".
    pub fn bytes_at(&self, tree: Oid, path: &str) -> Result<Vec<u8>, &'static str> {
        const UNREADABLE: &str = "is missing from the clone";
        let (mode, blob) = self.mode(tree, path).ok_or("is not in the head")?;
        if EntryKind::of_mode(mode) != EntryKind::File {
            return Err("is a symbolic link, a folder or a submodule");
        }
        let repository = self.store.repository();
        let (size, _) = repository.odb().and_then(|objects| objects.read_header(blob)).map_err(|_| UNREADABLE)?;
        if size > MAX_FILE_BYTES {
            return Err("is over the limit of 16 MiB");
        }
        Ok(repository.find_blob(blob).map_err(|_| UNREADABLE)?.content().to_vec())
    }

    /// The name that a file of `commit` has in the head, if it was renamed.
    pub fn renamed(&self, commit: &str, path: &str) -> Option<String> {
        let commit = self.resolve(commit).filter(|commit| *commit != self.commit && !self.has(path))?;
        let renames = self.renames.get(commit, || {
            let renamed = self.changes_since(commit).into_iter().filter(|(delta, ..)| *delta == Delta::Renamed);
            Arc::new(renamed.map(|(_, old, new)| (old, new)).collect())
        });
        renames.get(path).cloned()
    }

    /// The files that the pull request adds or changes.
    pub fn changed_files(&self) -> BTreeSet<String> {
        let changes = self.fork_point.into_iter().flat_map(|base| self.changes_since(base));
        changes.filter(|(delta, ..)| *delta != Delta::Deleted).map(|(.., path)| path).collect()
    }

    fn changes_since(&self, commit: Oid) -> Vec<(Delta, String, String)> {
        let repository = self.store.repository();
        let changes = || -> Result<_, git2::Error> {
            let (old, new) = (repository.find_commit(commit)?.tree()?, repository.find_tree(self.tree)?);
            let mut diff = repository.diff_tree_to_tree(Some(&old), Some(&new), None)?;
            diff.find_similar(Some(DiffFindOptions::new().renames(true)))?;
            let name =
                |file: git2::DiffFile| String::from_utf8_lossy(file.path_bytes().unwrap_or_default()).into_owned();
            Ok(diff.deltas().map(|delta| (delta.status(), name(delta.old_file()), name(delta.new_file()))).collect())
        };
        changes().unwrap_or_default()
    }

    /// The newest of the head and its first parents that had been committed by `time`.
    pub fn commit_at(&self, time: jiff::Timestamp) -> Option<Oid> {
        let repository = self.store.repository();
        let mut line = std::iter::successors(repository.find_commit(self.commit).ok(), |commit| commit.parent(0).ok());
        line.find(|commit| commit.time().seconds() <= time.as_second()).map(|commit| commit.id())
    }

    /// The head and its first parents, newest first.
    pub fn history(&self) -> Vec<PastCommit> {
        let repository = self.store.repository();
        let line = std::iter::successors(repository.find_commit(self.commit).ok(), |commit| commit.parent(0).ok());
        let past = |commit: git2::Commit| {
            let message = String::from_utf8_lossy(commit.message_bytes()).into_owned();
            let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
            let makers =
                [commit.author(), commit.committer()].map(|by| (text(by.name_bytes()), text(by.email_bytes())));
            Some(PastCommit {
                id: commit.id().to_string(),
                parent: commit.parent_id(0).ok()?.to_string(),
                makers,
                message,
            })
        };
        line.take(MAX_HISTORY).filter_map(past).collect()
    }
}

impl Workspace for Head {
    /// Empty if the tree cannot be read. [`Head::file_paths`] gives the cause, and a round starts with it.
    fn paths(&self) -> &[String] {
        self.file_paths().unwrap_or_default()
    }

    fn text(&self, path: &str) -> Result<String, String> {
        self.load(self.tree, path).map(|file| file.text()).map_err(|cause| format!("{path} {cause}"))
    }

    fn diff(&self, path: &str) -> String {
        let (Some(base), Ok(new)) = (self.fork_point, self.text(path)) else { return String::new() };
        let old = self.load(base, path).map(|file| file.text()).unwrap_or_default();
        similar::TextDiff::from_lines(&old, &new).unified_diff().to_string()
    }
}
