//! Messages from a plugin to the user.

use super::Capabilities;
use crate::plugin::wit::log::{Host, Level};
use crate::text;

const MAX_MESSAGES: usize = 1000;
const MAX_CHARACTERS: usize = 1000;

impl Host for Capabilities {
    fn log(&mut self, level: Level, message: String) -> wasmtime::Result<()> {
        self.messages_logged += 1;
        wasmtime::ensure!(self.messages_logged <= MAX_MESSAGES, "it logged over {MAX_MESSAGES} messages");
        let message = text::one_line(&message, MAX_CHARACTERS);
        match level {
            Level::Debug => self.events.debug(format!("{}: {message}", self.plugin.name)),
            Level::Warn => self.events.warn(format!("{}: {message}", self.plugin.name)),
            Level::Panic => self.panic = Some(message),
        }
        Ok(())
    }
}
