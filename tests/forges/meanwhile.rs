//! People act on the pull request while prmend does.

use super::scene::Scene;
use crate::support::{BRANCH, Finding, Machine, Pause, assert_lacks, assert_mentions, values};

pub fn pushes_nothing_once_it_is_merged(scene: Scene) {
    let comment = scene.suggest(2..=2, "value_2 = 20\n");
    let head = scene.tip(BRANCH);
    let fix = scene.prmend(&["fix", &scene.number.to_string()]);
    let run = Pause::in_gate(&scene.machine).run(fix, || scene.forge.merge(scene.number)).exits(1);
    assert_mentions(&run.stderr, &["nothing was pushed", "merged during the round"]);
    assert_eq!(scene.tip(BRANCH), head);
    let thread = scene.thread(comment);
    assert!(thread.replies.is_empty() && !thread.is_resolved, "{thread:?}");
    assert_eq!(scene.pull().conversation, [""; 0]);
}

pub fn says_that_a_fix_missed_the_merge(scene: Scene) {
    let comment = scene.suggest(2..=2, "value_2 = 20\n");
    let fix = scene.prmend(&["fix", &scene.number.to_string(), "--json"]);
    let run = Pause::before_push(&scene.machine).run(fix, || scene.forge.merge(scene.number)).exits(1);
    run.assert_outcomes(&[(comment, "open")]);
    assert_eq!(scene.file_on("main"), values(1..=9));
    let thread = scene.thread(comment);
    assert!(thread.replies.is_empty() && !thread.is_resolved, "{thread:?}");
    let report = &scene.pull().conversation[0];
    assert_mentions(report, &["missed the merge", &scene.tip(BRANCH), "Correct line 2."]);
    assert_lacks(report, &["Fixed"]);
    scene.on_pull("findings", &["--all"]).assert_left(comment);
}

pub fn keeps_the_dismissals_of_two_machines(scene: Scene) {
    let first = scene.raise(3, &Finding::titled("Think about rounding"));
    let second = scene.raise(6, &Finding::titled("Name the currency"));
    let listed = scene.on_pull("fix", &[]).exits(1);
    let report = scene.pull().conversation;

    let elsewhere = Machine::new();
    let dismiss = |comment, reason| scene.prmend(&["dismiss", &listed.field(comment, "id"), "--reason", reason]);
    let there = dismiss(second, "There is only one").env("XDG_CACHE_HOME", &elsewhere.variables["XDG_CACHE_HOME"]);
    for started in [dismiss(first, "Prices are whole").start(), there.start()] {
        started.finish().exits(0);
    }
    // However the two were timed, neither can have replaced the other if neither edited a comment.
    let conversation = scene.pull().conversation;
    assert_eq!((&conversation[..1], conversation.len()), (&report[..], 3));

    scene.suggest(9..=9, "value_9 = 90\n");
    let run = scene.on_pull("fix", &[]).exits(0);
    run.assert_outcomes(&[(first, "dismissed"), (second, "dismissed")]);
    assert_mentions(&run.field(first, "reason"), &["Prices are whole"]);
    assert_mentions(&run.field(second, "reason"), &["There is only one"]);
    assert_eq!(scene.pull().conversation[1..], conversation[1..]);
}
