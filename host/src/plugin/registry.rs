//! Which plugins are enabled, with what settings and grants, and in what order.

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use super::runtime::Runtime;
use super::{Kind, Manifest, Origin, Plugin};
use crate::config::{Config, PluginEntry, nearest};
use crate::event::Events;
use crate::{Error, Result, digest};

/// Python components, the largest known, are about 40 MiB.
pub const MAX_BYTES: u64 = 128 << 20;

struct Bundled {
    manifest: &'static str,
    sha256: &'static str,
    wasm: &'static [u8],
}

const BUNDLED: &[Bundled] = include!(concat!(env!("OUT_DIR"), "/bundled.rs"));

fn bundled() -> impl Iterator<Item = (Manifest, &'static Bundled)> {
    let manifest = |text: &str| Manifest::parse(text.as_bytes()).expect("every run of the tests reads these");
    BUNDLED.iter().map(move |plugin| (manifest(plugin.manifest), plugin))
}

pub fn is_bundled(name: &str) -> bool {
    bundled().any(|(manifest, _)| manifest.name == name)
}

pub struct Plugins(Vec<Plugin>);

impl Plugins {
    /// `trials` are the files of `--plugin`. `read` gets the bytes at a path.
    pub fn new(
        config: &Config,
        trials: &[PathBuf],
        read: &dyn Fn(&Path) -> Result<Vec<u8>>,
        cache: &Path,
        events: &Events,
    ) -> Result<Self> {
        let runtime = Arc::new(Runtime::new(cache.join("compiled"), events.clone()));
        let entries = &config.plugins.entries;
        let mut plugins = Vec::new();
        let mut add = |manifest: Manifest, origin, sha256, wasm| -> Result<()> {
            if plugins.iter().all(|earlier: &Plugin| earlier.name() != manifest.name) {
                let entry = entries.get(&manifest.name).cloned().unwrap_or_default();
                let mut granted = manifest.capabilities.clone();
                granted.retain(|capability| origin == Origin::Bundled || entry.grant.contains(capability));
                let settings = settings(&manifest, &entry, config)?;
                let (runtime, loaded) = (Arc::clone(&runtime), OnceLock::new());
                plugins.push(Plugin { manifest, origin, sha256, granted, settings, wasm, runtime, loaded });
            }
            Ok(())
        };

        let configured = entries
            .iter()
            .filter(|(name, _)| !config.plugins.disable.contains(name))
            .filter_map(|(name, entry)| Some((entry.path.as_ref()?, Some((name, entry)))));
        for (path, entry) in trials.iter().map(|path| (path, None)).chain(configured) {
            let (wasm, place) = (read(path)?, path.display().to_string());
            let sha256 = digest::sha256(&wasm);
            let manifest = admit(&place, &wasm, &sha256, entry)?;
            add(manifest, Origin::Added(place), sha256, Cow::Owned(wasm))?;
        }
        for (manifest, plugin) in bundled() {
            add(manifest, Origin::Bundled, plugin.sha256.into(), Cow::Borrowed(plugin.wasm))?;
        }

        check_names(&plugins, config)?;
        plugins.retain(|plugin| !config.plugins.disable.contains(&plugin.manifest.name));
        plugins.sort_by_key(|plugin| turn(plugin, config));
        Ok(Self(plugins))
    }

    /// The plugins of one kind, in the order in which they are asked.
    pub fn of_kind(&self, kind: Kind) -> impl Iterator<Item = &Plugin> {
        self.0.iter().filter(move |plugin| plugin.manifest.kind == kind)
    }
}

/// The sort is stable, so where this ties the user's plugins stay before the bundled ones.
fn turn(plugin: &Plugin, config: &Config) -> impl Ord + use<> {
    let manifest = &plugin.manifest;
    let listed = config.plugins.fixers.iter().position(|name| *name == manifest.name);
    let overrides_bundled = manifest.kind == Kind::Mapper && plugin.origin != Origin::Bundled;
    // A fixer that needs no model is asked before one that does.
    let cost = manifest.capabilities.iter().copied().max().max(Some(crate::config::Capability::Workspace));
    (manifest.kind, listed.unwrap_or(usize::MAX), overrides_bundled, cost)
}

fn admit(place: &str, wasm: &[u8], sha256: &str, entry: Option<(&String, &PluginEntry)>) -> Result<Manifest> {
    if let Some((name, PluginEntry { sha256: Some(pinned), .. })) = entry
        && !pinned.eq_ignore_ascii_case(sha256)
    {
        return Err(Error::outside(format!(
            "the plugin {name} has changed since it was pinned: {place} has sha256 {sha256}"
        ))
        .hint(format!("If you trust the new file, set plugins.{name}.sha256 to that.")));
    }
    let manifest = Manifest::of_component(wasm).map_err(|cause| {
        Error::usage(format!("{place} is no plugin: {cause}")).hint("docs/plugins.md says how to build one.")
    })?;
    match entry {
        Some((name, _)) if *name != manifest.name => {
            Err(Error::usage(format!("plugins.{name} points at {place}, whose name is {}", manifest.name))
                .hint(format!("Call the table [plugins.{}].", manifest.name)))
        }
        _ => Ok(manifest),
    }
}

fn settings(
    manifest: &Manifest,
    entry: &PluginEntry,
    config: &Config,
) -> Result<serde_json::Map<String, serde_json::Value>> {
    let mut settings: serde_json::Map<_, _> = serde_json::to_value(&entry.config)
        .and_then(serde_json::from_value)
        .map_err(|error| Error::usage(format!("plugins.{}.config: {error}", manifest.name)))?;
    if manifest.programs_from_config {
        settings.insert("commands".into(), config.verify.commands.clone().into());
    }
    Ok(settings)
}

/// A misspelt name would otherwise leave a plugin on, or a bot waited for in vain.
fn check_names(plugins: &[Plugin], config: &Config) -> Result<()> {
    let (bots, settings) = (&config.bots, &config.plugins);
    let added = |name: &&String| settings.entries.get(*name).is_some_and(|entry| entry.path.is_some());
    let uses: [(&str, Option<Kind>, Vec<&String>); 6] = [
        ("plugins", None, settings.entries.keys().filter(|name| !added(name)).collect()),
        ("plugins.disable", None, settings.disable.iter().filter(|name| !added(name)).collect()),
        ("plugins.fixers", Some(Kind::Fixer), settings.fixers.iter().collect()),
        ("bots.required", Some(Kind::Parser), bots.required.iter().flatten().collect()),
        ("bots.optional", Some(Kind::Parser), bots.optional.iter().collect()),
        ("bots.accounts", Some(Kind::Parser), bots.accounts.keys().collect()),
    ];
    for (key, kind, names) in uses {
        let known = || plugins.iter().filter(|p| kind.is_none_or(|kind| kind == p.manifest.kind)).map(Plugin::name);
        // The user's own file may set up a plugin that only some repositories add.
        let may_be_absent = |name: &str| {
            ["plugins", "bots.accounts"].contains(&key)
                && settings.entries.get(name).is_some_and(|e| !e.grant.is_empty())
        };
        if let Some(name) = names.into_iter().find(|name| !known().any(|known| known == *name) && !may_be_absent(name))
        {
            let what = kind.map_or("plugin".into(), |kind| kind.to_string());
            return Err(Error::usage(format!("{key} names \"{name}\", which is no {what}"))
                .hint(format!("Did you mean \"{}\"?", nearest(name, known()).unwrap_or_default())));
        }
    }
    Ok(())
}
