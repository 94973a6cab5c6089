//! What a branch's rulesets and classic protection require. The protection API is for administrators,
//! so that part is pieced together from what anyone who can read the repository sees.

use std::thread;

use serde_json::{Value, json};

use super::{GitHub, UNAVAILABLE};
use crate::Result;
use crate::forge::client::Tolerate;
use crate::model::BranchRules;
use crate::parallel::wait;

pub const QUERY: &str = include_str!("protection.graphql");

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
    Ok(BranchRules { required_checks, requires_resolved_threads })
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}
