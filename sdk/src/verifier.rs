//! Verifiers know a language's tools.

pub use crate::bindings::shared::prmend::plugin::verifier_types::{
    Change, Inspection, Plan, Step, StepKind, TestResults,
};
use crate::bindings::verifier::exports::prmend::plugin::verifier::Guest;
use crate::export::start;
use crate::{Diagnostic, Export, Settings};

/// Describes the steps that check a change, and reads their output. The host runs them.
pub trait Verifier: Default {
    /// Takes the user's settings, before any other call.
    fn configure(&mut self, _settings: &Settings) -> Result<(), String> {
        Ok(())
    }

    /// The steps that check these files or, given `None`, the whole project.
    fn plan(&self, changed: Option<&[String]>) -> Result<Plan, String>;

    /// What the user's own commands need installed. Only its caches and its fetch and prepare steps count.
    fn install(&self) -> Result<Plan, String> {
        self.plan(None)
    }

    /// The tests in the output of one of its test steps. Without this method, the common runners are read.
    fn read_tests(&self, step: &Step, output: &str) -> TestResults {
        let is_cut_short = crate::gates::stops_at_a_failure(&format!("{} {}", step.program, step.args.join(" ")));
        crate::gates::read_tests(if is_cut_short { "" } else { output })
    }

    /// The complaints in the output of one of its own steps or, given `None`, in any log.
    fn diagnose(&self, step: Option<&Step>, output: &str) -> Vec<Diagnostic>;

    /// Whether a changed file is a test, and whether the change weakens the gates.
    fn inspect(&self, _change: &Change) -> Inspection {
        Inspection { is_test: false, objection: None }
    }
}

impl Step {
    /// A step that runs `program` in `dir`.
    pub fn new<A: Into<String>>(
        name: impl Into<String>,
        kind: StepKind,
        dir: &str,
        program: &str,
        args: impl IntoIterator<Item = A>,
    ) -> Self {
        Self {
            name: name.into(),
            kind,
            program: program.into(),
            args: args.into_iter().map(Into::into).collect(),
            dir: dir.into(),
            env: Vec::new(),
            fails_on_output: false,
            naming_args: Vec::new(),
        }
    }

    /// The step, with the arguments that make it run every test and print each one's name.
    pub fn with_naming_args(mut self, args: &[&str]) -> Self {
        self.naming_args = args.iter().map(|&arg| arg.into()).collect();
        self
    }

    /// The step, with these variables added to its environment.
    pub fn with_env(mut self, variables: &[(&str, &str)]) -> Self {
        self.env.extend(variables.iter().map(|&(name, value)| (name.into(), value.into())));
        self
    }
}

#[expect(clippy::derivable_impls, reason = "the type is generated")]
impl Default for Plan {
    fn default() -> Self {
        Self { steps: Vec::new(), covers: Vec::new(), caches: Vec::new() }
    }
}

impl<P: Verifier> Guest for Export<P> {
    fn plan_steps(changed: Option<Vec<String>>, config: String) -> Result<Plan, String> {
        start!(P, config).plan(changed.as_deref())
    }

    fn plan_install(config: String) -> Result<Plan, String> {
        start!(P, config).install()
    }

    fn read_tests(step: Step, output: String, config: String) -> Result<TestResults, String> {
        Ok(start!(P, config).read_tests(&step, &output))
    }

    fn diagnose(step: Option<Step>, output: String, config: String) -> Result<Vec<Diagnostic>, String> {
        Ok(start!(P, config).diagnose(step.as_ref(), &output))
    }

    fn inspect(changes: Vec<Change>, config: String) -> Result<Vec<Inspection>, String> {
        let verifier = start!(P, config);
        Ok(changes.iter().map(|change| verifier.inspect(change)).collect())
    }
}
