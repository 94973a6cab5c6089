//! Compiles components, keeps the compiled code, and links it to the host.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::Duration;

use wasmtime::Engine;
use wasmtime::component::{Component, InstancePre};

use super::Plugin;
use super::sandbox::{self, Sandbox};
use crate::error::Context;
use crate::event::Events;
use crate::{Error, Result, files};

/// How often a running plugin looks at its deadline.
const TICK: Duration = Duration::from_millis(50);

const WIT_VERSION: &str = "0.2.";

pub struct Runtime {
    engine: OnceLock<Result<Engine>>,
    cache: PathBuf,
    pub events: Events,
}

impl Runtime {
    pub fn new(cache: PathBuf, events: Events) -> Self {
        Self { engine: OnceLock::new(), cache, events }
    }

    pub fn load(&self, plugin: &Plugin) -> Result<InstancePre<Sandbox>> {
        let engine = self.engine.get_or_init(start_engine).clone()?;
        let component = self.component(&engine, plugin)?;
        let shape = component.component_type();
        let interfaces =
            shape.imports(&engine).map(|(name, _)| name).chain(shape.exports(&engine).map(|(name, _)| name));
        let mut uses_wasi = false;
        for interface in interfaces {
            check_interface(plugin, interface)?;
            uses_wasi |= interface.starts_with("wasi:");
        }
        let linker = sandbox::linker(&engine, uses_wasi).could_not("set up the plugin sandbox")?;
        linker.instantiate_pre(&component).map_err(|error| {
            plugin.fault(format!("cannot be linked: {error:#}")).hint("Build it against the WIT of this release.")
        })
    }

    fn component(&self, engine: &Engine, plugin: &Plugin) -> Result<Component> {
        let mut build = DefaultHasher::new();
        engine.precompile_compatibility_hash().hash(&mut build);
        let entry = self.cache.join(format!("{}-{:016x}", plugin.code.sha256, build.finish()));
        if let Ok(stored) = fs::read(&entry) {
            match restore(engine, &stored) {
                Some(component) => return Ok(component),
                None => self.events.warn(format!("the cached code of the plugin {} was damaged", plugin.name())),
            }
        }
        self.events.debug(format!("compiling the plugin {}", plugin.name()));
        let component = Component::new(engine, &plugin.code.wasm)
            .map_err(|error| plugin.fault(format!("does not compile: {error:#}")))?;
        if let Err(error) = keep(&component, &entry) {
            self.events.debug(format!("could not write {}: {error}", entry.display()));
        }
        Ok(component)
    }
}

fn start_engine() -> Result<Engine> {
    let engine = Engine::new(wasmtime::Config::new().epoch_interruption(true)).could_not("start the plugin runtime")?;
    let ticking = engine.weak();
    std::thread::spawn(move || {
        while ticking.upgrade().inspect(Engine::increment_epoch).is_some() {
            std::thread::sleep(TICK);
        }
    });
    Ok(engine)
}

fn check_interface(plugin: &Plugin, interface: &str) -> Result<(), Error> {
    let (package, version) =
        (interface.split('/').next(), interface.rsplit_once('@').map_or("", |(_, version)| version));
    match package.unwrap_or_default() {
        "prmend:plugin" if !version.starts_with(WIT_VERSION) => Err(plugin
            .fault(format!("was built for prmend:plugin@{version}, and this prmend speaks {WIT_VERSION}x"))
            .hint("Run `prmend plugin build` in its folder, then `prmend plugin add` with the new file. In a language other than Rust, first take the WIT of this release.")),
        "wasi:http" => Err(plugin
            .fault(format!("imports {interface}, and plugins have no network"))
            .hint("Build it without that import; with jco, pass `--disable all`.")),
        _ => Ok(()),
    }
}

fn checksum(code: &[u8]) -> [u8; 4] {
    let mut crc = flate2::Crc::new();
    crc.update(code);
    crc.sum().to_le_bytes()
}

fn keep(component: &Component, entry: &Path) -> wasmtime::Result<()> {
    let mut stored = component.serialize()?;
    stored.extend(checksum(&stored));
    Ok(files::write_atomically(entry, &stored)?)
}

#[allow(unsafe_code)]
fn restore(engine: &Engine, stored: &[u8]) -> Option<Component> {
    let (code, _) = stored.split_last_chunk().filter(|(code, sum)| checksum(code) == **sum)?;
    // SAFETY: `keep` wrote these bytes, in a folder that confined commands cannot write, and they are whole.
    unsafe { Component::deserialize(engine, code) }.ok()
}
