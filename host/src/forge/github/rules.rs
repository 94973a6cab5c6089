//! What a branch's rulesets and classic protection require. The protection API is for administrators,
//! so that part is pieced together from what anyone who can read the repository sees.

use std::thread;

use serde_json::{Value, json};

use super::{GitHub, UNAVAILABLE};
use crate::Result;
use crate::forge::client::Tolerate;
use crate::model::{BranchRules, UpdateRestriction};
use crate::parallel::wait;

pub const QUERY: &str = include_str!("protection.graphql");

/// The kinds of rule that have no say in whether a pull request is ready.
const HARMLESS_RULES: [&str; 4] = ["update", "creation", "deletion", "non_fast_forward"];

pub fn read(github: &GitHub, branch: &str) -> Result<BranchRules> {
    let client = &github.client;
    let variables = json!({"owner": github.owner, "name": github.name, "ref": format!("refs/heads/{branch}")});
    let (rules, summary, classic) = thread::scope(|scope| {
        let rules = scope.spawn(|| client.list::<Value>(github.url(&["rules", "branches", branch])));
        let summary = scope.spawn(|| client.get::<Value>(&github.url(&["branches", branch])));
        let classic = client.query::<Value>(&github.server.graphql, QUERY, &variables);
        (wait(rules), wait(summary), classic)
    });
    let rules = rules.tolerate(UNAVAILABLE)?.unwrap_or_default();
    let summary = summary.tolerate(UNAVAILABLE)?.unwrap_or_default();
    let classic = classic.tolerate(UNAVAILABLE)?.unwrap_or_default();

    let parameters = |name: &'static str| rules.iter().map(move |rule| &rule["parameters"][name]);
    let protection = &summary["protection"]["required_status_checks"];
    let enforced = Some(protection).filter(|protection| protection["enforcement_level"] != "off");
    let in_rulesets = parameters("required_status_checks").flat_map(items).map(|check| &check["context"]);
    let names = enforced.into_iter().flat_map(|protection| items(&protection["contexts"])).chain(in_rulesets);
    let mut required_checks: Vec<_> = names.filter_map(Value::as_str).map(str::to_owned).collect();
    required_checks.sort();
    required_checks.dedup();

    let requires_resolved_threads = parameters("required_review_thread_resolution")
        .chain([&classic["repository"]["ref"]["refUpdateRule"]["requiresConversationResolution"]])
        .any(|required| required == true);
    let has_classic_rules =
        summary["protection"]["enabled"] != false || !classic["repository"]["ref"]["refUpdateRule"].is_null();
    let update_restriction = update_restriction(github, &rules, has_classic_rules)?;
    Ok(BranchRules { required_checks, requires_resolved_threads, update_restriction })
}

fn update_restriction(github: &GitHub, rules: &[Value], has_classic_rules: bool) -> Result<UpdateRestriction> {
    let restrictions: Vec<_> = rules.iter().filter(|rule| rule["type"] == "update").collect();
    if restrictions.is_empty() {
        return Ok(UpdateRestriction::None);
    }
    for rule in restrictions {
        let url = github.url(&["rulesets", &rule["ruleset_id"].to_string()]);
        let ruleset = github.client.get::<Value>(&url).tolerate(UNAVAILABLE)?.unwrap_or_default();
        if !matches!(ruleset["current_user_can_bypass"].as_str(), Some("always" | "pull_requests_only" | "exempt")) {
            return Ok(UpdateRestriction::Binding);
        }
    }
    let is_harmless = |rule: &Value| HARMLESS_RULES.iter().any(|kind| rule["type"] == *kind);
    let is_alone = !has_classic_rules && rules.iter().all(is_harmless);
    Ok(if is_alone { UpdateRestriction::Lifted } else { UpdateRestriction::HidesOtherRules })
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}
