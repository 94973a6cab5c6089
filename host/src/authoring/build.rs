//! Makes one `.wasm` with its manifest inside.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;
use wasm_encoder::{ComponentSection, CustomSection};

use super::toolchain::{TARGET, wasm_rustc};
use crate::error::Context;
use crate::plugin::{self, Manifest};
use crate::{Error, Result, files};

fn manifest_in(folder: &Path) -> Result<(Manifest, Vec<u8>)> {
    let path = folder.join("plugin.toml");
    let text = files::read_text(&path, crate::config::MAX_BYTES).map(String::into_bytes).map_err(|error| {
        Error::usage(format!("could not read {}: {error}", path.display()))
            .hint("Run this in a plugin's folder; `prmend plugin new` makes one.")
    })?;
    let manifest = Manifest::parse(&text)
        .map_err(|cause| Error::usage(format!("{}: {cause}", path.display())).hint("Mend it."))?;
    Ok((manifest, text))
}

/// Builds the plugin in `folder` into `NAME.wasm` there: from `component` if given, else with Cargo.
/// With neither, that file is taken to be built already.
pub fn build(folder: &Path, component: Option<&Path>) -> Result<PathBuf> {
    let (manifest, text) = manifest_in(folder)?;
    let output = folder.join(format!("{}.wasm", manifest.name));
    let source = match component {
        Some(component) => component.into(),
        None if folder.join("Cargo.toml").exists() => compile(folder)?,
        None => output.clone(),
    };
    let wasm = files::read_file(&source, plugin::MAX_BYTES).map_err(|error| {
        Error::usage(format!("could not read {}: {error}", source.display()))
            .hint("Build it with your language's tools, and pass it as --component.")
    })?;
    let wasm = with_manifest(wasm, &text).map_err(|cause| {
        Error::usage(format!("{} cannot be made a plugin: {cause}", source.display()))
            .hint("In Rust, it needs `prmend_sdk::export!`.")
    })?;
    files::write_atomically(&output, &wasm).could_not(format!("write {}", output.display()))?;
    Ok(output)
}

/// Wraps a core module as a component, and adds the manifest unless it is there already.
pub fn with_manifest(mut wasm: Vec<u8>, manifest: &[u8]) -> Result<Vec<u8>, String> {
    if !wasmparser::Parser::is_component(&wasm) {
        let encoder = wit_component::ComponentEncoder::default().validate(true).module(&wasm);
        wasm = encoder.and_then(|mut encoder| encoder.encode()).map_err(|error| format!("{error:#}"))?;
    }
    if Manifest::text_in(&wasm)? != Some(manifest) {
        CustomSection { name: plugin::MANIFEST_SECTION.into(), data: manifest.into() }.append_to_component(&mut wasm);
    }
    Ok(wasm)
}

/// The author's own code, with their own environment and the compiler's messages on their terminal.
fn compile(folder: &Path) -> Result<PathBuf> {
    let rustc = wasm_rustc().ok_or_else(|| {
        Error::usage(format!("Rust's {TARGET} target is not installed"))
            .hint(format!("Run `rustup target add {TARGET}`, or set PRMEND_WASM_RUSTC to a compiler that has it."))
    })?;
    let mut cargo = Command::new("cargo");
    cargo.args(["build", "--release", "--lib", "--target", TARGET, "--message-format=json-render-diagnostics"]);
    let output =
        cargo.current_dir(folder).env("RUSTC", rustc).stderr(Stdio::inherit()).output().could_not("run cargo")?;
    let messages = serde_json::Deserializer::from_slice(&output.stdout).into_iter::<Value>().map_while(Result::ok);
    let built = messages.filter_map(|message| {
        message["filenames"]
            .as_array()?
            .iter()
            .filter_map(Value::as_str)
            .find(|name| name.ends_with(".wasm"))
            .map(PathBuf::from)
    });
    built.last().filter(|_| output.status.success()).ok_or_else(|| {
        Error::usage("cargo built no .wasm")
            .hint(r#"Mend the errors above, and check that Cargo.toml has crate-type = ["cdylib"]."#)
    })
}
