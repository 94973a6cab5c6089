//! Every setting, with its default.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Deserializer};

use super::{CommitConfig, EventConfig, MergeConfig, NotifyConfig, RunConfig, StackedConfig, WaitConfig};
use crate::model::{Category, Severity, named};

#[derive(Debug, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub enabled: bool,
    pub forge: ForgeConfig,
    pub bots: BotsConfig,
    pub checks: ChecksConfig,
    pub wait: WaitConfig,
    pub fix: FixConfig,
    pub commit: CommitConfig,
    pub stacked: StackedConfig,
    pub run: RunConfig,
    pub event: EventConfig,
    pub merge: MergeConfig,
    pub notify: NotifyConfig,
    pub verify: VerifyConfig,
    pub guard: GuardConfig,
    pub llm: LlmConfig,
    pub agent: AgentConfig,
    pub plugins: PluginsConfig,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            enabled: true,
            forge: ForgeConfig::default(),
            bots: BotsConfig::default(),
            checks: ChecksConfig::default(),
            fix: FixConfig::default(),
            wait: WaitConfig::default(),
            commit: CommitConfig::default(),
            stacked: StackedConfig::default(),
            run: RunConfig::default(),
            event: EventConfig::default(),
            merge: MergeConfig::default(),
            notify: NotifyConfig::default(),

            verify: VerifyConfig::default(),
            guard: GuardConfig::default(),
            llm: LlmConfig::default(),
            agent: AgentConfig::default(),
            plugins: PluginsConfig::default(),
        }
    }
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ForgeConfig {
    pub kind: Option<ForgeKind>,
    pub api_url: Option<String>,
    pub trusted_accounts: Vec<String>,
    /// Merge even where the forge cannot pin that to the head that was examined.
    pub allow_unpinned_merge: bool,
    /// A GitHub App's id or client id.
    #[serde(deserialize_with = "number_or_text")]
    pub app_id: Option<String>,
    /// Its private key: PEM text, or a path.
    pub app_key: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ForgeKind {
    GitHub,
    GitLab,
    Bitbucket,
    Gitea,
}
named!(ForgeKind { GitHub = "github", GitLab = "gitlab", Bitbucket = "bitbucket", Gitea = "gitea" });

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct BotsConfig {
    /// Unset, it is the bots seen on the pull request, less those with no completion signal.
    pub required: Option<Vec<String>>,
    pub optional: Vec<String>,
    pub people: bool,
    /// More accounts for each parser.
    pub accounts: BTreeMap<String, Vec<String>>,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ChecksConfig {
    pub required: RequiredChecks,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(untagged, expecting = "expected a list of check names, or false")]
pub enum RequiredChecks {
    Named(Vec<String>),
    /// `false` says that the repository has no CI.
    Any(bool),
}

impl Default for RequiredChecks {
    fn default() -> Self {
        Self::Any(true)
    }
}

#[derive(Debug, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct FixConfig {
    pub severity: Severity,
    pub deliver: Delivery,
    pub atomic: bool,
    pub max_fixes: usize,
    pub max_gate_runs: u32,
    pub max_attempts: usize,
    pub max_rounds: u32,
    #[serde(deserialize_with = "duration")]
    pub max_time: Duration,
}

impl Default for FixConfig {
    fn default() -> Self {
        Self {
            severity: Severity::Warning,
            deliver: Delivery::Push,
            atomic: false,
            max_fixes: 20,
            max_gate_runs: 30,
            max_attempts: 5,
            max_rounds: 10,
            max_time: Duration::from_hours(2),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Delivery {
    Push,
    Stacked,
    Local,
}
named!(Delivery { Push = "push", Stacked = "stacked", Local = "local" });

#[derive(Debug, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct VerifyConfig {
    pub commands: Vec<Vec<String>>,
    pub allow_failing: Vec<String>,
    pub build: bool,
    pub lint: bool,
    pub test: bool,
    /// For each step.
    #[serde(deserialize_with = "duration")]
    pub timeout: Duration,
    pub confine: bool,
    pub network: bool,
    pub env: Vec<String>,
    pub read: Vec<PathBuf>,
    pub ports: Vec<u16>,
    pub fetch_env: Vec<String>,
    pub fetch_read: Vec<PathBuf>,
}

impl Default for VerifyConfig {
    fn default() -> Self {
        Self {
            commands: Vec::new(),
            allow_failing: Vec::new(),
            build: true,
            lint: true,
            test: true,
            timeout: Duration::from_mins(20),
            confine: true,
            network: false,
            env: Vec::new(),
            read: Vec::new(),
            ports: Vec::new(),
            fetch_env: Vec::new(),
            fetch_read: Vec::new(),
        }
    }
}

#[derive(Debug, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct GuardConfig {
    /// Findings of these categories are left to a person.
    pub categories: Vec<Category>,
    /// So are edits to files that match these globs.
    pub paths: Vec<String>,
    /// The most lines that one fix may add and remove.
    pub max_lines: usize,
}

impl Default for GuardConfig {
    fn default() -> Self {
        Self {
            categories: vec![Category::Security, Category::Auth, Category::Tenancy, Category::Architecture],
            paths: Vec::new(),
            max_lines: 150,
        }
    }
}

#[derive(Debug, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct LlmConfig {
    /// Unset, it is `openai` if there is a `model`; with neither, no model is configured.
    pub provider: Option<Provider>,
    pub base_url: Option<String>,
    pub model: Option<String>,
    pub api_key_env: Option<String>,
    /// For a whole run.
    pub max_tokens: u64,
    pub max_reply_tokens: u64,
    pub reply_format: ReplyFormat,
    /// What an OpenAI-compatible server calls `max_reply_tokens`.
    pub reply_limit_field: Option<String>,
    pub reasoning_effort: Option<String>,
    pub concurrency: usize,
    /// For each request.
    #[serde(deserialize_with = "duration")]
    pub timeout: Duration,
}

impl Default for LlmConfig {
    fn default() -> Self {
        Self {
            provider: None,
            base_url: None,
            model: None,
            api_key_env: None,
            max_tokens: 500_000,
            max_reply_tokens: 8192,
            reply_format: ReplyFormat::Schema,
            reply_limit_field: None,
            reasoning_effort: None,
            concurrency: 4,
            timeout: Duration::from_mins(5),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Provider {
    OpenAi,
    Anthropic,
    Copilot,
}
named!(Provider { OpenAi = "openai", Anthropic = "anthropic", Copilot = "copilot" });

/// How much of a reply's shape the server is asked to enforce.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ReplyFormat {
    Schema,
    Json,
    Text,
}
named!(ReplyFormat { Schema = "schema", Json = "json", Text = "text" });

#[derive(Debug, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct AgentConfig {
    pub preset: Option<AgentPreset>,
    pub command: Vec<String>,
    pub env: Vec<String>,
    pub read: Vec<PathBuf>,
    #[serde(deserialize_with = "duration")]
    pub timeout: Duration,
}

impl Default for AgentConfig {
    fn default() -> Self {
        Self { preset: None, command: Vec::new(), env: Vec::new(), read: Vec::new(), timeout: Duration::from_mins(30) }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum AgentPreset {
    Claude,
    Codex,
    Aider,
}
named!(AgentPreset { Claude = "claude", Codex = "codex", Aider = "aider" });

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub struct PluginsConfig {
    pub disable: Vec<String>,
    /// The fixers to ask first, in order.
    pub fixers: Vec<String>,
    #[serde(flatten)]
    pub entries: BTreeMap<String, PluginEntry>,
}

/// Adds a plugin or, with no `path`, sets up a bundled one.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct PluginEntry {
    /// Absolute for a file on this machine; relative for one on the default branch.
    pub path: Option<PathBuf>,
    pub sha256: Option<String>,
    pub config: toml::Table,
    pub grant: Vec<Capability>,
}

/// What a plugin may ask of the host, beside logging.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Capability {
    Workspace,
    Llm,
    Agent,
}
named!(Capability { Workspace = "workspace", Llm = "llm", Agent = "agent" });

fn number_or_text<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<String>, D::Error> {
    match toml::Value::deserialize(deserializer)? {
        toml::Value::Integer(number) => Ok(Some(number.to_string())),
        toml::Value::String(text) => Ok(Some(text.trim().into())),
        _ => Err(serde::de::Error::custom("expected a number or a string")),
    }
}

pub(super) fn duration<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Duration, D::Error> {
    let text = String::deserialize(deserializer)?;
    let parsed = text.to_lowercase().parse::<jiff::SignedDuration>().ok().and_then(|span| span.try_into().ok());
    parsed.filter(|duration| *duration <= Duration::from_hours(24 * 365)).ok_or_else(|| {
        serde::de::Error::custom(format!("\"{text}\" is no duration such as \"90s\", \"15m\" or \"2h\""))
    })
}
