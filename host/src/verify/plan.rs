//! Asks the verifier plugins what to run, and holds them to their manifests.

use std::collections::HashSet;
use std::sync::Arc;

use crate::audit::Actor;
use crate::config::VerifyConfig;
use crate::git::Head;
use crate::glob::Globs;
use crate::model::Diagnostic;
use crate::plugin::wit::verifier_types::{Step, StepKind};
use crate::plugin::{self, Kind, Plugin, Services, Workspace};
use crate::policy::Policy;
use crate::session::Session;
use crate::{Error, Result};

/// The verifiers that have a say in one project.
pub struct Verifiers<'a> {
    pub(super) plugins: Vec<&'a Plugin>,
    pub(super) config: &'a VerifyConfig,
    policy: &'a Policy,
    /// Why a plugin that might have had a say is missing.
    missing: Option<&'a Error>,
    pub(super) services: Services,
}

#[derive(Default, PartialEq, Eq)]
pub struct Plan {
    /// Cheapest first, each with the plugin that gave it.
    steps: Vec<(Actor, Step)>,
    covered: HashSet<String>,
    pub caches: Vec<String>,
}

impl Plan {
    pub fn all(&self) -> impl Iterator<Item = &(Actor, Step)> {
        self.steps.iter()
    }

    pub fn steps(&self, kind: StepKind) -> impl Iterator<Item = &(Actor, Step)> {
        self.all().filter(move |(_, step)| step.kind == kind)
    }

    pub fn gates(&self) -> impl Iterator<Item = &(Actor, Step)> {
        self.all().filter(|(_, step)| is_gate(step))
    }

    pub fn gate_names(&self) -> Vec<&str> {
        self.gates().map(|(_, step)| step.name.as_str()).collect()
    }

    pub fn has_tests(&self) -> bool {
        self.steps(StepKind::Test).next().is_some()
    }

    pub fn covers(&self, path: &str) -> bool {
        self.covered.contains(path)
    }
}

fn is_gate(step: &Step) -> bool {
    step.kind >= StepKind::Format
}

impl<'a> Verifiers<'a> {
    pub fn for_head(session: &'a Session, head: &Arc<Head>) -> Result<Self> {
        let config = &session.config.verify;
        let mut plugins = Vec::new();
        for plugin in session.plugins.of_kind(Kind::Verifier) {
            let files = Globs::new(&plugin.manifest.files).map_err(|error| plugin.fault(error))?;
            let has_commands = plugin.manifest.programs_from_config && !config.commands.is_empty();
            plugins.extend((has_commands || head.paths().iter().any(|path| files.matches(path))).then_some(plugin));
        }
        let services = Services { workspace: Some(Arc::clone(head) as _), ..Services::default() };
        let missing = session.plugins.refused.first().map(|refused| &refused.fault);
        Ok(Self { plugins, config, missing, policy: &session.setup.policy, services })
    }

    /// The steps that check these files or, given none, the whole project.
    pub fn plan(&self, changed: Option<&[String]>) -> Result<Plan> {
        self.missing.cloned().map_or(Ok(()), Err)?;
        let has_commands = !self.config.commands.is_empty();
        let planners: Vec<_> =
            self.plugins.iter().copied().filter(|p| p.manifest.programs_from_config == has_commands).collect();
        plugin::preload(planners.iter().copied());
        let mut plan = Plan::default();
        for plugin in planners {
            let mut given = plugin.plan(changed, &self.services)?;
            given.steps.retain(|step| self.is_on(step.kind));
            given.steps.iter().try_for_each(|step| self.admit(plugin, step))?;
            if given.steps.iter().any(is_gate) {
                plan.steps.extend(given.steps.into_iter().map(|step| (plugin.actor(), step)));
                plan.covered.extend(given.covers);
                plan.caches.extend(given.caches);
            }
        }
        plan.steps.sort_by_key(|(_, step)| step.kind);
        Ok(plan)
    }

    fn is_on(&self, kind: StepKind) -> bool {
        match kind {
            StepKind::Fetch | StepKind::Repair => true,
            StepKind::Format | StepKind::Lint => self.config.lint,
            StepKind::Build => self.config.build,
            StepKind::Test => self.config.test,
        }
    }

    fn admit(&self, plugin: &Plugin, step: &Step) -> Result<(), Error> {
        let manifest = &plugin.manifest;
        let is_configured = |words: &Vec<String>| words.split_first() == Some((&step.program, &step.args));
        let is_named = Globs::new(&manifest.programs).is_ok_and(|programs| programs.matches(&step.program));
        if !(is_named || manifest.programs_from_config && self.config.commands.iter().any(is_configured)) {
            return Err(plugin.fault(format!("wants to run {:?}, which its manifest does not name", step.program)));
        }
        self.policy.check_program(&step.program)?;
        if !step.dir.is_empty() && !crate::propose::is_plain_path(&step.dir) {
            return Err(plugin.fault(format!("wants to run a step in {:?}, outside the checkout", step.dir)));
        }
        // With these it could have a program of its own choosing run under a name that its manifest does give.
        let swaps_program = |name: &str| name == "PATH" || name.starts_with("LD_") || name.starts_with("DYLD_");
        match step.env.iter().find(|(name, _)| swaps_program(&name.to_uppercase())) {
            Some((name, _)) => Err(plugin.fault(format!("wants to set {name} for a step"))),
            None => Ok(()),
        }
    }

    /// What the plugin that gave a step reads in its output.
    pub fn diagnose(&self, plugin: &Actor, step: &Step, output: &str) -> Result<Vec<Diagnostic>> {
        let giver = self.plugins.iter().find(|candidate| candidate.name() == plugin.name);
        giver.map_or(Ok(Vec::new()), |giver| giver.diagnose(Some(step), output, &self.services))
    }

    /// What the verifiers read in a CI log. The one that reads any tool's output is among them.
    pub fn read_log(session: &Session, head: &Arc<Head>, log: &str) -> Result<Vec<Diagnostic>> {
        let Verifiers { mut plugins, services, .. } = Verifiers::for_head(session, head)?;
        plugins.retain(|plugin| !plugin.manifest.programs_from_config);
        plugins.extend(session.plugins.of_kind(Kind::Verifier).filter(|plugin| plugin.manifest.programs_from_config));
        let read: Result<Vec<_>> = plugins.iter().map(|plugin| plugin.diagnose(None, log, &services)).collect();
        Ok(read?.concat())
    }
}
