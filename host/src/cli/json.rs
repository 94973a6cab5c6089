//! The shapes of `--json`, which scripts rely on.

use prmend::fix::Fixed;
use prmend::model::{Category, Finding, Outcome, Route, Severity};
use prmend::verify::{Gate, Status};
use serde::Serialize;

#[derive(Serialize)]
pub struct Findings<'a> {
    findings: Vec<FindingJson<'a>>,
    warnings: Vec<String>,
}

#[derive(Serialize)]
pub struct Round<'a> {
    findings: Vec<FindingJson<'a>>,
    commit: Option<String>,
    branch: Option<&'a str>,
    /// The URL of the stacked pull request.
    stacked: Option<&'a str>,
    gate_runs: u32,
    gates: Vec<GateJson<'a>>,
    /// Only for fixes that went nowhere.
    #[serde(skip_serializing_if = "Option::is_none")]
    patch: Option<String>,
}

impl<'a> Round<'a> {
    pub fn new(fixed: &'a Fixed) -> Self {
        let delivered = fixed.delivered.as_ref();
        Self {
            findings: Findings::new(&fixed.findings, Vec::new()).findings,
            commit: delivered.map(|delivered| delivered.commit.to_string()),
            branch: delivered.map(|delivered| delivered.branch.as_str()),
            stacked: delivered.and_then(|delivered| delivered.stack.as_deref()),
            gate_runs: fixed.gate_runs,
            gates: gates(&fixed.gates),
            patch: (delivered.is_none() && !fixed.patch.is_empty())
                .then(|| String::from_utf8_lossy(&fixed.patch).into()),
        }
    }
}

#[derive(Serialize)]
struct FindingJson<'a> {
    id: &'a str,
    bot: &'a str,
    sources: Vec<SourceJson<'a>>,
    file: Option<&'a str>,
    line_start: Option<u32>,
    line_end: Option<u32>,
    severity: Severity,
    category: Category,
    title: &'a str,
    text: &'a str,
    url: Option<&'a str>,
    suggestion: Option<&'a str>,
    route: Route,
    outcome: Outcome,
    reason: &'a str,
}

#[derive(Serialize)]
struct SourceJson<'a> {
    bot: &'a str,
    comment_id: &'a str,
}

impl<'a> Findings<'a> {
    pub fn new(findings: &'a [Finding], warnings: Vec<String>) -> Self {
        let json = |finding: &'a Finding| FindingJson {
            id: finding.id(),
            bot: finding.bot(),
            sources: finding
                .sources
                .iter()
                .map(|source| SourceJson { bot: &source.bot, comment_id: &source.comment_id })
                .collect(),
            file: finding.path(),
            line_start: finding.lines().map(|lines| lines.start),
            line_end: finding.lines().map(|lines| lines.end),
            severity: finding.rating.severity,
            category: finding.rating.category,
            title: &finding.title,
            text: &finding.text,
            url: finding.url(),
            suggestion: finding.suggestions.first().map(|text| text.strip_suffix('\n').unwrap_or(text)),
            route: finding.route,
            outcome: finding.outcome,
            reason: &finding.reason,
        };
        Self { findings: findings.iter().map(json).collect(), warnings }
    }
}

#[derive(Serialize)]
pub struct GateJson<'a> {
    name: &'a str,
    status: Status,
    /// Only for a gate that did not pass.
    output: Option<&'a str>,
    remark: Option<&'a str>,
}

pub fn gates(gates: &[Gate]) -> Vec<GateJson<'_>> {
    let json = |gate| {
        let Gate { name, status, output, remark, .. }: &Gate = gate;
        GateJson {
            name,
            status: *status,
            output: (*status != Status::Passed).then_some(output),
            remark: remark.as_deref(),
        }
    };
    gates.iter().map(json).collect()
}
