//! The cache and the run log are closed to other users.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use crate::support::Project;

const FOLDERS: [&str; 2] = ["cache/prmend", "state/prmend"];

#[track_caller]
fn assert_private_after_a_run(project: &Project) {
    project.suggest(2..=2, "value_2 = 20\n");
    project.fix().exits(0);
    for folder in FOLDERS {
        let mode = fs::metadata(project.machine.path(folder)).unwrap().permissions().mode();
        assert_eq!(mode & 0o777, 0o700, "{folder}");
    }
}

#[test]
fn new_ones_are_private() {
    let project = Project::basket();
    fs::remove_dir_all(project.machine.path("cache")).unwrap();
    assert_private_after_a_run(&project);
}

#[test]
fn those_that_exist_are_made_private() {
    let project = Project::basket();
    for folder in FOLDERS.map(|folder| project.machine.path(folder)) {
        fs::create_dir_all(&folder).unwrap();
        fs::set_permissions(folder, Permissions::from_mode(0o755)).unwrap();
    }
    assert_private_after_a_run(&project);
}
