//! How each known agent is started, and what it needs to log in.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::Duration;

use regex::Regex;

use crate::config::{AgentConfig, AgentPreset};
use crate::environment::Environment;
use crate::files;
use crate::secrets::Secrets;

const MAX_LOGIN_BYTES: u64 = 1 << 20;

#[derive(Default)]
struct Preset {
    command: &'static str,
    env: &'static [&'static str],
    read: &'static [&'static str],
    litter: &'static [&'static str],
}

fn preset(name: AgentPreset) -> Preset {
    match name {
        // It may read and edit, but has no shell or web tool, and loads none of the repository's hooks or servers.
        AgentPreset::Claude => Preset {
            command: "claude -p --permission-mode acceptEdits --tools Read,Edit,Write,Glob,Grep --setting-sources user --strict-mcp-config",
            env: &["ANTHROPIC_API_KEY", "CLAUDE_CODE_OAUTH_TOKEN"],
            read: &["~/.claude/.credentials.json", "~/.local/share/claude"],
            litter: &[],
        },
        AgentPreset::Codex => Preset {
            command: "codex exec --sandbox workspace-write --skip-git-repo-check -",
            env: &["CODEX_API_KEY", "OPENAI_API_KEY"],
            read: &["~/.codex/auth.json"],
            litter: &[],
        },
        AgentPreset::Aider => Preset {
            command: "aider --yes-always --no-auto-commits --no-dirty-commits --no-gitignore --no-auto-lint --no-check-update \
                      --no-suggest-shell-commands --no-detect-urls --no-pretty --message-file {prompt_file}",
            env: &["ANTHROPIC_API_KEY", "DEEPSEEK_API_KEY", "GEMINI_API_KEY", "OPENAI_API_KEY", "OPENROUTER_API_KEY"],
            read: &["~/.aider.conf.yml"],
            litter: &[".aider*"],
        },
    }
}

/// A preset, with the user's settings on top.
pub struct Invocation {
    pub program: String,
    pub args: Vec<String>,
    pub env: Vec<String>,
    pub read: Vec<PathBuf>,
    /// Globs for what the agent writes in the checkout for its own use.
    pub litter: Vec<String>,
    pub timeout: Duration,
}

impl Invocation {
    pub fn of(config: &AgentConfig) -> Option<Self> {
        let preset = config.preset.map(preset).unwrap_or_default();
        let owned = |words: &[&str]| words.iter().map(ToString::to_string).collect::<Vec<_>>();
        let usual = owned(&preset.command.split_whitespace().collect::<Vec<_>>());
        let (program, args) = config.command.split_first().or(usual.split_first())?;
        Some(Self {
            program: program.clone(),
            args: args.to_vec(),
            env: [owned(preset.env), config.env.clone()].concat(),
            read: preset.read.iter().map(PathBuf::from).chain(config.read.clone()).collect(),
            litter: owned(preset.litter),
            timeout: config.timeout,
        })
    }

    /// Has its variables, and the tokens in its login files, hidden from output and refused in a diff.
    pub fn keep_login_secret(&self, env: &Environment, secrets: &Secrets) {
        self.env.iter().filter_map(|name| env.get(name)).for_each(|value| drop(secrets.keep(value)));
        let home = Path::new(env.get("HOME").or(env.get("USERPROFILE")).unwrap_or_default());
        let paths = self
            .read
            .iter()
            .map(|path| home.join(path.strip_prefix("~").unwrap_or(path)))
            .filter(|path| path.is_file());
        for bytes in paths.filter_map(|path| files::read_file(&path, MAX_LOGIN_BYTES).ok()) {
            tokens_in(&String::from_utf8_lossy(&bytes)).for_each(|token| drop(secrets.keep(token)));
        }
    }
}

/// Login files are JSON, YAML, TOML or `name=value` lines.
fn tokens_in(text: &str) -> impl Iterator<Item = &str> {
    static NAMED: LazyLock<Regex> = LazyLock::new(|| {
        let pattern =
            r#"(?i-u:token|key|secret|password)["']?[ \t]*[:=][ \t]*["']?(?:[a-z]{1,12}=)?([^\s"',]+)|- [a-z]+=(\S+)"#;
        Regex::new(pattern).expect("the pattern is fixed, and tested")
    });
    NAMED.captures_iter(text).map(|found| found.extract::<1>().1[0])
}

#[cfg(test)]
mod tests {
    #[test]
    fn finds_tokens_in_each_kind_of_login_file() {
        let files = "{\"a\": {\"accessToken\": \"one\", \"plan\": \"pro\"}}\nopenai-api-key: two\napi-key:\n- gemini=three\nKEY='four'";
        assert_eq!(Vec::from_iter(super::tokens_in(files)), ["one", "two", "three", "four"]);
    }
}
