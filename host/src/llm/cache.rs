//! Replies, filed by the content of their requests.

use std::collections::HashMap;
use std::io;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use serde_json::{Deserializer, Value, json};

use super::MAX_REPLY_BYTES;
use crate::config::LlmConfig;
use crate::plugin::wit::llm::{Message, Request, Role};
use crate::{digest, files};

/// How many opening braces are tried before a reply counts as prose.
const MAX_BRACES: usize = 100;

pub struct Cache {
    folder: PathBuf,
    /// The settings that change what a model answers.
    model: Value,
    /// Replies with no JSON where it was asked for. Filed, they would fail every later run too, so they are
    /// filed only once their conversation comes right.
    held_back: Mutex<HashMap<PathBuf, String>>,
}

impl Cache {
    pub fn new(folder: PathBuf, config: &LlmConfig) -> Self {
        let model =
            json!([config.provider, config.base_url, config.model, config.reply_format, config.reasoning_effort]);
        Self { folder, model, held_back: Mutex::default() }
    }

    pub fn get(&self, request: &Request) -> Option<String> {
        String::from_utf8(files::read_file(&self.path(request, request.messages.len()), MAX_REPLY_BYTES).ok()?).ok()
    }

    pub fn put(&self, request: &Request, reply: &str) -> io::Result<()> {
        let mut held_back = self.held_back.lock().unwrap_or_else(PoisonError::into_inner);
        held_back.insert(self.path(request, request.messages.len()), reply.into());
        if request.schema.is_some() && !holds_json(reply) {
            return Ok(());
        }
        let turns =
            (0..=request.messages.len()).filter_map(|messages| held_back.remove_entry(&self.path(request, messages)));
        turns.into_iter().try_for_each(|(path, reply)| files::write_atomically(&path, reply.as_bytes()))
    }

    /// The file for the reply to a request's first `messages`.
    fn path(&self, request: &Request, messages: usize) -> PathBuf {
        let steady = |message: &Message| {
            let passages = request.volatile.iter().filter(|passage| !passage.is_empty());
            (
                message.role == Role::User,
                passages.fold(message.text.clone(), |text, passage| text.replace(passage, "\0")),
            )
        };
        let messages: Vec<_> = request.messages.iter().take(messages).map(steady).collect();
        let content = json!([self.model, request.system, messages, request.schema]).to_string();
        self.folder.join(digest::sha256(content.as_bytes()))
    }
}

fn holds_json(reply: &str) -> bool {
    let is_object = |at: usize| matches!(Deserializer::from_str(&reply[at..]).into_iter::<Value>().next(), Some(Ok(_)));
    reply.match_indices('{').take(MAX_BRACES).any(|(at, _)| is_object(at))
}
