//! Work by the user's coding agent.

use super::Capabilities;
use crate::audit::Actor;
use crate::config::Capability;
use crate::plugin::wit::agent::{Host, Work};

pub trait Agent: Send + Sync {
    fn run(&self, prompt: &str, asker: &Actor) -> Result<Work, String>;
}

impl Host for Capabilities {
    fn run(&mut self, prompt: String) -> wasmtime::Result<Result<Work, String>> {
        let agent =
            self.permit(Capability::Agent, &self.services.agent, "run", &crate::digest::sha256(prompt.as_bytes()))?;
        // Taken, so that a second call in this round finds nothing.
        self.services.agent = None;
        let asker = self.plugin.clone();
        Ok(self.waiting(|| agent.run(&prompt, &asker)))
    }
}
