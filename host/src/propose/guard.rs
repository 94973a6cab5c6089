//! The guardrails, which hold for every fixer. Each answer is a reason for a person, with the next step.

use std::collections::{BTreeMap, BTreeSet};

use super::inspect::inspect_each;
use super::protected::{may_be_empty, protected_as};
use super::{Fix, is_prose};
use crate::anchor::{Document, Splice};
use crate::git::Head;
use crate::glob::Globs;
use crate::model::{Category, Edit, Finding};
use crate::session::Session;
use crate::verify::{HOW_TO_ADD_A_GATE, Plan, Verifiers};
use crate::{Result, secrets};

/// The risk at which a mapper says that a mistake does harm.
const HARMFUL: u8 = 3;
const SMALL_CHANGE: usize = 20;

/// The guardrails that need nothing but the finding and the settings.
pub struct FindingGuard<'a> {
    session: &'a Session,
    guarded_paths: Globs,
}

impl<'a> FindingGuard<'a> {
    pub fn new(session: &'a Session) -> Result<Self> {
        Ok(Self { session, guarded_paths: session.config.guard.guarded_paths()? })
    }

    /// Why no fix may edit this file.
    pub fn forbids(&self, path: &str) -> Option<String> {
        protected_as(path, &self.session.own_files).map(|what| format!("{path} is {what}, which prmend never edits"))
    }

    /// Why a person should decide on this finding, whatever the fix. `--approve` lifts it.
    pub fn doubts(&self, finding: &Finding) -> Option<String> {
        let guarded_categories = &self.session.config.guard.categories;
        let guarded = finding.concerns().find(|concern| guarded_categories.contains(&concern.category));
        let without_fix = || finding.concerns().filter(|concern| !concern.gives_fix || !finding.gives_fix());
        if let Some(concern) = guarded {
            Some(format!("it is about {}", concern.category))
        } else if finding.is_rating_in_doubt {
            Some("a mapper failed, so it may be of a guarded category".into())
        } else if without_fix().any(|concern| concern.category == Category::Migration) {
            Some("it is about a migration, and gives no concrete fix".into())
        } else if without_fix().any(|concern| concern.category == Category::Logic && concern.risk >= HARMFUL) {
            Some("it changes a business rule, and gives no concrete fix".into())
        } else {
            self.doubts_paths(finding.path())
        }
    }

    fn doubts_paths<'p>(&self, paths: impl IntoIterator<Item = &'p str>) -> Option<String> {
        paths
            .into_iter()
            .find(|path| self.guarded_paths.matches(path))
            .map(|path| format!("{path} matches guard.paths"))
    }
}

pub struct Guard<'a> {
    pub findings: FindingGuard<'a>,
    session: &'a Session,
    head: &'a Head,
    verifiers: &'a Verifiers<'a>,
    in_pull_request: BTreeSet<String>,
}

impl<'a> Guard<'a> {
    pub fn new(session: &'a Session, head: &'a Head, verifiers: &'a Verifiers<'a>) -> Result<Self> {
        let findings = FindingGuard::new(session)?;
        Ok(Self { findings, session, head, verifiers, in_pull_request: head.changed_files() })
    }

    /// Why a person should decide on this fix. `--approve` lifts it.
    pub fn doubts_fix(&self, finding: &Finding, fix: &Fix, plan: &Plan) -> Option<String> {
        let is_small_and_tested =
            fix.changed_lines() <= SMALL_CHANGE && (plan.has_tests() || fix.paths().all(is_prose));
        let is_about_performance = finding.concerns().any(|concern| concern.category == Category::Performance);
        let is_risky = is_about_performance && !is_small_and_tested;
        is_risky
            .then(|| "it is a performance change that is not both small and tested".into())
            .or_else(|| self.findings.doubts_paths(fix.paths()))
    }

    /// Why these edits are refused, as far as their own text shows.
    pub fn refuses_edits(&self, edits: &[Edit]) -> Option<String> {
        let leaks = |line: &String| self.session.setup.secrets.found_in(line) || line.contains(secrets::REDACTED);
        edits.iter().find_map(|edit| {
            let adds_secret = edit.new.iter().any(|line| leaks(line) && !edit.old.contains(line));
            self.findings
                .forbids(&edit.path)
                .or_else(|| adds_secret.then(|| format!("its fix would write a secret into {}", edit.path)))
        })
    }

    /// For each fix and the file of its finding, why it is refused. No fix is judged by what another does.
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
            let file = self.head.file(path).unwrap_or_default();
            let changes: Vec<_> = editors.iter().map(|(_, splices)| *splices).collect();
            let inspections = inspect_each(path, &file, &changes, &|changes| self.verifiers.inspect(changes))?;
            for ((index, splices), seen) in editors.iter().zip(inspections) {
                let is_related = fixes[*index].1 == Some(path) || self.in_pull_request.contains(path) || seen.is_test;
                let refusal = if let Some(objection) = seen.objection {
                    format!("its fix {objection}")
                } else if self.is_by_model(fixes[*index].0) && empties(&file, splices) && !may_be_empty(path) {
                    format!("its fix leaves {path} empty. If the file should go, delete it yourself")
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

    /// A model cannot delete a file, so it may empty one instead. A suggestion means just the lines that it names.
    fn is_by_model(&self, fix: &Fix) -> bool {
        self.session.plugins.named(&fix.fixer).is_ok_and(|fixer| fixer.talks_to_model())
    }
}

/// Whether the splices take all the text out of a file that had some.
fn empties(file: &Document, splices: &[Splice]) -> bool {
    let count_text = |lines: &[String]| lines.iter().filter(|line| !line.trim().is_empty()).count();
    let added: usize = splices.iter().map(|splice| count_text(&splice.lines)).sum();
    let removed: usize = splices.iter().map(|splice| count_text(&file.lines[splice.at.clone()])).sum();
    added == 0 && removed > 0 && removed == count_text(&file.lines)
}
