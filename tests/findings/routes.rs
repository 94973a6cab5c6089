//! `route` says what a round could do, and finding that out runs nothing.

use crate::doubles::model::{Answer, Model};
use crate::models::with_model;
use crate::support::{CODERABBIT, FILE, Finding, Project, Setup, gate, values};

#[test]
fn each_finding_has_the_route_that_a_round_would_take() {
    let setup = Setup { config: gate("exit 1"), ..Setup::default() };
    let workflow = ".github/workflows/ci.yml";
    let project = Project::set_up(setup, &[(FILE, values(1..=9).as_str()), (workflow, "on: push\n")]);
    let security = Finding::titled("This allows SQL injection.").suggesting("value_7 = 0\n");
    let expected = [
        (project.suggest(1..=1, "value_1 = 10\n"), "suggestion"),
        (project.suggest(3..=3, "value_3 = 3\n"), "model"),
        (project.raise(5..=5, Finding::titled("Line 5 is too low.")), "model"),
        (project.raise(7..=7, security), "approval"),
        (project.comment(CODERABBIT, workflow, 1..=1, &Finding::titled("Rename it.").body()), "person"),
    ];
    let model = Model::start(|_| Answer::status(500, "Not to be asked"));
    let saved = project.save_comments();
    for findings in [project.on_pull("findings"), project.prmend(&["findings", "--json", "--from", &saved])] {
        let run = with_model(findings, &model).run().exits(0);
        assert_eq!(
            expected.map(|(comment, _)| (comment, run.field(comment, "route"))),
            expected.map(|(c, r)| (c, r.into()))
        );
    }
    assert_eq!(model.prompts(), [""; 0]);
    let run = project.fix();
    assert_eq!(expected.map(|(comment, _)| run.field(comment, "route")), expected.map(|(_, route)| route));
}

#[test]
fn a_file_that_no_gate_covers_needs_a_person() {
    let project = Project::set_up(Setup { config: String::new(), ..Setup::default() }, &[("a.xyz", "one\n")]);
    let comment = project.suggest_in("a.xyz", 1..=1, "two\n");
    assert_eq!(project.findings().field(comment, "route"), "person");
}
