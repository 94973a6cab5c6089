//! One self-contained page of a run. The template escapes every value.

use serde_json::{Value, json};

use crate::Result;
use crate::error::Context;
use crate::fix::Fixed;
use crate::model::{Edit, short_commit};
use crate::secrets::Secrets;
use crate::text::printable;

pub fn page(rounds: &[&Fixed], secrets: &Secrets) -> Result<String> {
    let rounds: Value = rounds.iter().map(|fixed| round(fixed)).collect();
    // Before escaping, which would change a secret's spelling.
    let rounds: Value = serde_json::from_str(&secrets.redact(&rounds.to_string())).could_not("make the report")?;
    let values = minijinja::value::Serde(json!({ "rounds": rounds }));
    minijinja::Environment::new()
        .render_named_str("page.html", include_str!("page.html"), values)
        .could_not("make the report")
}

fn round(fixed: &Fixed) -> Value {
    let findings = fixed.findings.iter().enumerate().map(|(index, finding)| {
        let tried = fixed.tried.get(&index);
        json!({
            "id": finding.id(), "bots": finding.bots().join(", "), "place": printable(&finding.place()), "title": finding.title,
            "text": printable(&finding.text), "severity": finding.rating.severity, "category": finding.rating.category,
            "outcome": finding.outcome, "reason": printable(&finding.reason), "fixer": tried.map(|tried| &tried.fixer),
            "diff": tried.into_iter().flat_map(|tried| &tried.edits).flat_map(diff).collect::<Vec<_>>(),
            "output": fixed.failures.get(&index),
        })
    });
    let gates = fixed.gates.iter().map(|gate| json!({"name": gate.name, "status": gate.status, "output": gate.output}));
    json!({
        "subject": fixed.subject,
        "ended": fixed.ended.strftime("%Y-%m-%d %H:%M:%S UTC").to_string(),
        "commit": fixed.delivered.as_ref().map(|delivered| short_commit(&delivered.commit.to_string()).to_owned()),
        "gate_runs": fixed.gate_runs,
        "gates": gates.collect::<Vec<_>>(),
        "findings": findings.collect::<Vec<_>>(),
    })
}

/// Each line with its class in the page.
fn diff(edit: &Edit) -> Vec<(&'static str, String)> {
    let changes = similar::capture_diff_slices(similar::Algorithm::Patience, &edit.old, &edit.new);
    let lines = changes.iter().flat_map(|change| change.iter_changes(&edit.old, &edit.new)).map(|line| {
        let class = match line.tag() {
            similar::ChangeTag::Equal => "same",
            similar::ChangeTag::Delete => "old",
            similar::ChangeTag::Insert => "new",
        };
        (class, format!("{} {}", line.tag(), printable(line.value_ref())))
    });
    [("file", format!("{}:{}", printable(&edit.path), edit.line))].into_iter().chain(lines).collect()
}
