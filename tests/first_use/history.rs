use serde_json::json;

use crate::support::*;

/// One suggestion is good, and one breaks the gate.
fn project() -> Project {
    let project = Project::configured(&gate("! grep -rs BROKEN src"));
    project.suggest(2..=2, "value_2 = 20\n");
    project
        .raise(5..=5, Finding::titled("Drop `<script>`.").suggesting("BROKEN = '</pre><script>alert(1)</script>'\n"));
    project
}

#[test]
fn stats_count_each_finding_once_and_no_dry_run() {
    let project = project();
    let stats = || project.prmend(&["stats", "--json"]).run().exits(0).json();
    project.on_pull("fix").args(&["--dry-run"]).run().exits(1);
    assert_eq!(stats()["rounds"], 0);

    project.fix().exits(1);
    project.fix().exits(1);
    let (stats, outcomes) = (stats(), json!({"fixed": 1, "failed": 1}));
    assert_eq!(
        (&stats["rounds"], &stats["by_bot"]["coderabbit"], &stats["by_fixer"]["suggestion"]),
        (&json!(2), &outcomes, &outcomes)
    );
    assert!(project.prmend(&["stats"]).run().stdout.contains("50%"));
}

#[test]
fn the_report_shows_each_diff_and_gate_output_as_text() {
    let project = project();
    let page = project.machine.path("report.html");
    project.on_pull("fix").args(&["--report", page.to_str().unwrap()]).run().exits(1);
    let page = std::fs::read_to_string(page).unwrap();
    assert!(page.contains(r#"<span class="new">+ value_2 = 20</span>"#) && page.contains("The gate said"), "{page}");
    assert!(page.contains("&lt;script&gt;alert(1)") && !page.contains("<script"), "{page}");
}
