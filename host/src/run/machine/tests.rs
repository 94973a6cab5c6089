use super::*;
use crate::deliver::{OwnCommit, RoundMark};

const HEAD: &str = "aaaaaaaa";

fn at(seconds: i64) -> Timestamp {
    Timestamp::from_second(seconds).unwrap()
}

fn bot(progress: Progress) -> BotState {
    BotState {
        bot: "bot".into(),
        progress,
        request: Some("review".into()),
        reviewer: None,
        ignores_apps: false,
        required: true,
        seen: true,
        has_completion_signal: true,
    }
}

fn ready() -> Sight {
    Sight {
        head: HEAD.into(),
        state: PullState::Open,
        bots: vec![bot(Progress::Done(HEAD.into()))],
        asked: BTreeSet::new(),
        queue: QueueState::Absent,
        shows_queued: false,
        checks: Checks::Passed,
        is_computing: false,
        blockers: Vec::new(),
        remaining: BTreeSet::new(),
        repeated: None,
        unrelated_failure: None,
        past: Vec::new(),
        rounds_spent: None,
        activity: String::new(),
    }
}

fn unreviewed(progress: Progress) -> Sight {
    Sight { bots: vec![bot(progress)], blockers: vec![BlockerKind::Review], ..ready() }
}

/// `past` has the count of findings before each of our rounds, newest first.
fn with_findings(count: usize, past: &[usize]) -> Sight {
    let past =
        past.iter().map(|&remaining| OwnCommit::Round(RoundMark { remaining, had_failed_checks: false })).collect();
    Sight {
        remaining: (0..count).map(|id| id.to_string()).collect(),
        blockers: vec![BlockerKind::Findings],
        past,
        ..ready()
    }
}

/// Lets the clock run from `from` while nothing changes. Gives the first action that is no wait, and its time.
fn idle(machine: &mut Machine, sight: &Sight, from: i64) -> (Action, i64) {
    let mut now = at(from);
    loop {
        match machine.next(sight, now) {
            Action::Wait { until, .. } => {
                assert!(until > now);
                now = until;
            }
            action => return (action, now.as_second()),
        }
    }
}

fn first(sight: &Sight) -> (Action, i64) {
    idle(&mut Machine::new(&Config::default(), true, at(0)), sight, 0)
}

fn timed_out(on: &str, time: i64) -> (Action, i64) {
    (Action::TimedOut { on: on.into() }, time)
}

#[test]
fn waiting_ends_as_soon_as_bots_and_checks_have() {
    let config = Config::default();
    let mut machine = Machine::new(&config, true, at(0));
    assert!(matches!(machine.next(&unreviewed(Progress::Working), at(0)), Action::Wait { .. }));
    assert!(matches!(
        machine.next(&Sight { checks: Checks::Pending, ..with_findings(1, &[]) }, at(4)),
        Action::Wait { .. }
    ));
    assert_eq!(machine.next(&with_findings(1, &[]), at(5)), Action::Fix);
    assert_eq!(first(&ready()), (Action::Merge, 0));
    assert_eq!(Machine::new(&config, false, at(0)).next(&ready(), at(0)), Action::Ready);
}

#[test]
fn a_bot_is_asked_at_the_right_time_and_once() {
    let ask = Action::Ask("bot".into());
    for (progress, asked_at, gives_up_at) in [
        (Progress::Paused, 0, 900),
        (Progress::RateLimited(Some(1400)), 1400, 2300),
        (Progress::RateLimited(None), 120, 900),
        (Progress::Done("bbbbbbbb".into()), 120, 900),
    ] {
        assert_eq!(first(&unreviewed(progress.clone())), (ask.clone(), asked_at));
        assert_eq!(
            first(&Sight { asked: ["bot".into()].into(), ..unreviewed(progress) }),
            timed_out("bot", gives_up_at)
        );
    }
    assert_eq!(first(&unreviewed(Progress::Working)), timed_out("bot", 900));
}

#[test]
fn quiet_ends_a_wait_and_proves_nothing() {
    let config = Config::default();
    let silent = BotState { request: None, has_completion_signal: false, ..bot(Progress::Absent) };
    let sight = Sight { bots: vec![silent], ..unreviewed(Progress::Absent) };
    let mut machine = Machine::new(&config, true, at(0));
    machine.next(&sight, at(0));
    let after_a_comment = Sight { activity: "more".into(), ..sight };
    assert_eq!(idle(&mut machine, &after_a_comment, 100), (Action::Escalate(Reason::NothingMoreToDo), 220));
    assert_eq!(
        first(&Sight { bots: Vec::new(), ..unreviewed(Progress::Absent) }),
        (Action::Escalate(Reason::NothingMoreToDo), 120)
    );
}

