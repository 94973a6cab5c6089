//! Anthropic's messages.

use serde_json::{Value, json};

use super::api::{Dialect, Question};
use super::{Flaw, Reply, Tokens};
use crate::config::{LlmConfig, ReplyFormat};

pub const DIALECT: Dialect = Dialect {
    origin: "https://api.anthropic.com",
    key_variable: "ANTHROPIC_API_KEY",
    path: &["messages"],
    key_header: ("x-api-key", ""),
    headers: &[("anthropic-version", "2023-06-01")],
    body,
    reply,
};

/// The first leaves the other two out.
const INPUT_COUNTS: [&str; 3] = ["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"];

fn body(config: &LlmConfig, Question { system, messages, schema, reply_tokens, .. }: Question) -> Value {
    let mut body = json!({"model": config.model, "max_tokens": reply_tokens, "system": system, "messages": messages});
    if let (ReplyFormat::Schema, Some(schema)) = (config.reply_format, schema) {
        body["output_config"] = json!({"format": {"type": "json_schema", "schema": schema}});
    }
    body
}

fn reply(answer: &Value) -> Option<Reply> {
    let (blocks, usage) = (answer["content"].as_array()?, &answer["usage"]);
    let text = match answer["stop_reason"].as_str() {
        Some("max_tokens") => Err(Flaw::Truncated),
        Some("end_turn" | "stop_sequence") | None => Ok(blocks
            .iter()
            .filter(|block| block["type"] == "text")
            .filter_map(|block| block["text"].as_str())
            .collect()),
        Some(word) => Err(Flaw::Stopped(word.into())),
    };
    let input = INPUT_COUNTS.iter().filter_map(|count| usage[count].as_u64()).fold(0, u64::saturating_add);
    Some(Reply { text, tokens: usage["output_tokens"].as_u64().map(|output| Tokens { input, output }) })
}
