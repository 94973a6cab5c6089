//! One source of settings: a file, the environment or a flag.

use std::path::Path;

use serde::de::DeserializeOwned;
use toml::{Table, Value};

use super::{Config, PluginEntry, trust};
use crate::environment::Environment;
use crate::{Error, Result};

pub const MAX_BYTES: u64 = 1 << 20;

const TABLES: &[&str] = &[
    "forge", "bots", "checks", "wait", "fix", "commit", "stacked", "run", "event", "merge", "notify", "tasks",
    "verify", "guard", "llm", "agent", "plugins",
];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Trust {
    /// The user's own: it may set anything, and `${VAR}` is expanded.
    User,
    /// Whoever can change the repository wrote it.
    Checkout,
}

/// Settings that are valid by themselves, and allowed where they come from.
#[derive(Debug, Clone)]
pub struct Layer {
    pub(super) name: String,
    pub(super) table: Table,
    pub(super) trust: Trust,
    /// The variables that `${VAR}` brought into `verify.set`.
    pub(super) set_from: Vec<String>,
}

impl Layer {
    /// Reads a TOML file. Plugin paths are taken from `folder`; with none, they stay relative.
    pub fn parse(name: &str, bytes: &[u8], folder: Option<&Path>, trust: Trust, env: &Environment) -> Result<Self> {
        let mut layer = Self { name: name.into(), table: parse_toml(name, bytes)?, trust, set_from: Vec::new() };
        layer.refuse_shell_words()?;
        layer.expand_variables(env)?;
        layer.validate()?;
        if trust == Trust::Checkout {
            trust::check(name, &layer.table)?;
        }
        folder.inspect(|folder| layer.place_plugins(folder));
        Ok(layer)
    }

    /// One setting, such as a flag gives. `key` is `table.key`, or a key of the top level.
    pub fn setting(name: &str, key: &str, value: impl Into<Value>) -> Self {
        let nest = |value, key: &str| Table::from_iter([(key.to_owned(), value)]);
        let table = match key.split_once('.') {
            Some((table, key)) => nest(nest(value.into(), key).into(), table),
            None => nest(value.into(), key),
        };
        Self { name: name.into(), table, trust: Trust::User, set_from: Vec::new() }
    }

    /// A layer for each `PRMEND_<TABLE>_<KEY>`, whose value is TOML or else a bare string.
    pub fn from_environment(env: &Environment) -> Result<Vec<Self>> {
        let settings = env.iter().filter_map(|(name, text)| {
            let words = name.strip_prefix("PRMEND_")?.to_lowercase();
            let is_setting = words == "enabled" || TABLES.contains(&words.split_once('_')?.0);
            is_setting.then(|| (name, words.replacen('_', ".", 1), text))
        });
        let layer = |(name, key, text): (&str, String, &str)| {
            let checked = |value: Value| {
                let mut layer = Self::setting(name, &key, value);
                layer.refuse_shell_words()?;
                layer.expand_variables(env)?;
                layer.validate().map(|()| layer)
            };
            match text.parse::<Value>() {
                Ok(value) => checked(value).or_else(|error| checked(text.into()).map_err(|_| error)),
                Err(_) => checked(text.into()),
            }
        };
        settings.map(layer).collect()
    }

    pub(super) fn error(&self, cause: &str) -> Error {
        Error::usage(format!("{}: {}", self.name, cause.trim()))
    }

    fn validate(&self) -> Result<()> {
        // Every other key of [plugins] is a plugin's name, so serde can neither tell a misspelt one nor name it.
        let lists = ["disable", "fixers"];
        let plugins = self.table.get("plugins").and_then(Value::as_table).into_iter().flatten();
        for (name, entry) in plugins.filter(|(key, _)| !lists.contains(&key.as_str())) {
            let entry = entry.as_table().ok_or_else(|| self.unknown_key(&format!("plugins.{name}"), name, lists))?;
            self.validate_as::<PluginEntry>(&format!("plugins.{name}."), entry)?;
        }
        self.validate_as::<Config>("", &self.table)
    }

