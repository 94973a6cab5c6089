//! Gets the content of a head's Git LFS files from the user's clone, or else from the forge.

mod batch;

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::PathBuf;

use git2::{ObjectType, Oid};
use sha2::{Digest, Sha256};

use super::{Extras, LargeFile, Missing, Search};
use crate::error::Context;
use crate::git::program::Git;
use crate::git::{Endpoint, Head, Store};
use crate::{Error, Result, files, text};

/// The most that is downloaded for one repository.
const MAX_DOWNLOAD: u64 = 4 << 30;

/// What is committed in the place of a large file.
#[derive(Debug, Clone, PartialEq, Eq)]
struct Pointer {
    sha256: String,
    size: u64,
}

impl Pointer {
    fn parse(text: &str) -> Option<Self> {
        let value = |key: &str| text.lines().find_map(|line| line.strip_prefix(key));
        let is_digest = |digest: &&str| digest.len() == 64 && digest.bytes().all(|byte| byte.is_ascii_hexdigit());
        text.starts_with("version https://").then_some(())?;
        Some(Self {
            sha256: value("oid sha256:").filter(is_digest)?.to_lowercase(),
            size: value("size ")?.parse().ok()?,
        })
    }

    /// Its place in a folder of LFS objects.
    fn place(&self) -> PathBuf {
        ["lfs", "objects", &self.sha256[..2], &self.sha256[2..4], &self.sha256].iter().collect()
    }
}

pub fn add_large_files(search: &Search, head: &Head, extras: &mut Extras) -> Result<()> {
    let store = &head.store;
    let files = pointers_in(head)?;
    let mut wanted: Vec<_> = files.iter().map(|(.., pointer)| pointer).collect();
    wanted.retain(|pointer| imported(store, pointer).is_none() && copy_from_clone(search, store, pointer).is_none());
    let failure = download(search, store, &wanted).err();

    for (path, blob, pointer) in files {
        match imported(store, &pointer) {
            Some(content) => extras.large_files.push(LargeFile { path, pointer: blob, content }),
            None => {
                let path = format!("{}{path}", search.prefix);
                let why =
                    failure.as_ref().map_or(String::new(), |error| format!(" ({})", text::one_line(&error.cause, 150)));
                let reason =
                    format!("the content of the Git LFS file {path} is missing{why}. Run `git lfs pull` in your clone");
                extras.missing.push(Missing { path, reason });
            }
        }
    }
    Ok(())
}

/// Each file that `.gitattributes` gives to LFS, with its blob and the pointer in that.
fn pointers_in(head: &Head) -> Result<Vec<(String, Oid, Pointer)>> {
    const ACTION: &str = "list the Git LFS files";
    /// The largest pointer that the specification allows.
    const MAX_POINTER: usize = 1024;
    let names_lfs = |path: &String| {
        path.ends_with(".gitattributes") && head.file(path).is_ok_and(|file| file.text().contains("filter=lfs"))
    };
    if !head.file_paths()?.iter().any(names_lfs) {
        return Ok(Vec::new());
    }
    let (store, empty) = (&head.store, tempfile::tempdir().could_not(ACTION)?);
    let git = || {
        let git = Git::isolated(&store.folder, empty.path()).env("GIT_WORK_TREE", empty.path());
        git.env("GIT_INDEX_FILE", empty.path().join("index"))
    };
    git().run(ACTION, ["read-tree", &head.tree.to_string()])?;
    let listing = git().run(ACTION, ["ls-files", "-z", ":(attr:filter=lfs)"])?;
    let pointer = |path: &str| {
        let (_, blob) = head.mode(head.tree, path)?;
        let repository = store.repository();
        let (size, _) = repository.odb().ok()?.read_header(blob).ok()?;
        let content = repository.find_blob(blob).ok().filter(|_| size <= MAX_POINTER)?;
        Some((path.to_owned(), blob, Pointer::parse(str::from_utf8(content.content()).ok()?)?))
    };
    Ok(listing.split_terminator('\0').filter_map(pointer).collect())
}

/// The blob that holds a pointer's content, if that has been imported. A small file remembers its id.
fn imported(store: &Store, pointer: &Pointer) -> Option<Oid> {
    let blob = fs::read_to_string(store.folder.join(pointer.place())).ok()?.parse().ok()?;
    store.repository().odb().ok()?.exists(blob).then_some(blob)
}

fn copy_from_clone(search: &Search, store: &Store, pointer: &Pointer) -> Option<()> {
    let file = File::open(search.clone.as_ref()?.common_dir.join(pointer.place())).ok()?;
    import(store, pointer, file).ok()
}

fn download(search: &Search, store: &Store, wanted: &[&Pointer]) -> Result<()> {
    let Some(forge) = search.forge.filter(|_| !wanted.is_empty()) else { return Ok(()) };
    if wanted.iter().fold(0, |sum: u64, pointer| sum.saturating_add(pointer.size)) > MAX_DOWNLOAD {
        return Err(Error::outside(format!("prmend downloads at most {} GiB", MAX_DOWNLOAD >> 30)));
    }
    search.events.stage(format!("Downloading {}", text::count(wanted.len(), "Git LFS file")));
    let mut result = Ok(());
    for url in &search.urls {
        let left: Vec<_> = wanted.iter().copied().filter(|pointer| imported(store, pointer).is_none()).collect();
        let authorization = (forge.authorize)(url).filter(|_| search.is_trusted);
        let endpoint = Endpoint { url: url.clone(), authorization };
        result = batch::download(&endpoint, &left, |pointer, content| import(store, pointer, content));
    }
    result
}

/// Writes content to the store, if it is what the pointer names.
fn import(store: &Store, pointer: &Pointer, content: impl Read) -> Result<()> {
    let write = || -> Result<(), Box<dyn std::error::Error>> {
        let repository = store.repository();
        let objects = repository.odb()?;
        let mut blob =
            Hashing { inner: objects.writer(pointer.size.try_into()?, ObjectType::Blob)?, hash: Sha256::new() };
        io::copy(&mut content.take(pointer.size), &mut blob)?;
        if hex::encode(blob.hash.finalize()) != pointer.sha256 {
            return Err("its content does not match its pointer".into());
        }
        let id = blob.inner.finalize()?;
        Ok(files::write_atomically(&store.folder.join(pointer.place()), id.to_string().as_bytes())?)
    };
    write().could_not("read a Git LFS file")
}

struct Hashing<W> {
    inner: W,
    hash: Sha256,
}

impl<W: Write> Write for Hashing<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.hash.update(bytes);
        self.inner.write_all(bytes).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
