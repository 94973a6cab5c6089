//! Copies the objects that a head reaches, so that commands see those and no others.
//!
//! The store would show them the user's stashes and unpushed branches too.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use git2::Oid;
use serde::{Deserialize, Serialize};

use crate::error::Context;
use crate::git::Head;
use crate::{Result, files};

const ACTION: &str = "copy the history for the scratch checkout";

/// What a folder of objects was filled from.
#[derive(PartialEq, Eq, Serialize, Deserialize)]
struct Copied {
    head: String,
    tags: BTreeSet<String>,
    /// Where the history ends, in a shallow clone.
    shallow: Option<String>,
}

/// Fills the object folder `objects`. What it holds stays only if the head still reaches all of that.
pub fn copy(head: &Head, tags: impl Iterator<Item = Oid>, objects: &Path) -> Result<()> {
    let record = objects.join("copied.json");
    let new = Copied {
        head: head.commit.to_string(),
        tags: tags.map(|tag| tag.to_string()).collect(),
        shallow: fs::read_to_string(head.store.folder.join("shallow")).ok(),
    };
    let old = files::read_json::<Copied>(&record, u64::from(u32::MAX)).ok();
    let old =
        old.filter(|old| old.shallow == new.shallow && old.tags.is_subset(&new.tags) && head.descends_from(&old.head));
    match &old {
        Some(old) if *old == new => return Ok(()),
        // If we are stopped now, the next run starts afresh.
        Some(_) => fs::remove_file(&record).could_not(ACTION)?,
        None if objects.exists() => fs::remove_dir_all(objects).could_not(ACTION)?,
        None => {}
    }
    fs::create_dir_all(objects.join("pack")).could_not(ACTION)?;

    let wanted = new.tags.iter().chain([&new.head]).map(|id| format!("{id}\n"));
    let present = old.iter().flat_map(|old| old.tags.iter().chain([&old.head])).map(|id| format!("^{id}\n"));
    // A partial clone lacks old files, and works without them. Deltas that exist are reused, and no others are sought.
    let options = ["--revs", "--quiet", "--non-empty", "--missing=allow-any", "--window=0", "--delta-base-offset"];
    let destination = objects.join("pack/pack");
    let args = ["pack-objects"].into_iter().chain(options).map(AsRef::as_ref).chain([destination.as_os_str()]);
    // Git writes the pack among its objects first, and cannot move it to another file system.
    let git = head.store.git()?.env("GIT_OBJECT_DIRECTORY", objects);
    let git = git.env("GIT_ALTERNATE_OBJECT_DIRECTORIES", quoted(&head.store.objects()));
    git.input(String::from_iter(wanted.chain(present))).run(ACTION, args)?;
    files::write_atomically(&record, &serde_json::to_vec(&new).could_not(ACTION)?).could_not(ACTION)
}

/// In git's list of folders, an unquoted colon would end the path.
fn quoted(path: &Path) -> String {
    format!("\"{}\"", path.to_string_lossy().replace('\\', "\\\\").replace('"', "\\\""))
}