    fn validate_as<T: DeserializeOwned>(&self, prefix: &str, table: &Table) -> Result<()> {
        let Err(error) = serde_path_to_error::deserialize::<_, T>(table.clone()) else { return Ok(()) };
        let (path, message) = (format!("{prefix}{}", error.path()), error.inner().message());
        // serde says: unknown field `x`, expected one of `a`, `b`
        let mut quoted = message.split('`').skip(1).step_by(2);
        Err(match quoted.next().filter(|_| message.starts_with("unknown field")) {
            Some(key) => self.unknown_key(&path, key, quoted),
            None => self.error(&format!("{path}: {message}")).hint("docs/settings.md lists each key's values."),
        })
    }

    fn unknown_key<'a>(&self, path: &str, key: &str, known: impl IntoIterator<Item = &'a str>) -> Error {
        let nearest = nearest(key, known).unwrap_or_default();
        self.error(&format!("unknown key `{path}`")).hint(format!("Did you mean `{nearest}`?"))
    }

    fn expand_variables(&mut self, env: &Environment) -> Result<()> {
        let mut strings = Vec::new();
        self.table.iter_mut().for_each(|(key, value)| collect_strings(value, &mut vec![key.clone()], &mut strings));
        for (key, text) in strings.into_iter().filter(|(_, text)| text.contains("${")) {
            if self.trust == Trust::Checkout {
                return Err(trust::refusal(&self.name, &format!("use ${{VAR}} in {key}")));
            }
            if key.starts_with("verify.set.") {
                let names = text.split("${").skip(1).filter_map(|rest| rest.split_once('}'));
                self.set_from.extend(names.map(|(name, _)| name.to_owned()));
            }
            *text = expand(text, env).map_err(|name| {
                Error::usage(format!("{}: ${{{name}}} is not set", self.name)).hint("Set it, or remove it from there.")
            })?;
        }
        Ok(())
    }

    fn place_plugins(&mut self, folder: &Path) {
        let entries = self.table.get_mut("plugins").and_then(Value::as_table_mut).into_iter().flatten();
        for (_, entry) in entries {
            if let Some(Value::String(path)) = entry.get_mut("path") {
                *path = folder.join(&*path).to_string_lossy().into_owned();
            }
        }
    }
}

/// Reads a file of settings. A string of several lines gets the same line ends however the file was saved.
pub fn parse_toml<T: DeserializeOwned>(name: &str, bytes: &[u8]) -> Result<T> {
    // A file from the default branch has met only the forge's limit.
    if bytes.len() as u64 > MAX_BYTES {
        return Err(Error::usage(format!("{name} is over the limit of {} MiB", MAX_BYTES >> 20)).hint("Shorten it."));
    }
    let text = crate::files::decode(bytes)
        .map_err(|error| Error::usage(format!("could not read {name}: {error}")).hint("Save it as UTF-8."))?
        .replace("\r\n", "\n");
    toml::from_str(&text).map_err(|error| {
        let line = error.span().map_or(1, |span| crate::text::head(&text, span.start).split('\n').count());
        Error::usage(format!("{name}, line {line}: {}", error.message().trim())).hint("Mend the TOML on that line.")
    })
}

/// The known word that is closest to a misspelt one.
pub fn nearest<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let likeness = |candidate: &str| strsim::jaro_winkler(&word.to_lowercase(), candidate);
    known.into_iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b)))
}

/// Every string, with its key, but those in a plugin's own `config` or `profile`, which would hand it a variable.
fn collect_strings<'a>(value: &'a mut Value, path: &mut Vec<String>, strings: &mut Vec<(String, &'a mut String)>) {
    match value {
        _ if matches!(&path[..], [table, _, key] if table == "plugins" && (key == "config" || key == "profile")) => {}
        Value::String(text) => strings.push((path.join("."), text)),
        Value::Array(items) => items.iter_mut().for_each(|item| collect_strings(item, path, strings)),
        Value::Table(table) => table.iter_mut().for_each(|(key, value)| {
            path.push(key.clone());
            collect_strings(value, path, strings);
            path.pop();
        }),
        _ => {}
    }
}

/// The error is the name of a variable that is not set.
fn expand(mut text: &str, env: &Environment) -> Result<String, String> {
    let mut expanded = String::new();
    while let Some((before, (name, after))) = text.split_once("${").and_then(|(a, b)| Some((a, b.split_once('}')?))) {
        expanded.extend([before, env.get(name).ok_or(name)?]);
        text = after;
    }
    Ok(expanded + text)
}
