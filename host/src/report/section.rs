//! The words of the report comment.

use crate::model::{Finding, Outcome, short_commit};
use crate::parse::BotState;
use crate::status::Status;
use crate::text::{self, markdown};
use crate::verify::Gate;

/// So that many rounds fit in one comment.
const MAX_LISTED: usize = 30;

pub struct RoundSummary<'a> {
    pub number: u32,
    pub examined: &'a str,
    pub commit: Option<&'a str>,
    /// The stacked pull request that holds the commit, if it is not in the head.
    pub stack: Option<&'a str>,
    pub gates: &'a [Gate],
    pub gate_runs: u32,
    /// Without those that an earlier round reported as fixed.
    pub findings: Vec<&'a Finding>,
    pub still_working: Vec<&'a BotState>,
}

pub fn round_section(round: &RoundSummary) -> String {
    let result = match (round.commit, round.stack) {
        (Some(commit), Some(url)) => format!("proposed {commit} in {url}"),
        (Some(commit), None) => format!("pushed {commit}"),
        (None, _) => "nothing pushed".into(),
    };
    let mut section = format!("### Round {} on {}: {result}\n", round.number, short_commit(round.examined));
    if !round.gates.is_empty() {
        let gates: Vec<_> =
            round.gates.iter().map(|gate| markdown(&format!("`{}` {}", gate.name, gate.status), 200)).collect();
        section += &format!("\nGates: {}; {}.\n", gates.join(", "), text::count(round.gate_runs as usize, "run"));
    }
    let groups: [(&str, &[Outcome]); 5] = [
        ("Fixed", &[Outcome::Fixed]),
        ("Proposed", &[Outcome::Proposed]),
        ("Needs a person", &[Outcome::Manual, Outcome::Failed, Outcome::Declined]),
        ("Still open", &[Outcome::Open]),
        ("Skipped", &[Outcome::Skipped]),
    ];
    for (heading, outcomes) in groups {
        section += &list(
            heading,
            &round.findings.iter().copied().filter(|f| outcomes.contains(&f.outcome)).collect::<Vec<_>>(),
        );
    }
    if !round.still_working.is_empty() {
        let bots: Vec<_> = round.still_working.iter().map(|state| state.bot.as_str()).collect();
        section += &format!("\nOptional bots still pending: {}.\n", bots.join(", "));
    }
    section
}

pub fn dismissal_section(findings: &[&Finding]) -> String {
    format!("### A person's decision\n{}", list("Dismissed", findings))
}

/// `what_happened` is a sentence without its full stop.
pub fn too_late_section(what_happened: &str, next_step: &str, findings: &[&Finding]) -> String {
    let what_happened = markdown(what_happened, 1000);
    let next_step = markdown(next_step, 1000);
    format!("### Pushed too late\n\nWhy: {what_happened}.\n{}\nNext step: {next_step}\n", list("Still open", findings))
}

/// `outputs` are the last words of the gates and checks that failed.
pub fn escalation_section(status: &Status, why: &str, next_step: &str, outputs: &[String]) -> String {
    const OUTPUTS_SHOWN: usize = 3;
    let head = short_commit(&status.exam.snapshot.pull.head.commit);
    let mut section = format!("### Stopped on {head}: a person is needed\n\nWhy: {}.\n\n", markdown(why, 4000));
    for blocker in status.blockers.iter().take(MAX_LISTED) {
        section += &format!(
            "- {}: {}. To clear it: {}.\n",
            blocker.kind,
            markdown(&blocker.detail, 600),
            markdown(&blocker.remedy, 600)
        );
    }
    section += &list(
        "Remaining",
        &status.exam.findings.iter().filter(|finding| finding.outcome.remains()).collect::<Vec<_>>(),
    );
    for output in outputs.iter().filter(|output| !output.trim().is_empty()).take(OUTPUTS_SHOWN) {
        section += &format!("\n{}", text::fenced(text::tail(output, 1500)));
    }
    section + &format!("\nNext step: {}.\n", markdown(next_step, 600))
}

fn list(heading: &str, findings: &[&Finding]) -> String {
    if findings.is_empty() {
        return String::new();
    }
    let mut list = format!("\n**{heading} ({})**\n", findings.len());
    for finding in findings.iter().take(MAX_LISTED) {
        let (place, title) = (markdown(&finding.place(), 200), markdown(&finding.title, 150));
        list += &format!("- `{}` {place}: {title} ({}, {})", finding.id(), finding.bot(), finding.rating.severity);
        list += &match finding.outcome {
            Outcome::Skipped => "\n".into(),
            outcome => format!(" — {outcome}: {}\n", markdown(&finding.reason, 400)),
        };
    }
    if findings.len() > MAX_LISTED {
        list += &format!("- and {} more, which `prmend findings --all` lists\n", findings.len() - MAX_LISTED);
    }
    list
}
