//! Runs a plan's steps in a scratch checkout.

use std::time::Instant;

use super::grants::StepGrants;
use super::obstacle::Gap;
use super::{Gate, Plan, Planned, Scope, Status, Verifiers};
use crate::event::{Event, Events};
use crate::git::{Checkout, Extras, Head, Oid};
use crate::plugin::wit::verifier_types::{Step, StepKind};
use crate::process::{self, Command, Confinement, End, Output, Runner};
use crate::secrets::Secrets;
use crate::session::Session;
use crate::{Error, Result, digest, text};

const OUTPUT_KEPT: usize = 8000;

pub struct Bench {
    pub checkout: Checkout,
    gaps: Vec<Gap>,
    /// Each fetch step that has run, and how that went.
    fetched: Vec<(Step, Result<()>)>,
    runner: Runner,
    grants: StepGrants,
    events: Events,
    secrets: Secrets,
}

pub struct FailedFetch {
    pub step: Step,
    pub error: Error,
}

/// One pass over a plan's checks.
pub struct Ran {
    pub gates: Vec<Gate>,
    /// Set if a signal from outside ended the last of them.
    pub kill: Option<Error>,
}

impl Bench {
    pub fn open(session: &Session, head: &Head, scope: &Scope, verifiers: &Verifiers) -> Result<Self> {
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
        let extras = Extras::gather(head, &scope.sources, setup.folders.cache.clone(), &setup.events)?;
        let everything = if extras.missing.is_empty() { Plan::default() } else { verifiers.plan(None)? };
        let on_wait = || setup.events.stage("Waiting for another prmend to finish with the scratch checkout");
        Ok(Self {
            checkout: Checkout::open_with(&folder, head, &extras, on_wait)?,
            gaps: extras.missing.into_iter().map(|missing| Gap::new(missing, &everything)).collect(),
            fetched: Vec::new(),
            runner: Runner::new(confinement, &setup.env, &setup.secrets),
            grants: StepGrants { config: session.config.verify.clone(), is_fork: scope.is_fork() },
            events: setup.events.clone(),
            secrets: setup.secrets.clone(),
        })
    }

    /// What this step may need, and the checkout lacks.
    pub fn gap_for(&self, step: &Step) -> Option<&Gap> {
        self.gaps.iter().find(|gap| gap.affects(step))
    }

    /// Downloads the dependencies of `tree`. No step runs twice.
    pub fn fetch(&mut self, plan: &Plan, tree: Oid) -> Result<(), Box<FailedFetch>> {
        for planned in plan.steps(StepKind::Fetch) {
            let step = &planned.step;
            if self.gap_for(step).is_some() {
                continue;
            }
            let known = self.fetched.iter().find(|(fetched, _)| fetched == step).map(|(_, result)| result.clone());
            let result = known.unwrap_or_else(|| {
                let result = self.run_fetch(planned, plan, tree);
                self.fetched.push((step.clone(), result.clone()));
                result
            });
            match result {
                Err(error) if planned.is_optional => {
                    let cause = text::one_line(&error.cause, 500);
                    self.events.warn(format!("verify.commands may lack their dependencies, as {cause}"));
                }
                Err(error) => return Err(Box::new(FailedFetch { step: step.clone(), error })),
                Ok(()) => {}
            }
        }
        Ok(())
    }

    fn run_fetch(&self, planned: &Planned, plan: &Plan, tree: Oid) -> Result<()> {
        self.checkout.reset(tree, &plan.caches)?;
        let (output, remark) = self.run(planned)?;
        if !output.succeeded() {
            let said = self.secrets.scrub(text::tail(output.text().trim(), 1500));
            let hint = remark.unwrap_or_else(|| "Check that it works in a fresh clone".into());
            return Err(Error::outside(format!("`{}` failed:\n{said}", planned.step.name)).hint(format!("{hint}.")));
        }
        self.checkout.keep_untracked(tree)
    }

