//! What to do next, as a pure function of what was seen and the time.

use std::collections::BTreeSet;
use std::time::Duration;

use jiff::Timestamp;

use super::Reason;
use super::sight::Sight;
use crate::config::Config;
use crate::forge::QueueState;
use crate::model::PullState;
use crate::parse::{BotState, Progress};
use crate::status::{BlockerKind, Checks};

/// For each head. The last proof, or the merge, can fail for a passing reason.
const MAX_FINISHES: u32 = 3;
const MERGE: &str = "the merge";
/// Where a poll does not see a removal from the merge queue, the queue is read after this many.
const POLLS_BETWEEN_QUEUE_READINGS: u32 = 10;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Action {
    /// Look again when something changes, and at `until` at the latest.
    Wait {
        on: String,
        until: Timestamp,
    },
    /// Post this bot's request for a review.
    Ask(String),
    /// The wait has run out. The answer is [`Machine::wait_longer`], [`Machine::proceed`], or to stop.
    TimedOut {
        on: String,
    },
    Fix,
    /// Merge the base into the branch.
    Update,
    Merge,
    /// It is in the merge queue, which takes longer than we wait.
    LeaveQueued,
    Escalate(Reason),
    Ready,
    Merged,
    Closed,
}

pub struct Machine<'a> {
    config: &'a Config,
    wants_merge: bool,
    ends_at: Timestamp,
    finishes: u32,
    /// What holds for the current head only.
    on_head: OnHead,
}

#[derive(Default)]
struct OnHead {
    commit: String,
    first_seen: Timestamp,
    waiting_since: Timestamp,
    activity: String,
    quiet_since: Timestamp,
    /// The findings that a round has ended, or that no further round would get to.
    tried: BTreeSet<String>,
    /// The bots that this run has asked, which the forge may be slow to show.
    asked: BTreeSet<String>,
    /// The latest end of a cooldown that a required bot has stated.
    cooldown: Timestamp,
    is_proceeding: bool,
    /// It holds the base's tip, whatever the forge says.
    is_current: bool,
    /// Why the last merge was not confirmed.
    refusal: Option<String>,
    /// We have pushed or merged, and the forge has yet to show it.
    awaited: Option<&'static str>,
}

fn after(time: Timestamp, duration: Duration) -> Timestamp {
    time.checked_add(duration).unwrap_or(Timestamp::MAX)
}

impl<'a> Machine<'a> {
    pub fn new(config: &'a Config, wants_merge: bool, now: Timestamp) -> Self {
        Self { config, wants_merge, ends_at: after(now, config.fix.max_time), finishes: 0, on_head: OnHead::default() }
    }

    pub fn next(&mut self, sight: &Sight, now: Timestamp) -> Action {
        match sight.state {
            PullState::Merged => return Action::Merged,
            PullState::Closed => return Action::Closed,
            PullState::Open => self.observe(sight, now),
        }
        match &sight.queue {
            QueueState::Waiting => return self.wait_in_queue(sight, now),
            QueueState::Removed(why) => return Action::Escalate(Reason::Evicted(why.clone())),
            QueueState::Absent => {}
        }
        if sight.blockers.is_empty() && self.on_head.awaited.is_none() {
            return self.finish();
        }
        if now >= self.ends_at {
            return Action::Escalate(Reason::OutOfTime);
        }
        // A conflict starts no CI, so waiting would not help.
        if sight.blockers.contains(&BlockerKind::Conflict) && self.on_head.awaited.is_none() {
            return Action::Escalate(Reason::Conflict(Vec::new()));
        }
        self.wait(sight, now).unwrap_or_else(|| self.work(sight))
    }

    pub fn tried(&mut self, ids: impl IntoIterator<Item = String>) {
        self.on_head.tried.extend(ids);
    }

    pub fn tried_on_head(&self) -> &BTreeSet<String> {
        &self.on_head.tried
    }

    pub fn asked(&mut self, bot: String) {
        self.on_head.asked.insert(bot);
    }

    pub fn pushed(&mut self, now: Timestamp) {
        (self.on_head.awaited, self.on_head.waiting_since) = (Some("the forge to show our push"), now);
    }

    pub fn queued(&mut self, now: Timestamp) {
        (self.on_head.awaited, self.on_head.waiting_since) = (Some(MERGE), now);
    }

