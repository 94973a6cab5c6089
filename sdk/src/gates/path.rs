//! Paths from the repository's root, with `/` between their parts. The root is the empty path.

/// The folder that holds a path.
pub fn parent(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(parent, _)| parent)
}

/// The last part of a path.
pub fn name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

/// What follows the last dot in a file's name, or nothing.
pub fn extension(path: &str) -> &str {
    name(path).rsplit_once('.').map_or("", |(_, extension)| extension)
}

/// A folder and those above it, ending with the root.
///
/// ```
/// assert!(prmend_sdk::gates::path::upwards("a/b").eq(["a/b", "a", ""]));
/// ```
pub fn upwards(dir: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(dir), |dir| (!dir.is_empty()).then(|| parent(dir)))
}

/// Follows a relative path from a folder. A result outside the repository starts with `..`.
///
/// ```
/// assert_eq!(prmend_sdk::gates::path::join("apps/web", "../api/./main.go"), "apps/api/main.go");
/// ```
pub fn join(dir: &str, relative: &str) -> String {
    let mut parts = Vec::new();
    for part in dir.split('/').chain(relative.split('/')) {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|last| *last != "..") => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    parts.join("/")
}

/// A path as seen from a folder, if it is that folder or lies in it.
///
/// ```
/// use prmend_sdk::gates::path::within;
/// assert_eq!(within("api", "api/src/a.rs"), Some("src/a.rs"));
/// assert_eq!(within("api", "api-client/a.rs"), None);
/// ```
pub fn within<'a>(dir: &str, path: &'a str) -> Option<&'a str> {
    let rest = path.strip_prefix(dir)?;
    if dir.is_empty() || rest.is_empty() { Some(rest) } else { rest.strip_prefix('/') }
}

/// Whether any folder above a file has one of these names.
pub fn is_under(path: &str, folders: &[&str]) -> bool {
    parent(path).split('/').any(|part| folders.contains(&part))
}

/// Whether a file is sample data or somebody else's code, and so no project to check.
pub fn is_foreign(path: &str) -> bool {
    is_under(path, &["fixtures", "__fixtures__", "testdata", "vendor", "third_party", "node_modules", "site-packages"])
}

/// Names a step after its tool and, outside the root, its folder.
pub fn label(tool: &str, dir: &str) -> String {
    if dir.is_empty() { tool.into() } else { format!("{tool} ({dir})") }
}

/// Matches a glob in which `*` stays within a folder and `**` stands for any number of folders.
///
/// ```
/// use prmend_sdk::gates::path::matches;
/// assert!(matches("crates/*", "crates/api") && !matches("crates/*", "crates/api/fuzz"));
/// assert!(matches("**/tsconfig*.json", "tsconfig.app.json"));
/// ```
pub fn matches(glob: &str, path: &str) -> bool {
    let (glob, path) = (Vec::from_iter(glob.split('/')), Vec::from_iter(path.split('/')));
    let part_fits = |glob: &&str, part: &&str| wildcard(glob.as_bytes(), part.as_bytes(), &b'*', u8::eq);
    wildcard(&glob, &path, &"**", part_fits)
}

/// Only the latest star is ever retried, so no pattern takes exponential time.
fn wildcard<T: PartialEq>(pattern: &[T], items: &[T], star: &T, fits: impl Fn(&T, &T) -> bool) -> bool {
    let (mut at, mut taken, mut retry) = (0, 0, None);
    while let Some(item) = items.get(taken) {
        match (pattern.get(at), retry) {
            (Some(piece), _) if piece == star => (at, retry) = (at + 1, Some((at + 1, taken))),
            (Some(piece), _) if fits(piece, item) => (at, taken) = (at + 1, taken + 1),
            (_, Some((after, from))) => (at, taken, retry) = (after, from + 1, Some((after, from + 1))),
            (_, None) => return false,
        }
    }
    pattern[at..].iter().all(|piece| piece == star)
}
