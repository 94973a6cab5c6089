//! What a plugin may ask of the host: one module for each capability.

mod agent;
mod llm;
mod log;
mod workspace;

use std::sync::Arc;
use std::time::{Duration, Instant};

pub use agent::Agent;
pub use llm::Model;
pub use workspace::Workspace;

use super::{Plugin, wit};
use crate::Error;
use crate::audit::{self, Actor, Effect};
use crate::config::Capability;
use crate::event::Events;
use crate::glob::Globs;

/// What stands behind the capabilities in this run.
#[derive(Clone, Default)]
pub struct Services {
    pub workspace: Option<Arc<dyn Workspace>>,
    pub model: Option<Arc<dyn Model>>,
    pub agent: Option<Arc<dyn Agent>>,
    /// The paths that the policy keeps from models.
    pub withheld: Option<Arc<Globs>>,
}

impl Services {
    pub fn offers(&self, capability: Capability) -> bool {
        match capability {
            Capability::Workspace => self.workspace.is_some(),
            Capability::Llm => self.model.is_some(),
            Capability::Agent => self.agent.is_some(),
        }
    }
}

/// The host's side of one call.
pub struct Capabilities {
    plugin: Actor,
    requested: Vec<Capability>,
    granted: Vec<Capability>,
    services: Services,
    events: Events,
    messages_logged: usize,
    model_calls: usize,
    /// Time spent on a model or an agent, which have deadlines of their own.
    pub waited: Duration,
    pub panic: Option<String>,
}

impl Capabilities {
    pub fn new(plugin: &Plugin, services: Services, events: Events) -> Self {
        Self {
            plugin: plugin.actor(),
            requested: plugin.manifest.capabilities.clone(),
            granted: plugin.granted.clone(),
            services: Services { withheld: services.withheld.filter(|_| plugin.talks_to_model()), ..services },
            events,
            messages_logged: 0,
            model_calls: 0,
            waited: Duration::ZERO,
            panic: None,
        }
    }

    /// Every call passes here. A denial stops the plugin.
    fn permit<S: ?Sized>(
        &self,
        capability: Capability,
        service: &Option<Arc<S>>,
        function: &str,
        argument: &str,
    ) -> Result<Arc<S>, Error> {
        let (checked, call) = (self.check(capability, service), format!("{capability}.{function}"));
        let argument = crate::text::head(argument, 500);
        let is_hidden = || matches!(function, "read" | "diff") && !self.may_read(argument);
        audit::record(Some(&self.plugin), || Effect::Capability {
            call: &call,
            argument,
            allowed: checked.is_ok() && !is_hidden(),
        })?;
        checked
    }

    fn check<S: ?Sized>(&self, capability: Capability, service: &Option<Arc<S>>) -> Result<Arc<S>, Error> {
        let name = &self.plugin.name;
        let denied = |why: &str| Error::outside(format!("the plugin {name} was stopped: it used {capability}, {why}"));
        if !self.requested.contains(&capability) {
            Err(denied("which its manifest does not ask for")
                .hint(format!("Its plugin.toml needs capabilities = [\"{capability}\"].")))
        } else if !self.granted.contains(&capability) {
            let all: Vec<_> = self.requested.iter().map(ToString::to_string).collect();
            Err(denied("which it was not granted")
                .hint(format!("To allow it, set plugins.{name}.grant = {all:?}; a policy may still forbid it.")))
        } else {
            service.clone().ok_or_else(|| denied("which is not available here"))
        }
    }

    fn waiting<T>(&mut self, work: impl FnOnce() -> T) -> T {
        let started = Instant::now();
        let result = work();
        self.waited += started.elapsed();
        result
    }
}

impl wit::types::Host for Capabilities {}
impl wit::parser_types::Host for Capabilities {}
impl wit::mapper_types::Host for Capabilities {}
impl wit::fixer_types::Host for Capabilities {}
impl wit::verifier_types::Host for Capabilities {}
