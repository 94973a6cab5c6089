//! Stacked delivery: a pull request onto the author's branch, which stays as it is.

use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;

use super::on_forge::Sent;
use super::{Delivered, Outdated};
use crate::anchor::{Locator, Presence};
use crate::config::Config;
use crate::deliver::{self, Draft, Parcel, UPDATE_TRAILER};
use crate::forge::{NewPull, PullSummary};
use crate::git::{Endpoint, Head, Oid, Pushed};
use crate::model::{Outcome, Pull};
use crate::pull::{Examination, PullRequest};
use crate::report::{self, Asked, Ledger};
use crate::{Error, Result, text, triage};

/// A branch of ours on top of this pull request, which the author has yet to decide on.
pub struct Stack {
    branch: String,
    tip: Oid,
    /// `None` if the push worked and opening did not.
    opened: Option<PullSummary>,
}

/// Whether this is one of our stacked pull requests. Those are added to, never stacked on.
pub fn is_stacked(config: &Config, pull: &Pull, head: &Head) -> bool {
    pull.head.name.starts_with(&format!("{}/{}-", config.stacked.prefix, pull.base.name))
        && head
            .history()
            .iter()
            .any(|commit| deliver::stacked_on(&commit.message).is_some_and(|number| number != pull.number))
}

fn name_start(config: &Config, pull: &Pull) -> String {
    format!("{}/{}-", config.stacked.prefix, pull.head.name)
}

fn head_repository(pull: &Pull) -> &str {
    pull.head.repository.as_ref().map_or("", |repository| &repository.path)
}

impl Stack {
    /// With `may_delete`, it also deletes our branches whose fixes have been merged.
    pub fn find(pull: &PullRequest, exam: &Examination, head: &Head, may_delete: bool) -> Result<Option<Self>> {
        let facts = &exam.snapshot.pull;
        let (endpoint, start) = (pull.endpoint(&facts.head)?, name_start(&pull.session.config, facts));
        for (branch, tip) in head.store.remote_branches(&endpoint, &start)?.into_iter().rev() {
            let keep_as = format!("stack/{}", facts.number);
            if pull
                .commit(&head.store, &endpoint, &tip.to_string(), &format!("refs/heads/{branch}"), &keep_as)?
                .is_none()
            {
                return Err(Error::outside(format!("the branch {branch} changed while it was read")).hint("Run again."));
            }
            let mut history = head.at(tip)?.history();
            history.retain(|commit| !head.descends_from(&commit.id));
            let is_ours = |message: &str| deliver::stacked_on(message) == Some(facts.number);
            let was_opened = exam.ledger.stacks.contains_key(&branch);
            if !was_opened && !history.iter().any(|commit| is_ours(&commit.message)) {
                continue;
            }
            let opened = pull.forge.open_pulls(Some((head_repository(facts), &branch)))?.pop();
            if opened.is_some() || !was_opened {
                return Ok(Some(Self { branch, tip, opened }));
            }
            let mut locator = Locator::new(head, &[]);
            let is_merged = history.iter().all(|commit| {
                let mut fixes = deliver::fixes_claimed(&commit.message);
                (is_ours(&commit.message) || commit.message.contains(UPDATE_TRAILER))
                    && fixes.all(|(.., trace)| locator.presence(&trace, &commit.id) == Presence::Present)
            });
            if is_merged && may_delete {
                head.store
                    .delete_branch(&endpoint, &branch, tip)
                    .unwrap_or_else(|error| pull.events().warn(error.cause));
            }
        }
        Ok(None)
    }

    /// Whether its pull request has been merged or closed since it was found.
    fn has_closed(&self, pull: &PullRequest, facts: &Pull) -> Result<bool> {
        Ok(self.opened.is_some() && pull.forge.open_pulls(Some((head_repository(facts), &self.branch)))?.is_empty())
    }
}

/// The commit to work on: the stack's tip, brought up to date. Fixes that were offered already are held.
pub fn resume(
    pull: &PullRequest,
    stack: Option<&Stack>,
    exam: &mut Examination,
    head: &Arc<Head>,
    may_push: bool,
) -> Result<Arc<Head>> {
    let mut waiting = Ledger::default();
    let top = match stack {
        Some(stack) => {
            let top = head.at(up_to_date(pull, &exam.snapshot.pull, stack, head, may_push)?)?;
            triage::recover_fixes(&mut waiting, &top, &mut Locator::new(&top, &exam.findings), &exam.findings, false);
            waiting.fixes.retain(|id, fix| exam.ledger.lacks(id, fix.partial));
            Arc::new(top)
        }
        None => Arc::clone(head),
    };
    for finding in exam.findings.iter_mut().filter(|finding| finding.outcome.remains()) {
        let fix = finding.ids().find_map(|id| waiting.fixes.get(id));
        match (stack.zip(fix), finding.outcome) {
            (Some((_, fix)), _) if fix.partial => continue,
            (Some((stack, _)), _) => {
                finding.settle(Outcome::Proposed, format!("its fix waits on the branch {}", stack.branch))
            }
            (None, Outcome::Proposed) => finding.settle(Outcome::Open, format!("{}, and not taken", finding.reason)),
            (None, _) => continue,
        }
        exam.standing.held.insert(finding.id().into());
    }
    exam.ledger.proposals.extend(waiting.fixes);
    Ok(top)
}

