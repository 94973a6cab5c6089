//! Runs the user's own `verify.commands` as gates.

use prmend_sdk::gates::{Tree, scan};
use prmend_sdk::{Diagnostic, Plan, Settings, Step, StepKind, Verifier, export};

#[derive(Default, serde::Deserialize)]
struct Commands {
    #[serde(default)]
    commands: Vec<Vec<String>>,
}

impl Verifier for Commands {
    fn configure(&mut self, settings: &Settings) -> Result<(), String> {
        *self = settings.parse()?;
        Ok(())
    }

    fn plan(&self, changed: Option<&[String]>) -> Result<Plan, String> {
        let steps = self.commands.iter().map(|words| step(words)).collect::<Result<Vec<_>, _>>()?;
        let covers = changed.filter(|_| !steps.is_empty()).unwrap_or_default().to_vec();
        Ok(Plan { steps, covers, caches: Vec::new() })
    }

    fn diagnose(&self, _: Option<&Step>, output: &str) -> Vec<Diagnostic> {
        scan(&Tree::head().unwrap_or_default(), "", output)
    }
}

fn step(words: &[String]) -> Result<Step, String> {
    match words {
        [program, args @ ..] if !program.trim().is_empty() => {
            Ok(Step::new(words.join(" "), StepKind::Test, "", program, args))
        }
        _ => Err(r#"verify.commands holds a command with no program; write each as in ["make", "check"]"#.into()),
    }
}

export!(verifier Commands);

#[cfg(test)]
mod tests {
    use super::*;

    fn plan(config: &str) -> Result<Plan, String> {
        let mut verifier = Commands::default();
        verifier.configure(&Settings::from_json(config))?;
        verifier.plan(Some(&["data.csv".into()]))
    }

    #[test]
    fn each_command_is_a_test_step_that_covers_every_file() {
        let plan = plan(r#"{"commands": [["make", "check"], ["./test.sh"]]}"#).unwrap();
        let make = Step::new("make check", StepKind::Test, "", "make", ["check"]);
        assert_eq!(plan.steps, [make, Step::new("./test.sh", StepKind::Test, "", "./test.sh", [""; 0])]);
        assert_eq!(plan.covers, ["data.csv"]);
    }

    #[test]
    fn no_command_covers_nothing() {
        assert_eq!(plan("{}"), Ok(Plan::default()));
    }

    #[test]
    fn an_empty_command_is_an_error() {
        assert!(plan(r#"{"commands": [[]]}"#).unwrap_err().contains("no program"));
    }
}
