//! Has each mapper in turn rate the findings.

use rayon::prelude::*;

use crate::model::Finding;
use crate::plugin::wit::mapper_types::Subject;
use crate::plugin::{self, Kind, Plugin, Plugins};
use crate::{Error, Result};

/// A repository's rules and mappers can add to the guardrails, and never take from them. So where it has any, each
/// finding is first rated without them, and keeps that concern too.
pub fn rate(findings: &mut [Finding], plugins: &Plugins) -> Vec<Error> {
    let mut faults = Vec::new();
    if let Some(users_mappers) = plugins.users_mappers() {
        let unrated: Vec<_> = findings.iter().map(|finding| finding.rating).collect();
        faults = rate_with(findings, users_mappers.iter());
        for (finding, unrated) in findings.iter_mut().zip(unrated) {
            finding.other_concerns.insert(finding.concern());
            finding.rating = unrated;
        }
    }
    for fault in rate_with(findings, plugins.of_kind(Kind::Mapper)) {
        if !faults.contains(&fault) {
            faults.push(fault);
        }
    }
    faults
}

/// A mapper that fails leaves every rating in doubt, and is returned as a fault.
fn rate_with<'a>(findings: &mut [Finding], mappers: impl Iterator<Item = &'a Plugin>) -> Vec<Error> {
    let mut faults = Vec::new();
    let mut is_rated = false;
    for mapper in mappers {
        let batches: Vec<_> = plugin::batches(findings, |finding| finding.text.len()).collect();
        let rate = |batch: &&[Finding]| mapper.rate(&batch.iter().map(|f| subject(f, is_rated)).collect::<Vec<_>>());
        match batches.par_iter().map(rate).collect::<Result<Vec<_>>>() {
            Ok(ratings) => {
                findings.iter_mut().zip(ratings.into_iter().flatten()).for_each(|(f, rating)| f.rating = rating);
                is_rated = true;
            }
            Err(fault) => faults.push(fault),
        }
    }
    findings.iter_mut().for_each(|finding| finding.is_rating_in_doubt |= !faults.is_empty());
    faults
}

fn subject(finding: &Finding, is_rated: bool) -> Subject {
    Subject {
        bot: finding.bot().into(),
        path: finding.path().map(Into::into),
        title: finding.title.clone(),
        text: finding.text.clone(),
        severity_label: finding.severity_label.clone(),
        labels: finding.labels.clone(),
        has_suggestion: finding.suggestion().is_some(),
        has_diff: !finding.diffs.is_empty(),
        rating: is_rated.then_some(finding.rating),
    }
}