    /// Goes on as if this run had queued the head.
    pub fn found_queued(&mut self, head: &str, now: Timestamp) {
        self.on_head = OnHead { commit: head.into(), first_seen: now, quiet_since: now, ..OnHead::default() };
        self.queued(now);
    }

    /// The head whose merge we asked for, and have had no word of.
    pub fn head_sent_to_merge(&self) -> Option<&str> {
        (self.on_head.awaited == Some(MERGE) || self.on_head.refusal.is_some()).then_some(&self.on_head.commit)
    }

    pub fn refused(&mut self, cause: String) {
        self.on_head.refusal = Some(cause);
    }

    pub fn found_current(&mut self, now: Timestamp) {
        (self.on_head.is_current, self.on_head.waiting_since) = (true, now);
    }

    pub fn wait_longer(&mut self, now: Timestamp) {
        self.on_head.waiting_since = now;
    }

    /// Stops waiting on this head, which may then be fixed but not merged.
    pub fn proceed(&mut self) {
        self.on_head.is_proceeding = true;
    }

    pub fn age_of_head(&self, now: Timestamp) -> Duration {
        now.duration_since(self.on_head.first_seen).try_into().unwrap_or_default()
    }

    fn observe(&mut self, sight: &Sight, now: Timestamp) {
        let head = &mut self.on_head;
        if head.commit != sight.head {
            *head = OnHead {
                commit: sight.head.clone(),
                first_seen: now,
                waiting_since: now,
                quiet_since: now,
                ..OnHead::default()
            };
            self.finishes = if now < self.ends_at { 0 } else { self.finishes };
        }
        if head.activity != sight.activity {
            (head.activity, head.quiet_since) = (sight.activity.clone(), now);
        }
        let cooldowns = sight.bots.iter().filter(|bot| bot.required).filter_map(cooldown);
        head.cooldown = cooldowns.fold(head.cooldown, Timestamp::max);
    }

    fn finish(&mut self) -> Action {
        self.finishes += 1;
        match self.wants_merge && !self.on_head.is_proceeding {
            _ if self.finishes > MAX_FINISHES => {
                Action::Escalate(self.on_head.refusal.clone().map_or(Reason::Unsettled, Reason::MergeRefused))
            }
            true => Action::Merge,
            false => Action::Ready,
        }
    }

    fn wait_in_queue(&self, sight: &Sight, now: Timestamp) -> Action {
        let settings = &self.config.wait;
        let deadline = after(self.on_head.waiting_since, settings.timeout).min(self.ends_at);
        if now >= deadline {
            return Action::LeaveQueued;
        }
        let next_reading = after(now, settings.poll.saturating_mul(POLLS_BETWEEN_QUEUE_READINGS));
        let until = if sight.shows_queued { deadline } else { next_reading.min(deadline) };
        Action::Wait { on: "the merge queue".into(), until }
    }

