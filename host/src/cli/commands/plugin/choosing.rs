use std::path::{Path, PathBuf};

use prmend::config::{Capability, Config, Editor, FILE_NAME};
use prmend::model::Named;
use prmend::plugin::{self, Origin, Plugin, Plugins};
use prmend::session::{Session, Setup};
use prmend::{Error, Result, text};
use serde_json::{Value, json};

use crate::cli::Console;
use crate::cli::args::AddArgs;
use crate::cli::render::{BOLD, DIM, paint};

/// All that an auditor would ask. `imports` are those of the compiled component, whatever its manifest says.
fn facts(plugin: &Plugin, imports: Option<Vec<String>>) -> Value {
    let manifest = &plugin.manifest;
    json!({
        "name": manifest.name, "version": manifest.version, "kind": manifest.kind, "description": manifest.description,
        "source": if let Origin::Added(place) = &plugin.origin { place } else { "bundled" },
        "sha256": plugin.sha256, "asks_for": manifest.capabilities, "granted": plugin.granted, "imports": imports,
        "accounts": manifest.accounts, "markers": manifest.markers, "checks": manifest.checks, "reads_people": manifest.people,
        "files": manifest.files, "programs": manifest.programs, "runs_verify_commands": manifest.programs_from_config,
        "limits": plugin::limits(),
    })
}

fn describe(facts: &Value) -> String {
    let words = |value: &Value| value.as_str().map_or_else(|| value.to_string(), Into::into);
    let shown = |key: &str| match &facts[key] {
        Value::Array(items) if items.is_empty() => {
            ["asks_for", "granted", "imports"].contains(&key).then(|| "nothing".into())
        }
        Value::Array(items) => Some(items.iter().map(words).collect::<Vec<_>>().join(", ")),
        Value::Object(limits) => {
            Some(limits.iter().map(|(name, limit)| format!("{name} {limit}")).collect::<Vec<_>>().join(", "))
        }
        Value::Null | Value::Bool(false) => None,
        other => Some(words(other)),
    };
    let keys = "version kind description source sha256 asks_for granted imports accounts markers checks reads_people files programs \
                runs_verify_commands limits";
    let line = |key: &str| {
        Some(format!(
            "  {} {}\n",
            paint(DIM, &format!("{:<12}", key.replace('_', " "))),
            text::one_line(&shown(key)?, 100_000)
        ))
    };
    format!("{}\n{}", paint(BOLD, &words(&facts["name"])), keys.split(' ').filter_map(line).collect::<String>())
}

pub fn list(setup: Setup, console: &Console) -> Result<()> {
    let session = Session::local(setup)?;
    let mut out = paint(DIM, &format!("{:<20} {:<9} {:<13} {:<20} source", "name", "kind", "sha256", "granted")) + "\n";
    for plugin in session.plugins.iter() {
        let granted: Vec<_> = plugin.granted.iter().map(|capability| capability.name()).collect();
        let source = text::one_line(facts(plugin, None)["source"].as_str().unwrap_or_default(), 500);
        let (name, kind, digest) = (plugin.name(), plugin.manifest.kind, text::head(&plugin.sha256, 12));
        out += &format!("{name:<20} {kind:<9} {digest:<13} {:<20} {source}\n", granted.join(","));
    }
    console.print_either(
        &json!({"plugins": session.plugins.iter().map(|plugin| facts(plugin, None)).collect::<Vec<_>>()}),
        &out,
    )
}

pub fn inspect(wanted: &str, setup: Setup, console: &Console) -> Result<()> {
    let is_name = !wanted.contains(['/', '\\', '.']);
    let (plugins, name) =
        if is_name { (Session::local(setup)?.plugins, wanted.into()) } else { alone(wanted, &setup)? };
    let plugin = plugins.named(&name)?;
    let facts = facts(plugin, Some(plugin.imports()?));
    console.print_either(&facts, &describe(&facts))
}

fn is_url(source: &str) -> bool {
    source.contains("://")
}

/// The plugin at a path or URL, with no settings or grants, and its name.
fn alone(source: &str, setup: &Setup) -> Result<(Plugins, String)> {
    let wasm = match is_url(source) {
        true => plugin::download(source, &setup.folders.cache)?,
        false => prmend::files::read_file(&setup.folder.join(source), plugin::MAX_BYTES)
            .map_err(|error| Error::usage(format!("could not read {source}: {error}")).hint("Check the path."))?,
    };
    let plugins = Plugins::new(&Config::default(), &[source.into()], &|_| Ok(wasm.clone()), setup)?;
    let name = plugins.iter().find(|plugin| plugin.origin != Origin::Bundled).map(|plugin| plugin.name().into());
    Ok((plugins, name.unwrap_or_default()))
}