fn up_to_date(pull: &PullRequest, facts: &Pull, stack: &Stack, head: &Head, may_push: bool) -> Result<Oid> {
    if head.at(stack.tip)?.descends_from(&head.commit.to_string()) {
        return Ok(stack.tip);
    }
    let tree = head.store.merge(stack.tip, head.commit)?.map_err(|conflicts| {
        let files: Vec<_> = conflicts.iter().map(|conflict| conflict.path.as_str()).collect();
        Error::outside(format!("the branch {} conflicts with the pull request in {}", stack.branch, files.join(", ")))
            .hint(format!(
                "Merge the pull request's branch into {}, resolve those files, push, and run again.",
                stack.branch
            ))
    })?;
    let message = format!("Merge the author's latest commits\n\n{UPDATE_TRAILER}\n");
    let draft = Draft { tree, parents: vec![stack.tip, head.commit], message };
    if may_push {
        draft.commit_to_push(pull, facts, &head.store)
    } else {
        draft.commit(&pull.session.config, &head.store)
    }
}

/// Pushes `commit`, if there is one, then sees to it that the pull request is open and the bots are asked.
pub fn deliver(
    pull: &PullRequest,
    stack: Option<Stack>,
    parcel: &Parcel,
    commit: Option<Oid>,
    exam: &Examination,
) -> Result<Sent> {
    let (facts, bots) = (&exam.snapshot.pull, &exam.bots);
    let (store, endpoint) = (&parcel.head.store, pull.endpoint(&facts.head)?);
    let stack = match (stack, commit) {
        (None, None) => return Ok(Sent::Nothing),
        (Some(stack), _) if stack.has_closed(pull, facts)? => return Ok(Sent::Outdated(Outdated::StackClosed)),
        (Some(stack), None) => stack,
        (Some(stack), Some(commit)) => {
            if store.push(&endpoint, &stack.branch, Some(stack.tip), commit)? == Pushed::Stale {
                return Ok(Sent::Outdated(Outdated::Moved));
            }
            // If the fixes counted as offered, they would never be offered again.
            if stack.has_closed(pull, facts)? {
                return Ok(Sent::Outdated(Outdated::StackClosed));
            }
            Stack { tip: commit, ..stack }
        }
        (None, Some(commit)) => {
            if store.remote_tip(&endpoint, &facts.head.name)? != Some(parcel.head.commit) {
                return Ok(Sent::Outdated(Outdated::Moved));
            }
            push_new(parcel, &endpoint, facts, commit)?
        }
    };
    let Stack { branch, tip, opened } = stack;
    // The run that opened it was stopped before it had recorded that, and maybe before it had asked anyone.
    if let Some(opened) = opened.as_ref().filter(|_| !exam.ledger.stacks.contains_key(&branch))
        && let Some(Err(error)) = pull.forge.request_reviewers(opened.number, &parcel.config.stacked.reviewers)
    {
        pull.events().warn(error.cause);
    }
    let opened = opened.map_or_else(|| open(pull, parcel, facts, &branch), Ok).map_err(|error| {
        Error::outside(format!(
            "the fixes are on the branch {branch}, and its pull request did not open: {}",
            error.cause
        ))
        .hint("Run again to open it.")
    })?;
    // Bots skip a pull request whose base is not the default branch.
    let ask = || {
        let mut snapshot = pull.forge.snapshot(opened.number)?;
        snapshot.pull.head.commit = tip.to_string();
        for bot in bots.iter().filter(|bot| bot.required) {
            if let Asked::Ignored(why) | Asked::Refused(why) = report::ask_for_review(pull, &mut snapshot, bot)? {
                pull.events().warn(format!("{why}. To have {} reviewed, {}", opened.url, report::ASK_AS_A_PERSON));
            }
        }
        Ok(())
    };
    ask().unwrap_or_else(|error| pull.events().fault(error));
    Ok(Sent::Delivered(Delivered { commit: tip, branch, stack: Some(opened.url) }))
}

fn push_new(parcel: &Parcel, endpoint: &Endpoint, facts: &Pull, tip: Oid) -> Result<Stack> {
    let store = &parcel.head.store;
    let name = format!("{}{}", name_start(parcel.config, facts), jiff::Timestamp::now().strftime("%Y%m%d-%H%M"));
    let with_suffix = format!("{name}-{:04x}", RandomState::new().hash_one(&name) as u16);
    for branch in [name, with_suffix] {
        if store.push(endpoint, &branch, None, tip)? == Pushed::Landed
            && store.remote_tip(endpoint, &branch)? == Some(tip)
        {
            return Ok(Stack { branch, tip, opened: None });
        }
    }
    Err(Error::outside("the stacked branch was not there after it was pushed").hint("Run again."))
}

fn open(pull: &PullRequest, parcel: &Parcel, facts: &Pull, branch: &str) -> Result<PullSummary> {
    let (title, description) = parcel.describe()?;
    let redact = |words: &str| pull.session.setup.secrets.redact(words).into_owned();
    crate::pull::create(
        &*pull.forge,
        pull.events(),
        &NewPull {
            title: redact(&title),
            description: text::fit(&redact(&description), pull.forge.body_limit()),
            head_repository: head_repository(facts).into(),
            head_branch: branch.into(),
            base_branch: facts.head.name.clone(),
            reviewers: parcel.config.stacked.reviewers.clone(),
            delete_branch_on_merge: true,
        },
    )
}
