//! The whole configuration, and the settings for reading and fixing.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::values::{duration, number_or_text, spelt};
use super::{
    AgentConfig, CommitConfig, EventConfig, LlmConfig, MergeConfig, NotifyConfig, PluginsConfig, RunConfig,
    StackedConfig, TasksConfig, WaitConfig,
};
use crate::model::{Category, Severity, named};

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    /// `false` makes `fix`, `run`, `event` and `review` do nothing.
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
    pub tasks: Option<TasksConfig>,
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
            tasks: None,

            verify: VerifyConfig::default(),
            guard: GuardConfig::default(),
            llm: LlmConfig::default(),
            agent: AgentConfig::default(),
            plugins: PluginsConfig::default(),
        }
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ForgeConfig {
    /// Unset, it follows from `api_url`, the CI environment or the remote.
    pub kind: Option<ForgeKind>,
    /// The API of a self-hosted forge. A host gets a token only if it is named here, or is the vendor's own.
    pub api_url: Option<String>,
    /// More accounts whose prmend state is believed, such as that of your CI.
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

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct BotsConfig {
    /// The bots that must review each head. Unset, it is those seen on the pull request, less those with no
    /// completion signal.
    pub required: Option<Vec<String>>,
    /// Bots that are never waited for, while `required` is unset.
    pub optional: Vec<String>,
    /// Read the comments of people with write access as findings.
    pub people: bool,
    /// More accounts for each parser, such as `{ generic = ["lint-svc"] }`.
    pub accounts: BTreeMap<String, Vec<String>>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ChecksConfig {
    /// Checks that must pass, beside the forge's own; one that is absent is pending. `false` says that there is no
    /// CI.
    pub required: RequiredChecks,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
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

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct FixConfig {
    /// Findings under this are listed, and are neither fixed nor in the way.
    pub severity: Severity,
    /// Where a round's commit goes.
    pub deliver: Delivery,
    /// Deliver all of a round's fixes, or none.
    pub atomic: bool,
    /// The most findings tried in a round.
    pub max_fixes: usize,
    /// The most gate runs in a round.
    pub max_gate_runs: u32,
    /// The most tries at one finding. It stops sooner if the same error repeats.
    pub max_attempts: usize,
    /// The most commits in a row with no push by a person.
    pub max_rounds: u32,
    /// The longest that a run takes, waiting included.
    #[serde(deserialize_with = "duration", serialize_with = "spelt")]
    #[schemars(with = "String")]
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

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct VerifyConfig {
    /// Gates of your own, each a list of words. They replace the detected ones, and cover every file.
    pub commands: Vec<Vec<String>>,
    /// The names of gates that may fail if they fail on the untouched head too.
    pub allow_failing: Vec<String>,
    /// Run the detected build gates.
    pub build: bool,
    /// Run the detected format and lint gates.
    pub lint: bool,
    /// Run the test gates, which `commands` are too.
    pub test: bool,
    /// For each step.
    #[serde(deserialize_with = "duration", serialize_with = "spelt")]
    #[schemars(with = "String")]
    pub timeout: Duration,
    /// Confine every command. A fork's always are.
    pub confine: bool,
    /// Give gates the network.
    pub network: bool,
    /// Variables that gates get. Their values are treated as secrets.
    pub env: Vec<String>,
    /// Paths that gates may read.
    pub read: Vec<PathBuf>,
    /// Loopback ports that gates may reach.
    pub ports: Vec<u16>,
    /// Variables that the fetch step gets.
    pub fetch_env: Vec<String>,
    /// Paths that the fetch step may read, such as `~/.npmrc`.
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

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct GuardConfig {
    /// Findings of these categories are left to a person. A repository may only add to them.
    pub categories: Vec<Category>,
    /// Globs for files whose edits are left to a person.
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
