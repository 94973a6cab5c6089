//! Where prmend keeps its files, and how it reads and writes them.

use std::borrow::Cow;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use etcetera::BaseStrategy;

use crate::{Error, Result, process};

#[derive(Debug, Clone)]
pub struct Folders {
    pub config: PathBuf,
    /// Safe to delete while prmend is not running.
    pub cache: PathBuf,
    pub state: PathBuf,
}

impl Folders {
    /// The cache and the state hold private code and what was said of it, so they are closed to other users.
    pub fn of_user() -> Result<Self> {
        let base = etcetera::choose_base_strategy()
            .map_err(|_| Error::usage("there is no home folder").hint("Set the HOME variable."))?;
        let own = |parent: PathBuf| parent.join("prmend");
        let folders = Self {
            config: own(base.config_dir()),
            cache: own(base.cache_dir()),
            state: own(base.state_dir().unwrap_or_else(|| base.data_dir())),
        };
        make_private(&folders.cache, "XDG_CACHE_HOME")?;
        make_private(&folders.state, "XDG_STATE_HOME")?;
        Ok(folders)
    }

    pub fn user_config(&self) -> PathBuf {
        self.config.join("config.toml")
    }
}

/// A folder that cannot be made, or lies on a read-only disk, takes no files either. Many commands need none.
fn make_private(folder: &Path, variable: &str) -> Result<()> {
    if process::create_private_dir(folder).is_err() {
        return Ok(());
    }
    match process::close_to_others(folder) {
        Err(error) if error.kind() != io::ErrorKind::ReadOnlyFilesystem => {
            Err(Error::outside(format!("could not close {} to other users: {error}", folder.display()))
                .hint(format!("Make it your own, or point {variable} at a folder that is.")))
        }
        _ => Ok(()),
    }
}

/// Reads to the end, unless that is more than `limit` bytes away.
pub fn read_limited(reader: impl Read, limit: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    reader.take(limit + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > limit { Err(too_large(limit)) } else { Ok(bytes) }
}

pub fn read_file(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    match fs::metadata(path)? {
        metadata if metadata.len() > limit => Err(too_large(limit)),
        metadata if metadata.is_file() => fs::read(path),
        _ => read_limited(File::open(path)?, limit),
    }
}

/// The text of a file that a user saved. It is UTF-8, unless a byte-order mark says UTF-16. The mark is dropped.
pub fn decode(bytes: &[u8]) -> io::Result<Cow<'_, str>> {
    match encoding_rs::UTF_8.decode(bytes) {
        (text, _, false) => Ok(text),
        (_, encoding, true) => {
            Err(io::Error::new(io::ErrorKind::InvalidData, format!("it is not valid {} text", encoding.name())))
        }
    }
}

pub fn read_text(path: &Path, limit: u64) -> io::Result<String> {
    Ok(decode(&read_file(path, limit)?)?.into_owned())
}

/// For a file that will be written back, as UTF-8. If it had a byte-order mark, the text starts with one.
pub fn decode_to_edit(bytes: &[u8]) -> io::Result<String> {
    let mark = if encoding_rs::Encoding::for_bom(bytes).is_some() { "\u{feff}" } else { "" };
    Ok(format!("{mark}{}", decode(bytes)?))
}

pub fn read_text_to_edit(path: &Path, limit: u64) -> io::Result<String> {
    decode_to_edit(&read_file(path, limit)?)
}

pub fn read_json<T: serde::de::DeserializeOwned>(path: &Path, limit: u64) -> io::Result<T> {
    Ok(serde_json::from_str(&read_text(path, limit)?)?)
}

fn too_large(limit: u64) -> io::Error {
    io::Error::new(io::ErrorKind::FileTooLarge, format!("it is over the limit of {} MiB", limit >> 20))
}

/// Writes a whole file or none of it, making its folder if need be.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let folder = path.parent().unwrap_or(Path::new("."));
    fs::create_dir_all(folder)?;
    // Made as any other file is, so that a new one gets the usual permissions.
    let mut file = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
    file.write_all(bytes)?;
    if let Ok(replaced) = fs::metadata(path) {
        file.as_file().set_permissions(replaced.permissions())?;
    }
    file.persist(path).map(drop).map_err(|error| error.error)
}

/// Makes the file and its folder if need be.
pub fn open_for_appending(path: &Path) -> io::Result<File> {
    fs::create_dir_all(path.parent().unwrap_or(Path::new(".")))?;
    File::options().create(true).append(true).open(path)
}

/// Holds a lock on `path` until the file is dropped. `on_wait` runs if another process has it.
pub fn lock(path: &Path, on_wait: impl FnOnce()) -> io::Result<File> {
    fs::create_dir_all(path.parent().unwrap_or(Path::new(".")))?;
    let file = File::options().create(true).write(true).truncate(false).open(path)?;
    if file.try_lock().is_err() {
        on_wait();
        file.lock()?;
    }
    Ok(file)
}
