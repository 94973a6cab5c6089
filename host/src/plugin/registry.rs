//! Which plugins are enabled, with what settings and grants, and in what order.

use std::borrow::Cow;
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use super::runtime::Runtime;
use super::{Code, Kind, Manifest, Origin, Plugin, download};
use crate::config::{Config, PluginEntry, Profile, nearest};
use crate::session::Setup;
use crate::{Error, Result, digest};

/// Python components, the largest known, are about 40 MiB.
pub const MAX_BYTES: u64 = 128 << 20;

struct Bundled {
    manifest: &'static str,
    sha256: &'static str,
    wasm: &'static [u8],
    /// Names and texts. A component that has any is no plugin itself: each profile is one.
    profiles: &'static [(&'static str, &'static str)],
}

const BUNDLED: &[Bundled] = include!(concat!(env!("OUT_DIR"), "/bundled.rs"));

fn bundled() -> impl Iterator<Item = (Manifest, &'static Bundled)> {
    let manifest = |text: &str| Manifest::parse(text.as_bytes()).expect("every run of the tests reads these");
    BUNDLED.iter().map(move |plugin| (manifest(plugin.manifest), plugin))
}

pub fn is_bundled(name: &str) -> bool {
    bundled().any(|(manifest, _)| manifest.name == name)
}

pub struct Plugins {
    enabled: Vec<Plugin>,
    /// The mappers that the user's own settings give, if a file inside the checkout changes them.
    users_mappers: Option<Vec<Plugin>>,
    /// Those whose file is not the one that was pinned. Any might have been a verifier, so the run goes
    /// on, but delivers nothing and is never ready.
    pub refused: Vec<Refused>,
}

pub struct Refused {
    name: String,
    pub fault: Error,
}

impl Plugins {
    /// `trials` are the files of `--plugin`. `read` gets the bytes at a path.
    pub fn new(
        config: &Config,
        trials: &[PathBuf],
        read: &dyn Fn(&Path) -> Result<Vec<u8>>,
        setup: &Setup,
    ) -> Result<Self> {
        let runtime = Arc::new(Runtime::new(setup.folders.cache.join("compiled"), setup.events.clone()));
        let mut plugins = Self::load(config, trials, read, setup, &runtime)?;
        check_names(&plugins.enabled, &plugins.refused, config)?;
        plugins.arrange(config);

        if let Some(users_settings) = &config.plugins.without_checkout {
            let config = Config { plugins: (**users_settings).clone(), ..config.clone() };
            let mut own = Self::load(&config, trials, read, setup, &runtime)?;
            own.arrange(&config);
            own.enabled.retain(|plugin| plugin.manifest.kind == Kind::Mapper);
            if !plugins.of_kind(Kind::Mapper).map(identity).eq(own.iter().map(identity)) {
                plugins.users_mappers = Some(own.enabled);
            }
            own.refused.retain(|refused| plugins.refused.iter().all(|known| known.name != refused.name));
            plugins.refused.extend(own.refused);
        }
        for refused in &plugins.refused {
            setup.events.fault(refused.fault.clone());
        }
        Ok(plugins)
    }

    /// The user's plugins and every bundled one, in no order yet.
    fn load(
        config: &Config,
        trials: &[PathBuf],
        read: &dyn Fn(&Path) -> Result<Vec<u8>>,
        setup: &Setup,
        runtime: &Arc<Runtime>,
    ) -> Result<Self> {
        let Setup { folders, policy, .. } = setup;
        let entries = &config.plugins.entries;
        let mut plugins = Vec::new();
        let build = |manifest: Manifest, origin, sha256: String, wasm| -> Result<Plugin> {
            let entry = entries.get(&manifest.name).cloned().unwrap_or_default();
            let mut granted = manifest.capabilities.clone();
            granted.retain(|asked| policy.allows(*asked) && (origin == Origin::Bundled || entry.grant.contains(asked)));
            Ok(Plugin {
                settings: settings(&manifest, &entry, config)?,
                code: Arc::new(Code { sha256: sha256.clone(), wasm, loaded: OnceLock::new() }),
                runtime: Arc::clone(runtime),
                is_profile: false,
                former_name: None,
                manifest,
                origin,
                sha256,
                granted,
            })
        };

        let mut sources: Vec<_> = trials.iter().map(|path| (path.display().to_string(), read(path), None)).collect();
        for named @ (name, entry) in entries.iter().filter(|(name, _)| !config.plugins.disable.contains(name)) {
            if entry.profile.is_some() {
                continue;
            }
            sources.push(match (&entry.path, &entry.url, &entry.sha256) {
                (None, None, _) => continue,
                (Some(path), None, _) => (path.display().to_string(), read(path), Some(named)),
                (None, Some(url), Some(sha256)) => {
                    (url.clone(), download::pinned(url, sha256, &folders.cache), Some(named))
                }
                (_, Some(_), _) => {
                    return Err(Error::usage(format!("plugins.{name} has a url, so it needs a sha256 and no path"))
                        .hint("`prmend plugin add URL` writes both."));
                }
            });
        }
        let mut refused = Vec::new();
        for (place, wasm, entry) in sources {
            let wasm = wasm?;
            let sha256 = digest::sha256(&wasm);
            if let Some(changed) = entry.and_then(|(name, entry)| check_pin(name, entry, &place, &sha256)) {
                refused.push(changed);
                continue;
            }
            let manifest = admit(&place, &wasm, entry.map(|(name, _)| name))?;
            policy.check_plugin(&manifest.name, &sha256)?;
            plugins.push(build(manifest, Origin::Added(place), sha256, Cow::Owned(wasm))?);
        }
        let mut components = Vec::new();
        let mut profiles = Vec::new();
        for (manifest, bundled) in bundled() {
            let plugin = build(manifest, Origin::Bundled, bundled.sha256.into(), Cow::Borrowed(bundled.wasm))?;
            if bundled.profiles.is_empty() {
                components.push(plugin);
                continue;
            }
            plugins.extend(users_profiles(&plugin, config, setup)?);
            for (name, text) in bundled.profiles {
                let profile: Profile = toml::from_str(text).expect("every run of the tests reads these");
                profiles.push(plugin.with_profile(name, &profile, Origin::Bundled)?);
            }
        }
        // Profiles come last, so that `bots.accounts` can give one's account to another parser.
        plugins.extend(components.into_iter().chain(profiles));
        plugins.retain(|plugin| {
            plugin.origin != Origin::Bundled || refused.iter().all(|other| other.name != plugin.name())
        });
        // Of two with one name, the first counts.
        let mut names = HashSet::new();
        plugins.retain(|plugin| names.insert(plugin.name().to_owned()));
        Ok(Self { enabled: plugins, users_mappers: None, refused })
    }

