//! A clone whose remote has the repository's old path.

use crate::support::{FILE, Project};

#[test]
fn a_clone_from_before_a_transfer_finds_its_pull_request_and_is_known_as_its_clone() {
    let project = Project::basket();
    project.github.state().former_path = Some("founder/stall");
    let old_url = project.github.state().clone_url().replace("acme/shop", "founder/stall");
    project.clone.git(&["remote", "set-url", "origin", &old_url]);
    project.suggest(1..=1, "value_1 = 10\n");

    // This delivery is refused in a clone of something else.
    let run = project.prmend(&["fix", "--deliver", "local", "--json"]).run().exits(0);
    let fixed = project.clone.git(&["show", &format!("{}:{FILE}", run.text("commit"))]);
    assert!(fixed.starts_with("value_1 = 10\n"), "{run}");
    assert_eq!(project.clone.git(&["remote", "get-url", "origin"]).trim(), old_url);

    let run = project.prmend(&["fix", "--json"]).run().exits(0);
    assert_eq!(run.text("commit"), project.head());
}
