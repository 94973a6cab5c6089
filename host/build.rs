//! Compiles the plugins under `plugins/` to components, and writes the table that embeds them.

use std::error::Error;
use std::fmt::Write as _;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use sha2::{Digest, Sha256};

#[path = "src/authoring/toolchain.rs"]
mod toolchain;

use toolchain::TARGET;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() {
    if let Err(error) = run() {
        error.to_string().lines().for_each(|line| println!("cargo::error={line}"));
    }
}

fn run() -> Result<()> {
    let root = Path::new(&env::var("CARGO_MANIFEST_DIR")?).join("..");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    for input in ["plugins", "sdk", "wit", "Cargo.lock"] {
        println!("cargo::rerun-if-changed={}", root.join(input).display());
    }
    println!("cargo::rerun-if-env-changed=PRMEND_WASM_RUSTC");

    // OUT_DIR is <target>/<profile>/build/<unit>/out. Debug, release and lint builds share one set of plugins.
    let target_dir = out.ancestors().nth(4).ok_or("OUT_DIR is not inside a target folder")?.join("plugins");
    compile(&root, &target_dir)?;
    embed_sdk(&root, &out)?;

    let mut table = String::from("&[\n");
    for kind in folders(&root.join("plugins"))? {
        for plugin in folders(&kind)? {
            let name = format!("prmend_{}_{}.wasm", file_name(&kind).trim_end_matches('s'), file_name(&plugin));
            let module = fs::read(target_dir.join(TARGET).join("plugin").join(name.replace('-', "_")))?;
            let component = wit_component::ComponentEncoder::default().validate(true).module(&module)?.encode()?;
            fs::write(out.join(&name), &component)?;
            writeln!(
                table,
                "Bundled {{ manifest: include_str!({:?}), sha256: {:?}, wasm: include_bytes!({:?}), profiles: &[{}] }},",
                plugin.join("plugin.toml"),
                hex::encode(Sha256::digest(&component)),
                out.join(&name),
                embed_profiles(&plugin.join("profiles"))?,
            )?;
        }
    }
    Ok(fs::write(out.join("bundled.rs"), table + "]")?)
}

/// The name and text of each profile that comes with a plugin.
fn embed_profiles(folder: &Path) -> Result<String> {
    let mut table = String::new();
    let paths = if folder.is_dir() { entries(folder)? } else { Vec::new() };
    for path in paths {
        if let Some(name) = file_name(&path).strip_suffix(".toml") {
            write!(table, "({name:?}, include_str!({path:?})),")?;
        }
    }
    Ok(table)
}

fn compile(root: &Path, target_dir: &Path) -> Result<()> {
    let rustc = toolchain::wasm_rustc().ok_or(format!(
        "the bundled plugins need Rust's {TARGET} target.\n\
         Run `./x setup`, which gets it from rustup or conda-forge, or `rustup target add {TARGET}`."
    ))?;
    println!("cargo::rustc-env=PLUGIN_RUSTC={}", rustc.display());
    let status = Command::new(env::var("CARGO")?)
        .args(["build", "--locked", "--package", "prmend-*", "--profile", "plugin", "--target", TARGET])
        .arg("--target-dir")
        .arg(target_dir)
        .current_dir(root)
        .env("RUSTC", rustc)
        .env("CARGO_ENCODED_RUSTFLAGS", "-Ctarget-feature=+simd128")
        // Under `cargo clippy` this names a driver that belongs to the host's toolchain.
        .env_remove("RUSTC_WORKSPACE_WRAPPER")
        .status()?;
    status.success().then_some(()).ok_or_else(|| "the bundled plugins did not compile; see above".into())
}

/// Writes the table of the SDK's files, for `prmend plugin new`.
fn embed_sdk(root: &Path, out: &Path) -> Result<()> {
    let mut table = String::from("&[\n");
    for (source, name) in [("sdk/Cargo.toml", "Cargo.toml"), ("sdk/src", "src"), ("wit", "wit")] {
        let source = root.join(source);
        for entry in walkdir::WalkDir::new(&source).sort_by_file_name() {
            let path = entry?.into_path();
            let place: PathBuf = Path::new(name).join(path.strip_prefix(&source)?).components().collect();
            if path.is_file() {
                writeln!(table, "({place:?}, include_str!({path:?})),")?;
            }
        }
    }
    Ok(fs::write(out.join("sdk.rs"), table + "]")?)
}

fn folders(parent: &Path) -> Result<Vec<PathBuf>> {
    Ok(entries(parent)?.into_iter().filter(|path| path.is_dir()).collect())
}

fn entries(parent: &Path) -> Result<Vec<PathBuf>> {
    let mut paths = fs::read_dir(parent)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    paths.sort();
    Ok(paths)
}

fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}
