//! Task files: no edit without a claim, and a log of what was done.

use crate::support::*;

const TASK: &str = "PROJECT_TRACKING/basket/task_002_basket.md";
const CLAIMED: &str = "# Basket\r\n- **Status:** InProgress_By_mender\r\n- **Assignee:** mender\r\n- Branch: topic\r\n\
                       - Dependencies: task_001\r\n- Parent: task_000\r\n";

/// The clone has this task, which is not committed, and its neighbours. One suggestion waits.
fn project(task: &str) -> Project {
    let project = Project::basket();
    project.machine.write_user_config("[tasks]\nagent = 'mender'\n");
    for (path, text) in [
        (TASK, task),
        (
            "PROJECT_TRACKING/task_000_shop.md",
            "Status: Open\nAssignee: lead\n- [x] task_001\n- [ ] task_002\n- [ ] task_003\n",
        ),
        ("PROJECT_TRACKING/task_001_prices.md", "## Status: done\n"),
        ("PROJECT_TRACKING/task_003_checkout.md", "Status: ToDo\nDependencies: task_002\n"),
    ] {
        project.machine.write(&format!("shop/{path}"), text);
    }
    project.suggest(2..=2, "value_2 = 20\n");
    project
}

#[test]
fn a_claimed_task_is_worked_on_and_logged() {
    let project = project(CLAIMED);
    project.on_pull("fix").args(&["--dry-run"]).run().exits(0);
    assert_eq!(project.clone.read(TASK), CLAIMED);

    let run = project.fix().exits(0);
    project.assert_pushed(&run, &[(FILE, values(1..=9).replace("= 2\n", "= 20\n"))]);
    assert!(project.remote.git(&["log", "-1", "--format=%(trailers)", BRANCH]).contains("TaskID: task_002_basket"));
    let log = project.clone.read(TASK).strip_prefix(CLAIMED).unwrap().to_owned();
    assert!(log.contains("mender: a round on 1 finding\r\n  - [x] ") && log.ends_with("(fixed)\r\n"), "{log:?}");
}

#[test]
fn a_condition_that_fails_is_logged_and_no_code_is_edited() {
    for (from, to, status, why) in [
        ("InProgress_By_mender", "ToDo", "Blocked_By_Task_Not_Claimed", "not claimed"),
        ("** mender", "** none", "Blocked_By_Task_Not_Assigned", "its assignee is not mender"),
        ("task_001", "task_001, task_003", "Blocked_By_Dependencies", "task_003 is not Done"),
        ("By_mender", "By_other", "InProgress_By_other", "another agent has claimed it in the working tree"),
    ] {
        let project = project(&CLAIMED.replace(from, to));
        let run = project.fix().exits(1);
        let task = project.clone.read(TASK);
        assert!(
            run.stderr.contains(why) && task.contains(why) && task.contains(&format!("**Status:** {status}\r\n")),
            "{task}"
        );
        assert_eq!(project.github.calls("git push"), []);
    }
}

#[test]
fn a_run_that_is_switched_off_leaves_the_task_alone() {
    let unclaimed = CLAIMED.replace("InProgress_By_mender", "ToDo");
    let project = project(&unclaimed);
    project.on_pull("run").env("PRMEND_ENABLED", "false").run().ends("declined", 0);
    assert_eq!(project.clone.read(TASK), unclaimed);
}

#[test]
fn another_agents_claim_in_the_head_or_the_base_stands() {
    for (branch, place) in [(BRANCH, "the head"), ("main", "the base")] {
        let project = project(CLAIMED);
        project.github.state().origin.push(branch, "Claim it", &[(TASK, "Status: InProgress_By_other\n")]);
        assert!(project.fix().exits(1).stderr.contains(&format!("claimed it in {place}")));
        assert!(project.clone.read(TASK).starts_with(CLAIMED));
    }
}

#[test]
fn a_task_that_names_no_work_must_be_given() {
    let project = project(&CLAIMED.replace("- Branch: topic\r\n", ""));
    assert!(project.fix().exits(1).stderr.contains("--task"));
    project.machine.write_user_config("");
    project.on_pull("fix").args(&["--task", TASK, "--agent", "mender"]).run().exits(0);
}

#[test]
fn the_log_can_go_into_the_rounds_commit() {
    let project = project(CLAIMED);
    project.on_pull("fix").env("PRMEND_TASKS_COMMIT", "true").run().exits(0);
    assert!(project.remote.git(&["show", &format!("{BRANCH}:{TASK}")]).contains("a round on 1 finding"));
    assert_eq!(project.clone.read(TASK), CLAIMED);
}

#[test]
fn a_run_ends_the_task_as_done_or_escalated() {
    let run = |project: &Project, needs_ci: &str| {
        let run = project.on_pull("run").env("PRMEND_BOTS_REQUIRED", "[]").env("PRMEND_WAIT_INITIAL", "0s");
        run.env("PRMEND_CHECKS_REQUIRED", needs_ci).run()
    };
    let done = project(CLAIMED);
    run(&done, "false").exits(0);
    let task = done.clone.read(TASK);
    assert!(
        task.contains("**Status:** Done\r\n") && task.contains("done in 1 round") && task.contains("1 fixed"),
        "{task}"
    );
    assert!(task.ends_with("the next free task is PROJECT_TRACKING/task_003_checkout.md\r\n"), "{task}");
    assert!(done.clone.read("PROJECT_TRACKING/task_000_shop.md").ends_with("- [x] task_002\n- [ ] task_003\n"));
    run(&done, "false").exits(0);
    assert_eq!(done.clone.read(TASK), task);

    let stuck = project(CLAIMED);
    run(&stuck, "true").exits(1);
    assert!(stuck.clone.read(TASK).contains("**Status:** Blocked_By_Escalation_No_Ci\r\n"));
}