    /// Drops the disabled plugins, and puts the rest in the order in which they are asked.
    fn arrange(&mut self, config: &Config) {
        self.enabled.retain(|plugin| !config.plugins.disable.contains(&plugin.manifest.name));
        self.enabled.sort_by_key(|plugin| turn(plugin, config));
    }

    /// The mappers that would run if no file inside the checkout had a say. `None` if those are the ones that do run.
    pub fn users_mappers(&self) -> Option<&[Plugin]> {
        self.users_mappers.as_deref()
    }

    pub fn iter(&self) -> impl Iterator<Item = &Plugin> {
        self.enabled.iter()
    }

    pub(super) fn iter_mut(&mut self) -> impl Iterator<Item = &mut Plugin> {
        self.enabled.iter_mut()
    }

    pub fn named(&self, name: &str) -> Result<&Plugin> {
        let missing =
            || Error::usage(format!("no plugin {name} is enabled")).hint("`prmend plugin list` shows those that are.");
        self.iter().find(|plugin| plugin.name() == name).ok_or_else(missing)
    }

    /// The plugins of one kind, in the order in which they are asked.
    pub fn of_kind(&self, kind: Kind) -> impl Iterator<Item = &Plugin> {
        self.enabled.iter().filter(move |plugin| plugin.manifest.kind == kind)
    }
}

/// The profiles in the configuration. Each names accounts to trust, so a policy treats it as any added plugin.
fn users_profiles(reader: &Plugin, config: &Config, setup: &Setup) -> Result<Vec<Plugin>> {
    let mut plugins = Vec::new();
    for (name, entry) in config.plugins.entries.iter().filter(|(name, _)| !config.plugins.disable.contains(name)) {
        let Some(profile) = &entry.profile else { continue };
        if let Some(key) = entry.key_of_component() {
            return Err(Error::usage(format!("plugins.{name} has a profile, so it cannot have `{key}`"))
                .hint("Remove one of the two."));
        }
        let plugin = reader.with_profile(name, profile, Origin::Added(format!("plugins.{name}.profile")))?;
        setup.policy.check_plugin(name, &plugin.sha256)?;
        // The reader checks the profile's keys, so a mistake shows before its bot has said a word.
        plugin.parse(&[])?;
        plugins.push(plugin);
    }
    Ok(plugins)
}

/// Two plugins that agree in this give the same answers.
fn identity(plugin: &Plugin) -> impl PartialEq {
    (&plugin.sha256, &plugin.settings)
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

fn check_pin(name: &str, entry: &PluginEntry, place: &str, sha256: &str) -> Option<Refused> {
    entry.sha256.as_ref().filter(|pinned| !pinned.eq_ignore_ascii_case(sha256))?;
    Some(Refused {
        name: name.into(),
        fault: Error::outside(format!(
            "the plugin {name} has changed since it was pinned: {place} has sha256 {sha256}"
        ))
        .hint("If you trust the new file, pin it with `prmend plugin add`."),
    })
}

fn admit(place: &str, wasm: &[u8], name: Option<&String>) -> Result<Manifest> {
    let manifest = Manifest::of_component(wasm).map_err(|cause| {
        Error::usage(format!("{place} is no plugin: {cause}")).hint("docs/plugins.md says how to build one.")
    })?;
    match name {
        Some(name) if *name != manifest.name => {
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
fn check_names(plugins: &[Plugin], refused: &[Refused], config: &Config) -> Result<()> {
    let (bots, settings) = (&config.bots, &config.plugins);
    let added = |name: &&String| settings.entries.get(*name).is_some_and(PluginEntry::adds_plugin);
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
            refused.iter().any(|plugin| plugin.name == name)
                || ["plugins", "bots.accounts"].contains(&key)
                    && settings.entries.get(name).is_some_and(|e| !e.grant.is_empty())
        };
        if let Some(name) = names.into_iter().find(|name| !known().any(|known| known == *name) && !may_be_absent(name))
        {
            let what = kind.map_or("plugin".into(), |kind| kind.to_string());
            let nearest = nearest(name, known()).unwrap_or_default();
            return Err(Error::usage(format!("{key} names \"{name}\", which is no {what}")).hint(format!(
                "The nearest name is \"{nearest}\". One of your own needs a profile, or `prmend plugin add`, first."
            )));
        }
    }
    Ok(())
}
