//! Asks the verifier plugins what to run, and holds them to their manifests.

use std::collections::HashSet;
use std::sync::{Arc, OnceLock};

use crate::audit::Actor;
use crate::config::VerifyConfig;
use crate::event::Events;
use crate::git::Head;
use crate::glob::Globs;
use crate::model::Diagnostic;
use crate::plugin::wit::verifier_types::{Step, StepKind, TestResults};
use crate::plugin::{self, Kind, Plugin, Services};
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
    events: &'a Events,
    /// What is installed for `verify.commands`, once that has been asked.
    installation: OnceLock<Plan>,
}

#[derive(Default, Clone)]
pub struct Plan {
    /// Cheapest first.
    steps: Vec<Planned>,
    covered: HashSet<String>,
    pub caches: Vec<String>,
}

#[derive(Clone, PartialEq, Eq)]
pub struct Planned {
    /// The plugin that gave it.
    pub plugin: Actor,
    pub step: Step,
    /// It installs what the user's own commands may or may not need, so a failed install is only a warning.
    pub is_optional: bool,
}

impl Plan {
    pub fn all(&self) -> impl Iterator<Item = &Planned> {
        self.steps.iter()
    }

    pub fn steps(&self, kind: StepKind) -> impl Iterator<Item = &Planned> {
        self.all().filter(move |planned| planned.step.kind == kind)
    }

    pub fn gates(&self) -> impl Iterator<Item = &Planned> {
        self.all().filter(|planned| is_gate(&planned.step))
    }

    /// What runs on each tree under test: the prepare steps, and then the gates.
    pub fn checks(&self) -> impl Iterator<Item = &Planned> {
        self.steps(StepKind::Prepare).chain(self.gates())
    }

    pub fn gate_names(&self) -> Vec<&str> {
        self.gates().map(|planned| planned.step.name.as_str()).collect()
    }

    pub fn has_tests(&self) -> bool {
        self.steps(StepKind::Test).next().is_some()
    }

    pub fn covers(&self, path: &str) -> bool {
        self.covered.contains(path)
    }
}

fn is_gate(step: &Step) -> bool {
    matches!(step.kind, StepKind::Format | StepKind::Build | StepKind::Lint | StepKind::Test)
}

impl<'a> Verifiers<'a> {
    pub fn for_head(session: &'a Session, head: &Arc<Head>) -> Result<Self> {
        let config = &session.config.verify;
        let paths = head.file_paths()?;
        let mut plugins = Vec::new();
        for plugin in session.plugins.of_kind(Kind::Verifier) {
            let files = Globs::new(&plugin.manifest.files).map_err(|error| plugin.fault(error))?;
            let has_commands = plugin.manifest.programs_from_config && !config.commands.is_empty();
            plugins.extend((has_commands || paths.iter().any(|path| files.matches(path))).then_some(plugin));
        }
        let services = Services { workspace: Some(Arc::clone(head) as _), ..Services::default() };
        let missing = session.plugins.refused.first().map(|refused| &refused.fault);
        let setup = &session.setup;
        let installation = OnceLock::new();
        Ok(Self { plugins, config, missing, policy: &setup.policy, services, events: &setup.events, installation })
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
                plan.steps.extend(given.steps.into_iter().map(|step| self.planned(plugin, step)));
                plan.covered.extend(given.covers);
                plan.caches.extend(given.caches);
            }
        }
        if has_commands && plan.gates().next().is_some() {
            let installation = self.installation.get_or_init(|| self.installation());
            plan.steps.extend(installation.steps.iter().cloned());
            plan.caches.extend(installation.caches.iter().cloned());
        }
        plan.steps.sort_by_key(|planned| planned.step.kind);
        Ok(plan)
    }

    fn planned(&self, plugin: &Plugin, mut step: Step) -> Planned {
        if self.config.allow_failing.contains(&step.name) {
            step.args.extend(step.naming_args.iter().cloned());
        }
        Planned { plugin: plugin.actor(), step, is_optional: false }
    }

    /// The steps with which the language verifiers would install the whole project.
    fn installation(&self) -> Plan {
        let mut plan = Plan::default();
        for plugin in self.plugins.iter().filter(|plugin| !plugin.manifest.programs_from_config) {
            let given = plugin.plan_install(&self.services).and_then(|mut given| {
                given.steps.retain(|step| matches!(step.kind, StepKind::Fetch | StepKind::Prepare));
                given.steps.iter().try_for_each(|step| self.admit(plugin, step))?;
                Ok(given)
            });
            match given {
                Ok(given) => {
                    let optional = |step| Planned { plugin: plugin.actor(), step, is_optional: true };
                    plan.steps.extend(given.steps.into_iter().map(optional));
                    plan.caches.extend(given.caches);
                }
                Err(error) => {
                    let name = plugin.name();
                    self.events.warn(format!("verify.commands run without what {name} installs, as {}", error.cause));
                }
            }
        }
        plan
    }

    fn is_on(&self, kind: StepKind) -> bool {
        match kind {
            StepKind::Fetch | StepKind::Prepare | StepKind::Repair => true,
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

    /// The complaints that the plugin which gave a step reads in its output.
    pub fn diagnose(&self, planned: &Planned, output: &str) -> Result<Vec<Diagnostic>> {
        self.giver(planned)?.diagnose(Some(&planned.step), output, &self.services)
    }

    /// The tests that the plugin which gave a step reads in its output.
    pub fn read_tests(&self, planned: &Planned, output: &str) -> Result<TestResults> {
        self.giver(planned)?.read_tests(&planned.step, output, &self.services)
    }

    fn giver(&self, planned: &Planned) -> Result<&Plugin> {
        let name = &planned.plugin.name;
        let giver = self.plugins.iter().copied().find(|plugin| plugin.name() == name);
        giver.ok_or_else(|| Error::outside(format!("the verifier {name} is not loaded")))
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