pub fn add(args: &AddArgs, setup: Setup, console: &Console) -> Result<()> {
    let (plugins, name) = alone(&args.source, &setup)?;
    let plugin = plugins.named(&name)?;
    let mut facts = facts(plugin, Some(plugin.imports()?));
    facts["granted"] = Value::Null;
    console.print_either(&facts, &describe(&facts))?;
    let is_agreed = setup.ask.as_ref().map(|ask| ask("Add it, with all that it asks for?", &["yes", "no"]) == "yes");
    if is_agreed == Some(false) {
        return Err(Error::usage("nothing was added"));
    }
    let (grants, withheld): (Vec<_>, Vec<_>) = (plugin.manifest.capabilities.iter().copied())
        .partition(|asked| is_agreed.is_some() || *asked == Capability::Workspace || args.grant.contains(asked));

    // The repository's file is for a plugin that all who clone it can get, and that needs no trust beyond theirs.
    let in_checkout = setup.in_checkout(args.source.as_ref()).filter(|_| !is_url(&args.source));
    let is_shareable = (is_url(&args.source) || in_checkout.is_some())
        && grants.iter().all(|grant| *grant == Capability::Workspace)
        && !plugin::is_bundled(&name);
    let shared = setup.clone.as_ref().filter(|_| is_shareable && !args.user).map(|clone| clone.root.join(FILE_NAME));
    let path = setup
        .config_file
        .as_ref()
        .map(|given| setup.folder.join(given))
        .or(shared)
        .unwrap_or_else(|| setup.folders.user_config());
    let place = match in_checkout.zip(setup.in_checkout(&path)) {
        _ if is_url(&args.source) => args.source.clone(),
        Some((plugin, file)) => {
            let from_file = Path::new(&plugin).strip_prefix(Path::new(&file).with_file_name("")).ok();
            from_file.map_or_else(|| format!("../{plugin}"), |path| path.to_string_lossy().replace('\\', "/"))
        }
        None => setup.folder.join(&args.source).components().collect::<PathBuf>().to_string_lossy().into(),
    };

    let mut file = Editor::open(&path, "")?;
    let (key, other) = if is_url(&args.source) { ("url", "path") } else { ("path", "url") };
    file.remove(&["plugins", &name, other]);
    file.set(&["plugins", &name, key], place)?;
    file.set(&["plugins", &name, "sha256"], &plugin.sha256)?;
    if grants.is_empty() {
        file.remove(&["plugins", &name, "grant"]);
    } else {
        file.set(&["plugins", &name, "grant"], toml_edit::Value::from_iter(grants.iter().map(|grant| grant.name())))?;
    }
    file.save(setup.trust_in(&path), &setup.env)?;
    console.note(&format!("Added {name} to {}", path.display()));
    withheld.iter().for_each(|asked| {
        setup.events.warn(format!("{name} was not granted {asked}: to allow it, add it again with --grant {asked}"))
    });
    Ok(())
}

pub fn remove(name: &str, setup: &Setup, console: &Console) -> Result<()> {
    let usual =
        setup.clone.iter().map(|clone| clone.root.join(FILE_NAME)).chain([setup.folders.user_config()]).collect();
    let mut changed = Vec::new();
    for path in setup.config_file.as_ref().map_or(usual, |given| vec![setup.folder.join(given)]) {
        let mut file = Editor::open(&path, "")?;
        if file.remove(&["plugins", name]) {
            file.save(setup.trust_in(&path), &setup.env)?;
            changed.push(path.display().to_string());
        }
    }
    if changed.is_empty() {
        return Err(Error::usage(format!("no configuration file adds a plugin {name}"))
            .hint(format!("To turn off a bundled one, set plugins.disable = [\"{name}\"].")));
    }
    if let Err(error) = Session::new(setup.clone(), None) {
        setup.events.warn(format!("the configuration needs another change: {}", error.cause));
    }
    console.print_either(&json!({"changed": changed}), &format!("Removed {name} from {}\n", changed.join(" and ")))
}

pub fn sync(setup: Setup, console: &Console) -> Result<()> {
    let session = Session::local(setup)?;
    plugin::preload(session.plugins.iter());
    let ready =
        session.plugins.iter().map(|plugin| plugin.imports().map(|_| plugin.name())).collect::<Result<Vec<_>>>()?;
    let words = format!(
        "{} fetched and compiled, in {}\n",
        text::count(ready.len(), "plugin"),
        session.setup.folders.cache.display()
    );
    console.print_either(&json!({"plugins": ready}), &words)
}
