//! Where steps run: a scratch checkout, and the grants that each step gets.

use std::time::Instant;

use super::grants::StepGrants;
use super::{Gate, Plan, Scope, Status, Verifiers};
use crate::audit::Actor;
use crate::event::{Event, Events};
use crate::git::{Checkout, Head, Oid};
use crate::plugin::wit::verifier_types::{Step, StepKind};
use crate::process::{self, Command, Confinement, End, Output, Runner};
use crate::secrets::Secrets;
use crate::session::Session;
use crate::{Error, Result, digest, text};

const OUTPUT_KEPT: usize = 8000;

pub struct Bench {
    pub checkout: Checkout,
    pub runner: Runner,
    grants: StepGrants,
    events: Events,
    secrets: Secrets,
}

impl Bench {
    pub fn open(session: &Session, head: &Head, scope: &Scope) -> Result<Self> {
        let setup = &session.setup;
        let confinement = scope.confinement(session)?;
        setup.events.debug(format!("confinement: {confinement}"));
        // Without a private root, tools trip over the unreadable settings files of the folders above them.
        let parent = match confinement {
            Confinement::Landlock => process::private_temp_dir()?,
            Confinement::PrivateRoot | Confinement::Off => setup.folders.cache.join("checkouts"),
        };
        Checkout::prune(&parent);
        let cache = setup.folders.cache.to_string_lossy();
        let folder = parent.join(digest::short_id([&*cache, &scope.repository, &scope.pull.unwrap_or(0).to_string()]));
        let on_wait = || setup.events.stage("Waiting for another prmend to finish with the scratch checkout");
        Ok(Self {
            checkout: Checkout::open(&folder, head, on_wait)?,
            runner: Runner::new(confinement, &setup.env, &setup.secrets),
            grants: StepGrants { config: session.config.verify.clone(), is_fork: scope.is_fork() },
            events: setup.events.clone(),
            secrets: setup.secrets.clone(),
        })
    }

    /// Downloads the dependencies of `tree`.
    pub fn fetch(&self, plan: &Plan, tree: Oid) -> Result<()> {
        for (plugin, step) in plan.steps(StepKind::Fetch) {
            self.checkout.reset(tree, &plan.caches)?;
            let (output, remark) = self.run(plugin, step)?;
            if !output.succeeded() {
                let said = self.secrets.scrub(text::tail(output.text().trim(), 1500));
                let hint = remark.unwrap_or_else(|| "Check that it works in a fresh clone".into());
                return Err(Error::outside(format!("`{}` failed:\n{said}", step.name)).hint(format!("{hint}.")));
            }
        }
        Ok(())
    }

    /// Runs every gate on `tree`, whatever fails.
    pub fn run_all(&self, plan: &Plan, verifiers: &Verifiers, tree: Oid) -> Result<Vec<Gate>> {
        let mut gates: Vec<Gate> = Vec::new();
        for (plugin, step) in plan.gates() {
            if gates.last().is_none_or(|last| last.status == Status::Void) {
                self.checkout.reset(tree, &plan.caches)?;
            }
            gates.push(self.gate(plugin, step, verifiers)?);
        }
        Ok(gates)
    }

    /// Runs one gate on the checkout as it is.
    pub fn gate(&self, plugin: &Actor, step: &Step, verifiers: &Verifiers) -> Result<Gate> {
        let (output, remark) = self.run(plugin, step)?;
        let (status, remark) = match self.checkout.altered()?.first() {
            Some(path) => (Status::Void, Some(format!("it changed the tracked file {path}"))),
            None if passes(step, &output) => (Status::Passed, None),
            None => (Status::Failed, remark),
        };
        let roots = [self.checkout.tree.canonicalize().ok(), Some(self.checkout.tree.clone())];
        let prefixes = || roots.iter().flatten().map(|root| format!("{}/", root.display()));
        let printed = self.secrets.redact(&text::printable(&output.text())).into_owned();
        let rooted_at = |root: &str| prefixes().fold(printed.clone(), |text, prefix| text.replace(&prefix, root));
        let mut diagnostics =
            if status == Status::Failed { verifiers.diagnose(plugin, step, &rooted_at("//"))? } else { Vec::new() };
        diagnostics.iter_mut().for_each(|diagnostic| diagnostic.message = self.secrets.scrub(&diagnostic.message));
        let output = text::tail(&self.secrets.scrub(&rooted_at("")), OUTPUT_KEPT).into();
        Ok(Gate { name: step.name.clone(), kind: step.kind, status, diagnostics, output, remark })
    }

    /// Also gives what the output does not say about a failure.
    pub fn run(&self, plugin: &Actor, step: &Step) -> Result<(Output, Option<String>)> {
        let command = Command { actor: Some(plugin.clone()), ..self.grants.command(step, &self.checkout) };
        let timeout = command.timeout;
        self.events.stage(format!("Running {}", step.name));
        let started = Instant::now();
        let output = self.runner.run(&command)?;
        self.events.emit(Event::Step {
            name: step.name.clone(),
            passed: passes(step, &output),
            took: started.elapsed(),
        });
        let remark = match output.end {
            End::TimedOut => Some(format!("it timed out after {} s, which is verify.timeout", timeout.as_secs())),
            _ if output.succeeded() => None,
            _ => self.runner.likely_denial(&command, &output).map(|denial| self.grants.advice(denial, step.kind)),
        };
        Ok((output, remark))
    }
}

fn passes(step: &Step, output: &Output) -> bool {
    output.succeeded() && (!step.fails_on_output || output.stdout.trim().is_empty())
}
