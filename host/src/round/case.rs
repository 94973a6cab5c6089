//! One finding's way through a round.

use crate::anchor::{Place, Placed};
use crate::model::{Edit, Finding, LineRange, Outcome};
use crate::plugin::wit::fixer_types::Attempt;
use crate::propose::{Fix, Guard, Pool};
use crate::verify::{Failure, Plan};

pub enum Progress {
    Untried,
    /// Its last fix was refused, and the fixers may try again.
    Retry,
    Offered(Fix),
    /// Past the guardrails. It enters the pool unless another fix has its lines.
    Admitted(Fix),
    Entered(usize),
    Verified(usize),
    /// Its finding has its outcome.
    Ended,
}

pub struct Case<'f> {
    /// The finding's position among all.
    pub index: usize,
    pub finding: &'f mut Finding,
    pub placed: Placed,
    pub progress: Progress,
    pub attempts: Vec<Attempt>,
    /// A guardrail's doubt that did not stop it, since a person approved it or will review it.
    pub flag: Option<String>,
    pub has_failed_gates: bool,
    /// It had a fix, which no gate could check.
    pub is_unverified: bool,
    pub is_guarded: bool,
    pub tried: Option<super::Tried>,
    doubts_are_lifted: bool,
}

impl<'f> Case<'f> {
    pub fn new(index: usize, finding: &'f mut Finding, placed: Placed, is_approved: bool) -> Self {
        let (progress, attempts) = (Progress::Untried, Vec::new());
        Self {
            index,
            finding,
            placed,
            progress,
            attempts,
            flag: None,
            has_failed_gates: false,
            is_unverified: false,
            is_guarded: false,
            tried: None,
            doubts_are_lifted: is_approved,
        }
    }

    pub fn fix<'a>(&'a self, pool: &'a Pool) -> Option<&'a Fix> {
        match &self.progress {
            Progress::Offered(fix) | Progress::Admitted(fix) => Some(fix),
            Progress::Entered(fix) | Progress::Verified(fix) => Some(pool.fix(*fix)),
            Progress::Untried | Progress::Retry | Progress::Ended => None,
        }
    }

    /// It counts towards `fix.max_fixes`.
    pub fn has_used_a_turn(&self) -> bool {
        match self.progress {
            Progress::Untried => false,
            Progress::Ended => matches!(self.finding.outcome, Outcome::Failed | Outcome::Declined),
            _ => true,
        }
    }

    pub fn end(&mut self, outcome: Outcome, reason: impl Into<String>) {
        self.finding.settle(outcome, reason);
        self.progress = Progress::Ended;
    }

    pub fn end_unverified(&mut self, outcome: Outcome, reason: &str) {
        self.is_unverified = true;
        self.end(outcome, reason);
    }

    /// A guardrail stops it.
    pub fn stop(&mut self, reason: String) {
        self.is_guarded = true;
        self.end(Outcome::Manual, reason);
    }

    /// Ends it before any fixer is asked, if the guardrails would refuse every fix.
    pub fn screen(&mut self, guard: &Guard, is_reviewed_anyway: bool) {
        let is_approved = self.doubts_are_lifted;
        // No fix can show that a whole review has been dealt with.
        let is_whole_review = self.finding.is_trusted && !self.finding.sources[0].is_inline;
        if let Some(cause) = self.finding.unread.as_ref().filter(|_| is_whole_review) {
            let reason = format!("the comment was not fully understood: {cause}. Read it, then dismiss this");
            return self.end(Outcome::Manual, reason);
        }
        self.doubts_are_lifted |= is_reviewed_anyway;
        let path = self.finding.path();
        if let Some(reason) = path.and_then(|path| guard.findings.forbids(path)) {
            self.stop(reason);
        } else if let (Some(path), None) = (path, &self.placed.path) {
            self.end(Outcome::Manual, format!("{path} is not in the head. If the finding is moot, dismiss it"));
        } else if !self.finding.is_trusted && !is_approved {
            // No delivery lifts this, as the gates would run its edit, or a model read its words, before any review.
            let id = self.finding.id();
            let bot = self.finding.bot();
            self.stop(format!(
                "{bot} is an unknown app, so its fix needs approval: read it, then pass `--approve {id}`"
            ));
        } else {
            self.doubt(guard.findings.doubts(self.finding));
        }
    }

