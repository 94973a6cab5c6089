//! What a plugin says of itself, read without running it.

use serde::Deserialize;
use wasmparser::{Parser, Payload};

use crate::config::Capability;
use crate::glob::Globs;
use crate::model::named;

/// The custom section that holds the manifest, in the component or in a module inside it.
pub const SECTION: &str = "prmend-manifest";

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Manifest {
    pub name: String,
    pub version: String,
    pub kind: Kind,
    #[serde(default)]
    pub description: String,
    #[serde(default)]
    pub capabilities: Vec<Capability>,

    /// A parser reads these accounts' comments, and those that `bots.accounts` adds.
    #[serde(default)]
    pub accounts: Vec<String>,
    /// If any are given, it reads only the comments that hold one.
    #[serde(default)]
    pub markers: Vec<String>,
    /// It reads people with write access, under `bots.people`.
    #[serde(default)]
    pub people: bool,
    /// The bot's own checks, which are signals and not CI.
    #[serde(default)]
    pub checks: Vec<String>,
    /// The paths of the forge's own workflows that run the bot. Each of their jobs is one of its checks.
    #[serde(default)]
    pub workflows: Vec<String>,
    /// It can prove that its bot has finished a commit.
    #[serde(default)]
    pub completion_signal: bool,
    /// One of `accounts`. The bot is asked for a review by making this account a reviewer, and not by a comment.
    pub reviewer: Option<String>,
    /// The bot takes no command from a GitHub App, which a job's own token is too.
    #[serde(default)]
    pub ignores_apps: bool,

    /// Globs. A verifier is loaded only if a tracked file matches. For a parser, a match shows `init` that its bot is used.
    #[serde(default)]
    pub files: Vec<String>,
    /// Globs for the programs that its steps may run.
    #[serde(default)]
    pub programs: Vec<String>,
    /// It runs `verify.commands`.
    #[serde(default)]
    pub programs_from_config: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Parser,
    Mapper,
    Fixer,
    Verifier,
    Reviewer,
}
named!(Kind { Parser = "parser", Mapper = "mapper", Fixer = "fixer", Verifier = "verifier", Reviewer = "reviewer" });

impl Kind {
    /// The capabilities that this kind's world imports.
    fn may_use(self) -> &'static [Capability] {
        match self {
            Self::Parser | Self::Mapper => &[],
            Self::Verifier => &[Capability::Workspace],
            Self::Reviewer => &[Capability::Workspace, Capability::Llm],
            Self::Fixer => &[Capability::Workspace, Capability::Llm, Capability::Agent],
        }
    }
}

impl Manifest {
    pub fn parse(text: &[u8]) -> Result<Self, String> {
        let manifest: Self =
            toml::from_slice(text).map_err(|error| format!("its manifest is bad: {}", error.message()))?;
        if let Some(fault) = Self::fault_in_name(&manifest.name) {
            return Err(fault.into());
        }
        if manifest.reviewer.as_ref().is_some_and(|reviewer| !manifest.accounts.contains(reviewer)) {
            return Err("its `reviewer` is not one of its `accounts`".into());
        }
        match manifest.capabilities.iter().find(|asked| !manifest.kind.may_use().contains(asked)) {
            Some(capability) => Err(format!("it asks for {capability}, which no {} can have", manifest.kind)),
            None => Ok(manifest),
        }
    }

    pub fn fault_in_name(name: &str) -> Option<&'static str> {
        let is_name_part = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-';
        if name.len() > 64 || !name.starts_with(|c: char| c.is_ascii_lowercase()) || !name.chars().all(is_name_part) {
            Some("a plugin's name is a lower-case letter and up to 63 more letters, digits and hyphens")
        } else {
            ["ci", "prmend", "disable", "fixers"].contains(&name).then_some("prmend keeps that name for itself")
        }
    }

    /// The last manifest in a component, so that one added to it outranks one compiled into it.
    pub fn text_in(wasm: &[u8]) -> Result<Option<&[u8]>, String> {
        if !Parser::is_component(wasm) {
            return Err("it is not a WebAssembly component".into());
        }
        let mut found = None;
        for payload in Parser::new(0).parse_all(wasm) {
            match payload.map_err(|error| format!("it is damaged: {error}"))? {
                Payload::CustomSection(section) if section.name() == SECTION => found = Some(section.data()),
                _ => {}
            }
        }
        Ok(found)
    }

    pub fn of_component(wasm: &[u8]) -> Result<Self, String> {
        let manifest =
            Self::parse(Self::text_in(wasm)?.ok_or("it has no manifest, which `prmend plugin build` adds")?)?;
        Globs::new(manifest.files.iter().chain(&manifest.programs))
            .map_err(|error| format!("its manifest has an {error}"))?;
        Ok(manifest)
    }
}