    /// `None` once there is nothing more to wait for.
    fn wait(&self, sight: &Sight, now: Timestamp) -> Option<Action> {
        let (head, settings) = (&self.on_head, &self.config.wait);
        let (quiet_at, initial_at) =
            (after(head.quiet_since, settings.quiet), after(head.first_seen, settings.initial));
        // Each thing awaited, and when to think again even if nothing changes.
        let mut awaited: Vec<(String, Timestamp)> =
            Vec::from_iter(head.awaited.map(|what| (what.into(), Timestamp::MAX)));
        if awaited.is_empty() && !head.is_proceeding {
            for bot in sight.bots.iter().filter(|bot| bot.required && !bot.has_reviewed(&sight.head)) {
                let was_asked = sight.asked.contains(&bot.bot) || head.asked.contains(&bot.bot);
                match (ask_at(bot, quiet_at).filter(|_| !was_asked), &bot.progress) {
                    (Some(time), _) if time <= now => return Some(Action::Ask(bot.bot.clone())),
                    (Some(time), _) => awaited.push((bot.bot.clone(), time)),
                    (None, Progress::Skipped(_) | Progress::Failed(_) | Progress::Ceased) => {
                        awaited.push((bot.bot.clone(), quiet_at))
                    }
                    (None, _) if bot.has_completion_signal => awaited.push((bot.bot.clone(), Timestamp::MAX)),
                    (None, _) => awaited.push((bot.bot.clone(), quiet_at)),
                }
            }
            if sight.blockers.contains(&BlockerKind::Review) && sight.bots.iter().all(|bot| !bot.required) {
                let is_working = sight.bots.iter().any(|bot| bot.progress == Progress::Working);
                let until = if sight.bots.is_empty() { initial_at } else { quiet_at };
                awaited.push(("a review bot".into(), if is_working { Timestamp::MAX } else { until }));
            }
            match sight.checks {
                Checks::Pending => awaited.push(("checks".into(), Timestamp::MAX)),
                Checks::Absent => awaited.push(("checks to start".into(), initial_at)),
                Checks::AwaitingApproval | Checks::Failed | Checks::Passed => {}
            }
            // A forge's "blocked" and a bot's verdict can each outlast their cause by a moment.
            let may_lift = |kind: &BlockerKind| matches!(kind, BlockerKind::Unknown | BlockerKind::ChangesRequested);
            awaited.extend(sight.blockers.iter().all(may_lift).then(|| ("the last blocker to lift".into(), quiet_at)));
            let is_late = head.is_current && sight.blockers.contains(&BlockerKind::Behind);
            awaited.extend((sight.is_computing || is_late).then(|| ("mergeability".into(), Timestamp::MAX)));
        }
        awaited.retain(|(_, until)| *until > now);

        let next = awaited.iter().map(|(_, until)| *until).min()?;
        let on = awaited.into_iter().map(|(what, _)| what).collect::<Vec<_>>().join(", ");
        let deadline = after(head.waiting_since.max(head.cooldown), settings.timeout);
        Some(match (now >= deadline, head.awaited) {
            (true, Some(_)) => Action::Escalate(Reason::Waited(on)),
            (true, None) => Action::TimedOut { on },
            (false, _) => Action::Wait { on, until: next.min(deadline).min(self.ends_at) },
        })
    }

    fn work(&self, sight: &Sight) -> Action {
        let has_failed_checks = sight.checks == Checks::Failed;
        let if_rounds_left =
            |action| sight.rounds_spent.clone().map_or(action, |why| Action::Escalate(Reason::OutOfRounds(why)));
        if let Some(check) = &sight.unrelated_failure {
            return Action::Escalate(Reason::UnrelatedFailure(check.clone()));
        }
        if !sight.remaining.is_subset(&self.on_head.tried) {
            let counts: Vec<_> =
                [sight.remaining.len()].into_iter().chain(sight.rounds().map(|round| round.remaining)).collect();
            let last_round = sight.rounds().next().filter(|_| sight.rounds().count() >= 2);
            return match (&sight.repeated, &counts[..]) {
                _ if has_failed_checks && last_round.is_some_and(|round| round.had_failed_checks) => {
                    Action::Escalate(Reason::ChecksFailAgain)
                }
                (Some(title), _) => Action::Escalate(Reason::Repeated(title.clone())),
                (_, [now, last, before, ..]) if now >= last && last >= before => Action::Escalate(Reason::NoProgress),
                _ => if_rounds_left(Action::Fix),
            };
        }
        let is_behind = sight.blockers.contains(&BlockerKind::Behind) && !self.on_head.is_current;
        match (sight.remaining.is_empty() && is_behind, sight.checks) {
            (true, _) => if_rounds_left(Action::Update),
            (_, Checks::Absent | Checks::AwaitingApproval) if !sight.past.is_empty() => {
                Action::Escalate(Reason::PushStartsNoCi)
            }
            _ => Action::Escalate(Reason::NothingMoreToDo),
        }
    }
}

fn cooldown(bot: &BotState) -> Option<Timestamp> {
    let Progress::RateLimited(Some(until)) = bot.progress else { return None };
    Timestamp::from_second(until).ok()
}

/// When to ask a bot that has not reviewed the head. One that reviews only once shows no sign of life.
fn ask_at(bot: &BotState, quiet_at: Timestamp) -> Option<Timestamp> {
    bot.request.as_ref().or(bot.reviewer.as_ref())?;
    match bot.progress {
        Progress::Working | Progress::Ceased => None,
        Progress::Paused | Progress::Skipped(_) => Some(Timestamp::MIN),
        Progress::RateLimited(_) => cooldown(bot).or(Some(quiet_at)),
        Progress::Absent | Progress::Done(_) | Progress::Failed(_) => Some(quiet_at),
    }
}

#[cfg(test)]
mod tests;
