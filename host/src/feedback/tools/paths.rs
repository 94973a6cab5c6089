//! Finds the repository's files among the paths of a report, which may have been made on another machine.

use std::path::Path;

use crate::git::Head;

/// The folder in which the tool saw the repository, with a `/` at its end.
pub struct Root(Option<String>);

impl Root {
    /// `own` if any path is inside it. Otherwise the outermost folder under which some path is a file of the head.
    pub fn find<'a>(paths: impl Iterator<Item = &'a str>, own: &Path, head: Option<&Head>) -> Self {
        let absolute: Vec<_> =
            paths.filter(|path| is_absolute(path)).map(|path| path.trim_start_matches('/')).collect();
        let own = format!("{}/", own.to_string_lossy().replace('\\', "/").trim_matches('/'));
        if absolute.iter().any(|path| path.starts_with(&own)) {
            return Self(Some(own));
        }
        let root_of = |path: &'a str| {
            let mut splits = path.match_indices('/').map(|(slash, _)| path.split_at(slash + 1));
            splits.find(|(_, inner)| head.is_some_and(|head| head.has(inner))).map(|(root, _)| root)
        };
        Self(absolute.into_iter().filter_map(root_of).min_by_key(|root| root.len()).map(Into::into))
    }

    /// The path from the repository's root; or as it is, if it lies outside.
    pub fn relative<'a>(&self, path: &'a str) -> &'a str {
        if !is_absolute(path) {
            return path.trim_start_matches("./");
        }
        self.0.as_ref().and_then(|root| path.trim_start_matches('/').strip_prefix(root)).unwrap_or(path)
    }
}

fn is_absolute(path: &str) -> bool {
    path.starts_with('/') || path.get(1..3) == Some(":/")
}
