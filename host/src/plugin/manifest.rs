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
    /// It can prove that its bot has finished a commit.
    #[serde(default)]
    pub completion_signal: bool,

    /// A verifier is loaded only if a tracked file matches one of these globs.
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
        let is_name_part = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-';
        if !(1..=64).contains(&manifest.name.len()) || !manifest.name.chars().all(is_name_part) {
            return Err("its name must be 1 to 64 lower-case letters, digits and hyphens".into());
        }
        match manifest.capabilities.iter().find(|asked| !manifest.kind.may_use().contains(asked)) {
            Some(capability) => Err(format!("it asks for {capability}, which no {} can have", manifest.kind)),
            None => Ok(manifest),
        }
    }

    pub fn of_component(wasm: &[u8]) -> Result<Self, String> {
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
        let manifest = Self::parse(found.ok_or("it has no manifest")?)?;
        Globs::new(manifest.files.iter().chain(&manifest.programs))
            .map_err(|error| format!("its manifest has an {error}"))?;
        Ok(manifest)
    }
}
