//! The templates for commit messages, stacked pull requests and merge titles. Every value is made safe first.

use std::collections::BTreeSet;

use minijinja::syntax::SyntaxConfig;
use minijinja::{Environment, UndefinedBehavior};
use serde_json::{Value, json};

use super::Parcel;
use crate::config::{Config, nearest};
use crate::model::{Finding, Outcome, Pull};
use crate::{Error, Result, text};

const PULL_VARIABLES: [&str; 4] = ["number", "title", "url", "branch"];
const ROUND_VARIABLES: [&str; 7] = ["count", "fixed", "left", "files", "attempts", "gates", "summary"];
const FINDING_FIELDS: [&str; 7] = ["id", "bot", "place", "title", "severity", "outcome", "reason"];

type Escape = fn(&str, usize) -> String;

pub fn commit_message(parcel: &Parcel) -> Result<String> {
    let source = parcel.config.commit.message.as_deref().unwrap_or(include_str!("templates/commit.txt"));
    render("commit.message", source, &round_values(parcel, text::plain))
}

pub fn stacked_title(parcel: &Parcel) -> Result<String> {
    let source = parcel.config.stacked.title.as_deref().unwrap_or(include_str!("templates/title.txt"));
    render("stacked.title", source, &round_values(parcel, text::plain)).map(|title| text::one_line(&title, 240))
}

pub fn stacked_description(parcel: &Parcel) -> Result<String> {
    let source = parcel.config.stacked.description.as_deref().unwrap_or(include_str!("templates/description.md"));
    render("stacked.description", source, &round_values(parcel, text::markdown))
}

pub fn merge_title(config: &Config, pull: &Pull) -> Result<Option<String>> {
    let title = |source| render("merge.title", source, &pull_values(Some(pull), text::plain));
    config.merge.title.as_deref().map(|source| title(source).map(|title| text::one_line(&title, 240))).transpose()
}

/// Finds a mistake in the user's templates before any work is done.
pub fn check(config: &Config) -> Result<()> {
    let (of_pull, of_round) = (&PULL_VARIABLES[..], &[&PULL_VARIABLES[..], &ROUND_VARIABLES].concat()[..]);
    let templates = [
        ("commit.message", &config.commit.message, of_round),
        ("stacked.title", &config.stacked.title, of_round),
        ("stacked.description", &config.stacked.description, of_round),
        ("merge.title", &config.merge.title, of_pull),
    ];
    for (key, source, known) in
        templates.into_iter().filter_map(|(key, source, known)| Some((key, source.as_ref()?, known)))
    {
        let used =
            environment().template_from_str(source).map_err(|error| mistake(key, &error))?.undeclared_variables(false);
        if let Some(unknown) =
            BTreeSet::from_iter(used).into_iter().find(|name| !known.contains(&name.as_str()) && name != "range")
        {
            return Err(Error::usage(format!("{key} uses the unknown variable `{unknown}`")).hint(format!(
                "Did you mean `{}`? It has {}.",
                nearest(&unknown, known.iter().copied()).unwrap_or_default(),
                known.join(", ")
            )));
        }
        // Only running it finds a misspelt field.
        let finding: Value = FINDING_FIELDS.into_iter().map(|field| (field, "")).collect();
        let mut sample = json!({
            "count": 1, "attempts": 1, "summary": "", "files": [""], "fixed": [finding], "left": [finding],
            "gates": [{"name": "", "status": ""}],
        });
        PULL_VARIABLES.into_iter().for_each(|name| sample[name] = if name == "number" { 1.into() } else { "".into() });
        render(key, source, &sample)?;
    }
    match git2::Reference::is_valid_name(&format!("refs/heads/{}/a", config.stacked.prefix.replace('\0', " "))) {
        true => Ok(()),
        false => {
            Err(Error::usage("stacked.prefix cannot start a branch's name").hint("Use letters, digits and hyphens."))
        }
    }
}

fn environment() -> Environment<'static> {
    let mut environment = Environment::new();
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    environment.set_syntax(SyntaxConfig::builder().trim_blocks(true).build().unwrap_or_default());
    environment
}

fn render(key: &str, source: &str, values: &Value) -> Result<String> {
    environment().render_str(source, minijinja::value::Serde(values)).map_err(|error| mistake(key, &error))
}

fn mistake(key: &str, error: &minijinja::Error) -> Error {
    Error::usage(format!("{key}: {error}")).hint("docs/configuration.md lists what templates may use.")
}

fn pull_values(pull: Option<&Pull>, escape: Escape) -> Value {
    let text = |field: fn(&Pull) -> &str| escape(pull.map_or("", field), 200);
    let (title, branch) = (text(|pull| &pull.title), text(|pull| &pull.head.name));
    json!({"number": pull.map_or(0, |pull| pull.number), "url": pull.map_or("", |pull| &pull.url), "title": title, "branch": branch})
}

fn round_values(parcel: &Parcel, escape: Escape) -> Value {
    let finding = |finding: &Finding| {
        json!({
            "id": finding.id(), "bot": finding.bot(), "severity": finding.rating.severity, "outcome": finding.outcome,
            "place": escape(&finding.place(), 200), "title": escape(&finding.title, 200), "reason": escape(&finding.reason, 400),
        })
    };
    let (landed, gates) = (&parcel.mended.landed, &parcel.mended.gates);
    let remaining = parcel.findings.iter().filter(|finding| finding.outcome.remains());
    let (fixed, left): (Vec<_>, Vec<_>) = remaining.partition(|finding| finding.outcome == Outcome::Proposed);
    // A fix that waits in a stacked pull request already is not this commit's.
    let own: BTreeSet<_> = landed.iter().map(|landed| parcel.findings[landed.finding].id()).collect();
    let fixed: Vec<_> = fixed.into_iter().filter(|finding| own.is_empty() || own.contains(finding.id())).collect();
    let mut files: BTreeSet<_> = landed.iter().flat_map(|landed| &landed.paths).map(String::as_str).collect();
    // Nothing lands when an earlier run made the commit, and only its pull request is left to open.
    files.extend(fixed.iter().filter(|_| landed.is_empty()).filter_map(|finding| finding.path()));
    let summaries: BTreeSet<_> = landed.iter().map(|landed| landed.summary.as_str()).collect();

    let mut values = pull_values(parcel.pull, escape);
    values["count"] = if landed.is_empty() { fixed.len() } else { landed.len() }.into();
    values["fixed"] = fixed.into_iter().map(finding).collect();
    values["left"] = left.into_iter().map(finding).collect();
    values["files"] = files.into_iter().map(|path| escape(path, 200)).collect();
    values["attempts"] = landed.iter().map(|landed| landed.attempts).max().unwrap_or(0).into();
    values["gates"] =
        gates.iter().map(|gate| json!({"name": escape(&gate.name, 200), "status": gate.status})).collect();
    values["summary"] = escape(&Vec::from_iter(summaries).join("; "), 2000).into();
    values
}
