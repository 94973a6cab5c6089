//! A round of fixes: the push, the replies and the report.

use super::driver::State;
use super::scene::Scene;
use crate::support::{BRANCH, FILE, Finding, assert_lacks, assert_mentions, values};

pub fn pushes_replies_resolves_and_reports_once(scene: Scene) {
    let last = if scene.forge.lacks().ranges { 2 } else { 3 };
    let (good, bad) = (scene.suggest(2..=last, "value_2 = 20\n"), scene.suggest(7..=7, "BROKEN\n"));
    let run = scene.on_pull("fix", &[]).exits(1);
    run.assert_outcomes(&[(good, "fixed"), (bad, "failed")]);
    let commit = run.text("commit");
    assert_eq!(scene.tip(BRANCH), commit);
    assert_eq!(scene.file_on(BRANCH), format!("{}value_2 = 20\n{}", values(1..=1), values(last + 1..=9)));

    let (pull, good_thread, bad_thread) = (scene.pull(), scene.thread(good), scene.thread(bad));
    assert_eq!((good_thread.replies.len(), bad_thread.replies.len(), pull.conversation.len()), (1, 1, 1), "{pull:#?}");
    assert_mentions(&good_thread.replies[0], &["Fixed in", &commit]);
    assert_mentions(&bad_thread.replies[0], &["Not fixed"]);
    assert_eq!((good_thread.is_resolved, bad_thread.is_resolved), (!scene.forge.lacks().resolving, false));
    assert_mentions(&pull.conversation[0], &["Correct line 2.", "Correct line 7."]);

    scene.on_pull("fix", &[]).exits(1).assert_outcomes(&[(good, "fixed"), (bad, "failed")]);
    assert_eq!((scene.pull(), scene.tip(BRANCH)), (pull, commit));
}

pub fn follows_lines_that_a_push_moved(scene: Scene) {
    let first = scene.suggest(2..=2, "value_2 = 20\n");
    scene.push(FILE, &format!("import tax\nimport stock\n{}", values(1..=9)));
    scene.on_pull("fix", &[]).exits(0).assert_outcomes(&[(first, "fixed")]);

    // The same line number as before, and a line that the latest commits did not touch.
    let (second, third) = (scene.suggest(2..=2, "import shelf\n"), scene.suggest(9..=9, "value_7 = 70\n"));
    scene.on_pull("fix", &[]).exits(0).assert_outcomes(&[(second, "fixed"), (third, "fixed")]);
    let fixed = values(1..=9).replace("= 2\n", "= 20\n").replace("= 7\n", "= 70\n");
    assert_eq!(scene.file_on(BRANCH), format!("import tax\nimport shelf\n{fixed}"));
    let reports = scene.pull().conversation;
    assert_eq!(reports.len(), 1, "{reports:#?}");
    assert_mentions(&reports[0], &["Correct line 2.", "Correct line 9."]);
}

pub fn keeps_hostile_text_as_text(scene: Scene) {
    let hostile = "Marmalade @stranger closes #1 !1 <img src=x> [skip ci]";
    let config = crate::support::gate("! grep -rqs BROKEN src || { cat output.log; exit 1; }");
    let config = scene.machine.write("gate.toml", config);
    scene.push("output.log", &format!("```\n/merge\n/close\n{hostile}\n"));
    let threads = [(1, "value_1 = 0\n"), (5, "BROKEN\n")].map(|(line, text)| {
        scene.raise(line, &Finding::titled(hostile).saying(&scene.forge.suggestion(line..=line, text)))
    });
    let run = scene.on_pull("fix", &["--config", &config]).exits(1);
    run.assert_outcomes(&[(threads[0], "fixed"), (threads[1], "failed")]);

    let pull = scene.pull();
    assert_eq!(pull.state, State::Open);
    let message = scene.author.git(&["show", "--no-patch", "--format=%B", &scene.tip(BRANCH)]);
    for written in [&pull.conversation[0], &scene.thread(threads[1]).replies[0], &message] {
        assert_mentions(written, &["Marmalade"]);
        assert_lacks(written, &["@stranger", "closes #1", " !1", "<img", "[skip ci]", "\n/merge", "\n/close"]);
    }
}

pub fn stacks_and_closes_the_finding_once_that_is_merged(scene: Scene) {
    let (comment, head) = (scene.suggest(2..=2, "value_2 = 20\n"), scene.tip(BRANCH));
    let stack = || scene.on_pull("fix", &["--deliver", "stacked"]).exits(0);
    stack().assert_outcomes(&[(comment, "proposed")]);

    let pulls = scene.forge.pulls();
    let [_, stacked] = pulls.as_slice() else { panic!("{pulls:#?}") };
    let fixed = values(1..=9).replace("= 2\n", "= 20\n");
    assert_eq!((&*stacked.base, scene.file_on(&stacked.branch), scene.tip(BRANCH)), (BRANCH, fixed.clone(), head));
    assert_mentions(&scene.thread(comment).replies[0], &[&stacked.url]);
    assert!(!scene.thread(comment).is_resolved);

    stack().assert_outcomes(&[(comment, "proposed")]);
    assert_eq!(scene.forge.pulls(), pulls);

    scene.forge.merge(stacked.number);
    stack().assert_outcomes(&[(comment, "fixed")]);
    let thread = scene.thread(comment);
    assert_eq!((thread.replies.len(), thread.is_resolved), (2, !scene.forge.lacks().resolving), "{thread:#?}");
    assert_mentions(&thread.replies[1], &["Fixed in"]);
    assert_eq!((scene.file_on(BRANCH), scene.branches()), (fixed, vec!["main".into(), BRANCH.into()]));
}
