//! Runs a plugin's fixtures in the real sandbox: `NAME.json` in, `NAME.expected.json` out.

use std::collections::{BTreeMap, VecDeque};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use serde::Deserialize;
use serde_json::{Value, json};

use crate::config::{Config, PluginEntry};
use crate::error::Context;
use crate::model::{Comment, CommentKind};
use crate::parse::{self, Claims};
use crate::plugin::wit::llm::{Failure, Request};
use crate::plugin::{self, Kind, Manifest, Plugin, Plugins, Services};
use crate::session::Setup;
use crate::{Error, Result, feedback, files};

const EXPECTED: &str = ".expected.json";

pub struct Tested {
    pub fixture: PathBuf,
    /// A diff from the expected output, or why there was no output.
    pub failure: Option<String>,
    pub was_updated: bool,
}

/// One call, and the world around it.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Fixture {
    call: String,
    args: Value,
    config: toml::Table,
    files: BTreeMap<String, String>,
    diffs: BTreeMap<String, String>,
    /// What the model answers, in order. An object stands for its JSON text.
    replies: VecDeque<Value>,
}

/// With `update`, the expected files are made to match.
pub fn test(setup: &Setup, folder: &Path, component: &Path, update: bool) -> Result<Vec<Tested>> {
    let folder = folder.join("fixtures");
    let mut inputs: Vec<_> =
        std::fs::read_dir(&folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    inputs.retain(|path| {
        path.extension().is_some_and(|ending| ending == "json") && !path.to_string_lossy().ends_with(EXPECTED)
    });
    inputs.sort();
    if inputs.is_empty() {
        let hint = "Add one, such as the output of `prmend fetch`, and run `prmend plugin test --update`.";
        return Err(Error::usage(format!("{} has no fixture", folder.display())).hint(hint));
    }
    let wasm = files::read_file(component, plugin::MAX_BYTES).could_not(format!("read {}", component.display()))?;
    let test = |fixture: PathBuf| {
        let (was_updated, failure) = match output(setup, &wasm, &fixture) {
            Ok(output) => compare(&fixture, &output, update)?,
            Err(error) => (false, Some(error.cause)),
        };
        Ok(Tested { fixture, failure, was_updated })
    };
    inputs.into_iter().map(test).collect()
}

fn compare(fixture: &Path, output: &Value, update: bool) -> Result<(bool, Option<String>)> {
    let path = fixture.with_extension(&EXPECTED[1..]);
    let stored = match files::read_text(&path, feedback::MAX_BYTES) {
        Err(error) if update || error.kind() == std::io::ErrorKind::NotFound => String::new(),
        read => read.could_not(format!("read {}", path.display()))?,
    };
    let expected = serde_json::from_str::<Value>(&stored).ok();
    let actual = format!("{output:#}\n");
    if expected.as_ref() == Some(output) {
        Ok((false, None))
    } else if update {
        files::write_atomically(&path, actual.as_bytes())
            .could_not(format!("write {}", path.display()))
            .map(|()| (true, None))
    } else {
        let expected = expected.map_or(stored, |expected| format!("{expected:#}\n"));
        Ok((
            false,
            Some(
                similar::TextDiff::from_lines(&expected, &actual)
                    .unified_diff()
                    .header("expected", "actual")
                    .to_string(),
            ),
        ))
    }
}

fn output(setup: &Setup, wasm: &[u8], path: &Path) -> Result<Value> {
    let name = path.display().to_string();
    let text = files::read_text(path, feedback::MAX_BYTES).could_not(format!("read {name}"))?;
    let manifest = Manifest::of_component(wasm).map_err(Error::usage)?;
    let json = serde_json::from_str::<Value>(&text);
    let is_saved_feedback =
        manifest.kind == Kind::Parser && !json.as_ref().is_ok_and(|json| json.get("call").is_some());
    let fixture: Fixture = if is_saved_feedback {
        Fixture::default()
    } else {
        json.and_then(serde_json::from_value).could_not(format!("read {name}"))?
    };

    let mut config = Config::default();
    let entry = PluginEntry {
        path: Some(path.into()),
        config: fixture.config,
        grant: manifest.capabilities.clone(),
        ..PluginEntry::default()
    };
    config.plugins.entries.insert(manifest.name.clone(), entry);
    let plugins = Plugins::new(&config, &[], &|_| Ok(wasm.into()), setup)?;
    let plugin = plugins.named(&manifest.name)?;
    if is_saved_feedback {
        return read_comments(
            plugin,
            &Claims::new(&plugins, &config.bots, &|_| true),
            &feedback::join_saved(vec![feedback::parse_saved(&name, text.as_bytes())?], &setup.events).comments,
        );
    }
    let world = Arc::new(World {
        paths: fixture.files.keys().cloned().collect(),
        files: fixture.files,
        diffs: fixture.diffs,
        replies: Mutex::new(fixture.replies),
    });
    let services = Services { workspace: Some(Arc::clone(&world) as _), model: Some(world), ..Services::default() };
    plugin.call_with_json(&fixture.call, &fixture.args, &services)
}

/// What the parser makes of each comment that its manifest claims.
fn read_comments(plugin: &Plugin, claims: &Claims, comments: &[Comment]) -> Result<Value> {
    let is_claimed = |comment: &&Comment| {
        claims.reader(comment).is_some_and(|reader| claims.parsers()[reader].name() == plugin.name())
    };
    let claimed: Vec<_> =
        comments.iter().filter(|comment| comment.kind != CommentKind::Reply).filter(is_claimed).collect();
    if claimed.is_empty() {
        return Err(Error::usage(format!(
            "no comment in it is by an account that plugin.toml claims: {:?}",
            plugin.manifest.accounts
        )));
    }
    let as_json = |comment: &&Comment| {
        let seen = parse::to_wit(comment);
        let location = seen
            .location
            .map(|at| json!({"path": at.path, "lines": at.lines.map(|l| json!({"start": l.start, "end": l.end}))}));
        json!({
            "id": seen.id, "kind": seen.kind, "author": seen.author, "body": seen.body, "location": location, "commit": seen.commit,
            "verdict": seen.verdict, "created-at": seen.created_at, "updated-at": seen.updated_at,
        })
    };
    let readings = plugin.call_with_json(
        "parse",
        &json!({"comments": claimed.iter().map(as_json).collect::<Value>()}),
        &Services::default(),
    )?;
    let readings = plugin.one_each(readings.as_array().cloned().unwrap_or_default(), claimed.len(), "comments")?;
    Ok(claimed
        .iter()
        .zip(readings)
        .map(|(comment, reading)| json!({"comment": comment.id, "reading": reading}))
        .collect())
}

struct World {
    paths: Vec<String>,
    files: BTreeMap<String, String>,
    diffs: BTreeMap<String, String>,
    replies: Mutex<VecDeque<Value>>,
}

impl plugin::Workspace for World {
    fn paths(&self) -> &[String] {
        &self.paths
    }

    fn text(&self, path: &str) -> Result<String, String> {
        self.files.get(path).cloned().ok_or_else(|| format!("{path} is not in the head"))
    }

    fn diff(&self, path: &str) -> String {
        self.diffs.get(path).cloned().unwrap_or_default()
    }
}

impl plugin::Model for World {
    fn complete(&self, requests: Vec<Request>) -> Vec<Result<String, Failure>> {
        let mut replies = self.replies.lock().unwrap_or_else(PoisonError::into_inner);
        let text = |reply: Value| reply.as_str().map_or_else(|| reply.to_string(), Into::into);
        requests.iter().map(|_| replies.pop_front().map(text).ok_or(Failure::OverBudget)).collect()
    }
}
