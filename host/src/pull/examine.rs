//! Reads a pull request whole: its findings and where each stands, its bots and its checks.

use std::sync::Arc;

use super::PullRequest;
use crate::anchor::Locator;
use crate::git::Head;
use crate::model::{Check, CheckOrigin, CheckState, Finding, Snapshot};
use crate::parse::{self, BotState, Claims, Parsed, Progress};
use crate::report::{Ledger, Reports};
use crate::triage::{self, Evidence, Standing};
use crate::{Error, Result};

pub struct Examination {
    pub snapshot: Snapshot,
    /// Every check on the head. Only readiness cannot do without them.
    pub checks: Result<Vec<Check>>,
    /// The positions of those that are a bot's signal, and not CI.
    pub signals: Vec<usize>,
    /// The bots' own checks that are red.
    pub failed_bot_checks: Vec<Check>,
    pub bots: Vec<BotState>,
    pub findings: Vec<Finding>,
    pub ledger: Ledger,
    pub standing: Standing,
    /// Present if the code had to be looked at.
    pub head: Option<Arc<Head>>,
    /// What went wrong, and may have hidden something.
    pub faults: Vec<Error>,
}

impl PullRequest {
    /// Looks at the code only if that could close or reopen a finding. `others` are findings from elsewhere.
    pub fn examine(&self, snapshot: Snapshot, others: Vec<Finding>) -> Result<Examination> {
        self.examine_with(snapshot, others, false)
    }

    /// As [`Self::examine`], and always gets the head, for a round to work on.
    pub fn examine_code(&self, snapshot: Snapshot, others: Vec<Finding>) -> Result<(Examination, Arc<Head>)> {
        let examination = self.examine_with(snapshot, others, true)?;
        let head = examination.head.clone().map_or_else(|| self.head(&examination.snapshot.pull, &[]), Ok)?;
        Ok((examination, head))
    }

    fn examine_with(&self, snapshot: Snapshot, mut others: Vec<Finding>, wants_code: bool) -> Result<Examination> {
        others.extend(crate::review::posted(self, &snapshot));
        let (session, pull) = (&self.session, &snapshot.pull);
        let is_writer = |account: &_| self.is_writer(account);
        let claims = Claims::new(&session.plugins, &session.config.bots, &is_writer);
        let mut read_checks = None;
        let mut annotation_faults = Vec::new();
        // Annotations merge with comments, so where any are wanted the checks are read first.
        if claims.parsers().iter().any(|parser| parser.manifest.annotations) {
            let checks = read_checks.insert(self.forge.checks(&pull.head.commit)).as_deref().map_err(Clone::clone)?;
            let fetch = |check: &Check| self.forge.annotations(check);
            let annotated = parse::parse_annotations(checks, &pull.head.commit, &claims, fetch, self.events());
            others.extend(annotated.findings);
            annotation_faults = annotated.faults;
        }
        let get_checks = || read_checks.unwrap_or_else(|| self.forge.checks(&pull.head.commit));
        let feed = parse::Feed::Forge { head: &pull.head.commit };
        let find = || triage::findings(&snapshot.comments, feed, others, &claims, &session.plugins, self.events());
        let (parsed, checks) =
            crate::parallel::both(find, || crate::parallel::both(get_checks, || self.ask_about_resolvers(&snapshot)).0);
        let Parsed { mut findings, mut faults } = parsed;
        faults.extend(annotation_faults);
        let known_checks =
            checks.as_deref().inspect_err(|error| self.events().debug(error.to_string())).unwrap_or_default();
        let is_signal = |check: &Check| claims.parsers().iter().any(|parser| claims.is_signal_of(parser, check));
        let signals = (0..known_checks.len()).filter(|&index| is_signal(&known_checks[index])).collect();
        let bots = parse::bot_states(&snapshot, known_checks, &claims, &mut faults);
        let failed_bot_checks = failed_bot_checks(known_checks, &claims, &bots);

        let mut ledger = Reports::read(self, &snapshot)?.ledger;
        if faults.is_empty() {
            let is_read = |bot: &str| session.plugins.named(bot).is_ok_and(|parser| !claims.ignores_bot(parser));
            triage::restore_removed(&mut findings, &ledger, is_read);
        }
        let may_resolve = |account: Option<&_>| self.may_resolve(pull, account);
        let evidence = |ledger| Evidence { head: &pull.head.commit, ledger, bots: &bots, may_resolve: &may_resolve };
        let stored = ledger.clone();
        let head = match (wants_code || evidence(&stored).needs_code(&findings)).then(|| self.head(pull, &findings)) {
            Some(Err(error)) if wants_code => return Err(error),
            fetched => fetched.and_then(|head| head.map_err(|error| faults.push(error)).ok()),
        };
        let mut locator = head.as_deref().map(|head| Locator::new(head, &findings));
        if let Some((head, locator)) = head.as_deref().zip(locator.as_mut()) {
            triage::recover_fixes(&mut ledger, head, locator, &findings, pull.from_fork);
        }
        let standing = evidence(&ledger).settle(&mut findings, locator.as_mut());
        parse::end_superseded(&mut findings, &snapshot, known_checks, &bots);
        faults.iter().cloned().for_each(|fault| self.events().fault(fault));
        Ok(Examination { snapshot, checks, signals, failed_bot_checks, bots, findings, ledger, standing, head, faults })
    }

    /// Asks about everyone who resolved a thread at once. The forge keeps the answers for when they are needed.
    fn ask_about_resolvers(&self, snapshot: &Snapshot) {
        const AT_ONCE: usize = 16;
        let threads = snapshot.comments.iter().filter_map(|comment| comment.thread.as_ref());
        let resolvers: std::collections::HashSet<_> =
            threads.filter_map(|thread| thread.resolved_by.as_ref()).collect();
        std::thread::scope(|scope| {
            for account in resolvers.into_iter().take(AT_ONCE) {
                scope.spawn(move || self.may_resolve(&snapshot.pull, Some(account)));
            }
        });
    }
}

/// Leaves out a check that is red only to say that its bot did not review, which the bot's state already tells.
fn failed_bot_checks(checks: &[Check], claims: &Claims, bots: &[BotState]) -> Vec<Check> {
    let is_notice = |bot: &str| {
        let state = bots.iter().find(|state| state.bot == bot).map(|state| &state.progress);
        matches!(state, Some(Progress::RateLimited(_) | Progress::Paused | Progress::Skipped(_) | Progress::Ceased))
    };
    let is_verdict = |check: &&Check| {
        let mut owners = claims.parsers().iter().filter(|parser| claims.is_signal_of(parser, check));
        owners.any(|parser| !claims.ignores_check(parser, check) && !is_notice(parser.name()))
    };
    // The forge's own job that runs a bot is red when the bot could not run, and never for what it found.
    let failed = checks.iter().filter(|check| check.state == CheckState::Failed);
    failed.filter(|check| !matches!(check.origin, CheckOrigin::Service { .. })).filter(is_verdict).cloned().collect()
}
