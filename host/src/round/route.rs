//! Works out how each finding could be fixed, without running a command or asking a model.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::{Landed, Subject};
use crate::Result;
use crate::anchor::{Locator, Placed};
use crate::git::Head;
use crate::model::{Finding, Route};
use crate::plugin::Plugin;
use crate::propose::{self, Answer, FindingGuard, Fix, Fixers, Guard, is_prose};
use crate::session::Session;
use crate::triage::Standing;
use crate::verify::Verifiers;

/// Gives each finding its route. Without the code, and for a closed finding, only the comment is judged.
pub fn assign_routes(
    session: &Session,
    head: Option<&Arc<Head>>,
    standing: &Standing,
    findings: &mut [Finding],
) -> Result<()> {
    let locator = head.map(|head| Locator::new(head, findings));
    assign(session, head.zip(locator.as_ref()), standing, findings, &[])
}

/// A fix that has landed has shown its route, so it is not placed again.
pub(super) fn assign_after_round(
    session: &Session,
    subject: &Subject,
    findings: &mut [Finding],
    landed: &[Landed],
) -> Result<()> {
    assign(session, Some((subject.head, subject.locator)), subject.standing, findings, landed)
}

fn assign(
    session: &Session,
    code: Option<(&Arc<Head>, &Locator)>,
    standing: &Standing,
    findings: &mut [Finding],
    landed: &[Landed],
) -> Result<()> {
    let guard = FindingGuard::new(session)?;
    for finding in findings.iter_mut() {
        finding.route = by_comment(finding, &guard, standing);
    }
    for fix in landed {
        let route = &mut findings[fix.finding].route;
        if *route == Route::Suggestion && session.plugins.named(&fix.fixer).is_ok_and(Plugin::talks_to_model) {
            *route = Route::Model;
        }
    }
    let Some((head, locator)) = code else { return Ok(()) };
    let landed: BTreeSet<_> = landed.iter().map(|fix| fix.finding).collect();
    let mut undecided: Vec<_> = (findings.iter_mut().enumerate())
        .filter_map(|(index, finding)| (!landed.contains(&index)).then_some(finding))
        .filter(|finding| finding.outcome.remains() && finding.is_trusted && finding.route != Route::Person)
        .map(|finding| (locator.place(finding), finding))
        .collect();
    if !undecided.is_empty()
        && let Err(fault) = by_code(session, head, &mut undecided)
    {
        // A round would meet the same fault, and reports it.
        session.setup.events.debug(format!("no fix can be verified, as {}", fault.cause));
        undecided.into_iter().for_each(|(_, finding)| finding.route = Route::Person);
    }
    Ok(())
}

fn by_comment(finding: &Finding, guard: &FindingGuard, standing: &Standing) -> Route {
    let is_forbidden = finding.path().is_some_and(|path| guard.forbids(path).is_some());
    let is_only_to_be_read = finding.unread.is_some() && !finding.sources[0].is_inline;
    if !finding.is_trusted {
        Route::Approval
    } else if is_forbidden || is_only_to_be_read || standing.held.contains(finding.id()) {
        Route::Person
    } else if guard.doubts(finding).is_some() {
        Route::Approval
    } else if finding.gives_fix() {
        Route::Suggestion
    } else {
        Route::Model
    }
}

/// Places each finding's own fix, and holds it to the guardrails and the plan as a round would.
fn by_code(session: &Session, head: &Arc<Head>, findings: &mut [(Placed, &mut Finding)]) -> Result<()> {
    let verifiers = Verifiers::for_head(session, head)?;
    let guard = Guard::new(session, head, &verifiers)?;
    let paths: BTreeSet<_> = findings.iter().filter_map(|(placed, _)| placed.path.clone()).collect();
    let plan = verifiers.plan(Some(&Vec::from_iter(paths)))?;
    let withheld = session.setup.policy.withheld();

    let mut with_fix = Vec::new();
    for (index, (placed, finding)) in findings.iter_mut().enumerate() {
        let is_checked = |path: &str| is_prose(path) || plan.covers(path);
        let is_withheld = withheld.as_ref().zip(placed.path.as_ref()).is_some_and(|(globs, path)| globs.matches(path));
        if finding.path().is_some() && !placed.path.as_deref().is_some_and(is_checked) {
            finding.route = Route::Person;
        } else if finding.route != Route::Approval {
            finding.route = if is_withheld { Route::Person } else { Route::Model };
            with_fix.extend(finding.gives_fix().then_some(index));
        }
    }

    let tasks = with_fix.iter().map(|&index| propose::task(findings[index].1, &findings[index].0, &[])).collect();
    let mut placed_fixes = Vec::new();
    let quiet = session.setup.events.only_debug();
    for (index, answer) in with_fix.into_iter().zip(Fixers::without_models(session, head, &quiet).ask(tasks)) {
        let Answer::Fix { fixer, fix } = answer else { continue };
        if guard.refuses_edits(&fix.edits).is_some() {
            findings[index].1.route = Route::Person;
        } else if let Ok(fix) = Fix::confirm(fixer, fix.summary, fix.edits, head) {
            placed_fixes.push((index, fix));
        }
    }
    let with_paths: Vec<_> =
        placed_fixes.iter().map(|(index, fix)| (fix, findings[*index].0.path.as_deref())).collect();
    let refusals = guard.refuses_fixes(&with_paths, Some(&plan))?;
    for ((index, fix), refusal) in placed_fixes.iter().zip(refusals) {
        let finding = &mut findings[*index].1;
        finding.route = match refusal {
            Some(_) => Route::Person,
            None if guard.doubts_fix(finding, fix, &plan).is_some() => Route::Approval,
            None => Route::Suggestion,
        };
    }
    Ok(())
}
