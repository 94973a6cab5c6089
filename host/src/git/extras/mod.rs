//! What a fresh clone holds beside its commit's own files: tags, submodules and Git LFS content.

mod lfs;
mod submodules;
mod tags;

use std::path::PathBuf;
use std::sync::Arc;

use git2::Oid;
use secrecy::SecretString;

use super::{Endpoint, Head, UserClone};
use crate::Result;
use crate::event::Events;

/// Where those things may come from.
#[derive(Clone)]
pub struct Sources {
    pub clone: Option<UserClone>,
    pub forge: Option<ForgeSource>,
    /// A fork's code must not see what only the user may read.
    pub is_fork: bool,
}

#[derive(Clone)]
pub struct ForgeSource {
    /// The URL that git reaches the base repository by, which may be the user's SSH remote.
    pub remote: String,
    /// The HTTP address of the base repository.
    pub url: String,
    /// The end of that address, as `owner/name`.
    pub path: String,
    /// The HTTP address of a fork that holds the head.
    pub fork_url: Option<String>,
    /// Gives the `Authorization` header for the forge's own URLs, and for no others.
    pub authorize: Arc<Authorize>,
}

type Authorize = dyn Fn(&str) -> Option<SecretString> + Send + Sync;

impl ForgeSource {
    fn endpoint(&self, url: &str) -> Endpoint {
        Endpoint { url: url.into(), authorization: (self.authorize)(url) }
    }
}

#[derive(Default)]
pub struct Extras {
    /// By full name: the tags that the head reaches.
    pub(super) tags: Vec<(String, Oid)>,
    pub(super) large_files: Vec<LargeFile>,
    pub(super) submodules: Vec<Submodule>,
    /// At any depth of submodules.
    pub missing: Vec<Missing>,
}

pub(super) struct LargeFile {
    pub path: String,
    /// The blob that is committed.
    pub pointer: Oid,
    /// The blob that a clone has in its place.
    pub content: Oid,
}

pub(super) struct Submodule {
    pub path: String,
    pub head: Head,
    pub extras: Extras,
}

/// A submodule or a large file that could not be had.
#[derive(Debug, Clone)]
pub struct Missing {
    pub path: String,
    /// Says what is missing and why, and how to get it.
    pub reason: String,
}

/// The search for the extras of one repository, which may be a submodule.
struct Search<'a> {
    /// Ends in a slash, but for the top repository's.
    prefix: String,
    clone: Option<UserClone>,
    forge: Option<&'a ForgeSource>,
    /// This repository's addresses on the forge, its own first.
    urls: Vec<String>,
    /// The user's credentials may be used for this repository.
    is_trusted: bool,
    is_fork: bool,
    cache: PathBuf,
    events: &'a Events,
}

impl Extras {
    pub fn gather(head: &Head, sources: &Sources, cache: PathBuf, events: &Events) -> Result<Self> {
        let forge = sources.forge.as_ref();
        let urls = forge.into_iter().flat_map(|forge| [Some(forge.url.clone()), forge.fork_url.clone()]).flatten();
        let search = Search {
            prefix: String::new(),
            clone: sources.clone.clone(),
            forge,
            urls: urls.collect(),
            is_trusted: true,
            is_fork: sources.is_fork,
            cache,
            events,
        };
        let tags = tags::reached_by(head, sources).unwrap_or_else(|error| {
            events.warn(format!("the gates run without the repository's tags: {}", error.cause));
            Vec::new()
        });
        Ok(Self { tags, ..search.run(head)? })
    }
}

impl Search<'_> {
    fn run(&self, head: &Head) -> Result<Extras> {
        let mut extras = Extras::default();
        lfs::add_large_files(self, head, &mut extras)?;
        submodules::add_submodules(self, head, &mut extras)?;
        Ok(extras)
    }
}
