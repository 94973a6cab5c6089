//! Questions to the user's model.

use super::Capabilities;
use crate::audit::{self, Effect};
use crate::config::Capability;
use crate::plugin::wit::llm::{Failure, Host, Request};

/// Cached and refused requests cost no tokens, so the budget alone would not end a loop.
const MAX_CALLS: usize = 50;

pub trait Model: Send + Sync {
    /// One answer for each request, in order.
    fn complete(&self, requests: Vec<Request>) -> Vec<Result<String, Failure>>;
}

impl Host for Capabilities {
    fn complete(&mut self, requests: Vec<Request>) -> wasmtime::Result<Vec<Result<String, Failure>>> {
        let model = self.permit(Capability::Llm, &self.services.model, "complete", "")?;
        self.model_calls += 1;
        wasmtime::ensure!(self.model_calls <= MAX_CALLS, "it called the model over {MAX_CALLS} times in a row");
        requests.iter().try_for_each(|request| audit::record(Some(&self.plugin), || Effect::asking(request)))?;
        Ok(self.waiting(|| model.complete(requests)))
    }
}