    /// Runs the plan's checks on a fresh checkout of `tree`, in order, until `is_last` says so.
    pub fn run_gates(
        &self,
        plan: &Plan,
        verifiers: &Verifiers,
        tree: Oid,
        is_last: impl Fn(usize, &Gate) -> bool,
    ) -> Result<Ran> {
        let mut gates: Vec<Gate> = Vec::new();
        for (index, planned) in plan.checks().enumerate() {
            let step = &planned.step;
            if gates.last().is_none_or(|last| last.status == Status::Void) {
                self.checkout.reset(tree, &plan.caches)?;
            }
            let mut kill = None;
            let gate = if let Some(gap) = self.gap_for(step) {
                Gate { remark: Some(gap.missing.reason.clone()), ..Gate::new(&step.name, step.kind, Status::Void) }
            } else if planned.is_optional && self.failed_to_install(&step.dir) {
                // Nothing is there to prepare.
                Gate::new(&step.name, step.kind, Status::Passed)
            } else {
                let (output, remark) = self.run(planned)?;
                kill = was_killed(&output).then(|| killed(step));
                self.read(planned, &output, remark, verifiers)?
            };
            let stop = is_last(index, &gate);
            gates.push(gate);
            if stop || kill.is_some() {
                return Ok(Ran { gates, kill });
            }
        }
        Ok(Ran { gates, kill: None })
    }

    fn failed_to_install(&self, dir: &str) -> bool {
        self.fetched.iter().any(|(step, result)| step.dir == dir && result.is_err())
    }

    /// The result of a gate that has just run.
    fn read(&self, planned: &Planned, output: &Output, remark: Option<String>, verifiers: &Verifiers) -> Result<Gate> {
        let step = &planned.step;
        let (status, remark) = match self.checkout.altered()?.first() {
            Some(path) => (Status::Void, Some(format!("it changed the tracked file {path}"))),
            None if passes(step, output) => (Status::Passed, None),
            None => (Status::Failed, remark),
        };
        let mut gate = Gate { remark, ..Gate::new(&step.name, step.kind, status) };
        gate.is_waived = self.grants.config.allow_failing.contains(&step.name);
        gate.can_name_tests = !step.naming_args.is_empty();

        let roots = [self.checkout.tree.canonicalize().ok(), Some(self.checkout.tree.clone())];
        let prefixes = || roots.iter().flatten().map(|root| format!("{}/", root.display()));
        let printed = self.secrets.redact(&text::printable(&output.text())).into_owned();
        let rooted_at = |root: &str| prefixes().fold(printed.clone(), |text, prefix| text.replace(&prefix, root));
        if gate.status == Status::Failed {
            gate.diagnostics = verifiers.diagnose(planned, &rooted_at("//"))?;
            for diagnostic in &mut gate.diagnostics {
                diagnostic.message = self.secrets.scrub(&diagnostic.message);
            }
        }
        let printed = self.secrets.scrub(&rooted_at(""));
        let is_whole = matches!(output.end, End::Exited(_)) && !was_killed(output) && !output.is_cut();
        if step.kind == StepKind::Test && is_whole && (gate.is_waived || gate.status == Status::Failed) {
            let tests = verifiers.read_tests(planned, &printed)?;
            // A failure that names no test is not explained by the names.
            let explains_the_end = output.succeeded() || !tests.failed.is_empty();
            gate.tests = (explains_the_end && !tests.passed.is_empty()).then_some(tests);
        }
        gate.output = text::tail(&printed, OUTPUT_KEPT).into();
        Ok(gate)
    }

    /// Also gives what the output does not say about a failure.
    pub fn run(&self, planned: &Planned) -> Result<(Output, Option<String>)> {
        let step = &planned.step;
        let command = Command { actor: Some(planned.plugin.clone()), ..self.grants.command(step, &self.checkout) };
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
            End::Crashed => Some("it crashed".into()),
            _ if output.succeeded() => None,
            _ if was_killed(&output) => Some("it was killed by a signal".into()),
            _ => self.runner.likely_denial(&command, &output).map(|denial| self.grants.advice(denial, step.kind)),
        };
        Ok((output, remark))
    }
}

fn passes(step: &Step, output: &Output) -> bool {
    output.succeeded() && (!step.fails_on_output || output.stdout.trim().is_empty())
}

/// A shell whose child gets SIGKILL or SIGTERM exits with 137 or 143.
fn was_killed(output: &Output) -> bool {
    matches!(output.end, End::Killed | End::Exited(137 | 143))
}

fn killed(step: &Step) -> Error {
    Error::outside(format!("`{}` was killed by a signal", step.name))
        .hint("Check that this machine has memory enough for it, and run again.")
}
