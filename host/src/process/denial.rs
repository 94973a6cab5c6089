//! Guesses, from a failed command's output, which grant it lacked.

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use super::Confinement;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Denial {
    Network,
    Port,
    Read,
    Write,
    Variable,
}

/// What the command went without.
pub struct Withheld<'a> {
    pub confinement: Confinement,
    pub network: bool,
    pub variable: &'a dyn Fn(&str) -> bool,
    pub path: &'a dyn Fn(&Path) -> bool,
}

macro_rules! patterns {
    ($($name:ident = $pattern:expr;)*) => {
        $(static $name: LazyLock<Regex> = LazyLock::new(|| Regex::new($pattern).expect("fixed, and tested"));)*
    };
}

patterns! {
    OFFLINE = r"(?i)--offline|offline mode|ENOTCACHED|GOPROXY=off|network (connectivity is|was) disabled";
    NO_ROUTE = r"(?i)resolve host|name resolution|network is unreachable|ENETUNREACH|EAI_AGAIN|ENOTFOUND|dial udp";
    REFUSED = r"(?i)connection ?refused|ECONNREFUSED|(couldn't|could not|failed to) connect to";
    FORBIDDEN = r"(?i)permission ?denied|not permitted|EACCES|EPERM";
    LISTENING = r"(?i)\b(listen|bind|server_bind|create_server)\b";
    CONNECTING = r"(?i)\b(socket|connect|connection|dial)\b";
    READ_ONLY = r"(?i)read-only file ?system|EROFS";
    WRITING = r"(?i)\b(create|creating|write|writing|mkdir|touch|remove|rename)\b";
    SHARED_DEVICE = r"/dev/shm|/dev/ptmx|SemLock|out of pty devices";
    ABSENT = r"(?i)no such file|ENOENT|not found|cannot (open|find)|can't open|does not exist|nonexistent";
    UNSET = r"(?i)\b(not set|unset|unbound|missing|undefined|not defined|required|must be|KeyError|NotPresent|not found)\b";
    NAME = r"\b[A-Z][A-Z0-9_]{3,}\b";
    PATH = r#"(?:^|[\s'"`‘(=])(/[^\s'"`’:,)]+)"#;
}

pub fn likely(output: &str, withheld: &Withheld) -> Option<Denial> {
    let lines = |pattern: &'static Regex| output.lines().filter(move |line| pattern.is_match(line));
    let names_path = |line: &&str| PATH.captures_iter(line).any(|found| (withheld.path)(found[1].as_ref()));
    let is_confined = withheld.confinement != Confinement::Off;
    let is_landlock = withheld.confinement == Confinement::Landlock;

    if lines(&UNSET).any(|line| NAME.find_iter(line).any(|name| (withheld.variable)(name.as_str()))) {
        return Some(Denial::Variable);
    }
    if withheld.network && (OFFLINE.is_match(output) || is_confined && NO_ROUTE.is_match(output)) {
        return Some(Denial::Network);
    }
    if !is_confined {
        return None;
    }
    if READ_ONLY.is_match(output) || is_landlock && SHARED_DEVICE.is_match(output) {
        return Some(Denial::Write);
    }
    if is_landlock && lines(&FORBIDDEN).any(|line| WRITING.is_match(line) && PATH.is_match(line)) {
        return Some(Denial::Write);
    }
    if lines(&FORBIDDEN).chain(lines(&ABSENT)).any(|line| names_path(&line)) {
        return Some(Denial::Read);
    }
    // Tracebacks put the call and its error on different lines.
    let is_forbidden = is_landlock && FORBIDDEN.is_match(output);
    if withheld.network && is_forbidden && LISTENING.is_match(output) {
        return Some(Denial::Network);
    }
    (withheld.network && (REFUSED.is_match(output) || is_forbidden && CONNECTING.is_match(output)))
        .then_some(Denial::Port)
}

#[cfg(test)]
mod tests {
    use super::Confinement::{Landlock, Off, PrivateRoot};
    use super::*;

    fn guess(confinement: Confinement, network: bool, output: &str) -> Option<Denial> {
        let variable = &|name: &str| name == "DATABASE_URL";
        likely(output, &Withheld { confinement, network, variable, path: &|path| path.starts_with("/data") })
    }

    #[test]
    fn names_what_was_withheld() {
        for (mode, output, denial) in [
            (Off, "KeyError: 'DATABASE_URL'", Denial::Variable),
            (Off, "npm error code ENOTCACHED", Denial::Network),
            (PrivateRoot, "curl: (6) Could not resolve host: registry.invalid", Denial::Network),
            (PrivateRoot, "Error: connect ECONNREFUSED 127.0.0.1:5432", Denial::Port),
            (PrivateRoot, "cat: /data/a.csv: No such file or directory", Denial::Read),
            (PrivateRoot, "touch: cannot touch '/usr/x': Read-only file system", Denial::Write),
            (Landlock, "PermissionError: [Errno 13] Permission denied: '/data/a.csv'", Denial::Read),
            (Landlock, "sh: 1: cannot create /data/out: Permission denied", Denial::Write),
            (Landlock, "OSError: out of pty devices", Denial::Write),
            (Landlock, "Error: listen EPERM: operation not permitted 127.0.0.1", Denial::Network),
            (Landlock, "  sock.connect(address)\nPermissionError: [Errno 13] Permission denied", Denial::Port),
        ] {
            assert_eq!(guess(mode, true, output), Some(denial), "{output}");
        }
    }

    #[test]
    fn leaves_ordinary_failures_alone() {
        for output in ["assertion failed: 1 == 2", "KeyError: 'OTHER'", "cat: /typo: No such file or directory"] {
            assert_eq!((guess(PrivateRoot, true, output), guess(Landlock, true, output)), (None, None), "{output}");
        }
        assert_eq!(guess(PrivateRoot, false, "Connection refused"), None);
        assert_eq!(guess(Off, true, "Connection refused; Read-only file system"), None);
    }
}
