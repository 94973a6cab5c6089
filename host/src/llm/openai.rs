//! OpenAI's chat completions, which most other servers speak too.

use serde_json::{Value, json};

use super::api::{Dialect, Question};
use super::{Flaw, Reply, Tokens};
use crate::config::{LlmConfig, ReplyFormat};

pub const DIALECT: Dialect = Dialect {
    origin: "https://api.openai.com",
    key_variable: "OPENAI_API_KEY",
    path: &["chat", "completions"],
    key_header: ("authorization", "Bearer "),
    headers: &[],
    body,
    reply,
};

fn body(config: &LlmConfig, mut question: Question) -> Value {
    question.messages.insert(0, json!({"role": "system", "content": question.system}));
    // OpenAI's reasoning models refuse the older name, and some other servers ignore the newer.
    let usual_field = if question.is_at_origin { "max_completion_tokens" } else { "max_tokens" };
    let mut body = json!({"model": config.model, "messages": question.messages});
    body[config.reply_limit_field.as_deref().unwrap_or(usual_field)] = question.reply_tokens.into();
    match (config.reply_format, question.schema) {
        (ReplyFormat::Schema, Some(schema)) => {
            body["response_format"] =
                json!({"type": "json_schema", "json_schema": {"name": "reply", "schema": schema, "strict": true}});
        }
        (ReplyFormat::Json, Some(_)) => body["response_format"] = json!({"type": "json_object"}),
        _ => {}
    }
    if let Some(effort) = &config.reasoning_effort {
        body["reasoning_effort"] = effort.as_str().into();
    }
    body
}

fn reply(answer: &Value) -> Option<Reply> {
    let (choice, usage) = (answer["choices"].get(0)?, &answer["usage"]);
    let message = &choice["message"];
    let text = match (choice["finish_reason"].as_str(), message["refusal"].as_str()) {
        (Some("length"), _) => Err(Flaw::Truncated),
        (Some(word @ ("content_filter" | "tool_calls" | "error")), _) => Err(Flaw::Stopped(word.into())),
        (_, Some(refusal)) if !refusal.is_empty() => Err(Flaw::Stopped(refusal.into())),
        _ => Ok(message["content"].as_str().unwrap_or_default().into()),
    };
    let counts = usage["prompt_tokens"].as_u64().zip(usage["completion_tokens"].as_u64());
    Some(Reply { text, tokens: counts.map(|(input, output)| Tokens { input, output }) })
}
