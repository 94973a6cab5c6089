//! The settings that choose plugins.

use std::collections::BTreeMap;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::model::named;

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct PluginsConfig {
    /// Plugins to turn off. Every bundled one is on by default.
    pub disable: Vec<String>,
    /// The fixers to ask first, in order.
    pub fixers: Vec<String>,
    #[serde(flatten)]
    pub entries: BTreeMap<String, PluginEntry>,
    /// This table as the user's own settings give it, if a file inside the checkout changes it.
    #[serde(skip)]
    pub without_checkout: Option<Box<PluginsConfig>>,
}

/// Adds a plugin or, with no `path`, sets up a bundled one.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct PluginEntry {
    /// The `.wasm` file, from the folder of the file that names it.
    pub path: Option<PathBuf>,
    /// Where to download it instead. It then needs `sha256`.
    pub url: Option<String>,
    /// Checked at every load.
    pub sha256: Option<String>,
    /// The plugin's own settings.
    #[schemars(with = "serde_json::Map<String, serde_json::Value>")]
    pub config: toml::Table,
    /// What it may use of what it asks for. Anything but `workspace` is †.
    pub grant: Vec<Capability>,
}

/// What a plugin may ask of the host, beside logging.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Capability {
    Workspace,
    Llm,
    Agent,
}
named!(Capability { Workspace = "workspace", Llm = "llm", Agent = "agent" });
