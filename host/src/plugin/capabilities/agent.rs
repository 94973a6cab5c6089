//! Work by the user's coding agent.

use super::Capabilities;
use crate::config::Capability;
use crate::plugin::wit::agent::{Host, Work};

pub trait Agent: Send + Sync {
    fn run(&self, prompt: &str) -> Result<Work, String>;
}

impl Host for Capabilities {
    fn run(&mut self, prompt: String) -> wasmtime::Result<Result<Work, String>> {
        let agent = self.permit(Capability::Agent, &self.services.agent)?;
        // Taken, so that a second call in this round finds nothing.
        self.services.agent = None;
        Ok(self.waiting(|| agent.run(&prompt)))
    }
}
