//! The calls that each kind of plugin exports.

use super::bindings::{fixer, mapper, parser, reviewer, verifier};
use super::wit::fixer_types::{Proposal, Task};
use super::wit::mapper_types::{Rating, Subject};
use super::wit::parser_types::{Activity, Reading, ReviewState};
use super::wit::types::{Comment, Diagnostic, Finding};
use super::wit::verifier_types::{Change, Inspection, Plan, Step, TestResults};
use super::{Plugin, Services};
use crate::Result;

/// Calls `$function` of `$world`'s one interface, with the plugin's settings as the last argument.
macro_rules! call {
    ($plugin:expr, $services:expr, $world:ty, $interface:ident.$function:ident($($argument:expr),*)) => {
        $plugin.call($services, |store, instance, settings| {
            <$world>::new(&mut *store, instance)?.$interface().$function(store, $($argument,)* settings)
        })
    };
}

impl Plugin {
    pub fn parse(&self, comments: &[Comment]) -> Result<Vec<Reading>> {
        let readings =
            call!(self, &Services::default(), parser::ParserPlugin, prmend_plugin_parser.call_parse(comments));
        self.one_each(readings?, comments.len(), "comments")
    }

    pub fn review_state(&self, activity: &Activity) -> Result<ReviewState> {
        call!(self, &Services::default(), parser::ParserPlugin, prmend_plugin_parser.call_state(activity))
    }

    pub fn rate(&self, subjects: &[Subject]) -> Result<Vec<Rating>> {
        let ratings = call!(self, &Services::default(), mapper::MapperPlugin, prmend_plugin_mapper.call_rate(subjects));
        self.one_each(ratings?, subjects.len(), "findings")
    }

    pub fn propose(&self, tasks: &[Task], services: &Services) -> Result<Vec<Proposal>> {
        let proposals = call!(self, services, fixer::FixerPlugin, prmend_plugin_fixer.call_propose(tasks));
        self.one_each(proposals?, tasks.len(), "tasks")
    }

    pub fn plan(&self, changed: Option<&[String]>, services: &Services) -> Result<Plan> {
        call!(self, services, verifier::VerifierPlugin, prmend_plugin_verifier.call_plan_steps(changed))
    }

    pub fn plan_install(&self, services: &Services) -> Result<Plan> {
        call!(self, services, verifier::VerifierPlugin, prmend_plugin_verifier.call_plan_install())
    }

    pub fn read_tests(&self, step: &Step, output: &str, services: &Services) -> Result<TestResults> {
        call!(self, services, verifier::VerifierPlugin, prmend_plugin_verifier.call_read_tests(step, output))
    }

    pub fn diagnose(&self, step: Option<&Step>, output: &str, services: &Services) -> Result<Vec<Diagnostic>> {
        call!(self, services, verifier::VerifierPlugin, prmend_plugin_verifier.call_diagnose(step, output))
    }

    pub fn inspect(&self, changes: &[Change], services: &Services) -> Result<Vec<Inspection>> {
        let inspections = call!(self, services, verifier::VerifierPlugin, prmend_plugin_verifier.call_inspect(changes));
        self.one_each(inspections?, changes.len(), "changes")
    }

    pub fn review(&self, title: &str, changed: &[String], services: &Services) -> Result<Vec<Finding>> {
        call!(self, services, reviewer::ReviewerPlugin, prmend_plugin_reviewer.call_review(title, changed))
    }

    /// Answers pair with questions by position, so a plugin cannot speak of what it was not given.
    pub fn one_each<T>(&self, answers: Vec<T>, asked: usize, what: &str) -> Result<Vec<T>> {
        if answers.len() == asked {
            Ok(answers)
        } else {
            Err(self.fault(format!("gave {} answers for {asked} {what}", answers.len())))
        }
    }
}
