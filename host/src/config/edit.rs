//! Changes a configuration file, keeping its comments and layout.

use std::path::{Path, PathBuf};

use toml_edit::{DocumentMut, Item, RawString, Table, TableLike, Value};

use super::{Layer, MAX_BYTES, Trust};
use crate::environment::Environment;
use crate::error::Context;
use crate::{Error, Result, files};

pub struct Editor {
    pub path: PathBuf,
    document: DocumentMut,
    uses_crlf: bool,
    has_bom: bool,
}

impl Editor {
    /// A file that does not exist starts as `blank`.
    pub fn open(path: &Path, blank: &str) -> Result<Self> {
        let bad = |cause: String| {
            Error::usage(format!("could not read {}: {cause}", path.display())).hint("Mend that file first.")
        };
        let text = match files::read_text_to_edit(path, MAX_BYTES) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => blank.into(),
            read => read.map_err(|error| bad(error.to_string()))?,
        };
        let document = text.parse().map_err(|error: toml_edit::TomlError| bad(error.message().into()))?;
        Ok(Self {
            path: path.canonicalize().unwrap_or_else(|_| path.into()),
            document,
            has_bom: text.starts_with('\u{feff}'),
            uses_crlf: text.contains("\r\n"),
        })
    }

    pub fn set(&mut self, keys: &[&str], value: impl Into<Value>) -> Result<()> {
        let Some((last, tables)) = keys.split_last() else { return Ok(()) };
        let is_new = tables.iter().try_fold(self.document.as_item(), |item, name| item.get(name)).is_none();
        // Comments at the end of the file belong to the table above them, so a new table goes below them.
        let ending = self.document.trailing().as_str().unwrap_or_default().to_owned();
        let end = positions(self.document.as_table()).into_iter().max().unwrap_or(0) + 1;
        if is_new {
            self.document.set_trailing("");
        }
        let mut table: &mut dyn TableLike = self.document.as_table_mut();
        for (depth, name) in (1..).zip(tables) {
            let mut new = Table::new();
            new.set_implicit(true);
            if depth == tables.len() {
                new.set_position(Some(end));
                new.decor_mut().set_prefix(format!("{ending}\n"));
            }
            let not_a_table =
                || Error::usage(format!("{name} is not a table")).hint(format!("Mend {} first.", self.path.display()));
            table = table.entry(name).or_insert(Item::Table(new)).as_table_like_mut().ok_or_else(not_a_table)?;
        }
        let (slot, mut value) = (table.entry(last).or_insert(Item::None), value.into());
        if let Some(old) = slot.as_value() {
            *value.decor_mut() = old.decor().clone();
        }
        *slot = Item::Value(value);
        Ok(())
    }

    /// False if there was no such key.
    pub fn remove(&mut self, keys: &[&str]) -> bool {
        let Some((last, tables)) = keys.split_last() else { return false };
        let root: &mut dyn TableLike = self.document.as_table_mut();
        let parent = tables.iter().try_fold(root, |table, name| table.get_mut(name)?.as_table_like_mut());
        let Some(removed) = parent.and_then(|table| table.remove(last)) else { return false };
        // The comments above a table's header may be about what comes before it.
        if let Item::Table(table) = removed {
            let above = table.decor().prefix().and_then(RawString::as_str).unwrap_or_default().trim_end();
            let above = if above.is_empty() { String::new() } else { format!("{above}\n") };
            let next = positions(self.document.as_table()).into_iter().filter(|at| Some(*at) > table.position()).min();
            match next.and_then(|next| table_at(self.document.as_table_mut(), next)) {
                Some(next) => {
                    let own = next.decor().prefix().and_then(RawString::as_str).unwrap_or_default().to_owned();
                    next.decor_mut().set_prefix(above + &own);
                }
                None => {
                    let ending = above + self.document.trailing().as_str().unwrap_or_default();
                    self.document.set_trailing(ending);
                }
            }
        }
        true
    }

    /// Writes nothing that would not be read back from a file with this trust.
    pub fn save(&self, trust: Trust, env: &Environment) -> Result<()> {
        let (name, text) = (self.path.display().to_string(), self.document.to_string().replace("\r\n", "\n"));
        super::resolve([&Layer::parse(&name, text.as_bytes(), None, trust, env)?])?;
        let text = if self.uses_crlf { text.replace('\n', "\r\n") } else { text };
        let text = if self.has_bom { format!("\u{feff}{text}") } else { text };
        files::write_atomically(&self.path, text.as_bytes()).could_not(format!("write {name}"))
    }
}

/// Where each table stands in the file.
fn positions(table: &Table) -> Vec<isize> {
    let below = table
        .iter()
        .flat_map(|(_, item)| item.as_table().into_iter().chain(item.as_array_of_tables().into_iter().flatten()));
    table.position().into_iter().chain(below.flat_map(positions)).collect()
}

fn table_at(table: &mut Table, position: isize) -> Option<&mut Table> {
    if table.position() == Some(position) {
        return Some(table);
    }
    table.iter_mut().find_map(|(_, item)| table_at(item.as_table_mut()?, position))
}
