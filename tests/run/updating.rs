use super::{merge, reviewed};
use crate::doubles::github::Entry;
use crate::doubles::hooks::ALWAYS;
use crate::doubles::http::Response;
use crate::support::scene::basket;
use crate::support::{BRANCH, FILE, Project, assert_mentions};

pub(super) fn falls_behind(project: &Project) {
    let mut state = project.github.state();
    state.ruleset.up_to_date = true;
    state.ruleset.checks.push("test".into());
    state.origin.push("main", "Add the till", &[("src/till.py", "open = True\n")]);
}

#[test]
fn a_branch_that_must_be_current_is_updated_by_a_merge() {
    let project = reviewed(&[&[(1, 10)]]);
    falls_behind(&project);
    let base = project.remote.git(&["rev-parse", "main"]);
    merge(&project).run().ends("merged", 0);
    assert_eq!(project.subjects(BRANCH), ["Add the basket", "Fix 1 review finding", "Merge main into topic"]);
    assert_eq!(project.remote.git(&["rev-parse", "topic^2"]), base);
    assert_eq!(project.basket_at("main"), basket(&[(1, 10)]));
}

#[test]
fn a_branch_that_need_not_be_current_is_left_as_it_is() {
    let project = reviewed(&[]);
    falls_behind(&project);
    project.github.state().ruleset.up_to_date = false;
    merge(&project).run().ends("merged", 0);
    assert_eq!(project.github.calls("git push"), []);
}

#[test]
fn a_forge_that_is_slow_to_see_a_current_branch_is_waited_for() {
    let project = reviewed(&[]);
    let readings = std::cell::Cell::new(0);
    project.github.tamper("GET pulls/7", ALWAYS, move |real| {
        let is_late = readings.replace(readings.get() + 1) < 8;
        let body = String::from_utf8_lossy(&real.body).replace("\"clean\"", "\"behind\"");
        if is_late { Response::new(200, body) } else { real }
    });
    merge(&project).env("PRMEND_WAIT_TIMEOUT", "20s").run().ends("merged", 0);
    assert_eq!(project.github.calls("git push"), []);
}

#[test]
fn a_conflict_is_summed_up_file_by_file() {
    let project = reviewed(&[&[(1, 10)]]);
    project.push(&[("README.md", "# Our shop\n")]);
    project.github.state().origin.push("main", "Rework", &[(FILE, "other\n".into()), ("README.md", Entry::Removed)]);
    let ran = merge(&project).run().escalates("conflict");
    let files = ["README.md was changed here, and deleted", "basket.py was added on both sides"];
    assert_mentions(&ran.detail(), &files);
    assert_mentions(&project.report(), &files);
    assert!(project.needs_human() && project.github.calls("git push").is_empty());
}