    fn doubt(&mut self, doubt: Option<String>) {
        match doubt {
            Some(doubt) if self.doubts_are_lifted => drop(self.flag.get_or_insert(doubt)),
            Some(doubt) => {
                let id = self.finding.id();
                self.stop(format!("{doubt}, so a person decides: fix it, or pass `--approve {id}`"));
            }
            None => {}
        }
    }

    pub fn admit(&mut self, refusal: Option<String>, guard: &Guard, plan: &Plan) {
        match (std::mem::replace(&mut self.progress, Progress::Ended), refusal) {
            (_, Some(reason)) => self.stop(reason),
            (Progress::Offered(fix), None) => {
                let doubt = guard.doubts_fix(self.finding, &fix, plan);
                self.progress = Progress::Admitted(fix);
                self.doubt(doubt);
            }
            (other, None) => self.progress = other,
        }
    }

    /// Puts an admitted fix in the pool, and gives its position there.
    pub fn enter(&mut self, pool: &mut Pool) -> Option<usize> {
        let Progress::Admitted(fix) = &self.progress else { return None };
        pool.add(fix).ok().inspect(|&entered| self.progress = Progress::Entered(entered))
    }

    /// The edits do not fit the head.
    pub fn misfit(&mut self, edits: Vec<Edit>, reason: String, max_attempts: usize) {
        self.refuse(Attempt { edits, reason, diagnostics: Vec::new(), output: String::new() }, max_attempts);
    }

    pub fn fail(&mut self, edits: Vec<Edit>, failure: &Failure, max_attempts: usize) {
        let Some(gate) = failure.gate() else { return self.stop(failure.reason()) };
        self.has_failed_gates = true;
        // No other edit would get past a gate that fails without it.
        let max_attempts = if failure.is_inherited() { 0 } else { max_attempts };
        let diagnostics = gate.diagnostics.clone();
        self.refuse(
            Attempt { edits, reason: failure.reason(), diagnostics, output: gate.output.clone() },
            max_attempts,
        );
    }

    fn refuse(&mut self, attempt: Attempt, max_attempts: usize) {
        let is_repeat = self.attempts.last().is_some_and(|last| last.reason == attempt.reason);
        self.attempts.push(attempt);
        self.progress = Progress::Retry;
        if is_repeat || self.attempts.len() >= max_attempts {
            self.give_up(Vec::new());
        }
    }

    /// No fixer will do more. `reasons` are what they said.
    pub fn give_up(&mut self, mut reasons: Vec<String>) {
        let lost = match self.placed.place {
            Place::Intact(_) => None,
            Place::Changed => Some("its lines have changed since the comment".into()),
            Place::Unsure(why) => Some(why.into()),
            Place::Unreadable(why) => Some(format!("its file {why}")),
        };
        let lost =
            self.finding.unread.as_ref().map(|cause| format!("the comment was not fully understood: {cause}")).or(lost);
        let is_partly_done =
            !self.placed.also_at.is_empty() && (self.placed.reads_as_suggested || self.placed.place == Place::Changed);
        match (self.attempts.last(), lost) {
            (Some(last), _) => reasons.insert(0, last.reason.clone()),
            (None, _) if is_partly_done => reasons.insert(0, still_to_do(&self.placed.also_at)),
            (None, Some(lost)) => reasons.insert(0, lost),
            (None, None) if reasons.is_empty() => reasons.push("the comment gives no fix to apply".into()),
            (None, None) => {}
        }
        self.end(if self.has_failed_gates { Outcome::Failed } else { Outcome::Manual }, reasons.join("; "));
    }
}

pub fn still_to_do(ranges: &[LineRange]) -> String {
    let ranges: Vec<_> = ranges.iter().map(LineRange::to_string).collect();
    format!("it also applies to lines {}, which are still to do", ranges.join(", "))
}
