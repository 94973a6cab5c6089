//! The other bots' accounts, and the markup that more than one test needs.

use crate::doubles::github::Account;

pub const BUGBOT: Account = Account::app("cursor[bot]");
pub const CODEX: Account = Account::app("chatgpt-codex-connector[bot]");
/// Copilot's reviews and its inline comments come from different logins.
pub const COPILOT: Account = Account::app("copilot-pull-request-reviewer[bot]");
pub const COPILOT_INLINE: Account = Account::app("Copilot");
pub const GEMINI: Account = Account::app("gemini-code-assist[bot]");
pub const GREPTILE: Account = Account::app("greptile-apps[bot]");
pub const SOURCERY: Account = Account::app("sourcery-ai[bot]");

/// An inline comment; `priority` runs from `P0` to `P3`.
pub fn greptile(priority: &str, title: &str, text: &str) -> String {
    format!("<a href=\"#\"><img alt=\"{priority}\" src=\"badge.svg\" align=\"top\"></a> **{title}**\n\n{text}")
}
