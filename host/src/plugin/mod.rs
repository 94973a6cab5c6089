//! Runs plugins, each call in a fresh sandbox with a deadline, a memory cap and an output cap.

mod bindings;
mod calls;
mod capabilities;
mod download;
mod dynamic;
mod manifest;
mod profiles;
mod registry;
mod runtime;
mod sandbox;

use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

/// The types of the WIT, by interface.
pub use bindings::shared::prmend::plugin as wit;
pub use capabilities::{Agent, Model, Services, Workspace};
pub use download::download;
pub use manifest::{Kind, Manifest, SECTION as MANIFEST_SECTION};
pub use registry::{MAX_BYTES, Plugins, is_bundled};
pub use sandbox::limits;
use wasmtime::component::InstancePre;

use crate::audit::Actor;
use crate::config::Capability;
use crate::{Error, Result};

/// A plugin that the configuration enables. It is compiled when first called.
pub struct Plugin {
    pub manifest: Manifest,
    pub origin: Origin,
    /// Of its component or, for a profile, of that.
    pub sha256: String,
    /// What it both asks for and was granted.
    pub granted: Vec<Capability>,
    settings: serde_json::Map<String, serde_json::Value>,
    /// Its settings are a profile.
    is_profile: bool,
    /// The parser that `bots.accounts` names for this profile's account.
    former_name: Option<String>,
    code: Arc<Code>,
    runtime: Arc<runtime::Runtime>,
}

/// A component. All profiles share one.
struct Code {
    sha256: String,
    wasm: Cow<'static, [u8]>,
    loaded: OnceLock<Result<InstancePre<sandbox::Sandbox>>>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Origin {
    Bundled,
    /// Where the user said to find it.
    Added(String),
}

impl Plugin {
    pub fn name(&self) -> &str {
        &self.manifest.name
    }

    /// An error that names this plugin. `misdeed` completes "the plugin NAME …".
    pub fn fault(&self, misdeed: impl std::fmt::Display) -> Error {
        let name = self.name();
        let hint = match self.manifest.kind {
            Kind::Fixer | Kind::Reviewer => {
                format!("Report it to the plugin's authors, or turn it off with plugins.disable = [\"{name}\"].")
            }
            // Without one of these, findings would go unread or fixes unchecked.
            Kind::Parser | Kind::Mapper | Kind::Verifier => "Report it to the plugin's authors.".into(),
        };
        Error::outside(format!("the plugin {name} {misdeed}")).hint(hint)
    }

    pub fn actor(&self) -> Actor {
        Actor { name: self.name().into(), sha256: self.sha256.clone() }
    }

    /// Whether what it reads may reach a model.
    pub fn talks_to_model(&self) -> bool {
        self.granted.iter().any(|capability| *capability != Capability::Workspace)
    }

    /// The interfaces whose functions the compiled component imports.
    pub fn imports(&self) -> Result<Vec<String>> {
        let loaded = self.load()?;
        let shape = loaded.component().component_type();
        let names = shape.imports(loaded.engine()).map(|(name, _)| name.to_owned());
        Ok(names.filter(|name| !(name.starts_with("prmend:") && name.contains("types@"))).collect())
    }

    fn load(&self) -> Result<&InstancePre<sandbox::Sandbox>> {
        self.code.loaded.get_or_init(|| self.runtime.load(self)).as_ref().map_err(Clone::clone)
    }
}

/// Compiles these plugins side by side. One that fails says so when it is called.
pub fn preload<'a>(plugins: impl IntoIterator<Item = &'a Plugin>) {
    std::thread::scope(|scope| {
        for plugin in plugins {
            scope.spawn(|| drop(plugin.load()));
        }
    });
}

/// Cuts a list into calls that each fit well inside the sandbox's limits.
pub fn batches<T>(items: &[T], size: impl Fn(&T) -> usize) -> impl Iterator<Item = &[T]> {
    const BATCH_BYTES: usize = 512 << 10;
    const ITEM_OVERHEAD: usize = 256;
    let mut bytes = 0;
    items.chunk_by(move |item, _| {
        bytes += size(item) + ITEM_OVERHEAD;
        let has_room = bytes < BATCH_BYTES;
        bytes *= usize::from(has_room);
        has_room
    })
}
