//! A fix is blamed only for a failure that is its own, and that has been seen twice.

use crate::support::{FILE, Project, Run, Setup, assert_mentions, cases, gate};

/// The gate counts its runs in `$run`, refuses `BROKEN`, and then does as `script` says.
fn counting(script: &str) -> Project {
    let project = Project::new(&[(FILE, "a\nb\nc\nd\ne\nf\ng\nh\ni\n")]);
    let tally = project.machine.write("tally", "");
    let script = format!("echo >>{tally}; run=$(wc -l <{tally}); grep -rq BROKEN src && exit 1; {script}");
    project.github.state().origin.push("main", "Count", &[("prmend.toml", &*gate(&script))]);
    project
}

fn fix(project: &Project) -> Run {
    project.on_pull("fix").unconfined().run()
}

fn a_good_fix_lands_and_the_gate_is_called_flaky(script: &str) {
    let project = counting(script);
    let comment = project.suggest(1..=1, "A\n");
    let run = fix(&project).exits(0);
    run.assert_outcomes(&[(comment, "fixed")]);
    assert_mentions(&run.warnings().concat(), &["is flaky"]);
}

cases! { a_good_fix_lands_and_the_gate_is_called_flaky;
    when_only_its_first_run_fails: "[ $run != 1 ]";
    when_the_head_fails_once_too: "[ $run -gt 2 ]";
    when_it_fails_often: "[ $run = 3 ] || [ $run -gt 6 ]";
}

#[test]
fn whichever_run_fails_by_chance_only_the_bad_fix_is_refused() {
    for unlucky in 2..=6 {
        let project = counting(&format!("[ $run != {unlucky} ]"));
        let suggest = |line: u32| match line {
            5 => (project.suggest(line..=line, "BROKEN\n"), "failed"),
            _ => (project.suggest(line..=line, &format!("fixed_{line}\n")), "fixed"),
        };
        let outcomes = [1, 3, 5, 7, 9].map(suggest);
        fix(&project).exits(1).assert_outcomes(&outcomes);
    }
}

#[test]
fn a_refused_fix_is_tried_again_once_its_gate_proves_flaky() {
    // The first fix fails in runs 2 and 4. The second fails in run 5, and passes in run 6.
    let project = counting("[ $run = 3 ] || [ $run -gt 5 ]");
    let outcomes = [1, 3].map(|line| (project.suggest(line..=line, &format!("fixed_{line}\n")), "fixed"));
    fix(&project).exits(0).assert_outcomes(&outcomes);
}

#[test]
fn a_failure_that_cannot_be_confirmed_blames_nobody() {
    let project = counting("true");
    let comment = project.suggest(1..=1, "BROKEN\n");
    let run = project.on_pull("fix").unconfined().env("PRMEND_FIX_MAX_GATE_RUNS", "2").run().exits(1);
    run.assert_outcomes(&[(comment, "open")]);
    assert_eq!(project.replies(comment), [""; 0]);
}

#[test]
fn a_gate_that_is_killed_once_is_run_again() {
    let project = counting("[ $run != 1 ] || kill -KILL $$");
    let comment = project.suggest(1..=1, "A\n");
    let run = fix(&project).exits(0);
    run.assert_outcomes(&[(comment, "fixed")]);
    assert_eq!(run.gate_runs(), 2);
    assert_mentions(&run.warnings().concat(), &["killed"]);
}

fn a_killed_gate_is_an_outside_fault(script: &str) {
    let project = Project::configured(&gate(script));
    let comment = project.suggest(1..=1, "value_1 = 0\n");
    assert_mentions(&project.fix().exits(3).stderr, &["killed by a signal"]);
    assert_eq!(project.replies(comment), [""; 0]);
    assert_eq!(project.github.calls("git push"), []);
}

cases! { a_killed_gate_is_an_outside_fault;
    when_it_gets_the_signal: "kill -KILL $$";
    when_its_child_does: "sh -c 'kill -KILL $$' || exit";
}

#[test]
fn a_fix_that_crashes_the_gate_is_blamed() {
    let setup = Setup { config: gate("! grep -q CRASH src/* || kill -SEGV $$"), ..Setup::default() };
    let project = Project::basket_with(setup);
    let comment = project.suggest(1..=1, "CRASH\n");
    let run = project.fix().exits(1);
    run.assert_outcomes(&[(comment, "failed")]);
    assert_mentions(&run.field(comment, "reason"), &["its fix fails", "crashed"]);
}

#[test]
fn a_fix_that_always_gets_the_gate_killed_does_not_sink_the_others() {
    let setup = Setup { config: gate("! grep -q GREEDY src/* || kill -KILL $$"), ..Setup::default() };
    let project = Project::basket_with(setup);
    let greedy = project.suggest(1..=1, "value_1 = GREEDY\n");
    let good = project.suggest(5..=5, "value_5 = 50\n");
    let run = project.fix().exits(1);
    run.assert_outcomes(&[(greedy, "failed"), (good, "fixed")]);
    assert_mentions(&run.field(greedy, "reason"), &["killed by a signal"]);
}
