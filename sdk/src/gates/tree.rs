//! The repository's tracked files.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};

use super::path;
use crate::workspace;

/// The tracked files of the head or, in unit tests, files held in memory.
///
/// ```
/// let tree = prmend_sdk::gates::Tree::of([("api/go.mod", "module api")]);
/// assert!(tree.has("api", "go.mod"));
/// assert_eq!(tree.read("api", "go.mod"), "module api");
/// ```
#[derive(Default)]
pub struct Tree {
    /// A text that is not held here is read from the host.
    files: BTreeMap<String, Option<String>>,
    by_name: OnceCell<BTreeMap<String, Vec<String>>>,
}

impl Tree {
    /// The head's files. Needs the `workspace` capability.
    pub fn head() -> Result<Self, String> {
        Ok(Self { files: workspace::find("**")?.into_iter().map(|path| (path, None)).collect(), ..Self::default() })
    }

    /// These paths and texts.
    pub fn of<'a>(files: impl IntoIterator<Item = (&'a str, &'a str)>) -> Self {
        let files = files.into_iter().map(|(path, text)| (path.into(), Some(text.into()))).collect();
        Self { files, ..Self::default() }
    }

    /// Whether a folder holds this file.
    pub fn has(&self, dir: &str, file: &str) -> bool {
        self.files.contains_key(&path::join(dir, file))
    }

    /// The text of a file in a folder; empty if there is none to be had.
    pub fn read(&self, dir: &str, file: &str) -> String {
        let path = path::join(dir, file);
        let text = self.files.get(&path).and_then(|held| held.clone().or_else(|| workspace::read(&path).ok()));
        text.unwrap_or_default()
    }

    /// The paths in a folder, at any depth, sorted.
    pub fn under(&self, dir: &str) -> impl Iterator<Item = &str> + use<'_> {
        let prefix = if dir.is_empty() { String::new() } else { format!("{dir}/") };
        self.files.range(prefix.clone()..).map(|(path, _)| path.as_str()).take_while(move |p| p.starts_with(&prefix))
    }

    /// The paths of the files that have this name, sorted.
    pub fn named(&self, name: &str) -> impl Iterator<Item = &str> + use<'_> {
        let by_name = self.by_name.get_or_init(|| {
            let mut by_name = BTreeMap::<String, Vec<String>>::new();
            self.under("").for_each(|file| by_name.entry(path::name(file).into()).or_default().push(file.into()));
            by_name
        });
        by_name.get(name).into_iter().flatten().map(String::as_str)
    }

    /// The closest folder above a file that holds one of these files.
    pub fn nearest<'a>(&self, file: &'a str, markers: &[&str]) -> Option<&'a str> {
        path::upwards(path::parent(file)).find(|dir| markers.iter().any(|marker| self.has(dir, marker)))
    }

    /// The files to plan for: the changed ones or, given `None`, all that are the project's own.
    pub fn scope<'a>(&'a self, changed: Option<&'a [String]>) -> Vec<&'a str> {
        match changed {
            Some(changed) => changed.iter().map(String::as_str).collect(),
            None => self.under("").filter(|file| !path::is_foreign(file)).collect(),
        }
    }

    /// Arguments that name these files to a tool running in `dir`. A new file is absent from some
    /// runs, so the closest folder that is always there stands for it.
    ///
    /// ```
    /// let tree = prmend_sdk::gates::Tree::of([("api/-a.go", ""), ("api/cart/b.go", "")]);
    /// assert_eq!(tree.arguments("api", &["api/-a.go", "api/cart/new/c.go"]), ["./-a.go", "./cart"]);
    /// ```
    pub fn arguments(&self, dir: &str, files: &[&str]) -> Vec<String> {
        let is_there = |path: &&str| self.has("", path) || self.under(path).next().is_some();
        let present = files.iter().filter_map(|file| path::within(dir, path::upwards(file).find(is_there)?));
        BTreeSet::from_iter(present).into_iter().map(|file| format!("./{file}")).collect()
    }

    /// The file that a tool running in `dir` means by `printed`, if it is surely a tracked one.
    ///
    /// ```
    /// let tree = prmend_sdk::gates::Tree::of([("api/cart/sum.go", "")]);
    /// for printed in ["./cart/sum.go", r"cart\sum.go", "//api/cart/sum.go", "sum.go"] {
    ///     assert_eq!(tree.resolve("api", printed).as_deref(), Some("api/cart/sum.go"));
    /// }
    /// assert_eq!(tree.resolve("api", "/usr/lib/go/sum.go"), None);
    /// ```
    pub fn resolve(&self, dir: &str, printed: &str) -> Option<String> {
        let exact = literal(dir, printed)?;
        if self.files.contains_key(&exact) {
            return Some(exact);
        }
        // A tool that changed folder prints only the end of the path.
        let ending = format!("/{}", literal("", printed)?);
        let mut fits = self.named(path::name(&ending)).filter(|file| file.ends_with(&ending));
        let only = fits.next().filter(|file| !printed.starts_with('/') && path::within(dir, file).is_some())?;
        fits.next().is_none().then(|| only.into())
    }
}

/// A printed path taken at its word, unless it is outside the checkout.
pub(super) fn literal(dir: &str, printed: &str) -> Option<String> {
    let printed = printed.strip_prefix("file://").unwrap_or(printed).replace('\\', "/");
    let path = match printed.strip_prefix("//") {
        Some(from_root) => path::join("", from_root),
        None if printed.starts_with('/') || printed.contains(":/") => return None,
        None => path::join(dir, &printed),
    };
    (!path.is_empty() && !path.starts_with("../")).then_some(path)
}
