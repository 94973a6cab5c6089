//! Writes a new plugin project, with a copy of the SDK so that it builds anywhere.

use std::path::{Path, PathBuf};

use crate::error::Context;
use crate::plugin::{Kind, Manifest};
use crate::{Error, Result, files};

macro_rules! template {
    ($kind:literal) => {
        [
            ("plugin.toml", include_str!(concat!("templates/", $kind, "/plugin.toml"))),
            ("src/lib.rs", include_str!(concat!("templates/", $kind, "/lib.rs.in"))),
            ("fixtures/first.json", include_str!(concat!("templates/", $kind, "/first.json"))),
            ("fixtures/first.expected.json", include_str!(concat!("templates/", $kind, "/first.expected.json"))),
        ]
    };
}

const SHARED: [(&str, &str); 2] =
    [("Cargo.toml", include_str!("templates/Cargo.toml.in")), (".gitignore", "/target\n")];

/// Gives the new folder.
pub fn scaffold(parent: &Path, name: &str, kind: Kind) -> Result<PathBuf> {
    if let Some(cause) = Manifest::fault_in_name(name) {
        return Err(Error::usage(format!("{name:?} will not do: {cause}")).hint("Choose another."));
    }
    let folder = parent.join(name);
    if folder.exists() {
        return Err(Error::usage(format!("{} exists already", folder.display())).hint("Choose another name."));
    }
    let own = match kind {
        Kind::Parser => template!("parser"),
        Kind::Mapper => template!("mapper"),
        Kind::Fixer => template!("fixer"),
        Kind::Verifier => template!("verifier"),
        Kind::Reviewer => template!("reviewer"),
    };
    let own = own.into_iter().chain(SHARED).map(|(path, text)| (folder.join(path), text.replace("PLUGIN_NAME", name)));
    for (path, text) in own {
        files::write_atomically(&path, text.as_bytes()).could_not(format!("write {}", path.display()))?;
    }
    super::sdk::write(&folder)?;
    Ok(folder)
}
