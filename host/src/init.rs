//! Writes a first configuration from what the project shows.

use std::path::PathBuf;
use std::sync::Arc;

use crate::config::{Editor, FILE_NAME, Layer, Trust};
use crate::glob::Globs;
use crate::plugin::{Kind, Workspace};
use crate::session::{Session, Setup};
use crate::verify::Verifiers;
use crate::{Error, Result, propose, pull, text};

/// Writes the files that are missing, and puts each `KEY=VALUE` in the one that may hold it. Gives those written.
pub fn init(setup: &Setup, settings: &[String]) -> Result<Vec<PathBuf>> {
    let paths = [setup.clone_of_user()?.root.join(FILE_NAME), setup.folders.user_config()];
    let mut is_changed = paths.each_ref().map(|path| !path.exists());
    // A file that exists may be broken, and --set may be what mends it.
    let fresh = is_changed[0].then(|| for_repository(&Session::new(setup.clone(), None)?)).transpose()?;
    let mut files = [Editor::open(&paths[0], &fresh.unwrap_or_default())?, Editor::open(&paths[1], &for_user(setup))?];
    for setting in settings {
        let (key, value) = setting.split_once('=').ok_or_else(|| {
            Error::usage(format!("--set {setting} has no value")).hint("Write it as KEY=VALUE, such as llm.model=NAME.")
        })?;
        let (key, value) = (key.trim(), value.trim());
        let parses = |value: &toml_edit::Value, trust| {
            Layer::parse("--set", format!("{key} = {value}").as_bytes(), None, trust, &setup.env)
        };
        // Where both readings fail, the error about the typed one says more.
        let as_text = toml_edit::Value::from(value);
        let is_meant = |typed: &_| parses(typed, Trust::User).is_ok() || parses(&as_text, Trust::User).is_err();
        let value = value.parse().ok().filter(is_meant).unwrap_or(as_text);
        parses(&value, Trust::User)?;
        let file =
            usize::from(parses(&value, Trust::Checkout).and_then(|layer| crate::config::resolve([&layer])).is_err());
        files[file].set(&key.split('.').collect::<Vec<_>>(), value)?;
        is_changed[file] = true;
    }
    let changed =
        files.into_iter().zip([Trust::Checkout, Trust::User]).zip(is_changed).filter(|(_, is_changed)| *is_changed);
    changed.map(|((file, trust), _)| file.save(trust, &setup.env).map(|()| file.path)).collect()
}

fn for_repository(session: &Session) -> Result<String> {
    let head = Arc::new(session.local_head()?.1);
    let has = |patterns: &[String]| {
        Globs::new(patterns).is_ok_and(|globs| head.paths().iter().any(|path| globs.matches(path)))
    };
    let bots: Vec<_> = session
        .plugins
        .of_kind(Kind::Parser)
        .filter(|parser| has(&parser.manifest.files))
        .map(|parser| parser.name())
        .collect();
    let plan = Verifiers::for_head(session, &head)?.plan(None)?;
    let gates = plan.gate_names();

    let mut file = String::from("# prmend reads this file from the default branch. Every key is optional.\n\n[bots]\n");
    file += &match bots.is_empty() {
        true => "# The bots that must review each head. Unset, it is those seen on the pull request; --merge needs it.\n# required = []\n".into(),
        false => format!("# The bots that must review each head: these have their settings in this repository.\nrequired = {bots:?}\n"),
    };
    if !head.paths().iter().any(|path| propose::is_ci_workflow(path)) {
        file += "\n[checks]\n# No CI workflow was found. If there really is no CI, say so, or nothing is ever ready.\n# required = false\n";
    }
    file += "\n[fix]\n# Findings under this are listed, and neither fixed nor in the way: critical, warning, style or nitpick.\nseverity = \"warning\"\n\n[verify]\n";
    file += &match gates.is_empty() {
        true => "# No gate was detected, and no fix to code lands without one. Name yours:\n".into(),
        false => format!("# Detected: {}.\n# To run your own instead:\n", text::one_line(&gates.join(", "), 300)),
    };
    Ok(file + "# commands = [[\"make\", \"check\"]]\n")
}

/// Nothing is switched on: trusting a host, or sending code to a model, is for the user to say.
fn for_user(setup: &Setup) -> String {
    let mut file =
        String::from("# Your own prmend settings. Those that send a secret or add trust can only be set here.\n");
    let hint = pull::connect_repository(setup).err().and_then(|error| error.hint);
    if let Some((_, url)) = hint.as_ref().and_then(|hint| hint.split_once("forge.api_url = ")) {
        file += &format!("\n[forge]\n# Your remote's host gets no token until you name it.\n# api_url = {url}\n");
    }
    let provider = if setup.env.get("ANTHROPIC_API_KEY").is_some() { "anthropic" } else { "openai" };
    file + &format!(
        "\n[llm]\n# With a model, findings that give no suggestion are fixed too. It is sent parts of your code.\n# provider = \"{provider}\"\n# model = \"NAME\"\n"
    )
}