#[test]
fn proceeding_fixes_but_never_merges() {
    let config = Config::default();
    let mut machine = Machine::new(&config, true, at(0));
    let sight = Sight { bots: vec![bot(Progress::Working)], ..with_findings(1, &[]) };
    assert_eq!(idle(&mut machine, &sight, 0), timed_out("bot", 900));
    machine.wait_longer(at(900));
    assert_eq!(idle(&mut machine, &sight, 900), timed_out("bot", 1800));
    machine.proceed();
    assert_eq!(machine.next(&sight, at(1800)), Action::Fix);
    assert_eq!(machine.next(&ready(), at(1801)), Action::Ready);
}

#[test]
fn a_head_is_not_worked_on_twice() {
    let config = Config::default();
    let (mut machine, sight) = (Machine::new(&config, true, at(0)), with_findings(1, &[]));
    machine.next(&sight, at(0));
    machine.tried(["0".into()]);
    assert_eq!(machine.next(&sight, at(1)), Action::Escalate(Reason::NothingMoreToDo));
    assert_eq!(machine.next(&with_findings(2, &[]), at(2)), Action::Fix);
    machine.pushed(at(3));
    assert!(matches!(machine.next(&ready(), at(3)), Action::Wait { .. }), "the old head is never merged after a push");
}

#[test]
fn every_loop_ends() {
    let escalation = |sight: Sight| match first(&sight).0 {
        Action::Escalate(reason) => Some(reason),
        _ => None,
    };
    assert_eq!(escalation(with_findings(3, &[3, 4])), None);
    assert_eq!(escalation(with_findings(3, &[3, 3])), Some(Reason::NoProgress));
    for sight in [with_findings(1, &[]), Sight { blockers: vec![BlockerKind::Behind], ..ready() }] {
        assert_eq!(
            escalation(Sight { rounds_spent: Some("x".into()), ..sight }),
            Some(Reason::OutOfRounds("x".into()))
        );
    }
    assert_eq!(
        escalation(Sight { repeated: Some("x".into()), ..with_findings(1, &[]) }),
        Some(Reason::Repeated("x".into()))
    );
    assert_eq!(
        escalation(Sight { blockers: vec![BlockerKind::Conflict], checks: Checks::Pending, ..ready() }),
        Some(Reason::Conflict(Vec::new()))
    );

    let failing = |past: &[bool]| {
        let past = past
            .iter()
            .map(|&had_failed_checks| OwnCommit::Round(RoundMark { remaining: 9, had_failed_checks }))
            .collect();
        escalation(Sight { checks: Checks::Failed, past, ..with_findings(1, &[]) })
    };
    assert_eq!((failing(&[true]), failing(&[false, true])), (None, None));
    assert_eq!(failing(&[true, false]), Some(Reason::ChecksFailAgain));

    let no_ci = Sight { checks: Checks::Absent, blockers: vec![BlockerKind::Checks], ..with_findings(0, &[1]) };
    assert_eq!(first(&no_ci), (Action::Escalate(Reason::PushStartsNoCi), 120));
    assert_eq!(first(&unreviewed(Progress::RateLimited(Some(99_999)))), (Action::Escalate(Reason::OutOfTime), 7200));
}

#[test]
fn each_head_gets_three_tries_to_finish_while_time_is_left() {
    let config = Config::default();
    for (wants_merge, finish) in [(true, Action::Merge), (false, Action::Ready)] {
        let mut machine = Machine::new(&config, wants_merge, at(0));
        let unsettled = Action::Escalate(Reason::Unsettled);
        for head in ["b", "c"] {
            let actions = [(); 4].map(|()| machine.next(&Sight { head: head.into(), ..ready() }, at(0)));
            assert_eq!(actions, [finish.clone(), finish.clone(), finish.clone(), unsettled.clone()]);
        }
        assert_eq!(machine.next(&ready(), at(7200)), unsettled);
    }
}

#[test]
fn a_branch_is_updated_once_its_findings_are_settled() {
    assert_eq!(first(&Sight { blockers: vec![BlockerKind::Behind], ..ready() }).0, Action::Update);
    assert_eq!(first(&Sight { blockers: vec![BlockerKind::Behind], ..with_findings(1, &[]) }).0, Action::Fix);
}

#[test]
fn a_blocker_that_may_only_be_late_gets_a_quiet_period() {
    let gives_up_at = |kind| first(&Sight { blockers: vec![kind], ..ready() }).1;
    assert_eq!(
        [BlockerKind::Unknown, BlockerKind::ChangesRequested, BlockerKind::Draft].map(gives_up_at),
        [120, 120, 0]
    );
}
