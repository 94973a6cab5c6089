//! The guardrails, which hold for every fixer. Each answer is a reason for a person, with the next step.

use std::collections::{BTreeMap, BTreeSet};

use super::protected::protected_as;
use super::{Fix, is_prose};
use crate::anchor::{Document, Splice};
use crate::git::Head;
use crate::glob::Globs;
use crate::model::{Category, Edit, Finding};
use crate::plugin::wit::verifier_types::{Change, Inspection};
use crate::session::Session;
use crate::verify::{HOW_TO_ADD_A_GATE, Plan, Verifiers};
use crate::{Error, Result, secrets};

/// The risk at which a mapper says that a mistake does harm.
const HARMFUL: u8 = 3;
const SMALL_CHANGE: usize = 20;

pub struct Guard<'a> {
    session: &'a Session,
    head: &'a Head,
    verifiers: &'a Verifiers<'a>,
    guarded_paths: Globs,
    in_pull_request: BTreeSet<String>,
}

impl<'a> Guard<'a> {
    pub fn new(session: &'a Session, head: &'a Head, verifiers: &'a Verifiers<'a>) -> Result<Self> {
        let guarded_paths =
            Globs::ignoring_case(&session.config.guard.paths).map_err(|error| Error::usage(error.to_string()))?;
        Ok(Self { session, head, verifiers, guarded_paths, in_pull_request: head.changed_files() })
    }

    /// Why no fix may edit this file.
    pub fn forbids(&self, path: &str) -> Option<String> {
        protected_as(path, &self.session.own_files).map(|what| format!("{path} is {what}, which prmend never edits"))
    }

    /// Why a person should decide on this finding, whatever the fix. `--approve` lifts it.
    pub fn doubts_finding(&self, finding: &Finding) -> Option<String> {
        let category = finding.rating.category;
        let gives_fix = finding.suggestion().is_some() || !finding.diffs.is_empty();
        if self.session.config.guard.categories.contains(&category) {
            Some(format!("it is about {category}"))
        } else if finding.is_rating_in_doubt {
            Some("a mapper failed, so it may be of a guarded category".into())
        } else if !gives_fix && category == Category::Migration {
            Some("it is about a migration, and gives no concrete fix".into())
        } else if !gives_fix && category == Category::Logic && finding.rating.risk >= HARMFUL {
            Some("it changes a business rule, and gives no concrete fix".into())
        } else {
            self.doubts_paths(finding.path())
        }
    }

    /// Why a person should decide on this fix. `--approve` lifts it.
    pub fn doubts_fix(&self, finding: &Finding, fix: &Fix, plan: &Plan) -> Option<String> {
        let is_small_and_tested =
            fix.changed_lines() <= SMALL_CHANGE && (plan.has_tests() || fix.paths().all(is_prose));
        let is_risky = finding.rating.category == Category::Performance && !is_small_and_tested;
        is_risky
            .then(|| "it is a performance change that is not both small and tested".into())
            .or_else(|| self.doubts_paths(fix.paths()))
    }

    fn doubts_paths<'p>(&self, paths: impl IntoIterator<Item = &'p str>) -> Option<String> {
        paths
            .into_iter()
            .find(|path| self.guarded_paths.matches(path))
            .map(|path| format!("{path} matches guard.paths"))
    }

    /// Why these edits are refused, as far as their own text shows.
    pub fn refuses_edits(&self, edits: &[Edit]) -> Option<String> {
        let leaks = |line: &String| self.session.setup.secrets.found_in(line) || line.contains(secrets::REDACTED);
        edits.iter().find_map(|edit| {
            let adds_secret = edit.new.iter().any(|line| leaks(line) && !edit.old.contains(line));
            self.forbids(&edit.path)
                .or_else(|| adds_secret.then(|| format!("its fix would write a secret into {}", edit.path)))
        })
    }

    /// For each fix and the file of its finding, why it is refused.
    pub fn refuses_fixes(&self, fixes: &[(&Fix, Option<&str>)], plan: Option<&Plan>) -> Result<Vec<Option<String>>> {
        let max_lines = self.session.config.guard.max_lines;
        let too_large =
            |fix: &Fix| format!("its fix changes {} lines, and guard.max_lines is {max_lines}", fix.changed_lines());
        let mut refusals: Vec<_> =
            fixes.iter().map(|(fix, _)| (fix.changed_lines() > max_lines).then(|| too_large(fix))).collect();

        let mut by_path: BTreeMap<&str, Vec<(usize, &[Splice])>> = BTreeMap::new();
        for (index, (fix, _)) in fixes.iter().enumerate() {
            let files = fix.splices.chunk_by(|a, b| a.path == b.path);
            files.for_each(|splices| by_path.entry(&splices[0].path).or_default().push((index, splices)));
        }
        for (path, editors) in by_path {
            for ((index, _), seen) in editors.iter().zip(self.inspect(path, &editors)?) {
                let is_related = fixes[*index].1 == Some(path) || self.in_pull_request.contains(path) || seen.is_test;
                let refusal = if let Some(objection) = seen.objection {
                    format!("its fix {}", crate::text::one_line(&objection, 300))
                } else if !is_related {
                    format!("its fix edits {path}, which neither the finding nor the pull request touches")
                } else if !is_prose(path) && plan.is_some_and(|plan| !plan.covers(path)) {
                    format!("no gate covers {path}. {HOW_TO_ADD_A_GATE}")
                } else {
                    continue;
                };
                refusals[*index].get_or_insert(refusal);
            }
        }
        Ok(refusals)
    }

    /// What the verifiers see in each editor's change of one file.
    fn inspect(&self, path: &str, editors: &[(usize, &[Splice])]) -> Result<Vec<Inspection>> {
        let file = self.head.file(path).unwrap_or_default();
        let mut splices: Vec<_> = editors.iter().flat_map(|(_, splices)| *splices).collect();
        splices.sort_by_key(|splice| splice.key());
        // All at once where that can be done and finds nothing, as it mostly does; else half by half.
        if editors.len() == 1 || splices.windows(2).all(|pair| pair[0].at.end <= pair[1].at.start) {
            let after = Document::new(file.with(splices)).unwrap_or_default().text();
            let seen = self.verifiers.inspect(Change { path: path.into(), before: file.text(), after })?;
            if editors.len() == 1 || seen.objection.is_none() {
                return Ok(vec![seen; editors.len()]);
            }
        }
        let (first, second) = editors.split_at(editors.len() / 2);
        Ok([self.inspect(path, first)?, self.inspect(path, second)?].concat())
    }
}
